#include "harness/requests/comparisons.h"

#include <pinion/instrument.h>

#include "base/hash.h"

enum {
    CONSTANT_SLOTS = 2048
};

_Thread_local void (*comparison_listener)(uint64_t one, uint64_t other);

static atomic_uint watched; /* a bit for each watch that is on */

static struct watch {
    _Atomic uint32_t value;
    atomic_size_t count;
    _Atomic uint32_t seen[WATCH_MOST_SEEN];
    _Atomic uint32_t last;
} watches[WATCHED_VALUES];

/* A constant replaces any other with the same hash. `used` lists the slots that are not 0. */
static struct {
    _Atomic uint32_t slots[CONSTANT_SLOTS];
    _Atomic uint16_t used[CONSTANT_SLOTS];
    atomic_size_t used_count;
} constants;

static void remember(uint64_t constant)
{
    uint32_t word = (uint32_t)constant;
    size_t slot = hash_mix(0, word) % CONSTANT_SLOTS;

    if (word && constants.slots[slot] != word && !atomic_exchange(&constants.slots[slot], word))
        constants.used[constants.used_count++] = (uint16_t)slot;
}

uint32_t comparisons_constant(size_t random)
{
    size_t count = constants.used_count;

    return count ? constants.slots[constants.used[random % count]] : 0;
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

static void note(uint64_t one, uint64_t other)
{
    if (one == other || one > UINT32_MAX || other > UINT32_MAX)
        return;
    for (unsigned left = watched; left; left &= left - 1) {
        struct watch *watch = &watches[__builtin_ctz(left)];
        uint32_t value = watch->value;

        if (one != value && other != value)
            continue;

        size_t position = watch->count++;
        watch->last = (uint32_t)(one ^ other ^ value);
        if (position < WATCH_MOST_SEEN)
            watch->seen[position] = watch->last;
    }
}

#define COMPARISON_HOOK(name, type, is_constant)                                                   \
    VOID __wrap___sanitizer_cov_trace_##name(type one, type other)                                 \
    {                                                                                              \
        if (is_constant)                                                                           \
            remember(one);                                                                         \
        if (watched)                                                                               \
            note(one, other);                                                                      \
        if (comparison_listener)                                                                   \
            comparison_listener(one, other);                                                       \
    }

COMPARISON_HOOK(cmp4, ULONG, false)
COMPARISON_HOOK(cmp8, ULONG64, false)
COMPARISON_HOOK(const_cmp4, ULONG, true)
COMPARISON_HOOK(const_cmp8, ULONG64, true)

VOID __wrap___sanitizer_cov_trace_switch(ULONG64 value, const ULONG64 *cases)
{
    /* The number of cases and their width come first. gcc extends the sign of 32-bit values. */
    uint64_t mask = cases[1] == 64 ? UINT64_MAX : UINT32_MAX;

    for (size_t i = 0; i < cases[0]; i++) {
        remember(cases[2 + i]);
        note(value & mask, cases[2 + i] & mask);
    }
}
