#include "rdma/iwarp/ports.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>
#include <utlist.h>

#include "rdma/host_address.h"
#include "rdma/iwarp/socket.h"
#include "rdma/iwarp/stream.h"

enum {
    ACCEPTS_AT_ONCE = 16,
    PAUSE_NANOSECONDS = 100 * MILLISECOND
};

static void resume_accepting(struct rdma_timer *timer)
{
    struct iwarp_port *port = CONTAINING_RECORD(timer, struct iwarp_port, pause);

    watch_change(engine_of(port->endpoint->nic), &port->watch, EPOLLIN);
}

/* The peer stays in the host's queue, and epoll would report it without end. */
static void cope_with_shortage(struct iwarp_engine *engine, struct iwarp_port *port)
{
    if (streams_evict(engine))
        return;
    watch_change(engine, &port->watch, 0);
    timer_set(engine->nic, &port->pause, PAUSE_NANOSECONDS, resume_accepting);
}

static void accept_peers(struct iwarp_watch *watch, uint32_t events)
{
    struct iwarp_port *port = CONTAINING_RECORD(watch, struct iwarp_port, watch);
    struct iwarp_engine *engine = engine_of(port->endpoint->nic);

    (void)events;
    for (int i = 0; i < ACCEPTS_AT_ONCE; i++) {
        struct rdma_address peer;
        int fd = socket_accept(watch->fd, &peer);

        /* Only the first try is sure that somebody waits: a full table fails the call anyway. */
        if (fd < 0 && i == 0 && errno != EAGAIN && errno != ECONNABORTED)
            cope_with_shortage(engine, port);
        if (fd < 0)
            return;

        struct iwarp_stream *stream = stream_open(engine, fd, PHASE_STARTUP);
        if (stream) {
            stream->peer = peer;
            setup_await_request(stream, port);
        }
    }
}

/* The host lets sockets share an address unless one listens, but NDK does not. */
static bool is_held(const struct iwarp_engine *engine, const struct rdma_address *address)
{
    const struct iwarp_port *port;

    DL_FOREACH (engine->ports, port) {
        if (address_equal(&port->address, address))
            return true;
    }
    return false;
}

static int open_port(struct rdma_endpoint *endpoint, const struct rdma_address *address,
                     bool may_share)
{
    struct iwarp_engine *engine = engine_of(endpoint->nic);

    if (may_share && is_held(engine, address))
        return EADDRINUSE;

    int fd = socket_bind(address, may_share);
    if (fd < 0)
        return errno;

    struct iwarp_port *port = malloc(sizeof *port);
    if (!port) {
        close(fd);
        return ENOMEM;
    }
    *port = (struct iwarp_port){
        {fd, .ready = accept_peers}, endpoint, *address, .sibling = endpoint->link_state};
    endpoint->link_state = port;
    DL_APPEND(engine->ports, port);
    if (endpoint->admit && !(socket_listen(fd, endpoint->nic->settings->listen_backlog) &&
                             watch_open(engine, &port->watch, EPOLLIN)))
        return errno;
    return 0;
}

NTSTATUS iwarp_bind(struct rdma_endpoint *endpoint)
{
    endpoint->link_state = NULL;
    return host_bind(endpoint, open_port);
}

static void close_port(struct iwarp_engine *engine, struct iwarp_port *port)
{
    struct iwarp_stream *stream;
    struct iwarp_stream *following;

    DL_FOREACH_SAFE (engine->unidentified.first, stream, following) {
        if (stream->port == port)
            stream_close(stream);
    }
    timer_cancel(engine->nic, &port->pause);
    DL_DELETE(engine->ports, port);
    watch_close(engine, &port->watch, port);
}

void iwarp_unbind(struct rdma_endpoint *endpoint)
{
    for (struct iwarp_port *port; (port = endpoint->link_state);) {
        endpoint->link_state = port->sibling;
        close_port(engine_of(endpoint->nic), port);
    }
}
