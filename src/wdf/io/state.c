/* A driver stops, drains, purges and starts its queues. */
#include <utlist.h>

#include "wdf/io/queue.h"
#include "wdf/object/wait.h"

struct transition {
    bool accepts;
    bool delivers;
    bool cancels;
    bool needs_empty;
};

static const struct transition stop = {.accepts = true};
static const struct transition drain = {.delivers = true, .needs_empty = true};
static const struct transition purge = {.cancels = true, .needs_empty = true};
static const struct transition stop_and_purge = {.accepts = true, .cancels = true};

/* Cancels waiting requests until it comes to one that the caller must fail. */
static struct wdf_request *cancel_next_waiting(struct wdf_queue *queue, const struct wdf_file *file)
{
    struct wdf_request *request;
    struct wdf_request *next;

    LOCKED(&framework_lock);
    DL_FOREACH_SAFE (queue->waiting, request, next) {
        if ((!file || request->file == file) && wdf_request_disarm(request) &&
            wdf_queue_cancel_waiting(request))
            break;
    }
    return request;
}

void wdf_queue_cancel_waiting_of(struct wdf_queue *queue, const struct wdf_file *file)
{
    for (struct wdf_request *request; (request = cancel_next_waiting(queue, file));)
        wdf_queue_fail(request, STATUS_CANCELLED);
    wdf_queue_dispatch(queue);
}

void wdf_queue_cancel_marked(struct wdf_queue *queue)
{
    struct wdf_request *request;

    {
        LOCKED(&framework_lock);
        DL_FOREACH (queue->held, request) {
            if (request->cancel == CANCEL_MARKED && !request->is_completed &&
                wdf_request_disarm(request))
                wdf_queue_set_event(request, EVENT_CANCEL);
        }
    }
    wdf_queue_dispatch(queue);
}

/* False, and a finding, while somebody waits for an earlier change. */
static bool begin_change(struct wdf_queue *queue, const struct transition *to)
{
    LOCKED(&framework_lock);
    if (queue->synchronous_changes || (queue->change.is_pending && queue->change.EvtIoQueueState)) {
        report_about(RULE_WDF_QUEUE_STATE, &queue->object.row,
                     "%s got a queue whose last stop, drain or purge has not ended",
                     current_routine());
        return false;
    }
    if (wdf_in_surprise_removal)
        report(RULE_WDF_SURPRISE_IO, "EvtDeviceSurpriseRemoval calls %s", current_routine());
    queue->accepts = to->accepts;
    queue->delivers = to->delivers;
    queue->cancels_marked = to->cancels;
    queue->change.is_pending = false;
    return true;
}

static void change(struct wdf_queue *queue, const struct transition *to,
                   PFN_WDF_IO_QUEUE_STATE routine, WDFCONTEXT context)
{
    if (to->cancels) {
        wdf_queue_cancel_waiting_of(queue, NULL);
        wdf_queue_cancel_marked(queue);
    }
    {
        LOCKED(&framework_lock);
        queue->change = (struct queue_change){true, to->needs_empty, routine, context};
    }
    wdf_queue_dispatch(queue);
}

static void change_and_call(WDFQUEUE handle, const struct transition *to,
                            PFN_WDF_IO_QUEUE_STATE routine, WDFCONTEXT context)
{
    struct wdf_queue *queue = queue_require(handle);

    if (queue && begin_change(queue, to))
        change(queue, to, routine, context);
}

static bool has_changed(void *queue)
{
    return !((struct wdf_queue *)queue)->change.is_pending;
}

static void change_and_wait(WDFQUEUE handle, const struct transition *to)
{
    struct wdf_queue *queue = queue_require(handle);

    if (!queue || !begin_change(queue, to))
        return;

    RETAINED(queue);
    change(queue, to, NULL, NULL);
    if (wdf_is_inside(queue) || (queue->serialiser && wdf_lock_is_held(queue->serialiser))) {
        report(RULE_WDF_MISUSE,
               "%s waits for a queue inside one of its callbacks, or under its lock",
               current_routine());
    } else if (current_thread.irql == PASSIVE_LEVEL) {
        queue->synchronous_changes++;
        wdf_await(has_changed, queue, "the driver to complete the requests of a queue");
        queue->synchronous_changes--;
    }
}

