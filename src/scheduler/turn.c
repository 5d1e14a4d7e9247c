/* Passing the turn from thread to thread. */
#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <unistd.h>

#include "scheduler/life.h"
#include "scheduler/line.h"
#include "scheduler/steps.h"
#include "scheduler/story.h"
#include "verify/call.h"

enum {
    SLICE = 50 * MICROSECOND, /* about the time that a host takes to wake a thread */
    SLICE_OF_A_SPINNER = 2 * MICROSECOND
};

struct scheduler_state scheduler;
pthread_mutex_t scheduler_lock = PTHREAD_MUTEX_INITIALIZER;
_Thread_local struct scheduler_thread *running_thread;

static pid_t departing_id;

struct scheduler_thread *scheduler_enter(void)
{
    struct scheduler_thread *self = running_thread;

    if (!self) {
        if (threads_are_scheduled && is_foreign_thread())
            scheduler_abandon(FOREIGN_THREAD);
        return NULL;
    }
    running_thread = NULL;
    pthread_mutex_lock(&scheduler_lock);
    if (threads_are_scheduled)
        return self;
    pthread_mutex_unlock(&scheduler_lock);
    return NULL;
}

void scheduler_leave(struct scheduler_thread *const *self)
{
    if (!*self)
        return;

    bool goes_on = threads_are_scheduled;
    pthread_mutex_unlock(&scheduler_lock);
    running_thread = goes_on ? *self : NULL;
}

/* An ended thread still frees its stack and the sanitizer's memory, which moves later addresses. */
static void await_departure(void)
{
    while (departing_id && tgkill(getpid(), departing_id, 0) == 0)
        sched_yield();
    departing_id = 0;
}

static void begin_slice(struct scheduler_thread *self)
{
    step_follow_if_wanted(self);
    scheduler.slice_end = scheduler.now + (self->loop.is_idle ? SLICE_OF_A_SPINNER : SLICE);
}

void turn_first(struct scheduler_thread *self)
{
    int error = errno;

    while (!self->has_turn)
        host_threads.wait_on_word(&self->has_turn, false);
    pthread_mutex_lock(&scheduler_lock);
    self->is_parked = false;
    await_departure();
    begin_slice(self);
    errno = error;
}

/* Releases the lock. */
static void give_turn(struct scheduler_thread *next)
{
    scheduler.current = next;
    scheduler.switches++;
    next->has_turn = true;
    pthread_mutex_unlock(&scheduler_lock);
    host_threads.wake_word(&next->has_turn);
}

void turn_pass(struct scheduler_thread *self)
{
    if (scheduler.kernel)
        self->view = scheduler.kernel->view();

    struct scheduler_thread *next = line_next();
    if (!next || next == self) {
        begin_slice(self);
        return;
    }
    self->stack = stack_walked();
    self->has_turn = false;
    self->is_parked = true;
    give_turn(next);
    turn_first(self);
    story_runs(self);
}

void turn_await(struct scheduler_thread *self, struct scheduler_wait wait)
{
    self->wait = wait;
    self->wait.is_in_library = current_call.routine;
    if (self->next_holds_until)
        self->wait.holds_until = self->next_holds_until;
    self->next_holds_until = 0;
    self->is_blocked = true;
    turn_pass(self);
}

void turn_hand_on(const struct scheduler_thread *departed)
{
    struct scheduler_thread *next = threads_are_scheduled ? line_next() : NULL;

    if (!next) {
        pthread_mutex_unlock(&scheduler_lock);
        return;
    }
    /* A main thread that has ended stays with its process. */
    departing_id = departed->id == getpid() ? 0 : departed->id;
    give_turn(next);
}

void abandon_locked(const char *cause)
{
    if (!threads_are_scheduled)
        return;
    if (cause)
        record_uncontrolled(cause);
    host_threads_take_over(scheduler.was_time_read);
    EACH_THREAD(thread)
    {
        thread->has_turn = true;
        host_threads.wake_word(&thread->has_turn);
    }
}

void scheduler_abandon(const char *cause)
{
    if (!threads_are_scheduled)
        return;
    running_thread = NULL;
    pthread_mutex_lock(&scheduler_lock);
    abandon_locked(cause);
    pthread_mutex_unlock(&scheduler_lock);
}

void scheduler_attach(const struct scheduler_kernel *kernel)
{
    scheduler.kernel = kernel;
}
