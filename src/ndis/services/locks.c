/* NDIS's spin locks, reader-writer locks and events. */
#include "ke/call.h"
#include "ke/dispatcher.h"
#include "ke/irql_limit.h"
#include "ke/sync/lock_order.h"
#include "ke/sync/shared_lock.h"
#include "ndis/client.h"
#include "verify/fault.h"

VOID NdisAllocateSpinLock(PNDIS_SPIN_LOCK SpinLock)
{
    LIBRARY_CALL();
    if (REQUIRE_POINTER(SpinLock))
        KeInitializeSpinLock(&SpinLock->SpinLock);
}

VOID NdisFreeSpinLock(PNDIS_SPIN_LOCK SpinLock)
{
    LIBRARY_CALL();
    if (REQUIRE_POINTER(SpinLock))
        *SpinLock = (NDIS_SPIN_LOCK){0};
}

VOID NdisAcquireSpinLock(PNDIS_SPIN_LOCK SpinLock)
{
    KERNEL_CALL(HIGH_LEVEL); /* the kernel checks it */
    if (REQUIRE_POINTER(SpinLock))
        SpinLock->OldIrql = KeAcquireSpinLockRaiseToDpc(&SpinLock->SpinLock);
}

VOID NdisReleaseSpinLock(PNDIS_SPIN_LOCK SpinLock)
{
    KERNEL_CALL(HIGH_LEVEL);
    if (REQUIRE_POINTER(SpinLock))
        KeReleaseSpinLock(&SpinLock->SpinLock, SpinLock->OldIrql);
}

VOID NdisDprAcquireSpinLock(PNDIS_SPIN_LOCK SpinLock)
{
    KERNEL_CALL(HIGH_LEVEL);
    if (REQUIRE_POINTER(SpinLock))
        KeAcquireSpinLockAtDpcLevel(&SpinLock->SpinLock);
}

VOID NdisDprReleaseSpinLock(PNDIS_SPIN_LOCK SpinLock)
{
    KERNEL_CALL(HIGH_LEVEL);
    if (REQUIRE_POINTER(SpinLock))
        KeReleaseSpinLockFromDpcLevel(&SpinLock->SpinLock);
}

/* Readers go ahead of writers that wait, which is what lets a reader read again. */
struct rw_lock {
    struct ke_shared_lock lock;
    const struct ke_thread *writer;
};

_Static_assert(sizeof(struct rw_lock) <= sizeof(NDIS_RW_LOCK), "it lies in the driver's memory");

struct _NDIS_RW_LOCK_EX {
    struct ledger_row row;
    struct rw_lock state;
};

/* What a lock state holds. Neither zero nor a fill pattern is any of them. */
enum holding {
    HOLDS_TO_READ = 0x61,
    HOLDS_TO_WRITE,
    HOLDS_AGAIN, /* inside this thread's own write */
};

static const struct ledger_kind rw_lock_kind = {.name = "reader-writer lock",
                                                .release = "NdisFreeRWLock"};

static enum holding take(struct rw_lock *lock, bool writes)
{
    LOCKED(&dispatcher_lock);
    if (lock->writer == &current_thread)
        return HOLDS_AGAIN;
    shared_lock_take(&lock->lock, writes ? LOCK_EXCLUSIVE : LOCK_SHARED_FIRST, true,
                     "a reader-writer lock");
    if (writes)
        lock->writer = &current_thread;
    return writes ? HOLDS_TO_WRITE : HOLDS_TO_READ;
}

static bool give_up(struct rw_lock *lock, unsigned holding)
{
    LOCKED(&dispatcher_lock);
    bool is_writer = lock->writer == &current_thread;

    if (holding == HOLDS_TO_WRITE && is_writer) {
        lock->writer = NULL;
        return shared_lock_give_up(&lock->lock, true);
    }
    if (holding == HOLDS_AGAIN
            ? is_writer
            : holding == HOLDS_TO_READ && shared_lock_give_up(&lock->lock, false))
        return true;
    report(RULE_LOCK_NOT_OWNED, "%s got a lock state that does not hold the lock",
           current_routine());
    return false;
}

static KIRQL raise_for_lock(bool is_raised)
{
    if (is_raised)
        require_irql_at_least(DISPATCH_LEVEL, RULE_IRQL_TOO_LOW);
    return irql_raise(max(current_thread.irql, DISPATCH_LEVEL));
}

PNDIS_RW_LOCK_EX NdisAllocateRWLock(NDIS_HANDLE NdisHandle)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    if (!client_require_optional(NdisHandle) || fault_injected())
        return NULL;

    OWNED_BY(client_owner(NdisHandle));
    return ledger_create(&rw_lock_kind, sizeof(NDIS_RW_LOCK_EX));
}

static bool is_held(const struct rw_lock *lock)
{
    LOCKED(&dispatcher_lock);
    return lock->writer || lock->lock.readers;
}

