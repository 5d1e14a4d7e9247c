/*
 * Which locks have been waited for while which were held. A deadlock is possible if such nestings
 * form a cycle in which no two hold a lock that would keep them apart: the iGoodlock of Joshi and
 * others (PLDI 2009). The caller serialises these routines.
 */
#pragma once

#include <stdint.h>

#include "verify/stack.h"

enum {
    NESTING_MOST_HELD = 7,
    LONGEST_LOCK_CYCLE = 4
};

struct lock_use {
    uintptr_t lock;
    uintptr_t is_shared;
};

/* `uses[0]` is the lock that is wanted; those that are held follow, and then zeroes. */
struct lock_nesting {
    struct lock_use uses[1 + NESTING_MOST_HELD];
    const struct stack *places[1 + NESTING_MOST_HELD];
};

/* Each nesting wants a lock that the next holds as its use `held`, and the last one the first's. */
struct lock_cycle {
    size_t length;
    struct lock_cycle_link {
        const struct lock_nesting *nesting;
        size_t held;
    } links[LONGEST_LOCK_CYCLE];
};

/* True, with a cycle that begins with it, if the nesting is new and closes one. */
bool lock_graph_add(const struct lock_nesting *nesting, struct lock_cycle *cycle);

/* Leaves out, from now on, a lock that one thread takes and another releases. */
void lock_graph_exempt(const void *lock);

void lock_graph_forget(const void *start, size_t length);
