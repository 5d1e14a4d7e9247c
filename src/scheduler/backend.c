/* The scheduler's row of the table in base/threads.h. */
#include <errno.h>

#include "scheduler/life.h"
#include "scheduler/posix.h"
#include "scheduler/steps.h"

bool scheduler_await(bool (*is_over)(const void *object), const void *object, uint64_t deadline)
{
    IN_SCHEDULER(self);
    if (self)
        turn_await(self, (struct scheduler_wait){object, is_over, deadline,
                                                 scheduler_hold_limit_for(deadline)});
    return self;
}

/* Unlocking need not be told to the scheduler, since glibc's mutex shows whether it is taken. */
bool is_unlocked(const void *mutex)
{
    return ((const pthread_mutex_t *)mutex)->__data.__lock == 0;
}

static int lock(pthread_mutex_t *mutex)
{
    /* With a time that has passed, it tries once, and still gives each kind of mutex its errors. */
    static const struct timespec long_ago;
    int error = pthread_mutex_trylock(mutex);

    while (error == EBUSY && (error = pthread_mutex_timedlock(mutex, &long_ago)) == ETIMEDOUT)
        error = scheduler_await(is_unlocked, mutex, NEVER) ? pthread_mutex_trylock(mutex)
                                                           : pthread_mutex_lock(mutex);
    return error;
}

static int wait_for_wake(pthread_cond_t *condition, pthread_mutex_t *mutex, uint64_t deadline)
{
    bool is_late;

    {
        IN_SCHEDULER(self);
        if (!self)
            return host_threads.wait(condition, mutex, deadline);

        int error = pthread_mutex_unlock(mutex);
        if (error)
            return error;
        loop_note_pause(self, true);
        turn_await(self, (struct scheduler_wait){condition, NULL, deadline,
                                                 scheduler_hold_limit_for(deadline)});
        is_late = scheduler.now >= deadline;
    }
    lock(mutex);
    return is_late ? ETIMEDOUT : 0;
}

/* False if the host must do it. */
static bool wake(const void *object, bool all)
{
    IN_SCHEDULER(self);
    if (self)
        threads_wake(self, object, all);
    return self;
}

static int wake_first(pthread_cond_t *condition)
{
    return wake(condition, false) ? 0 : host_threads.wake_one(condition);
}

static int wake_each(pthread_cond_t *condition)
{
    return wake(condition, true) ? 0 : host_threads.wake_all(condition);
}

static void wait_on_word(atomic_int *word, int value)
{
    if (*word == value && !scheduler_await(NULL, word, NEVER))
        host_threads.wait_on_word(word, value);
}

static void wake_word(atomic_int *word)
{
    if (!wake(word, false))
        host_threads.wake_word(word);
}

void sleep_as(bool is_programs, uint64_t deadline)
{
    {
        IN_SCHEDULER(self);
        if (self) {
            uint64_t midpoint = scheduler.now / 2 + deadline / 2;

            loop_note_pause(self, true);
            turn_await(self, (struct scheduler_wait){
                                 .deadline = deadline,
                                 .holds_until = NEVER,
                                 .midpoint = is_programs && !self->is_model ? midpoint : 0});
        }
    }
    if (!running_thread)
        host_threads.sleep_until(deadline);
}

static void sleep_until(uint64_t deadline)
{
    sleep_as(false, deadline);
}

static int yield(void)
{
    scheduler_poll(0);
    return running_thread ? 0 : host_threads.yield();
}

static uint64_t now(clockid_t clock)
{
    scheduler.was_time_read = true;
    return scheduler.now + (clock == CLOCK_REALTIME ? BOOT_SECONDS_SINCE_1970 * SECOND : 0);
}

const struct thread_backend scheduled_threads = {
    .start = life_start,
    .join = life_join,
    .lock = lock,
    .wait = wait_for_wake,
    .wake_one = wake_first,
    .wake_all = wake_each,
    .wait_on_word = wait_on_word,
    .wake_word = wake_word,
    .sleep_until = sleep_until,
    .yield = yield,
    .now = now,
    .step = step_take,
    .touch = step_touch,
    .release = step_release,
};
