#include "scheduler/loops.h"

#include <sys/param.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/hash.h"
#include "scheduler/steps.h"
#include "scheduler/stuck.h"
#include "verify/sanitizer.h"

enum {
    STEPS_TO_LEARN = 1024, /* as many again must then bring nothing new */
    FIRST_WATCH = 8,       /* in pauses; the next is after twice as many, and so on */
    MOST_BUSY_WATCHES = 4, /* each doubles FIRST_WATCH */
    MOST_INSTRUCTIONS = 400,
    MOST_TIGHT_INSTRUCTIONS = 40,
    LONG_SPIN = 10 * MILLISECOND,
    LONGEST_BACKOFF = 100 * MILLISECOND
};

void loop_forget(struct scheduler_thread *thread)
{
    struct scheduler_loop *loop = &thread->loop;

    loop->pauses = loop->sleeps = loop->steps_to_watch = 0;
    loop->is_known = loop->is_tight = loop->is_idle = loop->is_followed = false;
}

void loop_note_pause(struct scheduler_thread *self, bool is_sleep)
{
    struct scheduler_loop *loop = &self->loop;

    if (!loop->is_known && !loop->steps_to_watch) {
        loop->since = loop->nearer_at = scheduler.now;
        loop->sleeps = 0;
    }
    loop->sleeps += is_sleep;
    if (++loop->pauses < (unsigned)FIRST_WATCH << loop->busy_watches || !powerof2(loop->pauses) ||
        loop->steps_to_watch)
        return;
    loop->steps_to_watch = 2 * STEPS_TO_LEARN;
    loop->watch = (struct loop_watch){.has_changed = !scheduler.sees_code};
    step_follow_if_wanted(self);
}

static unsigned count(const uint64_t set[LOOP_SET_WORDS])
{
    unsigned members = 0;

    for (size_t i = 0; i < LOOP_SET_WORDS; i++)
        members += (unsigned)__builtin_popcountll(set[i]);
    return members;
}

/* Through the host, since the store that follows may be a bad one, which must fault at its line. */
static bool peek(void *copy, const void *address, size_t size)
{
    const struct iovec to = {copy, size};
    const struct iovec from = {(void *)address, size};

    return !size || process_vm_readv(getpid(), &to, 1, &from, 1, 0) > 0;
}

uint64_t peek_memory(const void *address, size_t size)
{
    uint64_t value = 0;

    return peek(&value, address, MIN(size, sizeof value)) ? value : scheduler.steps;
}

bool is_readable(const void *address)
{
    return peek(&(char){0}, address, 1);
}

static bool is_past_learning(const struct scheduler_loop *loop)
{
    return loop->steps_to_watch <= STEPS_TO_LEARN;
}

/* Whether the first half of the watch has not seen this. */
static bool is_new(const struct scheduler_loop *loop, uint64_t set[LOOP_SET_WORDS], uint64_t hash)
{
    return hash_bits_add(set, LOOP_SET_WORDS, hash) && is_past_learning(loop);
}

/* For a basic block, where the compiler may tell of no accesses. */
__attribute__((no_sanitize("address"))) static void note_variables(struct scheduler_loop *loop,
                                                                   const void *pc)
{
    struct loop_watch *watch = &loop->watch;
    struct frame_variables variables = variables_of_caller();
    uint64_t state = (uintptr_t)pc;
    uint64_t pointers = state;

    watch->has_changed |= !variables.end;
    /* The frames of the routines that the loop calls last for one round, and hold leftovers. */
    if ((const void *)variables.end < watch->outermost_frame)
        return;
    watch->outermost_frame = variables.end;
    for (const uintptr_t *word = variables.start; word < variables.end; word++) {
        state = hash_mix(state, *word);
        pointers = hash_mix(pointers, is_like_an_address(*word) ? *word : 0);
    }
    watch->has_changed |= is_new(loop, watch->states, state);
    watch->has_moved |= is_new(loop, watch->addresses, pointers);
}

static void note_access(struct scheduler_loop *loop, const struct program_step *step)
{
    struct loop_watch *watch = &loop->watch;
    /* The sanitizer gives a function's variables another address in each call. */
    uint64_t access = hash_mix((uintptr_t)step->pc, (uintptr_t)real_stack_address(step->address));

    watch->has_accesses = true;
    watch->has_moved |= is_new(loop, watch->addresses, access);
    if (!watch->has_changed)
        watch->has_changed =
            is_new(loop, watch->states, hash_mix(access, peek_memory(step->address, step->stored)));
}

/* Reading the registers is slow, and two rounds are enough to show a count in one of them. */
static void note_round(struct loop_watch *watch)
{
    struct loop_round *round = &watch->round;

    if (round->head != watch->owner.head)
        *round = (struct loop_round){watch->owner.head};
    if (watch->has_changed || ++round->count > 2)
        return;

    uint64_t registers = registers_of_caller();
    watch->has_changed = round->count == 2 && registers != round->registers;
    round->registers = registers;
}

