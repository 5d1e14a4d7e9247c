/* Spin locks. A held lock contains its owner's address, with the low bit set. */
#include <stdatomic.h>

#include "ke/call.h"
#include "ke/dispatcher.h"
#include "ke/sync/lock_order.h"

enum {
    SPINS_BEFORE_YIELD = 100,
    SPINS_BEFORE_BLOCKING = 100 * SPINS_BEFORE_YIELD
};

struct request {
    PKSPIN_LOCK lock;
    KSPIN_LOCK mark;
};

static atomic_uint blocked_spinners;

/* Unlike a processor at DISPATCH_LEVEL, the holder can be preempted, or be stuck for good. */
void spin_until(wait_claim *claim, void *context)
{
    for (unsigned spins = 1; spins < SPINS_BEFORE_BLOCKING; spins++) {
        if (claim(context))
            return;
        if (threads_are_scheduled)
            break;
        if (spins % SPINS_BEFORE_YIELD == 0)
            thread_yield();
        YieldProcessor();
    }

    LOCKED(&dispatcher_lock);
    blocked_spinners++;
    dispatcher_wait(claim, context, NEVER, "a spin lock");
    blocked_spinners--;
}

void spin_released(void)
{
    if (!blocked_spinners)
        return;

    LOCKED(&dispatcher_lock);
    dispatcher_signalled();
}

static KSPIN_LOCK own_mark(void)
{
    return (KSPIN_LOCK)&current_thread | 1;
}

/* No fill pattern of uninitialised memory looks like this. */
static bool is_some_mark(KSPIN_LOCK value)
{
    return value % _Alignof(struct ke_thread) == 1 && value >> 47 == 0;
}

/* Says whether the lock is now the requester's, by right or because waiting would never end. */
static bool try_acquire(void *context)
{
    const struct request *request = context;
    KSPIN_LOCK holder = __sync_val_compare_and_swap(request->lock, 0, request->mark);

    if (holder == 0)
        return true;
    if (is_some_mark(holder))
        return false;
    report(RULE_SPIN_LOCK_NOT_OWNED, "%s got a spin lock that was never initialised",
           current_routine());
    __atomic_store_n(request->lock, request->mark, __ATOMIC_RELAXED);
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
    lock_order_want(SpinLock, false);
    spin_until(try_acquire, &(struct request){SpinLock, own_mark()});
    lock_order_taken(SpinLock, false);
}

static bool release(PKSPIN_LOCK SpinLock)
{
    if (!REQUIRE_POINTER(SpinLock))
        return false;
    if (!is_own(SpinLock)) {
        report(RULE_SPIN_LOCK_NOT_OWNED, "%s got a spin lock that this thread does not hold",
               current_routine());
        return false;
    }
    lock_order_released(SpinLock);
    __atomic_store_n(SpinLock, 0, __ATOMIC_SEQ_CST);
    spin_released();
    return true;
}

VOID KeInitializeSpinLock(PKSPIN_LOCK SpinLock)
{
    LIBRARY_CALL();
    if (!REQUIRE_POINTER(SpinLock))
        return;
    lock_order_forget(SpinLock, sizeof *SpinLock);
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
    KERNEL_CALL(DISPATCH_LEVEL);
    if (release(SpinLock))
        require_irql_at_least(DISPATCH_LEVEL, RULE_IRQL_TOO_LOW);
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
    if (!REQUIRE_POINTER(SpinLock) || !try_acquire(&(struct request){SpinLock, own_mark()}))
        return FALSE;
    lock_order_taken(SpinLock, false);
    return TRUE;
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