VOID WdfIoQueueStart(WDFQUEUE Queue)
{
    WDF_CALL(DISPATCH_LEVEL);
    struct wdf_queue *queue = queue_require(Queue);

    if (!queue)
        return;
    {
        LOCKED(&framework_lock);
        queue->accepts = queue->delivers = queue->ready.is_pending = true;
        queue->cancels_marked = false;
    }
    wdf_queue_dispatch(queue);
}

VOID WdfIoQueueStop(WDFQUEUE Queue, PFN_WDF_IO_QUEUE_STATE StopComplete, WDFCONTEXT Context)
{
    WDF_CALL(DISPATCH_LEVEL);
    change_and_call(Queue, &stop, StopComplete, Context);
}

VOID WdfIoQueueDrain(WDFQUEUE Queue, PFN_WDF_IO_QUEUE_STATE DrainComplete, WDFCONTEXT Context)
{
    WDF_CALL(DISPATCH_LEVEL);
    change_and_call(Queue, &drain, DrainComplete, Context);
}

VOID WdfIoQueuePurge(WDFQUEUE Queue, PFN_WDF_IO_QUEUE_STATE PurgeComplete, WDFCONTEXT Context)
{
    WDF_CALL(DISPATCH_LEVEL);
    change_and_call(Queue, &purge, PurgeComplete, Context);
}

VOID WdfIoQueueStopAndPurge(WDFQUEUE Queue, PFN_WDF_IO_QUEUE_STATE StopAndPurgeComplete,
                            WDFCONTEXT Context)
{
    WDF_CALL(DISPATCH_LEVEL);
    change_and_call(Queue, &stop_and_purge, StopAndPurgeComplete, Context);
}

VOID WdfIoQueueStopSynchronously(WDFQUEUE Queue)
{
    WDF_CALL(PASSIVE_LEVEL);
    change_and_wait(Queue, &stop);
}

VOID WdfIoQueueDrainSynchronously(WDFQUEUE Queue)
{
    WDF_CALL(PASSIVE_LEVEL);
    change_and_wait(Queue, &drain);
}

VOID WdfIoQueuePurgeSynchronously(WDFQUEUE Queue)
{
    WDF_CALL(PASSIVE_LEVEL);
    change_and_wait(Queue, &purge);
}

VOID WdfIoQueueStopAndPurgeSynchronously(WDFQUEUE Queue)
{
    WDF_CALL(PASSIVE_LEVEL);
    change_and_wait(Queue, &stop_and_purge);
}

WDF_IO_QUEUE_STATE WdfIoQueueGetState(WDFQUEUE Queue, PULONG QueueRequests, PULONG DriverRequests)
{
    WDF_CALL(DISPATCH_LEVEL);
    const struct wdf_queue *queue = queue_require(Queue);

    if (!queue || !WDF_OPTIONAL(QueueRequests) || !WDF_OPTIONAL(DriverRequests))
        return 0;

    LOCKED(&framework_lock);
    if (QueueRequests)
        *QueueRequests = queue->waiting_count;
    if (DriverRequests)
        *DriverRequests = queue->held_count;
    return (queue->accepts && !queue->is_shut ? WdfIoQueueAcceptRequests : 0) |
           (queue->delivers ? WdfIoQueueDispatchRequests : 0) |
           (queue->waiting_count ? 0 : WdfIoQueueNoRequests) |
           (queue->held_count ? 0 : WdfIoQueueDriverNoRequests) |
           (queue->is_paused ? WdfIoQueuePnpHeld : 0);
}

NTSTATUS WdfIoQueueReadyNotify(WDFQUEUE Queue, PFN_WDF_IO_QUEUE_STATE QueueReady,
                               WDFCONTEXT Context)
{
    WDF_CALL(DISPATCH_LEVEL);
    struct wdf_queue *queue = queue_require(Queue);

    if (!queue)
        return STATUS_INVALID_PARAMETER;
    {
        LOCKED(&framework_lock);
        if (queue->config.DispatchType != WdfIoQueueDispatchManual ||
            !QueueReady == !queue->ready.EvtIoQueueState || (!QueueReady && queue->delivers))
            return wdf_misuse(STATUS_INVALID_DEVICE_REQUEST,
                              "needs a manual queue with no callback; or a stopped one, to take "
                              "its callback back");
        queue->ready = (struct queue_change){true, .EvtIoQueueState = QueueReady, Context};
    }
    wdf_queue_dispatch(queue);
    return STATUS_SUCCESS;
}
