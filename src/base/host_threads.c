/* The back end that leaves threads and time to the host. */
#include <errno.h>
#include <linux/futex.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/threads.h"

static int start(pthread_t *thread, const pthread_attr_t *attributes, thread_routine *routine,
                 void *context, const char *role)
{
    (void)role;
    return pthread_create(thread, attributes, routine, context);
}

static int wait_for_wake(pthread_cond_t *condition, pthread_mutex_t *mutex, uint64_t deadline)
{
    struct timespec time = timespec_of(deadline);

    if (deadline == NEVER)
        return pthread_cond_wait(condition, mutex);
    return pthread_cond_clockwait(condition, mutex, CLOCK_MONOTONIC, &time);
}

static void wait_on_word(atomic_int *word, int value)
{
    int error = errno;

    syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, value, NULL);
    errno = error;
}

static void wake_word(atomic_int *word)
{
    syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, 1);
}

static void sleep_until(uint64_t deadline)
{
    struct timespec time = timespec_of(deadline);

    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &time, NULL) == EINTR)
        continue;
}

static uint64_t now(clockid_t clock)
{
    struct timespec time;

    clock_gettime(clock, &time);
    return (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_nsec;
}

const struct thread_backend host_threads = {
    .start = start,
    .join = pthread_join,
    .lock = pthread_mutex_lock,
    .wait = wait_for_wake,
    .wake_one = pthread_cond_signal,
    .wake_all = pthread_cond_broadcast,
    .wait_on_word = wait_on_word,
    .wake_word = wake_word,
    .sleep_until = sleep_until,
    .yield = sched_yield,
    .now = now,
};

const struct thread_backend *_Atomic thread_backend = &host_threads;
