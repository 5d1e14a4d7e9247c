/* Turning a stack into files, lines and functions. It is slow, and done only for a report. */
#pragma once

#include "verify/stack.h"

struct source_place {
    const char *file; /* relative to the working folder, if it lies inside it */
    const char *function;
    int line; /* 0 without debug information: `file` then names the program */
};

/* Fills in the frames that have source, innermost first. The strings are never freed. */
size_t symbols_resolve(const struct stack *stack, struct source_place places[STACK_DEPTH]);
