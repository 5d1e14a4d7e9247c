/* DPCs, timers and work items, each of which is a task that calls the driver. */
#include "wdf/object/task.h"

struct deferred {
    struct wdf_object object;
    struct wdf_task task;
    const char *event; /* "EvtDpcFunc" */
    void (*routine)(void *handle);
    WDFOBJECT parent;
    ULONG period;
    atomic_uint waiting_stops;
};

static void stop(void *object)
{
    wdf_task_stop(&((struct deferred *)object)->task);
}

#define DEFERRED_TYPE(name, ...)                                                                   \
    {                                                                                              \
        name, sizeof(struct deferred), .needs_parent = true, .ends_at_passive = true,              \
                                       .quiesce = stop, __VA_ARGS__                                \
    }
static const struct wdf_type dpc_type = DEFERRED_TYPE("WDFDPC");
static const struct wdf_type timer_type = DEFERRED_TYPE("WDFTIMER", .takes_level = true);
static const struct wdf_type work_item_type = DEFERRED_TYPE("WDFWORKITEM");

static void call_driver(void *object)
{
    const struct deferred *deferred = object;

    if (deferred->routine)
        CALL_ROUTINE(&deferred->object, deferred->event, deferred->routine, object);
}

struct deferred_order {
    const char *event;
    void *routine;
    bool is_serialised;
    bool is_passive;
    ULONG period;
};

static NTSTATUS create(const struct wdf_type *type, const WDF_OBJECT_ATTRIBUTES *attributes,
                       struct deferred_order order, void *handle)
{
    NTSTATUS status = STATUS_SUCCESS;
    struct deferred *made;

    RETURN_IF_FAILED(wdf_create(type, attributes, NULL, &made));
    made->event = order.event;
    made->routine = (void (*)(void *))order.routine;
    made->parent = made->object.parent;
    made->period = order.period;
    wdf_task_init(&made->task, made, call_driver, order.is_passive);
    if (order.is_serialised)
        status = wdf_choose_lock(&made->object, order.is_passive, &made->task.lock);
    return wdf_finish_creation(made, status, handle);
}

static WDFOBJECT parent_of(const struct deferred *deferred)
{
    return deferred ? deferred->parent : NULL;
}

static void flush_if(bool wait, struct deferred *deferred)
{
    if (!wait)
        return;
    require_irql_at_most(PASSIVE_LEVEL, RULE_WDF_IRQL);
    if (current_thread.irql == PASSIVE_LEVEL)
        wdf_task_flush(&deferred->task);
}

NTSTATUS WdfDpcCreate(PWDF_DPC_CONFIG Config, PWDF_OBJECT_ATTRIBUTES Attributes, WDFDPC *Dpc)
{
    WDF_CALL(DISPATCH_LEVEL);
    RETURN_IF_FAILED(WDF_CHECK_SIZED(Config));
    if (!WDF_RESULT(Dpc))
        return STATUS_INVALID_PARAMETER;
    return create(&dpc_type, Attributes,
                  (struct deferred_order){"EvtDpcFunc", (void *)Config->EvtDpcFunc,
                                          Config->AutomaticSerialization},
                  Dpc);
}

BOOLEAN WdfDpcEnqueue(WDFDPC Dpc)
{
    WDF_CALL(HIGH_LEVEL);
    struct deferred *dpc = wdf_require(&dpc_type, Dpc);

    return dpc && wdf_task_queue(&dpc->task);
}

BOOLEAN WdfDpcCancel(WDFDPC Dpc, BOOLEAN Wait)
{
    WDF_CALL(HIGH_LEVEL);
    struct deferred *dpc = wdf_require(&dpc_type, Dpc);

    if (!dpc)
        return FALSE;

    bool was_queued = wdf_task_dequeue(&dpc->task);
    flush_if(Wait, dpc);
    return was_queued;
}

WDFOBJECT WdfDpcGetParentObject(WDFDPC Dpc)
{
    WDF_CALL(HIGH_LEVEL);
    return parent_of(wdf_require(&dpc_type, Dpc));
}