bool loop_shows_comparisons(const struct scheduler_loop *loop)
{
    return loop->watch.owner.head && scheduler_sees_comparisons;
}

static void end_watch(struct scheduler_loop *loop)
{
    const struct loop_watch *watch = &loop->watch;

    loop->is_known = count(watch->instructions) <= MOST_INSTRUCTIONS;
    loop->is_tight = count(watch->instructions) <= MOST_TIGHT_INSTRUCTIONS;
    loop->is_idle = loop->is_known && !watch->has_changed &&
                    watch->outermost_frame <= (const void *)watch->owner.frame;
    loop->is_followed =
        loop->is_known && !watch->has_moved && !watch->has_neared && loop_shows_comparisons(loop);
    loop->busy_watches = loop->is_idle ? 0 : MIN(loop->busy_watches + 1, MOST_BUSY_WATCHES);
}

void loop_note_step(struct scheduler_thread *self, const struct program_step *step)
{
    struct scheduler_loop *loop = &self->loop;

    if (is_new(loop, loop->watch.instructions, hash_mix(0, (uintptr_t)step->pc))) {
        if (loop->is_known)
            loop_forget(self);
        loop->steps_to_watch = 0;
        step_follow_if_wanted(self);
        return;
    }
    if (!loop->steps_to_watch)
        return;
    if (is_past_learning(loop) && owner_note_step(&loop->watch.owner, self, step->kind) &&
        step->pc == loop->watch.owner.head)
        note_round(&loop->watch);
    if (step->kind == STEP_BLOCK)
        note_variables(loop, step->pc);
    if (step->kind == STEP_ACCESS)
        note_access(loop, step);
    if (--loop->steps_to_watch)
        return;
    end_watch(loop);
    step_follow_if_wanted(self);
}

void loop_note_comparison(struct scheduler_loop *loop, const void *site, uint64_t gap)
{
    struct loop_watch *watch = &loop->watch;
    struct loop_comparison *seen = watch->comparisons;

    if (!loop->steps_to_watch && !loop->is_followed)
        return;
    /* This shows a count in memory whose stores are not seen. */
    if (loop->steps_to_watch && !watch->has_changed)
        watch->has_changed = is_new(loop, watch->states, hash_mix((uintptr_t)site, gap));
    while (seen < watch->comparisons + LOOP_MOST_COMPARISONS - 1 && seen->site &&
           seen->site != site)
        seen++;
    if (seen->site == site && gap >= seen->least_gap)
        return;
    /* The table's last row, which the rest share, counts as nearer whenever it changes hands. */
    if (seen->site) {
        loop->nearer_at = scheduler.now;
        watch->has_neared |= is_past_learning(loop);
    }
    *seen = (struct loop_comparison){site, gap};
}

void loop_note_unseen_count(struct scheduler_loop *loop)
{
    if (is_past_learning(loop))
        loop->watch.has_changed = loop->watch.has_neared = true;
    loop->is_idle = loop->is_followed = false;
}

uint64_t loop_time_in_vain(const struct scheduler_loop *loop)
{
    return loop->is_followed ? scheduler.now - loop->nearer_at : 0;
}

/* A loop that only spins may yet be counting in a global, if none of its accesses are seen. */
static bool is_surely_idle(const struct scheduler_loop *loop)
{
    return loop->is_idle && loop->watch.owner.head && (loop->watch.has_accesses || loop->sleeps);
}

/* Its count may end it, but a test that has spun for so long most likely waits for a timer. */
static bool is_tests_long_spin(const struct scheduler_thread *self)
{
    const struct scheduler_loop *loop = &self->loop;

    return loop->is_tight && loop->watch.has_accesses && !loop->watch.has_moved && !loop->sleeps &&
           !self->view.callback && scheduler.now - loop->since > LONG_SPIN;
}

uint64_t loop_backoff(const struct scheduler_thread *self)
{
    const struct scheduler_loop *loop = &self->loop;
    uint64_t waited = scheduler.now - loop->since;
    uint64_t in_vain = loop_time_in_vain(loop);
    uint64_t backoff = 0;

    /* A count goes on faster, since another thread may be waiting for it to grow. */
    if (loop->is_idle)
        backoff = MIN(waited / 8, LONGEST_BACKOFF);
    else if (in_vain > MILLISECOND)
        backoff = MIN(in_vain / 32, SECOND);
    else if (is_tests_long_spin(self))
        backoff = waited / 32;
    return !backoff || is_surely_idle(loop) || stuck_allow_guess(self, backoff) ? backoff : 0;
}
