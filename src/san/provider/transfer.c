/*
 * Sends, receives and RDMA, and their results. A WSAOVERLAPPED holds its own result, as on Windows:
 * the length in InternalHigh, and the error in OffsetHigh.
 */
#include "provider.h"

struct transfer {
    struct san_notice notice;
    bool is_polled;
    size_t count;
    struct san_registration *registrations[SAN_MAX_PIECES];
    struct transfer *prev, *next;
};

/* What the four routines have in common. */
struct arguments {
    SOCKET s;
    const WSABUFEX *buffers;
    DWORD count;
    DWORD flags;
    LPWSAOVERLAPPED overlapped;
    LPWSAOVERLAPPED_COMPLETION_ROUTINE routine;
};

static void finish(struct san_socket *socket, struct transfer *transfer, int error, DWORD length)
{
    LPWSAOVERLAPPED overlapped = transfer->notice.overlapped;

    for (size_t i = 0; i < transfer->count; i++)
        transfer->registrations[i]->transfers--;
    DL_DELETE(socket->transfers, transfer);
    overlapped->InternalHigh = length;
    overlapped->OffsetHigh = (DWORD)error;
    overlapped->Internal = (ULONG_PTR)error;
    if (transfer->is_polled) {
        free(transfer);
        return;
    }
    transfer->notice.error = (DWORD)error;
    transfer->notice.length = length;
    queue_notice(&transfer->notice);
}

void transfer_complete(struct san_socket *socket, const SAN_EVENT *event)
{
    /* Whatever went wrong, NDK has ended the connection for it. */
    int error = event->Status == STATUS_SUCCESS           ? 0
                : event->Status == STATUS_BUFFER_OVERFLOW ? WSAEMSGSIZE
                                                          : WSAECONNRESET;

    finish(socket, (struct transfer *)event->Transfer, error, event->Length);
}

void transfers_abort(struct san_socket *socket)
{
    struct transfer *transfer, *following;

    DL_FOREACH_SAFE (socket->transfers, transfer, following)
        finish(socket, transfer, WSA_OPERATION_ABORTED, 0);
}

static int check(const struct arguments *given, const struct san_socket *socket)
{
    if (given->flags)
        return WSAEOPNOTSUPP;
    if (!given->overlapped || given->routine)
        return WSAEINVAL;
    if (given->count && !given->buffers)
        return WSAEFAULT;
    if (given->count > provider.limits.MaxPieces)
        return WSAENOBUFS;
    if (socket->state != SOCKET_CONNECTED)
        return socket->state == SOCKET_RESET ? WSAECONNRESET : WSAENOTCONN;
    return 0;
}

/* The proxy checks each piece's range and rights, since it could not take our word for them. */
static int gather(const struct arguments *given, const struct san_socket *socket, ULONG64 room,
                  struct transfer *transfer, SAN_POST *request)
{
    ULONG64 total = 0;

    for (DWORD i = 0; i < given->count; i++) {
        const WSABUFEX *buffer = &given->buffers[i];
        struct san_registration *registration = registration_find(socket, buffer->handle);

        if (!registration)
            return WSAEFAULT;
        transfer->registrations[i] = registration;
        request->Pieces[i] = (SAN_PIECE){registration->region, (uintptr_t)buffer->buf, buffer->len};
        total += buffer->len;
    }
    transfer->count = request->Count = given->count;
    return total <= room ? 0 : WSAEINVAL;
}

static void track(const struct arguments *given, struct san_socket *socket,
                  struct transfer *transfer)
{
    transfer->notice = (struct san_notice){NOTICE_COMPLETION, socket->switch_handle,
                                           .overlapped = given->overlapped, .owner = transfer};
    transfer->is_polled = (uintptr_t)given->overlapped->hEvent & 1;
    for (size_t i = 0; i < transfer->count; i++)
        transfer->registrations[i]->transfers++;
    DL_APPEND(socket->transfers, transfer);
    given->overlapped->Internal = WSS_OPERATION_IN_PROGRESS;
}

/* `room` is how many bytes the peer's buffer has from the request's remote address on. */
static int post(const struct arguments *given, SAN_POST *request, ULONG64 room)
{
    struct san_socket *socket;

    LOCK_PROVIDER();
    int error = socket_find(given->s, &socket) ?: check(given, socket);
    if (error)
        return error;

    struct transfer *transfer = malloc(sizeof *transfer);
    if (!transfer)
        return WSAENOBUFS;
    request->Context = (uintptr_t)transfer;
    request->Connection = socket->proxy_handle;
    error = gather(given, socket, room, transfer, request)
                ?: error_of(proxy_call(IOCTL_SAN_POST, request, sizeof *request, NULL, 0));
    if (error) {
        free(transfer);
        return error == WSAENOTCONN ? WSAECONNRESET : error; /* the NIC knew it first */
    }
    track(given, socket, transfer);
    return WSA_IO_PENDING;
}

