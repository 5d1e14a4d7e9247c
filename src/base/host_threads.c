/* The back end that leaves threads and time to the host. */
#include <errno.h>
#include <linux/futex.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/threads.h"

atomic_bool threads_are_scheduled;
atomic_uint helper_threads;
_Thread_local int64_t blocks_to_skip;
_Thread_local bool thread_is_followed;

/* For pinion/test_blocks.h. */
extern _Thread_local int64_t pinion_blocks_to_skip
    __attribute__((alias("blocks_to_skip"), visibility("default")));
extern _Thread_local bool pinion_is_followed
    __attribute__((alias("thread_is_followed"), visibility("default")));

/* What is added to the host's clocks, modulo 2^64, once they have taken over from others. */
static uint64_t monotonic_lead, calendar_lead;

static struct timespec hosts_time(uint64_t deadline)
{
    bool is_before_hosts_start = (int64_t)monotonic_lead > 0 && deadline < monotonic_lead;

    return timespec_of(deadline == NEVER       ? deadline
                       : is_before_hosts_start ? 0
                                               : deadline - monotonic_lead);
}

static int start(pthread_t *thread, const pthread_attr_t *attributes, thread_routine *routine,
                 void *context, const char *role)
{
    (void)role;
    return pthread_create(thread, attributes, routine, context);
}

static int wait_for_wake(pthread_cond_t *condition, pthread_mutex_t *mutex, uint64_t deadline)
{
    struct timespec time = hosts_time(deadline);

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
    struct timespec time = hosts_time(deadline);

    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &time, NULL) == EINTR)
        continue;
}

static uint64_t now(clockid_t clock)
{
    struct timespec time;

    clock_gettime(clock, &time);
    return nanoseconds_of(&time) + (clock == CLOCK_REALTIME ? calendar_lead : monotonic_lead);
}

/* A thread may have seen threads_are_scheduled just before the host took over. */
static void ignore_step(enum thread_step step, const void *pc)
{
    (void)step, (void)pc;
}

static void ignore_touch(const void *address)
{
    (void)address;
}

static void ignore_release(const void *start, size_t length, const char *what)
{
    (void)start, (void)length, (void)what;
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
    .step = ignore_step,
    .touch = ignore_touch,
    .release = ignore_release,
};

const struct thread_backend *_Atomic thread_backend = &host_threads;

void host_threads_take_over(bool keeps_time)
{
    if (keeps_time) {
        monotonic_lead += monotonic_nanoseconds() - now(CLOCK_MONOTONIC);
        calendar_lead += nanoseconds_since_1970() - now(CLOCK_REALTIME);
    }
    thread_backend = &host_threads;
    threads_are_scheduled = false;
}

unsigned long host_thread_count(void)
{
    static const char label[] = "Threads:";
    FILE *status = fopen("/proc/self/status", "re");
    unsigned long count = 0;
    char line[128];

    if (!status)
        return 0;
    while (!count && fgets(line, sizeof line, status)) {
        if (strncmp(line, label, strlen(label)) == 0)
            count = strtoul(line + strlen(label), NULL, 10);
    }
    fclose(status);
    return count;
}

void run_on_helper_thread(thread_routine *routine, void *context)
{
    pthread_t thread;

    helper_threads++;
    if (pthread_create(&thread, NULL, routine, context) == 0)
        pthread_join(thread, NULL);
    helper_threads--;
}
