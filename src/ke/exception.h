/* Raising structured exceptions, and turning the processor's faults into them or into findings. */
#pragma once

#include <stdbool.h>
#include <wdm.h>

#include "verify/stack.h"

/*
 * Unwinds to the driver's handler, so hold no lock. With no handler it is a finding, and returns:
 * the routine then fails as best it can. `cause` goes into that finding.
 */
void raise_status(NTSTATUS status, const char *cause);

/* The same for a fault of the processor's at `where`. Returns only if no __try is open. */
void raise_fault(NTSTATUS status, const struct stack *where);

enum trap_outcome {
    TRAP_USER_ADDRESS,   /* a handler may catch it */
    TRAP_KERNEL_ADDRESS, /* it ends the run */
    TRAP_REPORTED,       /* it ends the run, and has had its finding */
    TRAP_RESOLVED,       /* the access will work if it is tried again */
};

typedef enum trap_outcome trap_judge(void *address, bool is_write, const void *pc);

void traps_start(trap_judge *judge);
void traps_stop(void);

/* Test frameworks replace signal handlers, so call this before counting on a fault. */
void traps_arm(void);
