/* Turning a stack into files, lines and functions. It is slow, and done only for a report. */
#pragma once

#include "verify/debug_info.h"
#include "verify/stack.h"

/* A call, in the terms that debug_info_find takes, which hold outside this process too. */
struct module_address {
    const char *module;
    uint64_t offset;
};

bool symbols_locate(const void *return_address, struct module_address *address);

/* Whether any frame lies in the program, and not in Pinion, the C library or a sanitizer. */
bool stack_reaches_program(const struct stack *stack);

/* Fills in the frames that have source, innermost first. The strings are never freed. */
size_t symbols_resolve(const struct stack *stack, struct source_place places[STACK_DEPTH]);
