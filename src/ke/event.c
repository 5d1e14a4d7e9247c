#include "ke/call.h"
#include "ke/deferred.h"
#include "ke/dispatcher.h"

VOID KeInitializeEvent(PRKEVENT Event, EVENT_TYPE Type, BOOLEAN State)
{
    LIBRARY_CALL();
    if (!REQUIRE_POINTER(Event))
        return;
    if (Type != NotificationEvent && Type != SynchronizationEvent)
        report(RULE_BAD_ARGUMENT, "%s got %d for the event's type", current_routine(), Type);
    Event->Header = (DISPATCHER_HEADER){
        .Type = Type == SynchronizationEvent ? DISPATCHER_SYNCHRONIZATION_EVENT
                                             : DISPATCHER_NOTIFICATION_EVENT,
        .SignalState = State != FALSE,
    };
}

static LONG exchange_state(PRKEVENT event, LONG state)
{
    if (!dispatcher_require((DISPATCHER_HEADER *)event))
        return 0;

    LOCKED(&dispatcher_lock);
    LONG previous = event->Header.SignalState;
    event->Header.SignalState = state;
    if (state && !previous)
        dispatcher_signalled();
    return previous;
}

LONG KeSetEvent(PRKEVENT Event, KPRIORITY Increment, BOOLEAN Wait)
{
    UNREFERENCED_PARAMETER(Increment);
    KERNEL_CALL(Wait ? APC_LEVEL : DISPATCH_LEVEL);
    return exchange_state(Event, 1);
}

LONG KeResetEvent(PRKEVENT Event)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    return exchange_state(Event, 0);
}

VOID KeClearEvent(PRKEVENT Event)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    exchange_state(Event, 0);
}

LONG KeReadStateEvent(PRKEVENT Event)
{
    KERNEL_CALL(HIGH_LEVEL);
    if (!dispatcher_require((DISPATCHER_HEADER *)Event))
        return 0;
    deferred_hurry();

    LOCKED(&dispatcher_lock);
    return Event->Header.SignalState;
}
