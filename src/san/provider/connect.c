/* Listening, accepting and connecting. */
#include "provider.h"

static void attach(struct san_socket *socket, const SAN_ENDPOINT *endpoint,
                   enum san_socket_state state)
{
    socket->proxy_handle = endpoint->Handle;
    socket->state = state;
    if (endpoint->Local.si_family) {
        socket->local = endpoint->Local;
        socket->is_bound = true;
    }
}

static int start_listening(struct san_socket *socket, int backlog)
{
    const SAN_LISTEN request = {socket->id, socket->local, min(max(backlog, 1), SAN_MAX_BACKLOG)};
    SAN_ENDPOINT endpoint;

    if (socket->state == SOCKET_LISTENING)
        return 0;
    if (socket->state != SOCKET_NEW)
        return WSAEISCONN;
    if (!socket->is_bound)
        return WSAEINVAL;

    int error = PROXY_CALL(IOCTL_SAN_LISTEN, &request, &endpoint);
    if (!error)
        attach(socket, &endpoint, SOCKET_LISTENING);
    return error;
}

int WSPListen(SOCKET s, int backlog, LPINT lpErrno)
{
    struct san_socket *socket;

    LOCK_PROVIDER();
    return conclude(socket_find(s, &socket) ?: start_listening(socket, backlog), lpErrno);
}

/* The pump ends a set-up, so an upcall that waited for one would wait for ever. */
static int await_set_up(SOCKET id, struct san_socket **socket)
{
    int error;

    while (!(error = socket_find(id, socket)) && (*socket)->state == SOCKET_CONNECTING)
        pthread_cond_wait(&provider.changed, &provider.lock);
    return error ?: (*socket)->connect_error;
}

static int start_connecting(struct san_socket *socket, const struct sockaddr *name, int length)
{
    SAN_CONNECT request = {socket->id, socket->local};
    SAN_ENDPOINT endpoint;

    if (socket->state == SOCKET_LISTENING)
        return WSAEINVAL;
    if (socket->state != SOCKET_NEW)
        return socket->state == SOCKET_CONNECTING ? WSAEALREADY : WSAEISCONN;

    int error = address_in(name, length, socket, &request.Peer)
                    ?: PROXY_CALL(IOCTL_SAN_CONNECT, &request, &endpoint);
    if (!error)
        attach(socket, &endpoint, SOCKET_CONNECTING);
    return error;
}

int WSPConnect(SOCKET s, const struct sockaddr *name, int namelen, LPWSABUF lpCallerData,
               LPWSABUF lpCalleeData, LPQOS lpSQOS, LPQOS lpGQOS, LPINT lpErrno)
{
    struct san_socket *socket;

    if (lpCallerData || lpCalleeData || lpSQOS || lpGQOS)
        return conclude(WSAEOPNOTSUPP, lpErrno);

    LOCK_PROVIDER();
    int error = socket_find(s, &socket);
    if (!error && is_on_pump() && !socket->is_nonblocking)
        error = WSAEINVAL;
    if (!error)
        error = start_connecting(socket, name, namelen);
    if (!error)
        error = socket->is_nonblocking ? WSAEWOULDBLOCK : await_set_up(s, &socket);
    return conclude(error, lpErrno);
}

static int take_offer(SOCKET listener_id, SOCKET new_id, SAN_ENDPOINT *offer)
{
    for (;;) {
        struct san_socket *listener;
        int error = socket_find(listener_id, &listener);

        if (error || listener->state != SOCKET_LISTENING)
            return error ?: WSAEINVAL;

        const SAN_TAKE_OFFER request = {new_id, listener->proxy_handle};
        error = PROXY_CALL(IOCTL_SAN_TAKE_OFFER, &request, offer);
        if (error != WSAEWOULDBLOCK || listener->is_nonblocking)
            return error;
        pthread_cond_wait(&provider.changed, &provider.lock);
    }
}

static int ask_switch(LPCONDITIONPROC condition, DWORD_PTR context, SAN_ENDPOINT offer)
{
    WSABUF caller = {SanAddressSize(offer.Peer.si_family), (CHAR *)&offer.Peer};
    WSABUF callee = {SanAddressSize(offer.Local.si_family), (CHAR *)&offer.Local};
    GROUP group = 0;

    pthread_mutex_unlock(&provider.lock);
    int answer = condition(&caller, NULL, NULL, NULL, &callee, NULL, &group, context);
    pthread_mutex_lock(&provider.lock);
    if (!provider.startups)
        return WSANOTINITIALISED;
    return answer == CF_ACCEPT ? 0 : answer == CF_REJECT ? WSAECONNREFUSED : WSAEINVAL;
}

/* The offer is the new socket's from here on, or else it is refused. */
static int accept_offer(SOCKET id, const SAN_ENDPOINT *offer)
{
    struct san_socket *socket;
    int error = socket_open(id, offer->Local.si_family, &socket);

    if (error) {
        proxy_release(offer->Handle);
        return error;
    }
    attach(socket, offer, SOCKET_CONNECTING);
    error = error_of(proxy_call(IOCTL_SAN_ACCEPT, &offer->Handle, sizeof offer->Handle, NULL, 0))
                ?: await_set_up(id, &socket);
    if (!error)
        socket->happened.lNetworkEvents &= ~FD_CONNECT;
    else if (socket_find(id, &socket) == 0)
        socket_close(socket);
    return error;
}

SOCKET WSPAccept(SOCKET s, struct sockaddr *addr, LPINT addrlen, LPCONDITIONPROC lpfnCondition,
                 DWORD_PTR dwCallbackData, LPINT lpErrno)
{
    struct san_socket *listener;
    SAN_ENDPOINT offer = {0};

    LOCK_PROVIDER();
    SOCKET id = ++provider.last_id;
    int error = is_on_pump() ? WSAEINVAL : socket_find(s, &listener);
    if (!error && addr && (!addrlen || *addrlen < (int)SanAddressSize(listener->local.si_family)))
        error = WSAEFAULT;
    if (!error)
        error = take_offer(s, id, &offer);
    if (!error && lpfnCondition && (error = ask_switch(lpfnCondition, dwCallbackData, offer)))
        proxy_release(offer.Handle);
    if (!error)
        error = accept_offer(id, &offer);
    if (!error && addr)
        address_out(&offer.Peer, addr, addrlen);
    return conclude(error, lpErrno) == 0 ? id : INVALID_SOCKET;
}
