/* Reader-writer spin locks. A writer's mark stops new readers, and it waits for the others. */
#include "ke/call.h"
#include "ke/dispatcher.h"
#include "ke/sync/lock_order.h"

enum {
    WRITER = 1 << 30,
    READERS = WRITER - 1
};

static LONG state_of(const EX_SPIN_LOCK *lock)
{
    return __atomic_load_n(lock, __ATOMIC_SEQ_CST);
}

static bool add_unless_writer(PEX_SPIN_LOCK lock, LONG amount)
{
    for (LONG state; !((state = state_of(lock)) & WRITER);) {
        if (InterlockedCompareExchange(lock, state + amount, state) == state)
            return true;
    }
    return false;
}

static bool claim_shared(void *lock)
{
    return add_unless_writer(lock, 1);
}

static bool claim_mark(void *lock)
{
    return add_unless_writer(lock, WRITER);
}

static bool has_no_readers(void *lock)
{
    return state_of(lock) == WRITER;
}

static void acquire(PEX_SPIN_LOCK SpinLock, bool exclusive)
{
    if (!require_pointer((const void *)SpinLock, sizeof *SpinLock, "SpinLock"))
        return;
    lock_order_want((const void *)SpinLock, !exclusive);
    spin_until(exclusive ? claim_mark : claim_shared, (void *)SpinLock);
    if (exclusive)
        spin_until(has_no_readers, (void *)SpinLock);
    lock_order_taken((const void *)SpinLock, !exclusive);
}

static bool require_held(PEX_SPIN_LOCK SpinLock, bool exclusive)
{
    if (!require_pointer((const void *)SpinLock, sizeof *SpinLock, "SpinLock"))
        return false;
    if (exclusive ? state_of(SpinLock) == WRITER : state_of(SpinLock) & READERS)
        return true;
    report(RULE_SPIN_LOCK_NOT_OWNED, "%s got a spin lock that is not held %s", current_routine(),
           exclusive ? "exclusively" : "shared");
    return false;
}

static void release(PEX_SPIN_LOCK lock, bool exclusive)
{
    if (!require_held(lock, exclusive))
        return;
    lock_order_released((const void *)lock);
    InterlockedAdd(lock, exclusive ? -WRITER : -1);
    spin_released();
}

static KIRQL raise_and_acquire(PEX_SPIN_LOCK lock, bool exclusive)
{
    KIRQL previous = irql_raise(max(current_thread.irql, DISPATCH_LEVEL));

    acquire(lock, exclusive);
    return previous;
}

KIRQL ExAcquireSpinLockExclusive(PEX_SPIN_LOCK SpinLock)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    return raise_and_acquire(SpinLock, true);
}

KIRQL ExAcquireSpinLockShared(PEX_SPIN_LOCK SpinLock)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    return raise_and_acquire(SpinLock, false);
}

VOID ExReleaseSpinLockExclusive(PEX_SPIN_LOCK SpinLock, KIRQL OldIrql)
{
    KERNEL_CALL(HIGH_LEVEL);
    release(SpinLock, true);
    KeLowerIrql(OldIrql);
}

VOID ExReleaseSpinLockShared(PEX_SPIN_LOCK SpinLock, KIRQL OldIrql)
{
    KERNEL_CALL(HIGH_LEVEL);
    release(SpinLock, false);
    KeLowerIrql(OldIrql);
}

VOID ExAcquireSpinLockExclusiveAtDpcLevel(PEX_SPIN_LOCK SpinLock)
{
    KERNEL_CALL(HIGH_LEVEL);
    require_irql_at_least(DISPATCH_LEVEL, RULE_IRQL_TOO_LOW);
    acquire(SpinLock, true);
}

VOID ExAcquireSpinLockSharedAtDpcLevel(PEX_SPIN_LOCK SpinLock)
{
    KERNEL_CALL(HIGH_LEVEL);
    require_irql_at_least(DISPATCH_LEVEL, RULE_IRQL_TOO_LOW);
    acquire(SpinLock, false);
}

VOID ExReleaseSpinLockExclusiveFromDpcLevel(PEX_SPIN_LOCK SpinLock)
{
    KERNEL_CALL(HIGH_LEVEL);
    require_irql_at_least(DISPATCH_LEVEL, RULE_IRQL_TOO_LOW);
    release(SpinLock, true);
}

VOID ExReleaseSpinLockSharedFromDpcLevel(PEX_SPIN_LOCK SpinLock)
{
    KERNEL_CALL(HIGH_LEVEL);
    require_irql_at_least(DISPATCH_LEVEL, RULE_IRQL_TOO_LOW);
    release(SpinLock, false);
}

LOGICAL ExTryConvertSharedSpinLockExclusive(PEX_SPIN_LOCK SpinLock)
{
    KERNEL_CALL(HIGH_LEVEL);
    if (!require_held(SpinLock, false) || InterlockedCompareExchange(SpinLock, WRITER, 1) != 1)
        return FALSE;
    lock_order_released((const void *)SpinLock);
    lock_order_taken((const void *)SpinLock, false);
    return TRUE;
}
