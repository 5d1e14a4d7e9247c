/*
 * Threads, waits and the clock. Every thread start, block, wake, sleep and reading of time in the
 * library goes through one table, so that a back end can decide which thread runs, and when.
 */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <time.h>

/* Times are in nanoseconds, and a deadline is a time of monotonic_nanoseconds, or NEVER. */
enum {
    MICROSECOND = 1000,
    MILLISECOND = 1000 * MICROSECOND,
    SECOND = 1000 * MILLISECOND
};
#define NEVER UINT64_MAX

typedef void *thread_routine(void *context);

/* What the program under test is about to do. */
enum thread_step {
    STEP_CALL,     /* into the library */
    STEP_CALLBACK, /* to be called by the library */
    STEP_ACCESS,
    STEP_BLOCK, /* a basic block */
    STEP_ENTRY, /* to a function; told only while the thread is followed */
};

/* A slot with an `int` result returns what the POSIX routine does. */
struct thread_backend {
    /* `role` says what the thread is, for reports: "a worker thread". */
    int (*start)(pthread_t *thread, const pthread_attr_t *attributes, thread_routine *routine,
                 void *context, const char *role);
    int (*join)(pthread_t thread, void **result);
    int (*lock)(pthread_mutex_t *mutex);
    /* As with POSIX, a wait may end for no reason. ETIMEDOUT at the deadline. */
    int (*wait)(pthread_cond_t *condition, pthread_mutex_t *mutex, uint64_t deadline);
    int (*wake_one)(pthread_cond_t *condition);
    int (*wake_all)(pthread_cond_t *condition);
    /* A futex: sleeps while `word` is `value`, until a wake. It too may end for no reason. */
    void (*wait_on_word)(atomic_int *word, int value);
    void (*wake_word)(atomic_int *word);
    void (*sleep_until)(uint64_t deadline);
    /* The caller polls for something that another thread must do. */
    int (*yield)(void);
    uint64_t (*now)(clockid_t clock);

    /* Called only while threads_are_scheduled. A switch can come in the first. */
    void (*step)(enum thread_step step, const void *pc);
    void (*touch)(const void *address);
    void (*release)(const void *start, size_t length, const char *what);
};

extern const struct thread_backend host_threads;
extern const struct thread_backend *_Atomic thread_backend;
extern atomic_bool threads_are_scheduled;

/* Makes the host's the back end again. If the time has been read, the clocks go on from there. */
void host_threads_take_over(bool keeps_time);

/* How many threads the process has; 0 if the host does not say. */
unsigned long host_thread_count(void);

/* Runs `routine` on a stack of its own, and waits. To the back end that is no thread. */
void run_on_helper_thread(thread_routine *routine, void *context);
extern atomic_uint helper_threads;

/* The program is at `pc`. Another thread may run before this returns. */
static inline void thread_step(enum thread_step step, const void *pc)
{
    if (__builtin_expect(threads_are_scheduled, false))
        thread_backend->step(step, pc);
}

/* The same at a basic block. They are so many that the back end says how many to pass over. */
extern _Thread_local int64_t blocks_to_skip;

static inline void thread_count_block(const void *pc)
{
    if (__builtin_expect(--blocks_to_skip < 0, false))
        thread_step(STEP_BLOCK, pc);
}

/* The back end sets this while it wants the thread's comparisons and entries too. */
extern _Thread_local bool thread_is_followed;

/* The call that the program has made uses this memory; or ends the life of a `what` there. */
static inline void thread_touch(const void *address)
{
    if (__builtin_expect(threads_are_scheduled, false))
        thread_backend->touch(address);
}

static inline void thread_release(const void *start, size_t length, const char *what)
{
    if (__builtin_expect(threads_are_scheduled, false))
        thread_backend->release(start, length, what);
}

/* 0, or an error number. */
static inline int thread_start(pthread_t *thread, thread_routine *routine, void *context,
                               const char *role)
{
    return thread_backend->start(thread, NULL, routine, context, role);
}

static inline void thread_join(pthread_t thread)
{
    thread_backend->join(thread, NULL);
}

static inline void thread_yield(void)
{
    thread_backend->yield();
}

static inline void mutex_lock(pthread_mutex_t *mutex)
{
    thread_backend->lock(mutex);
}

static inline void wait_until(pthread_cond_t *condition, pthread_mutex_t *mutex, uint64_t deadline)
{
    thread_backend->wait(condition, mutex, deadline);
}

static inline void wake_one(pthread_cond_t *condition)
{
    thread_backend->wake_one(condition);
}

static inline void wake_all(pthread_cond_t *condition)
{
    thread_backend->wake_all(condition);
}

static inline uint64_t monotonic_nanoseconds(void)
{
    return thread_backend->now(CLOCK_MONOTONIC);
}

static inline uint64_t nanoseconds_since_1970(void)
{
    return thread_backend->now(CLOCK_REALTIME);
}

/* NEVER if that is beyond the clock's range. */
static inline uint64_t deadline_after(uint64_t nanoseconds)
{
    uint64_t deadline;

    return __builtin_add_overflow(monotonic_nanoseconds(), nanoseconds, &deadline) ? NEVER
                                                                                   : deadline;
}

static inline void thread_sleep(uint64_t nanoseconds)
{
    thread_backend->sleep_until(deadline_after(nanoseconds));
}

static inline bool is_valid_time(const struct timespec *time)
{
    return time->tv_sec >= 0 && time->tv_nsec >= 0 && time->tv_nsec < SECOND;
}

/* 0 for a time before the clock's start, and NEVER for one beyond its range. */
static inline uint64_t nanoseconds_of(const struct timespec *time)
{
    if (time->tv_sec < 0)
        return 0;
    return (uint64_t)time->tv_sec >= NEVER / SECOND
               ? NEVER
               : (uint64_t)time->tv_sec * SECOND + (uint64_t)time->tv_nsec;
}

static inline struct timespec timespec_of(uint64_t nanoseconds)
{
    return (struct timespec){(time_t)(nanoseconds / SECOND), (long)(nanoseconds % SECOND)};
}
