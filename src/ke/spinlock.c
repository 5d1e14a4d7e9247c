/* Spin locks. A held lock contains its owner's address, with the low bit set. */
#include <sched.h>

#include "ke/call.h"

enum {
    SPINS_BEFORE_YIELD = 100
};

static KSPIN_LOCK own_mark(void)
{
    return (KSPIN_LOCK)&current_thread | 1;
}

/* No fill pattern of uninitialised memory looks like this. */
static bool is_some_mark(KSPIN_LOCK value)
{
    return value % _Alignof(struct thread) == 1 && value >> 47 == 0;
}

/* Says whether the lock is now the caller's, by right or because waiting would never end. */
static bool try_acquire(PKSPIN_LOCK lock)
{
    KSPIN_LOCK holder = 0;

    if (__atomic_compare_exchange_n(lock, &holder, own_mark(), false, __ATOMIC_ACQUIRE,
                                    __ATOMIC_RELAXED))
        return true;
    if (is_some_mark(holder))
        return false;
    report(RULE_SPIN_LOCK_NOT_OWNED, "%s got a spin lock that was never initialised",
           current_routine());
    __atomic_store_n(lock, own_mark(), __ATOMIC_RELAXED);
    return true;
}

static bool is_own(const KSPIN_LOCK *lock)
{
    return __atomic_load_n(lock, __ATOMIC_RELAXED) == own_mark();
}

static void acquire(PKSPIN_LOCK SpinLock)
{
    if (!REQUIRE_POINTER(SpinLock))
        return;
    if (is_own(SpinLock)) {
        report(RULE_SPIN_LOCK_OWNED, "%s got a spin lock that this thread holds already",
               current_routine());
        return;
    }
    /* Unlike a processor at DISPATCH_LEVEL, the holder can be preempted by the host. */
    for (unsigned spins = 1; !try_acquire(SpinLock); spins++) {
        if (spins % SPINS_BEFORE_YIELD == 0)
            sched_yield();
        YieldProcessor();
    }
}

static void release(PKSPIN_LOCK SpinLock)
{
    if (!REQUIRE_POINTER(SpinLock))
        return;
    if (is_own(SpinLock))
        __atomic_store_n(SpinLock, 0, __ATOMIC_RELEASE);
    else
        report(RULE_SPIN_LOCK_NOT_OWNED, "%s got a spin lock that this thread does not hold",
               current_routine());
}

VOID KeInitializeSpinLock(PKSPIN_LOCK SpinLock)
{
    LIBRARY_CALL();
    if (REQUIRE_POINTER(SpinLock))
        *SpinLock = 0;
}

KIRQL KeAcquireSpinLockRaiseToDpc(PKSPIN_LOCK SpinLock)
{
    LIBRARY_CALL_NAMED("KeAcquireSpinLock");
    require_machine();
    require_irql_at_most(DISPATCH_LEVEL, RULE_IRQL_TOO_HIGH);

    KIRQL previous = irql_raise(max(current_thread.irql, DISPATCH_LEVEL));
    acquire(SpinLock);
    return previous;
}

VOID KeReleaseSpinLock(PKSPIN_LOCK SpinLock, KIRQL NewIrql)
{
    KERNEL_CALL(HIGH_LEVEL);
    release(SpinLock);
    KeLowerIrql(NewIrql);
}

VOID KeAcquireSpinLockAtDpcLevel(PKSPIN_LOCK SpinLock)
{
    KERNEL_CALL(HIGH_LEVEL);
    require_irql_at_least(DISPATCH_LEVEL, RULE_IRQL_TOO_LOW);
    acquire(SpinLock);
}

BOOLEAN KeTryToAcquireSpinLockAtDpcLevel(PKSPIN_LOCK SpinLock)
{
    KERNEL_CALL(HIGH_LEVEL);
    require_irql_at_least(DISPATCH_LEVEL, RULE_IRQL_TOO_LOW);
    return REQUIRE_POINTER(SpinLock) && try_acquire(SpinLock);
}

VOID KeReleaseSpinLockFromDpcLevel(PKSPIN_LOCK SpinLock)
{
    KERNEL_CALL(HIGH_LEVEL);
    require_irql_at_least(DISPATCH_LEVEL, RULE_IRQL_TOO_LOW);
    release(SpinLock);
}

VOID KeAcquireInStackQueuedSpinLock(PKSPIN_LOCK SpinLock, PKLOCK_QUEUE_HANDLE LockHandle)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    if (REQUIRE_POINTER(LockHandle))
        *LockHandle = (KLOCK_QUEUE_HANDLE){{NULL, SpinLock}, KeAcquireSpinLockRaiseToDpc(SpinLock)};
}

VOID KeReleaseInStackQueuedSpinLock(PKLOCK_QUEUE_HANDLE LockHandle)
{
    KERNEL_CALL(HIGH_LEVEL);
    if (REQUIRE_POINTER(LockHandle))
        KeReleaseSpinLock(LockHandle->LockQueue.Lock, LockHandle->OldIrql);
}

VOID KeAcquireInStackQueuedSpinLockAtDpcLevel(PKSPIN_LOCK SpinLock, PKLOCK_QUEUE_HANDLE LockHandle)
{
    KERNEL_CALL(HIGH_LEVEL);
    if (!REQUIRE_POINTER(LockHandle))
        return;
    LockHandle->LockQueue = (KSPIN_LOCK_QUEUE){NULL, SpinLock};
    KeAcquireSpinLockAtDpcLevel(SpinLock);
}

VOID KeReleaseInStackQueuedSpinLockFromDpcLevel(PKLOCK_QUEUE_HANDLE LockHandle)
{
    KERNEL_CALL(HIGH_LEVEL);
    if (REQUIRE_POINTER(LockHandle))
        KeReleaseSpinLockFromDpcLevel(LockHandle->LockQueue.Lock);
}
