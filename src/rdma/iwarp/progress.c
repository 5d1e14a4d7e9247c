/* Who drives the sockets. */
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>
#include <utlist.h>

#include "base/scope.h"
#include "rdma/iwarp/stream.h"

enum {
    EVENTS_AT_ONCE = 64,

    /* Activity counts polls. Moving this many bytes counts as one more. */
    BYTES_PER_POLL = 16 * 1024,
    ACTIVITY_TO_PARK = 16,
    STREAK_NANOSECONDS = 500 * MICROSECOND,
    ACTIVITY_PER_MILLISECOND = 4,
    TICK_MILLISECONDS = 1,
    LONGEST_TICK_MILLISECONDS = 8,

    POLLS_PER_FULL_LOOK = 256,
    BYTES_PER_YIELD = 16 * 1024 * 1024,
    SETTLE_NANOSECONDS = 1000 * MILLISECOND
};

static void ring(const struct iwarp_engine *engine)
{
    eventfd_write(engine->doorbell, 1);
}

static void answer_doorbell(const struct iwarp_engine *engine)
{
    eventfd_read(engine->doorbell, &(eventfd_t){0});
}

static void unpark(struct iwarp_engine *engine)
{
    engine->streak = 0;
    if (engine->is_parked) {
        engine->is_parked = false;
        ring(engine);
    }
}

void progress_park(struct iwarp_engine *engine)
{
    if (!engine->is_parked) {
        engine->is_parked = true;
        ring(engine);
    }
}

static bool control(struct iwarp_engine *engine, int operation, struct iwarp_watch *watch,
                    uint32_t events)
{
    /* Errors and hang-ups cannot be masked, but they can be told only once. */
    struct epoll_event event = {events ? events : EPOLLET, {.ptr = watch}};

    watch->events = events;
    return epoll_ctl(engine->epoll, operation, watch->fd, &event) == 0;
}

bool watch_open(struct iwarp_engine *engine, struct iwarp_watch *watch, uint32_t events)
{
    return control(engine, EPOLL_CTL_ADD, watch, events);
}

static bool is_unwatched(const struct iwarp_engine *engine, const struct iwarp_watch *watch)
{
    return engine->unwatched && &engine->unwatched->watch == watch;
}

static void watch_all(struct iwarp_engine *engine)
{
    struct iwarp_stream *stream = engine->unwatched;

    engine->unwatched = NULL;
    if (stream && !watch_open(engine, &stream->watch, EPOLLIN) && stream->connection)
        stream_abort_soon(stream);
}

void watch_change(struct iwarp_engine *engine, struct iwarp_watch *watch, uint32_t events)
{
    if (events == watch->events)
        return;
    if (is_unwatched(engine, watch))
        watch_all(engine);
    control(engine, EPOLL_CTL_MOD, watch, events);
}

void watch_close(struct iwarp_engine *engine, struct iwarp_watch *watch, void *memory)
{
    if (is_unwatched(engine, watch))
        engine->unwatched = NULL;
    /* A forked child may share the socket, and closing would then leave it in the set. */
    control(engine, EPOLL_CTL_DEL, watch, 0);
    close(watch->fd);
    watch->fd = -1;
    watch->memory = memory;
    LL_PREPEND2(engine->closed, watch, next_closed);
    engine->is_parked = false;
    ring(engine);
}

static void free_closed(struct iwarp_engine *engine)
{
    for (struct iwarp_watch *watch; (watch = engine->closed); free(watch->memory))
        engine->closed = watch->next_closed;
}

/* The doorbell's event has no watch, and is left for the thread. */
static void dispatch(const struct epoll_event *events, int count)
{
    for (int i = 0; i < count; i++) {
        struct iwarp_watch *watch = events[i].data.ptr;

        if (watch && watch->fd >= 0)
            watch->ready(watch, events[i].events);
    }
}

static void look_at_all(struct iwarp_engine *engine, int milliseconds)
{
    struct epoll_event events[EVENTS_AT_ONCE];

    dispatch(events, epoll_wait(engine->epoll, events, EVENTS_AT_ONCE, milliseconds));
}

/*
 * The progress thread sleeps with no lock and does not watch the sockets, so that a message wakes
 * no thread. Each timed wake-up takes a processor from a consumer, so the sleeps grow longer while
 * that keeps polling.
 */
static void stay_parked(struct iwarp_engine *engine)
{
    struct pollfd doorbell = {engine->doorbell, POLLIN};

    for (unsigned tick = TICK_MILLISECONDS; engine->is_parked;) {
        uint64_t activity = engine->activity;

        if (poll(&doorbell, 1, (int)tick) > 0)
            answer_doorbell(engine);
        else if (engine->activity - activity < tick * ACTIVITY_PER_MILLISECOND)
            return;
        else
            tick = MIN(2 * tick, LONGEST_TICK_MILLISECONDS);
    }
}

static void take_over_when_needed(struct iwarp_engine *engine)
{
    quick_release(&engine->lock);
    stay_parked(engine);
    quick_take(&engine->lock);
    engine->is_parked = false;
    engine->streak = 0;
    transmit_corked(engine);
}

static void serve_sockets(struct iwarp_engine *engine, bool must_yield)
{
    struct epoll_event events[EVENTS_AT_ONCE];

    watch_all(engine);
    quick_release(&engine->lock);
    /* The lock is not fair, and a peer's flood must not keep the consumer from it. */
    if (must_yield)
        thread_sleep(MICROSECOND);
    int count = epoll_wait(engine->epoll, events, EVENTS_AT_ONCE, -1);
    quick_take(&engine->lock);

    for (int i = 0; i < count; i++) {
        if (!events[i].data.ptr)
            answer_doorbell(engine);
    }
    engine->streak = 0;
    dispatch(events, count);
}

