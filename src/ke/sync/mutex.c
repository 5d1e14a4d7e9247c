/* Kernel, fast and guarded mutexes. A kernel mutex is acquired by waiting: see wait.c. */
#include "ke/call.h"
#include "ke/dispatcher.h"
#include "ke/sync/lock_order.h"

static void report_not_owned(void)
{
    report(RULE_LOCK_NOT_OWNED, "%s got a mutex that this thread does not hold", current_routine());
}

static bool require_mutex(const KMUTEX *mutex)
{
    return dispatcher_require(mutex, DISPATCHER_MUTEX, DISPATCHER_MUTEX, "the mutex");
}

VOID KeInitializeMutex(PRKMUTEX Mutex, ULONG Level)
{
    UNREFERENCED_PARAMETER(Level);
    LIBRARY_CALL();
    lock_order_forget(Mutex, sizeof *Mutex);
    if (REQUIRE_POINTER(Mutex))
        *Mutex = (KMUTEX){{.Type = DISPATCHER_MUTEX, .SignalState = 1}};
}

LONG KeReadStateMutex(PRKMUTEX Mutex)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    return require_mutex(Mutex) ? dispatcher_poll(&Mutex->Header) : 0;
}

LONG KeReleaseMutex(PRKMUTEX Mutex, BOOLEAN Wait)
{
    KERNEL_CALL(Wait ? APC_LEVEL : DISPATCH_LEVEL);
    if (!require_mutex(Mutex))
        return 0;

    LOCKED(&dispatcher_lock);
    LONG previous = Mutex->Header.SignalState;
    if (Mutex->Owner != &current_thread) {
        report_not_owned();
        return previous;
    }
    lock_order_released(Mutex);
    if (++Mutex->Header.SignalState == 1) {
        Mutex->Owner = NULL;
        current_thread.regions.mutexes -= current_thread.regions.mutexes > 0;
        dispatcher_signalled();
    }
    return previous;
}

VOID ExInitializeFastMutex(PFAST_MUTEX FastMutex)
{
    LIBRARY_CALL();
    lock_order_forget(FastMutex, sizeof *FastMutex);
    if (REQUIRE_POINTER(FastMutex))
        *FastMutex = (FAST_MUTEX){.Event.Header.Type = DISPATCHER_SYNCHRONIZATION_EVENT};
}

static bool require_fast_mutex(const FAST_MUTEX *FastMutex)
{
    return REQUIRE_POINTER(FastMutex) &&
           dispatcher_require(&FastMutex->Event, DISPATCHER_SYNCHRONIZATION_EVENT,
                              DISPATCHER_SYNCHRONIZATION_EVENT, "the mutex");
}

struct request {
    PFAST_MUTEX mutex;
    struct ke_thread *thread;
};

static bool claim(void *context)
{
    const struct request *request = context;

    if (request->mutex->Owner)
        return false;
    request->mutex->Owner = request->thread;
    return true;
}

static bool take(PFAST_MUTEX mutex, bool wait)
{
    struct request request = {mutex, &current_thread};

    if (!require_fast_mutex(mutex))
        return false;

    LOCKED(&dispatcher_lock);
    if (wait && mutex->Owner == &current_thread) {
        report(RULE_LOCK_OWNED, "%s got a mutex that this thread holds already", current_routine());
        return false;
    }
    if (wait)
        lock_order_want(mutex, false);
    if (!dispatcher_wait(claim, &request, wait ? NEVER : 0, "a fast mutex"))
        return false;
    lock_order_taken(mutex, false);
    return true;
}

static bool take_and_raise(PFAST_MUTEX mutex, bool wait)
{
    if (!take(mutex, wait))
        return false;
    mutex->OldIrql = irql_raise(max(current_thread.irql, APC_LEVEL));
    return true;
}

static bool give_up(PFAST_MUTEX mutex, KIRQL *old_irql)
{
    if (!require_fast_mutex(mutex))
        return false;

    LOCKED(&dispatcher_lock);
    if (mutex->Owner != &current_thread) {
        report_not_owned();
        return false;
    }
    lock_order_released(mutex);
    *old_irql = (KIRQL)mutex->OldIrql;
    mutex->Owner = NULL;
    dispatcher_signalled();
    return true;
}

VOID ExAcquireFastMutex(PFAST_MUTEX FastMutex)
{
    KERNEL_CALL(APC_LEVEL);
    take_and_raise(FastMutex, true);
}

BOOLEAN ExTryToAcquireFastMutex(PFAST_MUTEX FastMutex)
{
    KERNEL_CALL(APC_LEVEL);
    return take_and_raise(FastMutex, false);
}

VOID ExReleaseFastMutex(PFAST_MUTEX FastMutex)
{
    KIRQL old_irql;

    KERNEL_CALL(APC_LEVEL);
    /* Too high a level has had its finding, and its spin lock is still held. */
    if (give_up(FastMutex, &old_irql) && current_thread.irql <= APC_LEVEL)
        KeLowerIrql(old_irql);
}

VOID ExAcquireFastMutexUnsafe(PFAST_MUTEX FastMutex)
{
    KERNEL_CALL(APC_LEVEL);
    require_apcs_disabled();
    take(FastMutex, true);
}

VOID ExReleaseFastMutexUnsafe(PFAST_MUTEX FastMutex)
{
    KIRQL unused;

    KERNEL_CALL(APC_LEVEL);
    give_up(FastMutex, &unused);
}

VOID KeInitializeGuardedMutex(PKGUARDED_MUTEX Mutex)
{
    LIBRARY_CALL();
    ExInitializeFastMutex(Mutex);
}

VOID KeAcquireGuardedMutex(PKGUARDED_MUTEX Mutex)
{
    KERNEL_CALL(APC_LEVEL);
    current_thread.regions.guarded += take(Mutex, true);
}

BOOLEAN KeTryToAcquireGuardedMutex(PKGUARDED_MUTEX Mutex)
{
    KERNEL_CALL(APC_LEVEL);
    bool taken = take(Mutex, false);

    current_thread.regions.guarded += taken;
    return taken;
}

VOID KeReleaseGuardedMutex(PKGUARDED_MUTEX Mutex)
{
    KIRQL unused;

    KERNEL_CALL(APC_LEVEL);
    if (give_up(Mutex, &unused) && current_thread.regions.guarded)
        current_thread.regions.guarded--;
}
