/*
 * Which function has the loop that a thread is in: the outermost one that takes steps there. Those
 * that it calls begin again in each round, and those that called it take no steps.
 */
#pragma once

#include "base/threads.h"
#include "verify/stack.h"

struct program_step {
    enum thread_step kind;
    const void *pc;
    const void *address; /* of an access */
    size_t stored;       /* in bytes */
};

struct loop_owner {
    const struct frame_record *frame;
    /* Its first instruction in the loop. NULL if it was compiled without hooks, and only calls. */
    const void *head;
    const struct stack *stack; /* at the head */
};

struct scheduler_thread;

/* For the step that the program is taking, in a hook or a call. True if the owner took it. */
bool owner_note_step(struct loop_owner *owner, const struct scheduler_thread *self,
                     enum thread_step step);

/* The words between the frame records of the function that is taking a step, and of its hook. */
struct frame_variables {
    const uintptr_t *start, *end; /* NULL if they cannot be found, or are too many to look at */
};

/* Without optimisation, those are its variables and temporaries. */
struct frame_variables variables_of_caller(void);

/* A hash of the registers that it keeps across calls, where an optimiser puts its variables. */
uint64_t registers_of_caller(void);

/* Whether a variable could be a pointer. Linux puts nearly all of a process in this range. */
static inline bool is_like_an_address(uintptr_t word)
{
    return word >> 46 == 1;
}
