/*
 * The framework's DPCs, timers and work items. Each needs a parent that is a device or lies under
 * one, and its deletion waits for a running callback.
 */
#pragma once

#include <wdk/wdf/object.h>

PINION_BEGIN_DECLS

PINION_WDF_EVENT(VOID, DPC, WDFDPC Dpc);
PINION_WDF_EVENT(VOID, TIMER, WDFTIMER Timer);
PINION_WDF_EVENT(VOID, WORKITEM, WDFWORKITEM WorkItem);

typedef struct _WDF_DPC_CONFIG {
    ULONG Size;
    PFN_WDF_DPC EvtDpcFunc;
    BOOLEAN AutomaticSerialization;
} WDF_DPC_CONFIG, *PWDF_DPC_CONFIG;

PINION_INLINE VOID WDF_DPC_CONFIG_INIT(PWDF_DPC_CONFIG Config, PFN_WDF_DPC EvtDpcFunc)
{
    PINION_WDF_CLEAR(Config);
    Config->EvtDpcFunc = EvtDpcFunc;
    Config->AutomaticSerialization = TRUE;
}

NTSTATUS WdfDpcCreate(PWDF_DPC_CONFIG Config, PWDF_OBJECT_ATTRIBUTES Attributes, WDFDPC *Dpc);

/* TRUE if the call queued it, or took it off the queue. */
BOOLEAN WdfDpcEnqueue(WDFDPC Dpc);
BOOLEAN WdfDpcCancel(WDFDPC Dpc, BOOLEAN Wait);
WDFOBJECT WdfDpcGetParentObject(WDFDPC Dpc);
PKDPC WdfDpcWdmGetDpc(WDFDPC Dpc);

#define TolerableDelayUnlimited ((ULONG)-1)

typedef struct _WDF_TIMER_CONFIG {
    ULONG Size;
    PFN_WDF_TIMER EvtTimerFunc;
    ULONG Period; /* in milliseconds */
    BOOLEAN AutomaticSerialization;
    ULONG TolerableDelay;
    BOOLEAN POINTER_ALIGNMENT UseHighResolutionTimer;
} WDF_TIMER_CONFIG, *PWDF_TIMER_CONFIG;

PINION_INLINE VOID WDF_TIMER_CONFIG_INIT_PERIODIC(PWDF_TIMER_CONFIG Config,
                                                  PFN_WDF_TIMER EvtTimerFunc, LONG Period)
{
    PINION_WDF_CLEAR(Config);
    Config->EvtTimerFunc = EvtTimerFunc;
    Config->Period = (ULONG)Period;
    Config->AutomaticSerialization = TRUE;
}
#define WDF_TIMER_CONFIG_INIT(Config, EvtTimerFunc)                                                \
    WDF_TIMER_CONFIG_INIT_PERIODIC(Config, EvtTimerFunc, 0)

/* The callback runs at DISPATCH_LEVEL, unless the execution level is passive. */
NTSTATUS WdfTimerCreate(PWDF_TIMER_CONFIG Config, PWDF_OBJECT_ATTRIBUTES Attributes,
                        WDFTIMER *Timer);

/* TRUE if the timer was pending. Its own callback must not wait for it. */
BOOLEAN WdfTimerStart(WDFTIMER Timer, LONGLONG DueTime);
BOOLEAN WdfTimerStop(WDFTIMER Timer, BOOLEAN Wait);
WDFOBJECT WdfTimerGetParentObject(WDFTIMER Timer);

typedef struct _WDF_WORKITEM_CONFIG {
    ULONG Size;
    PFN_WDF_WORKITEM EvtWorkItemFunc;
    BOOLEAN AutomaticSerialization;
} WDF_WORKITEM_CONFIG, *PWDF_WORKITEM_CONFIG;

PINION_INLINE VOID WDF_WORKITEM_CONFIG_INIT(PWDF_WORKITEM_CONFIG Config,
                                            PFN_WDF_WORKITEM EvtWorkItemFunc)
{
    PINION_WDF_CLEAR(Config);
    Config->EvtWorkItemFunc = EvtWorkItemFunc;
    Config->AutomaticSerialization = TRUE;
}

/* A work item is never queued twice. Its callback may delete it, but must not flush it. */
NTSTATUS WdfWorkItemCreate(PWDF_WORKITEM_CONFIG Config, PWDF_OBJECT_ATTRIBUTES Attributes,
                           WDFWORKITEM *WorkItem);
VOID WdfWorkItemEnqueue(WDFWORKITEM WorkItem);
VOID WdfWorkItemFlush(WDFWORKITEM WorkItem);
WDFOBJECT WdfWorkItemGetParentObject(WDFWORKITEM WorkItem);

PINION_END_DECLS
