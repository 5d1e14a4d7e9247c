/*
 * The trail of a request: where the driver put it, and where it last looked at it. It is read off
 * the driver's own loads and stores, so it serves any kind of queue. The scheduler's runs have one.
 */
#pragma once

#include "verify/stack.h"

enum {
    TRAIL_SLOTS = 2 /* a list points to an entry from both sides */
};

/* Zero it first. The stacks are NULL while nothing is known. */
struct scheduler_trail {
    const struct stack *queued_at;
    const struct stack *passed_at;

    const void *start;
    size_t length;
    const void *slots[TRAIL_SLOTS]; /* where the driver keeps its address */
};

/* Before the driver gets the request; when it has kept it; and when the trail is to go. */
void trail_begin(struct scheduler_trail *trail, const void *start, size_t length);
void trail_find_queue(struct scheduler_trail *trail);
void trail_end(struct scheduler_trail *trail);

/* While this is set, the scheduler tells of each access, and of each call that gets an address. */
extern bool trail_is_wanted;
void trail_note_access(const void *address, size_t stored);
void trail_note_use(const void *address);
