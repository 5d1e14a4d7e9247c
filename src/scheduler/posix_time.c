/* POSIX's sleeps and clocks, for code that is linked with --wrap. */
#include <errno.h>
#include <pinion/wrapped.h>
#include <threads.h>
#include <unistd.h>

#include "scheduler/life.h"
#include "scheduler/posix.h"
#include "scheduler/steps.h"

static bool is_calendar(clockid_t clock)
{
    return clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE;
}

/* The others measure processor time. */
static bool is_virtual(clockid_t clock)
{
    return is_calendar(clock) || clock == CLOCK_MONOTONIC || clock == CLOCK_MONOTONIC_RAW ||
           clock == CLOCK_MONOTONIC_COARSE || clock == CLOCK_BOOTTIME;
}

static uint64_t time_on(clockid_t clock)
{
    return is_calendar(clock) ? nanoseconds_since_1970() : monotonic_nanoseconds();
}

/* A test that reads a clock has a deadline, which it may keep in a `double`. A model only ticks. */
static void note_reading(void)
{
    scheduler_note_clock_read();
    if (running_thread && !running_thread->is_model)
        step_note_unseen_count(running_thread);
}

static uint64_t read_by_program(clockid_t clock)
{
    note_reading();
    return time_on(clock);
}

uint64_t deadline_at(clockid_t clock, const struct timespec *time)
{
    uint64_t now = time_on(clock);

    return deadline_after(nanoseconds_of(time) > now ? nanoseconds_of(time) - now : 0);
}

struct timespec host_time_of(uint64_t deadline)
{
    uint64_t now = monotonic_nanoseconds();
    struct timespec hosts;

    clock_gettime(CLOCK_REALTIME, &hosts);
    return timespec_of(nanoseconds_of(&hosts) + (deadline > now ? deadline - now : 0));
}

/* False if the host must do it, where a signal can end it. */
static bool slept(uint64_t nanoseconds)
{
    if (running_thread && !running_thread->is_model && has_child_process())
        scheduler_abandon("the program slept while it had a child process");
    if (!running_thread)
        return false;
    sleep_as(true, deadline_after(nanoseconds));
    return true;
}

WRAPPER unsigned __wrap_sleep(unsigned seconds)
{
    PROGRAMS_STEP();
    return slept((uint64_t)seconds * SECOND) ? 0 : sleep(seconds);
}

WRAPPER int __wrap_usleep(unsigned microseconds)
{
    PROGRAMS_STEP();
    return slept((uint64_t)microseconds * MICROSECOND) ? 0 : usleep(microseconds);
}

WRAPPER int __wrap_nanosleep(const struct timespec *length, struct timespec *left)
{
    PROGRAMS_STEP();
    return is_valid_time(length) && slept(nanoseconds_of(length)) ? 0 : nanosleep(length, left);
}

WRAPPER int __wrap_clock_nanosleep(clockid_t clock, int flags, const struct timespec *time,
                                   struct timespec *left)
{
    PROGRAMS_STEP();
    if (!is_virtual(clock) || !is_valid_time(time))
        return clock_nanosleep(clock, flags, time, left);
    if (!(flags & TIMER_ABSTIME))
        return slept(nanoseconds_of(time)) ? 0 : clock_nanosleep(clock, flags, time, left);
    sleep_as(true, deadline_at(clock, time));
    return 0;
}

/* With no descriptors, these two are old ways to sleep. */
WRAPPER int __wrap_poll(struct pollfd *files, nfds_t count, int milliseconds)
{
    if (count || milliseconds < 0)
        return poll(files, count, milliseconds);
    PROGRAMS_STEP();
    return slept((uint64_t)milliseconds * MILLISECOND) ? 0 : poll(files, count, milliseconds);
}

WRAPPER int __wrap_select(int count, fd_set *readable, fd_set *writable, fd_set *exceptional,
                          struct timeval *time)
{
    struct timespec length = {-1};

    if (time && !count)
        TIMEVAL_TO_TIMESPEC(time, &length);
    PROGRAMS_STEP();
    if (!time || !is_valid_time(&length) || !slept(nanoseconds_of(&length)))
        return select(count, readable, writable, exceptional, time);
    *time = (struct timeval){0};
    return 0;
}

WRAPPER int __wrap_thrd_sleep(const struct timespec *length, struct timespec *left)
{
    PROGRAMS_STEP();
    return is_valid_time(length) && slept(nanoseconds_of(length)) ? 0 : thrd_sleep(length, left);
}

WRAPPER int __wrap_timespec_get(struct timespec *time, int base)
{
    if (base != TIME_UTC)
        return timespec_get(time, base);
    PROGRAMS_STEP();
    *time = timespec_of(read_by_program(CLOCK_REALTIME));
    return base;
}

WRAPPER int __wrap_clock_gettime(clockid_t clock, struct timespec *time)
{
    if (!is_virtual(clock)) {
        note_reading();
        return clock_gettime(clock, time);
    }
    /* No step: the sanitizer, if it is linked in, calls this under its allocator's locks. */
    *time = timespec_of(read_by_program(clock));
    return 0;
}

WRAPPER int __wrap_gettimeofday(struct timeval *time, void *zone)
{
    int result = gettimeofday(&(struct timeval){0}, zone);

    PROGRAMS_STEP();
    struct timespec now = timespec_of(read_by_program(CLOCK_REALTIME));
    if (time)
        TIMESPEC_TO_TIMEVAL(time, &now);
    return result;
}

/* Processor time is the host's, so a loop that watches it must not keep the other threads out. */
WRAPPER clock_t __wrap_clock(void)
{
    PROGRAMS_STEP();
    note_reading();
    scheduler_poll(0);
    return clock();
}

WRAPPER time_t __wrap_time(time_t *copy)
{
    PROGRAMS_STEP();

    time_t seconds = timespec_of(read_by_program(CLOCK_REALTIME)).tv_sec;
    if (copy)
        *copy = seconds;
    return seconds;
}

WRAPPER int64_t __wrap__ZNSt6chrono3_V212steady_clock3nowEv(void)
{
    PROGRAMS_STEP();
    return (int64_t)read_by_program(CLOCK_MONOTONIC);
}

WRAPPER int64_t __wrap__ZNSt6chrono3_V212system_clock3nowEv(void)
{
    PROGRAMS_STEP();
    return (int64_t)read_by_program(CLOCK_REALTIME);
}