VOID NdisFreeRWLock(PNDIS_RW_LOCK_EX Lock)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    if (!ledger_require(&rw_lock_kind, Lock))
        return;
    lock_order_forget(Lock, sizeof *Lock);
    if (is_held(&Lock->state))
        report_about(RULE_BAD_ARGUMENT, &Lock->row, "%s got a lock that is held",
                     current_routine());
    else
        ledger_close(&Lock->row);
}

static void acquire(PNDIS_RW_LOCK_EX Lock, PLOCK_STATE_EX LockState, UCHAR flags, bool writes)
{
    if (!ledger_require(&rw_lock_kind, Lock) || !REQUIRE_POINTER(LockState))
        return;

    KIRQL previous = raise_for_lock(flags & NDIS_RWL_AT_DISPATCH_LEVEL);
    *LockState = (LOCK_STATE_EX){previous, take(&Lock->state, writes), flags};
}

VOID NdisAcquireRWLockRead(PNDIS_RW_LOCK_EX Lock, PLOCK_STATE_EX LockState, UCHAR Flags)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    acquire(Lock, LockState, Flags, false);
}

VOID NdisAcquireRWLockWrite(PNDIS_RW_LOCK_EX Lock, PLOCK_STATE_EX LockState, UCHAR Flags)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    acquire(Lock, LockState, Flags, true);
}

VOID NdisReleaseRWLock(PNDIS_RW_LOCK_EX Lock, PLOCK_STATE_EX LockState)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    if (!ledger_require(&rw_lock_kind, Lock) || !REQUIRE_POINTER(LockState))
        return;

    /* The state may lie in what the lock guards. */
    LOCK_STATE_EX state = *LockState;
    LockState->LockState = 0;
    if (give_up(&Lock->state, state.LockState))
        KeLowerIrql(state.OldIrql);
}

VOID NdisInitializeReadWriteLock(PNDIS_RW_LOCK Lock)
{
    LIBRARY_CALL();
    lock_order_forget(Lock, sizeof *Lock);
    if (REQUIRE_POINTER(Lock))
        *Lock = (NDIS_RW_LOCK){0};
}

static void acquire_old(PNDIS_RW_LOCK Lock, bool writes, PLOCK_STATE LockState, bool is_raised)
{
    if (!REQUIRE_POINTER(Lock) || !REQUIRE_POINTER(LockState))
        return;

    KIRQL previous = raise_for_lock(is_raised);
    *LockState = (LOCK_STATE){take((struct rw_lock *)Lock, writes), previous};
}

static void release_old(PNDIS_RW_LOCK Lock, PLOCK_STATE LockState)
{
    if (!REQUIRE_POINTER(Lock) || !REQUIRE_POINTER(LockState))
        return;

    LOCK_STATE state = *LockState;
    LockState->LockState = 0;
    if (give_up((struct rw_lock *)Lock, state.LockState))
        KeLowerIrql(state.OldIrql);
}

VOID NdisAcquireReadWriteLock(PNDIS_RW_LOCK Lock, BOOLEAN fWrite, PLOCK_STATE LockState)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    acquire_old(Lock, fWrite, LockState, false);
}

VOID NdisDprAcquireReadWriteLock(PNDIS_RW_LOCK Lock, BOOLEAN fWrite, PLOCK_STATE LockState)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    acquire_old(Lock, fWrite, LockState, true);
}

VOID NdisReleaseReadWriteLock(PNDIS_RW_LOCK Lock, PLOCK_STATE LockState)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    release_old(Lock, LockState);
}

VOID NdisDprReleaseReadWriteLock(PNDIS_RW_LOCK Lock, PLOCK_STATE LockState)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    release_old(Lock, LockState);
}

/* An NDIS_EVENT is a KEVENT and nothing more, so the kernel checks the pointer. */
VOID NdisInitializeEvent(PNDIS_EVENT Event)
{
    LIBRARY_CALL();
    KeInitializeEvent((PKEVENT)Event, NotificationEvent, FALSE);
}

VOID NdisSetEvent(PNDIS_EVENT Event)
{
    LIBRARY_CALL();
    KeSetEvent((PKEVENT)Event, IO_NO_INCREMENT, FALSE);
}

VOID NdisResetEvent(PNDIS_EVENT Event)
{
    LIBRARY_CALL();
    KeClearEvent((PKEVENT)Event);
}

BOOLEAN NdisWaitEvent(PNDIS_EVENT Event, UINT MsToWait)
{
    LIBRARY_CALL();
    advise_irql_at_most(PASSIVE_LEVEL, APC_LEVEL); /* above that, the wait objects */
    LARGE_INTEGER timeout = {.QuadPart = -10000LL * MsToWait};

    return KeWaitForSingleObject(Event, Executive, KernelMode, FALSE, MsToWait ? &timeout : NULL) ==
           STATUS_SUCCESS;
}
