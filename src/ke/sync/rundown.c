/* Rundown protection. The low bit says that rundown has begun, and the rest counts the users. */
#include "ke/call.h"
#include "ke/dispatcher.h"

enum {
    RUNNING_DOWN = 1,
    ONE_USER = 2
};

static ULONG_PTR state_of(const EX_RUNDOWN_REF *reference)
{
    return __atomic_load_n(&reference->Count, __ATOMIC_SEQ_CST);
}

VOID ExInitializeRundownProtection(PEX_RUNDOWN_REF RunRef)
{
    LIBRARY_CALL();
    if (REQUIRE_POINTER(RunRef))
        RunRef->Count = 0;
}

static void restart_as(PEX_RUNDOWN_REF RunRef, ULONG_PTR state)
{
    if (REQUIRE_POINTER(RunRef) &&
        __atomic_exchange_n(&RunRef->Count, state, __ATOMIC_SEQ_CST) >= ONE_USER)
        report(RULE_LOCK_OWNED, "%s got rundown protection that is still in use",
               current_routine());
}

VOID ExReInitializeRundownProtection(PEX_RUNDOWN_REF RunRef)
{
    KERNEL_CALL(APC_LEVEL);
    restart_as(RunRef, 0);
}

VOID ExRundownCompleted(PEX_RUNDOWN_REF RunRef)
{
    KERNEL_CALL(APC_LEVEL);
    restart_as(RunRef, RUNNING_DOWN);
}

static bool acquire(PEX_RUNDOWN_REF RunRef, ULONG_PTR count)
{
    if (!REQUIRE_POINTER(RunRef))
        return false;
    for (ULONG_PTR state; !((state = state_of(RunRef)) & RUNNING_DOWN);) {
        if (__sync_bool_compare_and_swap(&RunRef->Count, state, state + count * ONE_USER))
            return true;
    }
    return false;
}

static void release(PEX_RUNDOWN_REF RunRef, ULONG_PTR count)
{
    ULONG_PTR state;

    if (!REQUIRE_POINTER(RunRef))
        return;
    do {
        state = state_of(RunRef);
        if (state / ONE_USER < count) {
            report(RULE_LOCK_NOT_OWNED, "%s releases more rundown protection than was acquired",
                   current_routine());
            return;
        }
    } while (!__sync_bool_compare_and_swap(&RunRef->Count, state, state - count * ONE_USER));

    if (state - count * ONE_USER == RUNNING_DOWN) {
        LOCKED(&dispatcher_lock);
        dispatcher_signalled();
    }
}

BOOLEAN ExAcquireRundownProtection(PEX_RUNDOWN_REF RunRef)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    return acquire(RunRef, 1);
}

BOOLEAN ExAcquireRundownProtectionEx(PEX_RUNDOWN_REF RunRef, ULONG Count)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    return acquire(RunRef, Count);
}

VOID ExReleaseRundownProtection(PEX_RUNDOWN_REF RunRef)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    release(RunRef, 1);
}

VOID ExReleaseRundownProtectionEx(PEX_RUNDOWN_REF RunRef, ULONG Count)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    release(RunRef, Count);
}

static bool has_run_down(void *reference)
{
    return state_of(reference) == RUNNING_DOWN;
}

VOID ExWaitForRundownProtectionRelease(PEX_RUNDOWN_REF RunRef)
{
    KERNEL_CALL(APC_LEVEL);
    if (!REQUIRE_POINTER(RunRef))
        return;
    __atomic_fetch_or(&RunRef->Count, RUNNING_DOWN, __ATOMIC_SEQ_CST);

    LOCKED(&dispatcher_lock);
    dispatcher_wait(has_run_down, RunRef, NEVER, "rundown protection to be released");
}
