/* Sockets: their making and closing, their addresses and their network events. */
#include "provider.h"

int socket_find(SOCKET id, struct san_socket **socket)
{
    if (!provider.startups)
        return WSANOTINITIALISED;
    HASH_FIND(hh, provider.sockets, &id, sizeof id, *socket);
    return *socket ? 0 : WSAENOTSOCK;
}

static void return_to_switch(struct san_socket *socket)
{
    socket->close_notice =
        (struct san_notice){NOTICE_CLOSE, socket->switch_handle, .owner = socket};
    queue_notice(&socket->close_notice);
}

int socket_open(SOCKET id, ADDRESS_FAMILY family, struct san_socket **socket)
{
    const WSPUPCALLTABLEEX upcalls = provider.upcalls;
    struct san_socket *made = calloc(1, sizeof *made);
    int error = WSAENOBUFS;

    if (!made)
        return error;
    made->id = id;
    made->local.si_family = family;
    pthread_mutex_unlock(&provider.lock);
    made->switch_handle = upcalls.lpWPUCreateSocketHandle(0, id, &error);
    pthread_mutex_lock(&provider.lock);
    if (made->switch_handle == INVALID_SOCKET || !provider.startups) {
        free(made);
        return provider.startups ? (error ?: WSAENOBUFS) : WSANOTINITIALISED;
    }
    made->event_notice.kind = NOTICE_EVENT;
    HASH_ADD(hh, provider.sockets, id, sizeof made->id, made);
    if (!made->hh.tbl) {
        return_to_switch(made);
        return WSAENOBUFS;
    }
    *socket = made;
    return 0;
}

SOCKET WSPSocket(int af, int type, int protocol, LPWSAPROTOCOL_INFOW lpProtocolInfo, GROUP g,
                 DWORD dwFlags, LPINT lpErrno)
{
    struct san_socket *socket = NULL;
    int error;

    (void)lpProtocolInfo;
    LOCK_PROVIDER();
    if (!provider.startups)
        error = WSANOTINITIALISED;
    else if (af != AF_INET && af != AF_INET6)
        error = WSAEAFNOSUPPORT;
    else if (type != SOCK_STREAM)
        error = WSAESOCKTNOSUPPORT;
    else if (protocol != 0 && protocol != IPPROTO_TCP)
        error = WSAEPROTONOSUPPORT;
    else if (g != 0 || dwFlags & ~WSA_FLAG_OVERLAPPED)
        error = WSAEINVAL;
    else
        error = socket_open(++provider.last_id, (ADDRESS_FAMILY)af, &socket);
    return conclude(error, lpErrno) == 0 ? socket->id : INVALID_SOCKET;
}

/* The memory is free again before the switch hears that its transfers have ended. */
void socket_close(struct san_socket *socket)
{
    if (socket->transfers)
        collect_events(socket->proxy_handle); /* those that have ended keep their results */
    proxy_release(socket->proxy_handle);
    transfers_abort(socket);
    registrations_end(socket);
    HASH_DELETE(hh, provider.sockets, socket);
    return_to_switch(socket);
    pthread_cond_broadcast(&provider.changed);
}

int WSPCloseSocket(SOCKET s, LPINT lpErrno)
{
    struct san_socket *socket;

    LOCK_PROVIDER();
    int error = socket_find(s, &socket);
    if (!error) {
        socket_close(socket);
        await_notices();
    }
    return conclude(error, lpErrno);
}

int address_in(const struct sockaddr *name, int length, const struct san_socket *socket,
               SOCKADDR_INET *address)
{
    size_t size = SanAddressSize(socket->local.si_family);

    if (!name || length < (int)sizeof *name)
        return WSAEFAULT;
    if (name->sa_family != socket->local.si_family)
        return WSAEAFNOSUPPORT;
    if ((size_t)length < size)
        return WSAEFAULT;
    memcpy(address, name, size);
    return 0;
}

int address_out(const SOCKADDR_INET *address, struct sockaddr *name, LPINT length)
{
    int size = (int)SanAddressSize(address->si_family);

    if (!name || !length || *length < size)
        return WSAEFAULT;
    memcpy(name, address, (size_t)size);
    *length = size;
    return 0;
}

int WSPBind(SOCKET s, const struct sockaddr *name, int namelen, LPINT lpErrno)
{
    struct san_socket *socket;

    LOCK_PROVIDER();
    int error = socket_find(s, &socket);
    if (!error)
        error = socket->is_bound ? WSAEINVAL : address_in(name, namelen, socket, &socket->local);
    if (!error)
        socket->is_bound = true;
    return conclude(error, lpErrno);
}

int WSPGetSockName(SOCKET s, struct sockaddr *name, LPINT namelen, LPINT lpErrno)
{
    struct san_socket *socket;

    LOCK_PROVIDER();
    int error = socket_find(s, &socket);
    if (!error)
        error = socket->is_bound ? address_out(&socket->local, name, namelen) : WSAEINVAL;
    return conclude(error, lpErrno);
}

static void signal_selected(struct san_socket *socket)
{
    if (socket->happened.lNetworkEvents & socket->selected)
        queue_notice(&socket->event_notice);
}

void socket_note_event(struct san_socket *socket, int bit, int error)
{
    socket->happened.lNetworkEvents |= 1 << bit;
    socket->happened.iErrorCode[bit] = error;
    if (socket->selected & 1 << bit)
        signal_selected(socket);
}

int WSPEventSelect(SOCKET s, WSAEVENT hEventObject, LONG lNetworkEvents, LPINT lpErrno)
{
    struct san_socket *socket;

    LOCK_PROVIDER();
    int error = socket_find(s, &socket);
    if (error)
        return conclude(error, lpErrno);
    if (lNetworkEvents & ~(FD_ACCEPT | FD_CONNECT | FD_CLOSE) || (lNetworkEvents && !hEventObject))
        return conclude(WSAEINVAL, lpErrno);

    socket->is_nonblocking = true;
    socket->selected = lNetworkEvents;
    if (lNetworkEvents)
        socket->event_notice.event = hEventObject;
    signal_selected(socket);
    await_notices(); /* so the switch may now free the event that this one replaces */
    return 0;
}

int WSPEnumNetworkEvents(SOCKET s, WSAEVENT hEventObject, LPWSANETWORKEVENTS lpNetworkEvents,
                         LPINT lpErrno)
{
    struct san_socket *socket;

    LOCK_PROVIDER();
    int error = lpNetworkEvents ? socket_find(s, &socket) : WSAEFAULT;
    if (!error && hEventObject) {
        /* The reset comes first, so that an event which is not reported here sets it again. */
        LPWPURESETEVENT reset = provider.upcalls.lpWPUResetEvent;

        pthread_mutex_unlock(&provider.lock);
        reset(hEventObject, &error);
        pthread_mutex_lock(&provider.lock);
        error = socket_find(s, &socket);
    }
    if (error)
        return conclude(error, lpErrno);
    *lpNetworkEvents = socket->happened;
    lpNetworkEvents->lNetworkEvents &= socket->selected;
    socket->happened.lNetworkEvents &= ~socket->selected;
    return 0;
}
