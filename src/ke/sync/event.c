#include "ke/call.h"
#include "ke/dispatcher.h"
#include "ke/irql_limit.h"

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

static bool require_event(const KEVENT *event)
{
    return dispatcher_require(event, DISPATCHER_NOTIFICATION_EVENT,
                              DISPATCHER_SYNCHRONIZATION_EVENT, "the event");
}

LONG KeSetEvent(PRKEVENT Event, KPRIORITY Increment, BOOLEAN Wait)
{
    UNREFERENCED_PARAMETER(Increment);
    KERNEL_CALL(Wait ? APC_LEVEL : DISPATCH_LEVEL);
    return require_event(Event) ? dispatcher_set(&Event->Header, 1) : 0;
}

LONG KeResetEvent(PRKEVENT Event)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    return require_event(Event) ? dispatcher_set(&Event->Header, 0) : 0;
}

VOID KeClearEvent(PRKEVENT Event)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    if (require_event(Event))
        dispatcher_set(&Event->Header, 0);
}

LONG KeReadStateEvent(PRKEVENT Event)
{
    KERNEL_CALL_ADVISED(DISPATCH_LEVEL, HIGH_LEVEL);
    return require_event(Event) ? dispatcher_poll(&Event->Header) : 0;
}

LONG KePulseEvent(PRKEVENT Event, KPRIORITY Increment, BOOLEAN Wait)
{
    UNREFERENCED_PARAMETER(Increment);
    KERNEL_CALL(Wait ? APC_LEVEL : DISPATCH_LEVEL);
    if (!require_event(Event))
        return 0;

    LOCKED(&dispatcher_lock);
    LONG previous = Event->Header.SignalState;

    Event->Header.SignalState = 1;
    dispatcher_signalled();
    Event->Header.SignalState = 0;
    return previous;
}
