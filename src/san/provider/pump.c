/*
 * The provider's own thread. It collects the proxy's events when no caller is polling for them,
 * and it alone notifies the switch, so that upcalls keep their order and never interrupt a call.
 */
#include "provider.h"

enum {
    EVENTS_AT_ONCE = 32
};

static struct {
    pthread_t thread;
    bool is_stopping;
    struct san_notice *notices;
    uint64_t queued;
    uint64_t delivered;
} pump;

static _Thread_local bool on_pump;

bool is_on_pump(void)
{
    return on_pump;
}

static void dispatch(const SAN_EVENT *event)
{
    struct san_socket *socket;

    if (socket_find(event->Source, &socket) != 0)
        return;
    switch (event->Kind) {
    case SanEventOffered:
        socket_note_event(socket, FD_ACCEPT_BIT, 0);
        break;
    case SanEventConnected:
        socket->connect_error = error_of(event->Status);
        socket->state = socket->connect_error ? SOCKET_NEW : SOCKET_CONNECTED;
        if (socket->connect_error) {
            proxy_release(socket->proxy_handle);
            socket->proxy_handle = 0;
        }
        socket_note_event(socket, FD_CONNECT_BIT, socket->connect_error);
        break;
    case SanEventCompleted:
        transfer_complete(socket, event);
        break;
    default:
        socket->state = SOCKET_RESET;
        socket_note_event(socket, FD_CLOSE_BIT, WSAECONNRESET);
    }
}

/* A connection of 0 means all. */
void collect_events(SAN_HANDLE connection)
{
    SAN_EVENT events[EVENTS_AT_ONCE];
    size_t size;

    do {
        pinion_ioctl(provider.proxy, IOCTL_SAN_GET_EVENTS, &connection, sizeof connection, events,
                     sizeof events, &size);
        for (size_t i = 0; i < size / sizeof *events; i++)
            dispatch(&events[i]);
        if (size)
            pthread_cond_broadcast(&provider.changed);
    } while (size == sizeof events);
}

static void wake(void)
{
    proxy_call(IOCTL_SAN_WAKE, NULL, 0, NULL, 0);
    pthread_cond_broadcast(&provider.changed);
}

void queue_notice(struct san_notice *notice)
{
    if (notice->prev)
        return;
    if (!pump.notices && !on_pump)
        wake();
    DL_APPEND(pump.notices, notice);
    pump.queued++;
}

void await_notices(void)
{
    for (uint64_t last = pump.queued; !on_pump && pump.delivered < last;)
        pthread_cond_wait(&provider.changed, &provider.lock);
}

static void call_switch(const WSPUPCALLTABLEEX *upcalls, const struct san_notice *notice)
{
    int ignored;

    if (notice->kind == NOTICE_COMPLETION)
        upcalls->lpWPUCompleteOverlappedRequest(notice->switch_handle, notice->overlapped,
                                                notice->error, notice->length, &ignored);
    else if (notice->kind == NOTICE_EVENT)
        upcalls->lpWPUSetEvent(notice->event, &ignored);
    else
        upcalls->lpWPUCloseSocketHandle(notice->switch_handle, &ignored);
}

static void deliver_first_notice(void)
{
    struct san_notice *first = pump.notices;
    const struct san_notice notice = *first;
    const WSPUPCALLTABLEEX upcalls = provider.upcalls;

    DL_DELETE(pump.notices, first);
    first->prev = NULL;
    free(notice.owner);
    pthread_mutex_unlock(&provider.lock);
    call_switch(&upcalls, &notice);
    pthread_mutex_lock(&provider.lock);
    pump.delivered++;
    pthread_cond_broadcast(&provider.changed);
}

static bool await_proxy(void)
{
    pthread_mutex_unlock(&provider.lock);
    NTSTATUS status = proxy_call(IOCTL_SAN_WAIT, NULL, 0, NULL, 0);
    pthread_mutex_lock(&provider.lock);
    return NT_SUCCESS(status);
}

/* The proxy has ended the session, so no transfer or connection will be heard of again. */
static void reset_sockets(void)
{
    for (struct san_socket *socket = provider.sockets; socket; socket = socket->hh.next) {
        transfers_abort(socket);
        socket->connect_error = WSAENETDOWN;
        socket->state = SOCKET_RESET;
        socket_note_event(socket, FD_CLOSE_BIT, WSAENETDOWN);
    }
    pthread_cond_broadcast(&provider.changed);
}

static void *run(void *unused)
{
    bool has_proxy = true;

    (void)unused;
    on_pump = true;
    LOCK_PROVIDER();
    while (pump.notices || !pump.is_stopping) {
        if (pump.notices)
            deliver_first_notice();
        else if (!has_proxy)
            pthread_cond_wait(&provider.changed, &provider.lock);
        else if ((has_proxy = await_proxy()))
            collect_events(0);
        else
            reset_sockets();
    }
    return NULL;
}

int pump_start(void)
{
    pump.is_stopping = false;
    return pthread_create(&pump.thread, NULL, run, NULL) == 0 ? 0 : WSAENOBUFS;
}

void pump_stop(void)
{
    pump.is_stopping = true;
    wake();
    pthread_mutex_unlock(&provider.lock);
    pthread_join(pump.thread, NULL);
    pthread_mutex_lock(&provider.lock);
}