PKDPC WdfDpcWdmGetDpc(WDFDPC Dpc)
{
    WDF_CALL(HIGH_LEVEL);
    struct deferred *dpc = wdf_require(&dpc_type, Dpc);

    return dpc ? &dpc->task.dpc : NULL;
}

NTSTATUS WdfTimerCreate(PWDF_TIMER_CONFIG Config, PWDF_OBJECT_ATTRIBUTES Attributes,
                        WDFTIMER *Timer)
{
    WDF_CALL(DISPATCH_LEVEL);
    RETURN_IF_FAILED(WDF_CHECK_SIZED(Config));
    if (!WDF_RESULT(Timer) || !WDF_OPTIONAL(Attributes))
        return STATUS_INVALID_PARAMETER;

    bool is_passive = Attributes && Attributes->ExecutionLevel == WdfExecutionLevelPassive;
    if (Config->Period > MAXLONG || (Config->UseHighResolutionTimer && Config->TolerableDelay))
        return wdf_refuse(STATUS_INVALID_PARAMETER,
                          "got a negative Period, or a high resolution with a TolerableDelay");
    if (is_passive && Config->Period)
        return wdf_refuse(STATUS_NOT_SUPPORTED, "cannot make a passive timer periodic");
    return create(&timer_type, Attributes,
                  (struct deferred_order){"EvtTimerFunc", (void *)Config->EvtTimerFunc,
                                          Config->AutomaticSerialization, is_passive,
                                          Config->Period},
                  Timer);
}

BOOLEAN WdfTimerStart(WDFTIMER Timer, LONGLONG DueTime)
{
    WDF_CALL(DISPATCH_LEVEL);
    struct deferred *timer = wdf_require(&timer_type, Timer);

    LOCKED(&framework_lock);
    return timer && !timer->waiting_stops &&
           wdf_task_set_timer(&timer->task, DueTime, timer->period);
}

/* While a stop waits, the callback cannot start its timer again. */
BOOLEAN WdfTimerStop(WDFTIMER Timer, BOOLEAN Wait)
{
    WDF_CALL(DISPATCH_LEVEL);
    struct deferred *timer = wdf_require(&timer_type, Timer);

    if (!timer)
        return FALSE;
    timer->waiting_stops += Wait != FALSE;

    bool was_set = wdf_task_cancel_timer(&timer->task);
    flush_if(Wait, timer);
    timer->waiting_stops -= Wait != FALSE;
    return was_set;
}

WDFOBJECT WdfTimerGetParentObject(WDFTIMER Timer)
{
    WDF_CALL(DISPATCH_LEVEL);
    return parent_of(wdf_require(&timer_type, Timer));
}

NTSTATUS WdfWorkItemCreate(PWDF_WORKITEM_CONFIG Config, PWDF_OBJECT_ATTRIBUTES Attributes,
                           WDFWORKITEM *WorkItem)
{
    WDF_CALL(DISPATCH_LEVEL);
    RETURN_IF_FAILED(WDF_CHECK_SIZED(Config));
    if (!WDF_RESULT(WorkItem))
        return STATUS_INVALID_PARAMETER;
    if (!Config->EvtWorkItemFunc)
        return wdf_refuse(STATUS_INVALID_PARAMETER, "needs an EvtWorkItemFunc");
    return create(&work_item_type, Attributes,
                  (struct deferred_order){"EvtWorkItemFunc", (void *)Config->EvtWorkItemFunc,
                                          Config->AutomaticSerialization, true},
                  WorkItem);
}

VOID WdfWorkItemEnqueue(WDFWORKITEM WorkItem)
{
    WDF_CALL(DISPATCH_LEVEL);
    struct deferred *item = wdf_require(&work_item_type, WorkItem);

    if (item)
        wdf_task_queue(&item->task);
}

VOID WdfWorkItemFlush(WDFWORKITEM WorkItem)
{
    WDF_CALL(HIGH_LEVEL);
    struct deferred *item = wdf_require(&work_item_type, WorkItem);

    flush_if(item, item);
}

WDFOBJECT WdfWorkItemGetParentObject(WDFWORKITEM WorkItem)
{
    WDF_CALL(DISPATCH_LEVEL);
    return parent_of(wdf_require(&work_item_type, WorkItem));
}
