/*
 * The scheduler's threads, and whose turn it is. Only the thread that has the turn touches any of
 * this. It takes a lock to switch, since the watchdog may end the scheduling at any moment.
 */
#pragma once

#include <sys/types.h>

#include "base/scope.h"
#include "scheduler/holds.h"
#include "scheduler/loops.h"
#include "scheduler/scheduler.h"
#include "scheduler/survey.h"
#include "verify/stack.h"

/* It ends at a wake of `object`, when `is_over` says so, or at the deadline. */
struct scheduler_wait {
    const void *object;
    bool (*is_over)(const void *object);
    uint64_t deadline;
    uint64_t holds_until; /* beyond this, no time passes while a thread is held back */
    uint64_t midpoint;    /* of a test's own sleep, which outlasts any hold from before; or 0 */
    bool is_poll;
    bool is_in_library; /* and not a POSIX routine that the program called */
};

struct scheduler_thread {
    unsigned number; /* from 1, in order of starting */
    const char *role;
    bool is_model; /* the program started it, and it has not called the driver */
    pthread_t pthread;
    pid_t id;
    atomic_int has_turn; /* a futex */
    atomic_bool is_parked;

    bool is_blocked;
    struct scheduler_wait wait;
    uint64_t next_holds_until; /* for its next wait, unless it is 0 */
    uint64_t place_in_line;
    struct scheduler_view view; /* these two are as of its last stop */
    const struct stack *stack;

    unsigned blocks_skipped; /* before its next step at one */
    struct scheduler_hold hold;
    struct scheduler_loop loop;
    struct loop_owner owner_in_rut;
    struct survey_thread survey;
    struct scheduler_thread *prev, *next;
};

struct scheduler_state {
    struct scheduler_thread *threads; /* the main thread first */
    struct scheduler_thread *current;
    const struct scheduler_kernel *kernel;
    uint64_t now;
    uint64_t slice_end;
    uint64_t steps;
    uint64_t effort; /* the steps, by what they cost the host: see rut.h */
    uint64_t switches;
    uint64_t occupied; /* processors, by other threads than the current one */
    bool sees_code;    /* the compiler's hooks report more than calls */
    bool sees_memory;
    bool was_time_read;
    bool has_driver;
};

extern struct scheduler_state scheduler;
extern pthread_mutex_t scheduler_lock;
extern const struct thread_backend scheduled_threads;

/* The calling thread while it has the turn and is outside the scheduler; else NULL. */
extern _Thread_local struct scheduler_thread *running_thread;

#define EACH_THREAD(thread)                                                                        \
    for (struct scheduler_thread * (thread) = scheduler.threads; (thread);                         \
         (thread) = (thread)->next)

/* Returns the calling thread, with the lock; or NULL if it must use the host's routines. */
struct scheduler_thread *scheduler_enter(void);
void scheduler_leave(struct scheduler_thread *const *self);

/* Declares `self` as scheduler_enter gives it, for the rest of the block. */
#define IN_SCHEDULER(self)                                                                         \
    struct scheduler_thread *const self __attribute__((cleanup(scheduler_leave), unused)) =        \
        scheduler_enter()

/* All that follow expect the lock. */

/* Lets whoever is first in line run, and returns at the caller's next turn. */
void turn_pass(struct scheduler_thread *self);

/* The same, but not before the wait is over. It also ends if the scheduler is abandoned. */
void turn_await(struct scheduler_thread *self, struct scheduler_wait wait);

/* Puts a thread at the end of the line. */
void thread_line_up(struct scheduler_thread *thread);

/* Ends the oldest wait for `object`, or all of them. */
void threads_wake(struct scheduler_thread *self, const void *object, bool all);

/* Whether it is the main thread or one that the program started, and not one of the kernel's. */
bool is_tests_thread(const struct scheduler_thread *thread);

/* Whether any other thread could run, now or by the clock alone. */
bool has_company(const struct scheduler_thread *self);

/* Gives up the turn for good, and the lock. */
void turn_hand_on(const struct scheduler_thread *departed);

void abandon_locked(const char *cause);
