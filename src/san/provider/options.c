/* What the switch can ask of the provider: its limits, and its extensions. */
#include "provider.h"

/* Up to a page, copying into a message that is registered already beats registering the data. */
#define RDMA_THRESHOLD PAGE_SIZE

int WSPGetSockOpt(SOCKET s, int level, int optname, char *optval, LPINT optlen, LPINT lpErrno)
{
    struct san_socket *socket;
    DWORD value;

    LOCK_PROVIDER();
    int error = socket_find(s, &socket);
    if (error)
        return conclude(error, lpErrno);
    if (level != SOL_SOCKET)
        return conclude(WSAEINVAL, lpErrno);

    if (optname == SO_MAX_MSG_SIZE || optname == SO_MAX_RDMA_SIZE)
        value = provider.limits.MaxTransfer;
    else if (optname == SO_RDMA_THRESHOLD_SIZE)
        value = min(RDMA_THRESHOLD, provider.limits.MaxTransfer);
    else
        return conclude(WSAENOPROTOOPT, lpErrno);

    if (!optval || !optlen || *optlen < (int)sizeof value)
        return conclude(WSAEFAULT, lpErrno);
    memcpy(optval, &value, sizeof value);
    *optlen = sizeof value;
    return 0;
}

static int find_extension(const void *guid, void **routine)
{
    const struct {
        GUID guid;
        void *routine;
        bool is_absent;
    } extensions[] = {
        {WSAID_REGISTERMEMORY, (void *)WSPRegisterMemory},
        {WSAID_DEREGISTERMEMORY, (void *)WSPDeregisterMemory},
        {WSAID_REGISTERRDMAMEMORY, (void *)WSPRegisterRdmaMemory},
        {WSAID_DEREGISTERRDMAMEMORY, (void *)WSPDeregisterRdmaMemory},
        {WSAID_RDMAWRITE, (void *)WSPRdmaWrite},
        {WSAID_RDMAREAD, (void *)WSPRdmaRead, provider.options.no_rdma_read},
        {WSAID_MEMORYREGISTRATIONCACHECALLBACK, (void *)WSPMemoryRegistrationCacheCallback,
         provider.options.no_cache},
    };

    for (size_t i = 0; i < ARRAYSIZE(extensions); i++) {
        if (IsEqualGUID(&extensions[i].guid, guid)) {
            *routine = extensions[i].routine;
            return extensions[i].is_absent ? WSAEOPNOTSUPP : 0;
        }
    }
    return WSAEINVAL;
}

/* The extensions are the same for every socket, so the switch need not name a valid one. */
int WSPIoctl(SOCKET s, DWORD dwIoControlCode, LPVOID lpvInBuffer, DWORD cbInBuffer,
             LPVOID lpvOutBuffer, DWORD cbOutBuffer, LPDWORD lpcbBytesReturned,
             LPWSAOVERLAPPED lpOverlapped, LPWSAOVERLAPPED_COMPLETION_ROUTINE lpCompletionRoutine,
             LPWSATHREADID lpThreadId, LPINT lpErrno)
{
    void *routine;

    (void)s, (void)lpThreadId;
    LOCK_PROVIDER();
    if (!provider.startups)
        return conclude(WSANOTINITIALISED, lpErrno);
    if (dwIoControlCode != SIO_GET_EXTENSION_FUNCTION_POINTER || lpOverlapped ||
        lpCompletionRoutine)
        return conclude(WSAEINVAL, lpErrno);
    if (!lpvInBuffer || cbInBuffer < sizeof(GUID) || !lpvOutBuffer ||
        cbOutBuffer < sizeof routine || !lpcbBytesReturned)
        return conclude(WSAEFAULT, lpErrno);

    int error = find_extension(lpvInBuffer, &routine);
    if (!error) {
        memcpy(lpvOutBuffer, &routine, sizeof routine);
        *lpcbBytesReturned = sizeof routine;
    }
    return conclude(error, lpErrno);
}
