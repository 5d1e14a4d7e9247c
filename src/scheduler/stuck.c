#include "scheduler/stuck.h"

#include <stdlib.h>
#include <sys/param.h>

#include "scheduler/life.h"
#include "scheduler/news.h"
#include "scheduler/rut.h"
#include "verify/finding.h"
#include "verify/ledger.h"

/* Time alone proves nothing, since it costs nothing: a loop may just sleep for long. */
enum {
    STEPS_OF_A_STALL = 2 * 1000 * 1000,
    SLEEPS_OF_A_STALL = 100 * 1000 /* for a loop that counts unseen, and so may yet give up */
};

static struct {
    uint64_t time;
    uint64_t steps;
    uint64_t guessed_time; /* since then */
} progress;

static void note_progress(void)
{
    progress.time = scheduler.now;
    progress.steps = scheduler.steps;
    progress.guessed_time = 0;
}

void stuck_note_release(void)
{
    if (!is_in_a_rut())
        note_progress();
}

uint64_t patience_seconds(void)
{
    static uint64_t seconds;
    const char *given = seconds ? NULL : getenv(PATIENCE_VARIABLE);

    if (!seconds)
        seconds = MAX(given ? strtoull(given, NULL, 10) : 0, USUAL_PATIENCE_SECONDS);
    return seconds;
}

bool stuck_allow_guess(const struct scheduler_thread *self, uint64_t sleep)
{
    if ((scheduler.now - self->loop.since) / SECOND >= patience_seconds())
        return false;
    /* A model's timed wait is its latency, and a model that spins is there to wait. */
    EACH_THREAD(thread)
    {
        if (!self->is_model && !thread->is_model && thread->is_blocked &&
            thread->wait.holds_until < scheduler.now + sleep)
            return false;
    }
    progress.guessed_time += sleep;
    return true;
}

/* The thread that the program's end depends on: the main one, or whichever that is joining. */
static const struct scheduler_thread *awaited_thread(void)
{
    const struct scheduler_thread *thread = scheduler.threads;

    /* Counted, since threads can join each other in a circle. */
    EACH_THREAD(each)
    thread = joined_by(thread) ? joined_by(thread) : thread;
    return thread;
}

static const struct stack *stack_of(const struct scheduler_thread *thread)
{
    return thread == scheduler.current ? stack_walked() : thread->stack;
}

static bool waits_for_ever(const struct scheduler_thread *thread)
{
    return thread->is_blocked && thread->wait.deadline == NEVER && !rut_has(thread);
}

static bool polls_for_ever(const struct scheduler_thread *thread)
{
    const struct scheduler_loop *loop = &thread->loop;

    return rut_has(thread) || loop->is_idle || loop_time_in_vain(loop) >= SECOND ||
           (loop->is_known && !loop_shows_comparisons(loop) && loop->sleeps >= SLEEPS_OF_A_STALL);
}

/* A thread that polls may be anywhere in its loop, or in a model that the loop calls. */
static const struct stack *place_of(const struct scheduler_thread *thread)
{
    const struct loop_owner *owner =
        rut_has(thread) ? &thread->owner_in_rut : &thread->loop.watch.owner;

    return owner->stack && polls_for_ever(thread) && !waits_for_ever(thread) ? owner->stack
                                                                             : stack_of(thread);
}

/* A thread that sleeps between its rounds may be meant to go on for ever; one that spins is not. */
static const struct scheduler_thread *to_blame(const struct scheduler_thread *awaited)
{
    EACH_THREAD(thread)
    {
        if (waits_for_ever(awaited) && polls_for_ever(thread) && !thread->is_model &&
            (!thread->is_blocked || thread->wait.is_poll))
            return thread;
    }
    return awaited;
}

static _Noreturn void stop_hung(struct finding *finding, const struct scheduler_thread *guilty)
{
    finding->stack = place_of(guilty);
    if (finding->stack != stack_of(guilty) && guilty->loop.sleeps)
        finding_note(finding, stack_of(guilty), "it pauses here between its rounds");
    /* A test may poll for its request. A driver that polls is at fault itself. */
    if (waits_for_ever(guilty) || !guilty->view.callback)
        ledger_explain_deadlock(finding);
    EACH_THREAD(thread)
    {
        bool is_in_program = is_tests_thread(thread) || thread->view.callback;

        if (thread != guilty && stack_of(thread) &&
            (polls_for_ever(thread) || (thread->is_blocked && is_in_program)))
            finding_note(finding, place_of(thread), "%s %s here", thread->role,
                         polls_for_ever(thread) ? "polls" : "waits");
    }
    finding_stop(finding);
}

void stop_if_deadlocked(void)
{
    const struct scheduler_thread *awaited = awaited_thread();
    struct finding finding;

    if (has_foreign_threads() || !rule_enabled(RULE_DEADLOCK))
        return;
    if (scheduler.kernel && awaited->wait.is_in_library)
        scheduler.kernel->stop_deadlocked();
    finding_begin(&finding, RULE_HANG, "this wait can never end: every thread is blocked");
    stop_hung(&finding, awaited);
}

void stop_if_stalled(void)
{
    const struct scheduler_thread *awaited = awaited_thread();
    struct finding finding;

    if (!waits_for_ever(awaited) && !polls_for_ever(awaited))
        note_progress();
    if (scheduler.now - progress.time < patience_seconds() * SECOND + progress.guessed_time ||
        scheduler.steps - progress.steps < STEPS_OF_A_STALL)
        return;
    if (has_foreign_threads()) {
        abandon_locked(FOREIGN_THREAD);
        return;
    }
    if (has_read_on()) {
        rut_note_news();
        note_progress();
        return;
    }

    const struct scheduler_thread *guilty = to_blame(awaited);
    finding_begin(&finding, RULE_HANG,
                  "%s for over %lu s of the machine's time, and nothing has come of it",
                  waits_for_ever(guilty) ? "this wait has lasted" : "this loop has polled",
                  patience_seconds());
    stop_hung(&finding, guilty);
}
