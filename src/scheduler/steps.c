#include "scheduler/steps.h"

#include <pinion/wrapped.h>
#include <sys/param.h>
#include <xmmintrin.h>

#include "scheduler/line.h"
#include "scheduler/posix.h"
#include "scheduler/rut.h"
#include "scheduler/sites.h"
#include "scheduler/story.h"
#include "scheduler/stuck.h"
#include "scheduler/trail.h"
#include "verify/call.h"
#include "verify/fill.h"
#include "verify/sanitizer.h"
#include "verify/trace.h"

enum {
    BLOCKS_AT_ONCE = 502, /* with the next, a prime, so as not to keep step with a loop */
    REPEATS_OF_A_SPIN = 100
};

/* In nanoseconds. Less than they really take, so that no timeout comes sooner than on the host. */
enum {
    TIME_OF_AN_ACCESS = 1,
    TIME_OF_A_BLOCK = 1,
    TIME_OF_A_CALL = 50,
    TIME_OF_A_POLL = MICROSECOND,
    LONGEST_CLOCK_LEAP = 100 * MICROSECOND
};

/* In the host's time for an access. */
enum {
    EFFORT_OF_A_CALL = 10,
    EFFORT_OF_A_COMPARISON = 2,
    EFFORT_OF_A_RELEASE = 200,
    EFFORT_OF_A_MESSAGE = 300,
    SKIPPED_BLOCKS_PER_EFFORT = 8
};

atomic_bool scheduler_sees_comparisons;

static bool wants_each_block(const struct scheduler_thread *self)
{
    return self->loop.steps_to_watch || rut_is_sought;
}

void step_follow_if_wanted(struct scheduler_thread *self)
{
    thread_is_followed = wants_each_block(self) || self->loop.is_followed;
    if (wants_each_block(self))
        blocks_to_skip = self->blocks_skipped = 0;
}

static void end_slice(void)
{
    IN_SCHEDULER(self);
    if (!self)
        return;
    loop_note_pause(self, false);

    uint64_t backoff = loop_backoff(self);
    if (backoff)
        turn_await(self, (struct scheduler_wait){.deadline = scheduler.now + backoff,
                                                 .holds_until = NEVER,
                                                 .is_poll = true});
    else
        turn_pass(self);
}

void scheduler_poll(uint64_t nanoseconds)
{
    IN_SCHEDULER(self);
    if (!self)
        return;
    loop_note_pause(self, true);
    nanoseconds = MAX(MAX(nanoseconds, TIME_OF_A_POLL), loop_backoff(self));
    turn_await(self, (struct scheduler_wait){.deadline = scheduler.now + nanoseconds,
                                             .holds_until = NEVER,
                                             .is_poll = true});
}

/* Visits count only while there is a second thread. */
static void visit(struct scheduler_thread *thread, enum thread_step step, const void *pc,
                  const void *address)
{
    bool is_varied = schedule.seed || schedule.hold_count || is_surveying;
    struct scheduler_site *site = is_varied && scheduler.threads->next ? site_visit(pc) : NULL;

    thread->survey.visit.site = NULL;
    if (!site)
        return;
    if (is_surveying)
        survey_visit(thread, site, step);

    enum hold_length length = hold_choose(thread, site, step);
    if (length) {
        IN_SCHEDULER(self);
        if (self)
            hold_back(self, site, length, address,
                      step == STEP_CALLBACK ? (const char *)pc - 1 : NULL);
    }
}

void step_note_unseen_count(struct scheduler_thread *self)
{
    loop_note_unseen_count(&self->loop);
    rut_note_news();
}

/* clang has no hook for floating point, but the processor tells when it has rounded a result. */
static void note_rounding(struct scheduler_thread *self)
{
    unsigned status = _mm_getcsr();

    if (!(status & _MM_EXCEPT_INEXACT))
        return;
    _mm_setcsr(status & ~_MM_EXCEPT_INEXACT);
    step_note_unseen_count(self);
}

static inline void note_for_loops(struct scheduler_thread *self, const struct program_step *step)
{
    if (wants_each_block(self))
        note_rounding(self);
    if (self->loop.is_known || self->loop.steps_to_watch)
        loop_note_step(self, step);
    if (rut_is_sought)
        rut_note_step(self, step);
}

static inline void pass_time(struct scheduler_thread *self, uint64_t time,
                             const struct program_step *step)
{
    scheduler.steps++;
    scheduler.effort++;
    scheduler.now += time;
    note_for_loops(self, step);
    if (scheduler.now >= scheduler.slice_end)
        end_slice();
}

/* Where the compiler tells of no accesses, each block is a site in their place. */
static void take_blocks(struct scheduler_thread *self, const void *pc)
{
    bool is_site = !scheduler.sees_memory && scheduler.threads->next;
    unsigned skipped = self->blocks_skipped;

    scheduler.sees_code = true;
    trace_keeps_calls = false; /* with blocks, every loop takes steps of its own */
    /* The command asks for both hooks or neither, and a small test may compare nothing. */
    atomic_store_explicit(&scheduler_sees_comparisons, true, memory_order_relaxed);
    scheduler.steps += skipped;
    scheduler.effort += skipped / SKIPPED_BLOCKS_PER_EFFORT;
    pass_time(self, (skipped + 1ULL) * TIME_OF_A_BLOCK, &(struct program_step){STEP_BLOCK, pc});
    if (!running_thread)
        return;
    if (is_site)
        visit(self, STEP_BLOCK, pc, NULL);
    blocks_to_skip = self->blocks_skipped = is_site || wants_each_block(self) ? 0 : BLOCKS_AT_ONCE;
}

