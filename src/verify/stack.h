/* Call stacks of the program under test. Pinion's own frames are left out of them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "verify/verify.h"

enum {
    STACK_DEPTH = 24
};

/* Equal stacks are one object, which lives as long as the process. NULL is the empty stack. */
struct stack;

/* The calling thread's stack, by frame pointers. */
const struct stack *stack_walked(void);

/* The same, but NULL with verify=off. */
static inline const struct stack *stack_here(void)
{
    return verifying() ? stack_walked() : NULL;
}

/* As stack_here, but slow, and right even below code without frame pointers, like ASan's. */
const struct stack *stack_unwound(void);

/* The same from inside a signal handler. `pc` is the faulting address. */
const struct stack *stack_of_fault(const void *pc);

/* A stack of one frame, which names the first line of a routine. */
const struct stack *stack_of_routine(const void *routine);

/* Return addresses, innermost first. */
size_t stack_depth(const struct stack *stack);
const void *stack_frame(const struct stack *stack, size_t index);

/* The same in every run of one program, wherever it is loaded. */
uint64_t stack_fingerprint(const struct stack *stack);

/* True only the first time that it is asked about these three. */
bool stack_pair_is_new(const struct stack *one, const struct stack *other, const void *subject);

bool is_on_own_stack(const void *address);

/* What a frame pointer points at. */
struct frame_record {
    const struct frame_record *caller;
    const void *return_address;
};

/* The record of the routine or hook of Pinion's that the program has called; or NULL. */
const struct frame_record *stack_programs_call(void);

/* The next record outward on the calling thread's stack. NULL at the end, and after NULL. */
const struct frame_record *stack_caller(const struct frame_record *frame);

/* The calling thread's stack, from the return address in one of its records outward. */
const struct stack *stack_from(const struct frame_record *frame);

/* The build gathers all of Pinion's code between these two. */
extern const char own_text_start[] __attribute__((visibility("hidden")));
extern const char own_text_end[] __attribute__((visibility("hidden")));

static inline bool is_own_code(const void *pc)
{
    return (uintptr_t)pc >= (uintptr_t)own_text_start && (uintptr_t)pc < (uintptr_t)own_text_end;
}
