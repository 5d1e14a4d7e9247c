#include "harness/comparisons.h"

#include <pinion/instrument.h>

_Thread_local void (*comparison_listener)(uint64_t one, uint64_t other);

static atomic_uint watched; /* a bit for each watch that is on */

static struct watch {
    _Atomic uint32_t value;
    atomic_size_t count;
    _Atomic uint32_t seen[WATCH_MOST_SEEN];
    _Atomic uint32_t last;
} watches[WATCHED_VALUES];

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

#define COMPARISON_HOOK(name, type)                                                                \
    VOID __wrap___sanitizer_cov_trace_##name(type one, type other)                                 \
    {                                                                                              \
        if (watched)                                                                               \
            note(one, other);                                                                      \
        if (comparison_listener)                                                                   \
            comparison_listener(one, other);                                                       \
    }

COMPARISON_HOOK(cmp4, ULONG)
COMPARISON_HOOK(cmp8, ULONG64)
COMPARISON_HOOK(const_cmp4, ULONG)
COMPARISON_HOOK(const_cmp8, ULONG64)

VOID __wrap___sanitizer_cov_trace_switch(ULONG64 value, const ULONG64 *cases)
{
    /* The number of cases and their width come first. gcc extends the sign of 32-bit values. */
    uint64_t mask = cases[1] == 64 ? UINT64_MAX : UINT32_MAX;

    for (size_t i = 0; watched && i < cases[0]; i++)
        note(value & mask, cases[2 + i] & mask);
}
