#include "harness/requests/comparisons.h"

#include <pinion/instrument.h>

#include "base/hash.h"
#include "scheduler/scheduler.h"

_Thread_local void (*comparison_listener)(uint64_t one, uint64_t other);

static atomic_uint watched; /* a bit for each watch that is on */

static struct watch {
    _Atomic uint32_t value;
    atomic_size_t count;
    _Atomic uint32_t seen[WATCH_MOST_SEEN];
    _Atomic uint32_t last;
} watches[WATCHED_VALUES];

struct comparison_memory *comparison_memory;

static void remember(uint64_t constant)
{
    struct comparison_memory *memory = comparison_memory;
    uint32_t word = (uint32_t)constant;
    size_t slot = hash_mix(0, word) % COMPARISON_CONSTANTS;

    if (word && memory->constants[slot] != word && !atomic_exchange(&memory->constants[slot], word))
        memory->used[memory->used_count++] = (uint16_t)slot;
}

static void remember_pair(const void *site, uint64_t one, uint64_t other, bool is_constant)
{
    uint64_t *pair = comparison_memory->pairs[(uintptr_t)site % COMPARISON_PAIRS];

    if (is_constant)
        remember(one);
    pair[0] = one;
    pair[1] = other;
}

uint32_t comparisons_constant(size_t random)
{
    const struct comparison_memory *memory = comparison_memory;
    size_t count = memory->used_count;

    return count ? memory->constants[memory->used[random % count]] : 0;
}

void comparisons_begin(enum watched_value which, uint32_t value)
{
    watches[which].value = value;
    watches[which].count = 0;
    watches[which].last = 0;
    watched |= 1U << which;
}

struct compared_values comparisons_end(enum watched_value which)
{
    const struct watch *watch = &watches[which];

    watched &= ~(1U << which);

    struct compared_values result = {min(watch->count, WATCH_MOST_SEEN), .last = watch->last};
    for (size_t i = 0; i < result.count; i++)
        result.seen[i] = watch->seen[i];
    return result;
}

static void see(struct watch *watch, uint32_t number)
{
    size_t position = watch->count++;

    watch->last = number;
    if (position < WATCH_MOST_SEEN)
        watch->seen[position] = number;
}

static void note(uint64_t one, uint64_t other)
{
    if (one == other || one > UINT32_MAX || other > UINT32_MAX)
        return;
    for (unsigned left = watched & ~(1U << WATCH_INDEXES); left; left &= left - 1) {
        struct watch *watch = &watches[__builtin_ctz(left)];
        uint32_t value = watch->value;

        if (one == value || other == value)
            see(watch, (uint32_t)(one ^ other ^ value));
    }
}

static void note_index(uint64_t bound, uint64_t index)
{
    struct watch *watch = &watches[WATCH_INDEXES];

    if (bound && bound <= watch->value && index > bound)
        see(watch, (uint32_t)index);
}

#define COMPARISON_HOOK(name, type, is_constant)                                                   \
    VOID __wrap___sanitizer_cov_trace_##name(type one, type other)                                 \
    {                                                                                              \
        if (comparison_memory && one != other)                                                     \
            remember_pair(__builtin_return_address(0), one, other, is_constant);                   \
        if (watched)                                                                               \
            note(one, other);                                                                      \
        if ((is_constant) && watched >> WATCH_INDEXES)                                             \
            note_index(one, other);                                                                \
        if (comparison_listener)                                                                   \
            comparison_listener(one, other);                                                       \
        scheduler_note_comparison(__builtin_return_address(0), one - other, other - one);          \
    }

/* C widens such values before most comparisons, but not in `while (count--)`. */
#define NARROW_COMPARISON_HOOK(name, type)                                                         \
    VOID __wrap___sanitizer_cov_trace_##name(type one, type other)                                 \
    {                                                                                              \
        scheduler_note_comparison(__builtin_return_address(0), (type)(one - other),                \
                                  (type)(other - one));                                            \
    }

NARROW_COMPARISON_HOOK(cmp1, UCHAR)
NARROW_COMPARISON_HOOK(cmp2, USHORT)
NARROW_COMPARISON_HOOK(const_cmp1, UCHAR)
NARROW_COMPARISON_HOOK(const_cmp2, USHORT)
COMPARISON_HOOK(cmp4, ULONG, false)
COMPARISON_HOOK(cmp8, ULONG64, false)
COMPARISON_HOOK(const_cmp4, ULONG, true)
COMPARISON_HOOK(const_cmp8, ULONG64, true)

/* Only gcc has these. Numbers of one sign are in the order of their bits. */
#define FLOATING_COMPARISON_HOOK(name, type, bits_type)                                            \
    VOID __wrap___sanitizer_cov_trace_##name(type one, type other)                                 \
    {                                                                                              \
        const union {                                                                              \
            type value;                                                                            \
            bits_type bits;                                                                        \
        } a = {one}, b = {other};                                                                  \
                                                                                                   \
        scheduler_note_comparison(__builtin_return_address(0), a.bits - b.bits, b.bits - a.bits);  \
    }

FLOATING_COMPARISON_HOOK(cmpf, float, ULONG)
FLOATING_COMPARISON_HOOK(cmpd, double, ULONG64)

VOID __wrap___sanitizer_cov_trace_switch(ULONG64 value, const ULONG64 *cases)
{
    /* The number of cases and their width come first. gcc extends the sign of 32-bit values. */
    uint64_t mask = cases[1] == 64 ? UINT64_MAX : UINT32_MAX;

    for (size_t i = 0; i < cases[0]; i++) {
        if (comparison_memory)
            remember(cases[2 + i]);
        note(value & mask, cases[2 + i] & mask);
        scheduler_note_comparison(&cases[2 + i], (value - cases[2 + i]) & mask,
                                  (cases[2 + i] - value) & mask);
    }
}
