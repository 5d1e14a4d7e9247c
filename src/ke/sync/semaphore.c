#include "ke/call.h"
#include "ke/dispatcher.h"
#include "ke/exception.h"

VOID KeInitializeSemaphore(PRKSEMAPHORE Semaphore, LONG Count, LONG Limit)
{
    LIBRARY_CALL();
    if (!REQUIRE_POINTER(Semaphore))
        return;
    if (Count < 0 || Limit < 1 || Count > Limit)
        report(RULE_BAD_ARGUMENT, "%s got a count of %d with a limit of %d", current_routine(),
               Count, Limit);
    *Semaphore = (KSEMAPHORE){{.Type = DISPATCHER_SEMAPHORE, .SignalState = Count}, Limit};
}

static bool require_semaphore(const KSEMAPHORE *semaphore)
{
    return dispatcher_require(semaphore, DISPATCHER_SEMAPHORE, DISPATCHER_SEMAPHORE,
                              "the semaphore");
}

static bool add_within_limit(PRKSEMAPHORE semaphore, LONG adjustment, LONG *previous)
{
    LOCKED(&dispatcher_lock);
    *previous = semaphore->Header.SignalState;
    if (adjustment < 0 || (LONGLONG)*previous + adjustment > semaphore->Limit)
        return false;
    semaphore->Header.SignalState += adjustment;
    dispatcher_signalled();
    return true;
}

LONG KeReleaseSemaphore(PRKSEMAPHORE Semaphore, KPRIORITY Increment, LONG Adjustment, BOOLEAN Wait)
{
    LONG previous = 0;

    UNREFERENCED_PARAMETER(Increment);
    KERNEL_CALL(Wait ? PASSIVE_LEVEL : DISPATCH_LEVEL);
    if (require_semaphore(Semaphore) && !add_within_limit(Semaphore, Adjustment, &previous))
        raise_status(STATUS_SEMAPHORE_LIMIT_EXCEEDED, "the semaphore would pass its limit");
    return previous;
}

LONG KeReadStateSemaphore(PRKSEMAPHORE Semaphore)
{
    KERNEL_CALL(HIGH_LEVEL);
    return require_semaphore(Semaphore) ? dispatcher_poll(&Semaphore->Header) : 0;
}
