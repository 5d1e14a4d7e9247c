/*
 * C++'s threads, for code that is linked with --wrap. These few routines are in libstdc++.so, which
 * the linker cannot reach into, so they are done here, by the layouts of its stable ABI.
 */
#include <errno.h>
#include <linux/futex.h>
#include <pinion/wrapped.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "scheduler/posix.h"

/* std::thread::_State */
struct cxx_task {
    const struct {
        void (*destroy)(struct cxx_task *task);
        void (*destroy_and_free)(struct cxx_task *task);
        void (*run)(struct cxx_task *task);
    } * virtuals;
};

__attribute__((weak, visibility("default"))) _Noreturn void
throw_system_error(int error) __asm__("_ZSt20__throw_system_errori");

static void *run_task(void *context)
{
    struct cxx_task *task = context;

    task->virtuals->run(task);
    task->virtuals->destroy_and_free(task);
    return NULL;
}

WRAPPER void
__wrap__ZNSt6thread15_M_start_threadESt10unique_ptrINS_6_StateESt14default_deleteIS1_EEPFvvE(
    pthread_t *thread, void **task)
{
    PROGRAMS_STEP();
    int error = thread_start(thread, run_task, *task, programs_thread);

    if (error)
        throw_system_error(error);
    *task = NULL;
}

WRAPPER void __wrap__ZNSt6thread4joinEv(pthread_t *thread)
{
    PROGRAMS_STEP();
    int error = *thread ? thread_backend->join(*thread, NULL) : EINVAL;

    if (error)
        throw_system_error(error);
    *thread = 0;
}

WRAPPER void
__wrap__ZNSt18condition_variable4waitERSt11unique_lockISt5mutexE(pthread_cond_t *condition,
                                                                 pthread_mutex_t **lock)
{
    PROGRAMS_STEP();
    wait_until(condition, *lock, NEVER);
}

WRAPPER void __wrap__ZNSt18condition_variable10notify_oneEv(pthread_cond_t *condition)
{
    PROGRAMS_STEP();
    wake_one(condition);
}

WRAPPER void __wrap__ZNSt18condition_variable10notify_allEv(pthread_cond_t *condition)
{
    PROGRAMS_STEP();
    wake_all(condition);
}

struct future_wait {
    const atomic_uint *word;
    unsigned value;
};

static bool has_changed(const void *context)
{
    const struct future_wait *wait = context;

    return *wait->word != wait->value;
}

/* A std::future's wait. False once the time has come. */
static bool await_future(struct future_wait wait, bool has_time, clockid_t clock,
                         struct timespec time)
{
    uint64_t deadline = has_time ? deadline_at(clock, &time) : NEVER;

    if (!scheduler_await(has_changed, &wait, deadline)) {
        struct timespec hosts = host_time_of(deadline);

        syscall(SYS_futex, wait.word, FUTEX_WAIT_BITSET | FUTEX_CLOCK_REALTIME, wait.value,
                has_time ? &hosts : NULL, NULL, FUTEX_BITSET_MATCH_ANY);
    }
    return has_changed(&wait) || monotonic_nanoseconds() < deadline;
}

WRAPPER bool
__wrap__ZNSt28__atomic_futex_unsigned_base19_M_futex_wait_untilEPjjbNSt6chrono8durationIlSt5ratioILl1ELl1EEEENS2_IlS3_ILl1ELl1000000000EEEE(
    void *self, void *word, unsigned value, bool has_time, int64_t seconds, int64_t nanoseconds)
{
    (void)self;
    PROGRAMS_STEP();
    return await_future((struct future_wait){word, value}, has_time, CLOCK_REALTIME,
                        (struct timespec){seconds, nanoseconds});
}

WRAPPER bool
__wrap__ZNSt28__atomic_futex_unsigned_base26_M_futex_wait_until_steadyEPjjbNSt6chrono8durationIlSt5ratioILl1ELl1EEEENS2_IlS3_ILl1ELl1000000000EEEE(
    void *self, void *word, unsigned value, bool has_time, int64_t seconds, int64_t nanoseconds)
{
    (void)self;
    PROGRAMS_STEP();
    return await_future((struct future_wait){word, value}, has_time, CLOCK_MONOTONIC,
                        (struct timespec){seconds, nanoseconds});
}
