/* IRQL limits that Microsoft documents, but that drivers break with no harm. They only warn. */
#pragma once

#include "ke/call.h"

/* Above `highest` it is an error, and so no warning too. */
static inline void advise_irql_at_most(KIRQL documented, KIRQL highest)
{
    if (!current_call.nested && current_thread.irql <= highest)
        require_irql_at_most(documented, RULE_IRQL_UNSUPPORTED);
}

/* As KERNEL_CALL, for a routine whose page gives a lower limit than it needs. */
#define KERNEL_CALL_ADVISED(documented, highest)                                                   \
    KERNEL_CALL(highest);                                                                          \
    advise_irql_at_most(documented, highest)
