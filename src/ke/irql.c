/* IRQL, which is a thread's own. */
#include "ke/call.h"

_Thread_local struct ke_thread current_thread;

static void (*dispatch_hook)(bool raised);

void irql_set_hook(void (*hook)(bool raised))
{
    dispatch_hook = hook;
}

KIRQL irql_raise(KIRQL level)
{
    KIRQL previous = current_thread.irql;

    current_thread.irql = level;
    if (previous < DISPATCH_LEVEL && level >= DISPATCH_LEVEL) {
        processor_claim();
        if (dispatch_hook)
            dispatch_hook(true);
    }
    return previous;
}

void irql_lower(KIRQL level)
{
    if (current_thread.irql >= DISPATCH_LEVEL && level < DISPATCH_LEVEL) {
        current_thread.irql = DISPATCH_LEVEL;
        if (current_thread.has_dpcs)
            dpcs_run_own();
        if (dispatch_hook)
            dispatch_hook(false);
        processor_release();
    }
    current_thread.irql = level;
}

KIRQL KeGetCurrentIrql(void)
{
    return current_thread.irql;
}

KIRQL KfRaiseIrql(KIRQL NewIrql)
{
    KERNEL_CALL(HIGH_LEVEL);
    if (NewIrql >= current_thread.irql && NewIrql <= HIGH_LEVEL)
        return irql_raise(NewIrql);
    report(RULE_IRQL_UNBALANCED, "IRQL cannot be raised from %d to %d", current_thread.irql,
           NewIrql);
    return current_thread.irql;
}

KIRQL KeRaiseIrqlToDpcLevel(void)
{
    KERNEL_CALL(HIGH_LEVEL);
    return KfRaiseIrql(DISPATCH_LEVEL);
}

VOID KeLowerIrql(KIRQL NewIrql)
{
    KERNEL_CALL(HIGH_LEVEL);
    if (NewIrql <= current_thread.irql)
        irql_lower(NewIrql);
    else
        report(RULE_IRQL_UNBALANCED, "%s cannot lower IRQL from %d to %d", current_routine(),
               current_thread.irql, NewIrql);
}

VOID pinion_paged_code(void)
{
    if (current_thread.irql > APC_LEVEL)
        report(RULE_PAGED_CODE, "pageable code runs at IRQL %d", current_thread.irql);
}
