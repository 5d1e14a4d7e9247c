/*
 * A DPC or work item that queues the next, and so on. A driver may poll that way for as long as it
 * is loaded, so nothing waits for the end of a chain that seems to have none.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "verify/stack.h"

/* Zeroed, it has not begun. */
struct callback_chain {
    uint32_t links : 31;
    uint32_t is_endless : 1;
    uint32_t began; /* in milliseconds, which wrap round */
};

/* The chain of what the calling thread queues now. */
struct callback_chain callback_chain_extend(void);

/* `what` is "DPC" or "work item". */
void report_still_queued(const char *what, const struct stack *where);
