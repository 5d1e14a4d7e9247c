/*
 * What the `iwarp` link keeps for one engine, and who drives its sockets: a consumer that is busy
 * polling does, and otherwise a thread that sleeps until a socket is ready.
 */
#pragma once

#include <sys/epoll.h>

#include "rdma/connection.h"
#include "rdma/pieces.h"

/* A socket in the engine's epoll set. */
struct iwarp_watch {
    int fd; /* -1 once it is closed */
    uint32_t events;
    void (*ready)(struct iwarp_watch *watch, uint32_t events);

    void *memory; /* what to free once no thread can hold an event for it */
    struct iwarp_watch *next_closed;
};

/* Oldest first. */
struct iwarp_stream_list {
    struct iwarp_stream *first;
    size_t count;
};

/* A nic's `link_state`. */
struct iwarp_engine {
    struct rdma_nic *nic;
    struct quick_lock lock;
    struct rdma_pieces pieces; /* scratch */

    struct iwarp_port *ports;
    struct iwarp_stream_list unidentified; /* accepted, and yet to send an MPA request */
    struct iwarp_stream_list connected;
    struct iwarp_stream_list lingering; /* hung up, and passing on their last bytes */
    struct iwarp_stream *corked;
    struct iwarp_watch *closed;

    int epoll;
    int doorbell; /* an eventfd that wakes the thread */
    pthread_t thread;
    bool has_thread;
    bool is_halting;

    /* While consumers poll busily the thread is parked, and only looks at `activity` now and then.
     */
    atomic_bool is_parked;
    atomic_uint_fast64_t activity;
    struct iwarp_stream
        *unwatched;  /* the only one, out of the epoll set, which slows each packet */
    uint64_t streak; /* activity since a consumer last waited, or the thread had work */
    uint64_t streak_began;
    uint64_t polls;
    uint64_t bytes_moved;
    uint64_t own_traffic; /* bytes and ends heard from the engine's own sockets */
};

static inline struct iwarp_engine *engine_of(const struct rdma_nic *nic)
{
    return nic->link_state;
}

/* False, with errno set, if the host refuses. `progress_stop` is due either way. */
bool progress_start(struct iwarp_engine *engine);
void progress_stop(struct iwarp_engine *engine);

/* Leaves the sockets to the consumers, for as long as they keep polling. */
void progress_park(struct iwarp_engine *engine);

/* Entries of the link's table. */
void iwarp_halt(struct rdma_nic *nic);
void iwarp_poll(struct rdma_nic *nic);
void iwarp_await(struct rdma_nic *nic);
uint64_t iwarp_settle(struct rdma_nic *nic);

/* Set `fd` and `ready` first. False if the host refuses. */
bool watch_open(struct iwarp_engine *engine, struct iwarp_watch *watch, uint32_t events);
void watch_change(struct iwarp_engine *engine, struct iwarp_watch *watch, uint32_t events);

/* Closes the socket now, and frees `memory`, which holds the watch, later. */
void watch_close(struct iwarp_engine *engine, struct iwarp_watch *watch, void *memory);
