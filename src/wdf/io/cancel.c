/* Cancelling requests, both those in queues and those that the driver has marked. */
#include "io/irp/irp.h"
#include "wdf/io/queue.h"

enum {
    REQUEST_SLOT = 3 /* of the IRP's DriverContext */
};

/* The request's queue, with a reference; or NULL if it has ended while the cancel was on its way.
 */
static struct wdf_queue *note_cancel(struct wdf_request *request, bool *must_complete)
{
    LOCKED(&framework_lock);
    if (request->is_completed || !request->queue)
        return NULL;
    if (request->is_queued)
        *must_complete = wdf_queue_cancel_waiting(request);
    else if (request->cancel == CANCEL_MARKED)
        wdf_queue_set_event(request, EVENT_CANCEL);
    wdf_retain(request->queue);
    return request->queue;
}

static VOID cancel_irp(PDEVICE_OBJECT device, PIRP irp)
{
    struct wdf_request *request = irp->Tail.Overlay.DriverContext[REQUEST_SLOT];
    bool must_complete = false;

    (void)device;
    IoReleaseCancelSpinLock(irp->CancelIrql);

    struct wdf_queue *queue = note_cancel(request, &must_complete);
    if (!queue)
        return;
    if (must_complete)
        wdf_queue_fail(request, STATUS_CANCELLED);
    wdf_queue_dispatch(queue);
    wdf_release(queue);
}

bool wdf_request_disarm(struct wdf_request *request)
{
    return __atomic_exchange_n(&request->irp->CancelRoutine, NULL, __ATOMIC_SEQ_CST);
}

bool wdf_request_arm(struct wdf_request *request)
{
    request->irp->Tail.Overlay.DriverContext[REQUEST_SLOT] = request;
    __atomic_store_n(&request->irp->CancelRoutine, cancel_irp, __ATOMIC_SEQ_CST);
    return !irp_is_cancelled(request->irp) || !wdf_request_disarm(request);
}

static NTSTATUS mark(struct wdf_request *request, PFN_WDF_REQUEST_CANCEL EvtRequestCancel,
                     bool calls_if_cancelled)
{
    LOCKED(&framework_lock);
    if (!request || !WDF_ROUTINE(EvtRequestCancel) || !wdf_request_require_unmarked(request))
        return STATUS_INVALID_DEVICE_REQUEST;
    if (!request->queue)
        return wdf_misuse(STATUS_INVALID_DEVICE_REQUEST, "got a request that came from no queue");

    bool is_armed = !queue_is_purging(request->queue) && wdf_request_arm(request);
    if (!is_armed && !calls_if_cancelled)
        return STATUS_CANCELLED;
    request->EvtRequestCancel = EvtRequestCancel;
    request->cancel = CANCEL_MARKED;
    request->was_told_cancelled = false;
    if (is_armed)
        return STATUS_SUCCESS;
    wdf_queue_set_event(request, EVENT_CANCEL);
    return STATUS_CANCELLED;
}

VOID WdfRequestMarkCancelable(WDFREQUEST Request, PFN_WDF_REQUEST_CANCEL EvtRequestCancel)
{
    WDF_CALL(DISPATCH_LEVEL);
    struct wdf_request *request = wdf_request_require_held(Request);
    struct wdf_queue *queue = request ? request->queue : NULL;

    if (mark(request, EvtRequestCancel, true) == STATUS_CANCELLED)
        wdf_queue_dispatch(queue);
}

NTSTATUS WdfRequestMarkCancelableEx(WDFREQUEST Request, PFN_WDF_REQUEST_CANCEL EvtRequestCancel)
{
    WDF_CALL(DISPATCH_LEVEL);
    return mark(wdf_request_require_held(Request), EvtRequestCancel, false);
}

/* A driver that has a reference may come after EvtRequestCancel has completed the request. */
NTSTATUS WdfRequestUnmarkCancelable(WDFREQUEST Request)
{
    WDF_CALL(DISPATCH_LEVEL);
    LOCKED(&framework_lock);
    struct wdf_request *request = wdf_require(&wdf_request_type, Request);

    if (!request || request->is_abandoned || request->cancel == CANCEL_CALLED)
        return STATUS_CANCELLED;
    if (!wdf_request_require_held(Request))
        return STATUS_INVALID_DEVICE_REQUEST;
    if (request->cancel == CANCEL_UNMARKED)
        return wdf_misuse(STATUS_INVALID_DEVICE_REQUEST,
                          "got a request that is not marked cancelable");
    if (!wdf_request_disarm(request)) {
        request->was_told_cancelled = true;
        return STATUS_CANCELLED;
    }
    request->cancel = CANCEL_UNMARKED;
    return STATUS_SUCCESS;
}

BOOLEAN WdfRequestIsCanceled(WDFREQUEST Request)
{
    WDF_CALL(DISPATCH_LEVEL);
    const struct wdf_request *request = wdf_request_require_held(Request);

    if (!request)
        return FALSE;
    wdf_request_require_unmarked(request);
    return irp_is_cancelled(request->irp) || request->cancel == CANCEL_CALLED;
}