void step_take(enum thread_step step, const void *pc)
{
    struct scheduler_thread *self = running_thread;

    if (!self) {
        IN_SCHEDULER(stranger); /* a foreign thread ends the scheduling there */
        return;
    }
    if (step == STEP_BLOCK) {
        take_blocks(self, pc);
        return;
    }
    if (step == STEP_ENTRY) {
        note_for_loops(self, &(struct program_step){step, pc});
        return;
    }
    if (step == STEP_CALLBACK) {
        story_called(self, (const char *)pc - 1);
        self->is_model = false;
        self->loop.sleeps = 0;
        /* The driver's code needs a processor, which a test's own does not. */
        if (scheduler.occupied)
            scheduler.slice_end = 0;
    }
    scheduler.effort += EFFORT_OF_A_CALL;
    pass_time(self, TIME_OF_A_CALL, &(struct program_step){step, pc});
    if (running_thread)
        visit(self, step, pc, NULL);
}

void step_compare(const void *site, uint64_t gap)
{
    struct scheduler_thread *self = running_thread;

    if (!self)
        return;
    loop_note_comparison(&self->loop, site, gap);
    if (rut_is_sought) {
        scheduler.effort += EFFORT_OF_A_COMPARISON;
        rut_note_comparison(site, gap);
    }
}

void step_touch(const void *address)
{
    if (!running_thread || current_call.nested)
        return;
    if (is_surveying)
        survey_touch(running_thread, address, true);
    if (trail_is_wanted)
        trail_note_use(address);
}

void step_release(const void *start, size_t length, const char *what)
{
    struct scheduler_thread *self = running_thread;

    if (!self || !length)
        return;
    scheduler.effort += EFFORT_OF_A_RELEASE;
    stuck_note_release();
    self->hold.follows_release = true;
    story_released(self, start, length, what);
    if (is_surveying)
        survey_release(self, start, length);
}

void scheduler_note_message(void)
{
    if (running_thread)
        scheduler.effort += EFFORT_OF_A_MESSAGE;
}

/* A loop that watches the clock would otherwise take longer than the time that it waits for. */
void scheduler_note_clock_read(void)
{
    struct scheduler_thread *self = running_thread;

    if (!self)
        return;
    scheduler.now += TIME_OF_A_CALL;
    self->loop.watch.has_changed = true;
    self->loop.is_idle = false;
    if (!self->loop.is_tight)
        return;

    uint64_t leap = MIN((scheduler.now - self->loop.since) / 1024, LONGEST_CLOCK_LEAP);
    if (scheduler.now + leap <= line_hold_limit())
        scheduler.now += leap;
}

/* Without optimisation most accesses are to a thread's own variables, where no switch matters. */
static inline bool is_local(const void *address)
{
    /* The sanitizer moves locals to one region for each thread. This much of it has been seen. */
    static _Thread_local uintptr_t low = UINTPTR_MAX, high;

    if (((uintptr_t)address >= low && (uintptr_t)address <= high) || is_on_own_stack(address))
        return true;
    if (real_stack_address(address) == address)
        return false;
    low = MIN(low, (uintptr_t)address);
    high = MAX(high, (uintptr_t)address);
    return true;
}

/* A thread that spins on one word would otherwise keep the others waiting for its whole slice. */
static void yield_if_spinning(const void *pc, const void *address)
{
    static const void *last_pc, *last_address;
    static unsigned repeats;

    repeats = pc == last_pc && address == last_address ? repeats + 1 : 0;
    last_pc = pc;
    last_address = address;
    if (repeats != REPEATS_OF_A_SPIN)
        return;

    IN_SCHEDULER(self);
    if (self)
        turn_pass(self);
}

static void access_memory(const void *pc, const void *address, size_t stored)
{
    struct scheduler_thread *self = running_thread;

    pass_time(self, TIME_OF_AN_ACCESS, &(struct program_step){STEP_ACCESS, pc, address, stored});
    if ((!scheduler.threads->next && !trail_is_wanted) || !running_thread || is_local(address))
        return;
    yield_if_spinning(pc, address);
    if (running_thread)
        visit(self, STEP_ACCESS, pc, address);
    if (!running_thread)
        return;
    if (is_surveying)
        survey_touch(self, address, stored);
    if (stored)
        story_wrote(self, address);
    if (trail_is_wanted)
        trail_note_access(pc, address, stored);
}

/* clang calls these before each load and store. */
#define ACCESS_HOOK(name, stored)                                                                  \
    WRAPPER void __wrap___sanitizer_cov_##name(const void *address)                                \
    {                                                                                              \
        if (fill_wants_accesses)                                                                   \
            fill_before_access(__builtin_return_address(0), address, stored);                      \
        if (!running_thread)                                                                       \
            return;                                                                                \
        scheduler.sees_code = scheduler.sees_memory = true;                                        \
        access_memory(__builtin_return_address(0), address, stored);                               \
    }
#define ACCESS_HOOKS(size) ACCESS_HOOK(load##size, 0) ACCESS_HOOK(store##size, size)

ACCESS_HOOKS(1)
ACCESS_HOOKS(2)
ACCESS_HOOKS(4)
ACCESS_HOOKS(8)
ACCESS_HOOKS(16)

void pinion_before_interlocked(const volatile void *target)
{
    if (!running_thread)
        return;
    access_memory(__builtin_return_address(0), (const void *)target, 1);
    if (trail_is_wanted && !is_local((const void *)target))
        trail_note_use((const void *)target);
}