int WSPSend(SOCKET s, LPWSABUF lpBuffers, DWORD dwBufferCount, LPDWORD lpNumberOfBytesSent,
            DWORD dwFlags, LPWSAOVERLAPPED lpOverlapped,
            LPWSAOVERLAPPED_COMPLETION_ROUTINE lpCompletionRoutine, LPWSATHREADID lpThreadId,
            LPINT lpErrno)
{
    const struct arguments given = {s,       (WSABUFEX *)lpBuffers, dwBufferCount,
                                    dwFlags, lpOverlapped,          lpCompletionRoutine};

    (void)lpNumberOfBytesSent, (void)lpThreadId;
    return conclude(post(&given, &(SAN_POST){.Operation = SanSend}, MAXULONG64), lpErrno);
}

int WSPRecv(SOCKET s, LPWSABUF lpBuffers, DWORD dwBufferCount, LPDWORD lpNumberOfBytesRecvd,
            LPDWORD lpFlags, LPWSAOVERLAPPED lpOverlapped,
            LPWSAOVERLAPPED_COMPLETION_ROUTINE lpCompletionRoutine, LPWSATHREADID lpThreadId,
            LPINT lpErrno)
{
    DWORD flags = lpFlags ? *lpFlags : 0;
    const struct arguments given = {s,     (WSABUFEX *)lpBuffers, dwBufferCount,
                                    flags, lpOverlapped,          lpCompletionRoutine};

    (void)lpNumberOfBytesRecvd, (void)lpThreadId;
    return conclude(post(&given, &(SAN_POST){.Operation = SanReceive}, MAXULONG64), lpErrno);
}

static int post_rdma(const struct arguments *given, SAN_OPERATION operation, const void *bytes,
                     DWORD length, DWORD offset)
{
    struct san_descriptor target;

    if (!descriptor_in(bytes, length, &target) || offset > target.length)
        return WSAEINVAL;

    SAN_POST request = {.RemoteAddress = target.address + offset, target.token, operation};
    return post(given, &request, target.length - offset);
}

#define RDMA_ROUTINE(name, operation)                                                              \
    int name(SOCKET s, LPWSABUFEX buffers, DWORD count, LPVOID descriptor, DWORD length,           \
             DWORD offset, LPDWORD moved, DWORD flags, LPWSAOVERLAPPED overlapped,                 \
             LPWSAOVERLAPPED_COMPLETION_ROUTINE routine, LPWSATHREADID thread, LPINT lpErrno)      \
    {                                                                                              \
        const struct arguments given = {s, buffers, count, flags, overlapped, routine};            \
                                                                                                   \
        (void)moved, (void)thread;                                                                 \
        return conclude(post_rdma(&given, operation, descriptor, length, offset), lpErrno);        \
    }

RDMA_ROUTINE(WSPRdmaWrite, SanWrite)
RDMA_ROUTINE(WSPRdmaRead, SanRead)

static bool is_in_progress(const WSAOVERLAPPED *overlapped)
{
    return overlapped->Internal == WSS_OPERATION_IN_PROGRESS;
}

static int result_of(SOCKET s, const WSAOVERLAPPED *overlapped, bool wait)
{
    struct san_socket *socket;
    int error = socket_find(s, &socket);

    if (error)
        return error;
    if (is_in_progress(overlapped) && socket->transfers)
        collect_events(socket->proxy_handle);
    /* A close ends every transfer, so the socket need not outlast this wait. */
    while (wait && !is_on_pump() && is_in_progress(overlapped))
        pthread_cond_wait(&provider.changed, &provider.lock);
    return is_in_progress(overlapped) ? WSA_IO_INCOMPLETE : (int)overlapped->OffsetHigh;
}

BOOL WSPGetOverlappedResult(SOCKET s, LPWSAOVERLAPPED lpOverlapped, LPDWORD lpcbTransfer,
                            BOOL fWait, LPDWORD lpdwFlags, LPINT lpErrno)
{
    LOCK_PROVIDER();
    int error = lpOverlapped && lpcbTransfer ? result_of(s, lpOverlapped, fWait) : WSAEFAULT;

    if (lpcbTransfer)
        *lpcbTransfer = error ? 0 : (DWORD)lpOverlapped->InternalHigh;
    if (lpdwFlags)
        *lpdwFlags = 0;
    return conclude(error, lpErrno) == 0;
}
