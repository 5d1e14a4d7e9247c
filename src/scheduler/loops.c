#include "scheduler/loops.h"

#include <sys/param.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/hash.h"
#include "scheduler/line.h"
#include "scheduler/stuck.h"

enum {
    STEPS_TO_LEARN = 1024, /* as many again must then bring nothing new */
    FIRST_WATCH = 8,       /* in pauses; the next is after twice as many, and so on */
    MOST_INSTRUCTIONS = 160,
    MOST_TIGHT_INSTRUCTIONS = 40,
    LARGEST_FRAME_WORDS = 1024,
    LONGEST_BACKOFF = 100 * MILLISECOND
};

void loop_forget(struct scheduler_thread *thread)
{
    struct scheduler_loop *loop = &thread->loop;

    loop->pauses = loop->sleeps = loop->steps_to_watch = 0;
    loop->is_known = loop->is_tight = loop->is_idle = false;
}

void loop_note_pause(struct scheduler_thread *self, bool is_sleep)
{
    struct scheduler_loop *loop = &self->loop;

    if (!loop->is_known && !loop->steps_to_watch) {
        loop->since = scheduler.now;
        loop->sleeps = 0;
    }
    loop->sleeps += is_sleep;
    if (++loop->pauses < FIRST_WATCH || !powerof2(loop->pauses) || loop->steps_to_watch)
        return;
    loop->steps_to_watch = 2 * STEPS_TO_LEARN;
    loop->has_changed = !scheduler.sees_code;
    loop->has_accesses = false;
    blocks_to_skip = self->blocks_skipped = 0;
    memset(loop->instructions, 0, sizeof loop->instructions);
    memset(loop->states, 0, sizeof loop->states);
}

/* True if it was there already. */
static bool add(uint64_t set[LOOP_SET_WORDS], uint64_t hash)
{
    uint64_t *word = &set[hash / 64 % LOOP_SET_WORDS];
    uint64_t before = *word;

    *word |= 1ULL << hash % 64;
    return *word == before;
}

static unsigned count(const uint64_t set[LOOP_SET_WORDS])
{
    unsigned members = 0;

    for (size_t i = 0; i < LOOP_SET_WORDS; i++)
        members += (unsigned)__builtin_popcountll(set[i]);
    return members;
}

/* Through the host, since the store that follows may be a bad one, which must fault at its line. */
uint64_t peek_memory(const void *address, size_t size)
{
    uint64_t value = 0;
    const struct iovec to = {&value, MIN(size, sizeof value)};
    const struct iovec from = {(void *)address, to.iov_len};

    return !size || process_vm_readv(getpid(), &to, 1, &from, 1, 0) > 0 ? value : scheduler.steps;
}

static void note_state(struct scheduler_loop *loop, uint64_t state)
{
    loop->has_changed |= !add(loop->states, state) && loop->steps_to_watch <= STEPS_TO_LEARN;
}

/* Without optimisation a function's variables lie between its frame record and its callee's. */
__attribute__((no_sanitize("address"))) void loop_note_frame(struct scheduler_thread *self,
                                                             const void *pc)
{
    const uintptr_t *record = __builtin_frame_address(0);
    uint64_t state = (uintptr_t)pc;

    while (record[1] != (uintptr_t)pc)
        record = (const uintptr_t *)record[0];

    const uintptr_t *end = (const uintptr_t *)record[0];
    if (!is_on_own_stack(end) || end < record || end - record > LARGEST_FRAME_WORDS)
        self->loop.has_changed = true;
    for (const uintptr_t *word = record + 2; !self->loop.has_changed && word < end; word++)
        state = hash_mix(state, *word);
    note_state(&self->loop, state);
}

void loop_note_step(struct scheduler_thread *self, const void *pc, const void *address, size_t size)
{
    struct scheduler_loop *loop = &self->loop;
    bool is_learning = loop->steps_to_watch > STEPS_TO_LEARN;
    uint64_t instruction = hash_mix(0, (uintptr_t)pc);

    if (!add(loop->instructions, instruction) && !is_learning) {
        if (loop->is_known)
            loop_forget(self);
        loop->steps_to_watch = 0;
        return;
    }
    if (!loop->steps_to_watch)
        return;
    loop->has_accesses |= address != NULL;
    if (!loop->has_changed)
        note_state(loop,
                   hash_mix(hash_mix(instruction, (uintptr_t)address), peek_memory(address, size)));
    if (--loop->steps_to_watch == 0) {
        loop->is_known = count(loop->instructions) <= MOST_INSTRUCTIONS;
        loop->is_tight = count(loop->instructions) <= MOST_TIGHT_INSTRUCTIONS;
        loop->is_idle = loop->is_known && !loop->has_changed;
    }
}

bool is_blind_spin(const struct scheduler_loop *loop)
{
    return loop->is_idle && !loop->has_accesses && !loop->sleeps;
}

uint64_t loop_backoff(const struct scheduler_thread *self)
{
    uint64_t waited = scheduler.now - self->loop.since;
    uint64_t backoff = self->loop.is_idle ? MIN(waited / 8, LONGEST_BACKOFF) : 0;

    /* It may be a count after all, which must not use up another thread's timeout. */
    if (is_blind_spin(&self->loop) &&
        (scheduler.now + backoff > line_hold_limit() || waited / SECOND > patience_seconds()))
        return 0;
    return backoff;
}
