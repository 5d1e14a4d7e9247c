/* Turning a stack into files, lines and functions. It is slow, and done only for a report. */
#pragma once

#include <limits.h>

#include "verify/debug_info.h"
#include "verify/stack.h"

/* A call, in the terms that debug_info_find takes, which hold outside this process too. */
struct module_address {
    char module[PATH_MAX];
    uint64_t offset;
};

bool symbols_locate(const void *return_address, struct module_address *address);

/* Fills in the frames that have source, innermost first. The strings are never freed. */
size_t symbols_resolve(const struct stack *stack, struct source_place places[STACK_DEPTH]);
