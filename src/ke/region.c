/* Critical and guarded regions. Pinion delivers no APCs, so they are only counted and checked. */
#include "ke/call.h"

static void leave_region(unsigned *depth, const char *kind)
{
    if (*depth)
        --*depth;
    else
        report(RULE_REGION_UNBALANCED, "%s was called outside a %s region", current_routine(),
               kind);
}

VOID KeEnterCriticalRegion(void)
{
    KERNEL_CALL(APC_LEVEL);
    current_thread.regions.critical++;
}

VOID KeLeaveCriticalRegion(void)
{
    KERNEL_CALL(APC_LEVEL);
    leave_region(&current_thread.regions.critical, "critical");
}

VOID KeEnterGuardedRegion(void)
{
    KERNEL_CALL(APC_LEVEL);
    current_thread.regions.guarded++;
}

VOID KeLeaveGuardedRegion(void)
{
    KERNEL_CALL(APC_LEVEL);
    leave_region(&current_thread.regions.guarded, "guarded");
}

BOOLEAN KeAreApcsDisabled(void)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    return regions_depth(current_thread.regions) > 0;
}

BOOLEAN KeAreAllApcsDisabled(void)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    return current_thread.regions.guarded || current_thread.irql >= APC_LEVEL;
}

/* Loading and plug and play borrow a test's thread, where Windows would use one of its own. */
static bool is_system_thread(void)
{
    return current_thread.in_system_process ||
           (current_thread.attached && current_thread.previous_mode == KernelMode &&
            PsGetCurrentProcess() == PsInitialSystemProcess);
}

/* Nothing can suspend a thread of the System process, so Windows lets those off. */
void require_apcs_disabled(void)
{
    if (!regions_depth(current_thread.regions) && current_thread.irql == PASSIVE_LEVEL &&
        !is_system_thread())
        report(RULE_APCS_ENABLED, "%s was called outside a critical region", current_routine());
}
