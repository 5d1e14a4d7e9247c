/*
 * What the driver compares a value with. The commands have the compiler call a hook at each
 * comparison and `switch`, so a request with an unusual value in it shows what the driver would
 * have taken. The scheduler hears of them too. Without the hooks nothing is ever seen.
 */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    WATCH_MOST_SEEN = 512,
    COMPARISON_CONSTANTS = 2048,
    COMPARISON_PAIRS = 127
};

enum watched_value {
    WATCH_CODE,
    WATCH_DEVICE_TYPE,
    WATCH_FUNCTION,
    WATCH_INPUT_LENGTH,
    WATCH_OUTPUT_LENGTH,
    WATCH_BOUNDARY,
    WATCH_INDEXES, /* sees each number that is larger than its constant, of up to `value` */
    WATCHED_VALUES
};

/* What a value was compared with, on any thread. Values that are equal to it are left out. */
struct compared_values {
    size_t count;
    uint32_t seen[WATCH_MOST_SEEN];
    uint32_t last; /* 0 if there was none */
};

/* `value` is not 0. */
void comparisons_begin(enum watched_value which, uint32_t value);
struct compared_values comparisons_end(enum watched_value which);

/* What the fuzzer keeps of all comparisons. An entry replaces any other with the same hash. */
struct comparison_memory {
    _Atomic uint32_t constants[COMPARISON_CONSTANTS];
    _Atomic uint16_t used[COMPARISON_CONSTANTS]; /* the constants that are not 0 */
    atomic_size_t used_count;
    uint64_t pairs[COMPARISON_PAIRS][2]; /* the latest two unequal values, by their instruction */
};

/* NULL outside a search. */
extern struct comparison_memory *comparison_memory;

/* One of the constants in that memory, chosen by `random`; or 0. */
uint32_t comparisons_constant(size_t random);

/* While it is set, it hears each comparison that this thread makes. */
extern _Thread_local void (*comparison_listener)(uint64_t one, uint64_t other);