static void *drive(void *context)
{
    struct iwarp_engine *engine = context;
    uint64_t bytes_at_yield = 0;

    LOCKED(&engine->lock);
    while (!engine->is_halting) {
        bool must_yield = engine->bytes_moved - bytes_at_yield > BYTES_PER_YIELD;

        if (must_yield)
            bytes_at_yield = engine->bytes_moved;
        free_closed(engine);
        if (engine->is_parked || engine->corked)
            take_over_when_needed(engine);
        else
            serve_sockets(engine, must_yield);
    }
    return NULL;
}

static void count_activity(struct iwarp_engine *engine, uint64_t activity)
{
    uint64_t total = atomic_load_explicit(&engine->activity, memory_order_relaxed) + activity;

    atomic_store_explicit(&engine->activity, total, memory_order_relaxed);
    if (engine->is_parked)
        return;
    if (engine->streak == 0)
        engine->streak_began = monotonic_nanoseconds();
    if ((engine->streak += activity) < ACTIVITY_TO_PARK)
        return;
    if (monotonic_nanoseconds() - engine->streak_began < STREAK_NANOSECONDS)
        progress_park(engine);
    engine->streak = 0;
}

/* Asking epoll first would add a system call to each message's way. */
static void poll_only_stream(struct iwarp_engine *engine, struct iwarp_stream *stream)
{
    if (engine->is_parked && engine->unwatched != stream) {
        watch_all(engine);
        epoll_ctl(engine->epoll, EPOLL_CTL_DEL, stream->watch.fd, NULL);
        engine->unwatched = stream;
    }
    if (engine->polls % POLLS_PER_FULL_LOOK == 0)
        look_at_all(engine, 0);
    else
        input_read(stream);
}

void iwarp_poll(struct rdma_nic *nic)
{
    struct iwarp_engine *engine = engine_of(nic);
    struct iwarp_stream *only = engine->connected.count == 1 ? engine->connected.first : NULL;
    uint64_t bytes_before = engine->bytes_moved;

    engine->polls++;
    if (engine->corked) {
        transmit_corked(engine);
    } else if (only && only->phase == PHASE_RUNNING && only->watch.events == EPOLLIN) {
        poll_only_stream(engine, only);
    } else {
        watch_all(engine);
        look_at_all(engine, 0);
    }
    count_activity(engine, 1 + (engine->bytes_moved - bytes_before) / BYTES_PER_POLL);
}

void iwarp_await(struct rdma_nic *nic)
{
    engine_of(nic)->polls++;
    transmit_corked(engine_of(nic));
    unpark(engine_of(nic));
}

static bool has_own_traffic(const struct iwarp_engine *engine)
{
    const struct iwarp_stream *stream;

    DL_FOREACH (engine->connected.first, stream) {
        if (stream_awaits_twin(stream))
            return true;
    }
    return false;
}

uint64_t iwarp_settle(struct rdma_nic *nic)
{
    struct iwarp_engine *engine = engine_of(nic);
    uint64_t deadline = monotonic_nanoseconds() + SETTLE_NANOSECONDS;

    transmit_corked(engine);
    watch_all(engine);
    look_at_all(engine, 0);
    while (has_own_traffic(engine) && monotonic_nanoseconds() < deadline)
        look_at_all(engine, TICK_MILLISECONDS);
    return engine->own_traffic;
}

bool progress_start(struct iwarp_engine *engine)
{
    engine->epoll = epoll_create1(EPOLL_CLOEXEC);
    engine->doorbell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (engine->epoll < 0 || engine->doorbell < 0 ||
        epoll_ctl(engine->epoll, EPOLL_CTL_ADD, engine->doorbell, &(struct epoll_event){EPOLLIN}))
        return false;
    errno = thread_start(&engine->thread, drive, engine, "the iWARP thread");
    engine->has_thread = errno == 0;
    return engine->has_thread;
}

static size_t undelivered(const struct iwarp_engine *engine)
{
    const struct iwarp_stream *stream;
    size_t count = 0;

    DL_FOREACH (engine->lingering.first, stream)
        count += stream_undelivered(stream);
    return count;
}

/* A closed socket answers the peer with a reset, and then drops what it has not delivered. */
static void finish_lingering(struct iwarp_engine *engine)
{
    uint64_t deadline = 0;

    LOCKED(&engine->lock);
    watch_all(engine);
    for (size_t left, least = SIZE_MAX; (left = undelivered(engine)); least = MIN(least, left)) {
        uint64_t now = monotonic_nanoseconds();

        if (left < least)
            deadline = now + engine->nic->settings->connect_timeout_ms * MILLISECOND;
        if (now > deadline)
            break;
        answer_doorbell(engine);
        look_at_all(engine, TICK_MILLISECONDS);
    }
    /* Another engine of this process must not wait in turn for this one to read. */
    streams_stop(engine);
}

void iwarp_halt(struct rdma_nic *nic)
{
    struct iwarp_engine *engine = engine_of(nic);

    quick_take(&engine->lock);
    engine->is_halting = true;
    engine->is_parked = false;
    ring(engine);
    quick_release(&engine->lock);
    if (!engine->has_thread)
        return;
    thread_join(engine->thread);
    engine->has_thread = false;
    finish_lingering(engine);
}

void progress_stop(struct iwarp_engine *engine)
{
    iwarp_halt(engine->nic);
    free_closed(engine);
    close(engine->epoll);
    close(engine->doorbell);
}
