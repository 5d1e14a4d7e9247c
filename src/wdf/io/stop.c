/* The framework stops a device's queues for a change of power, and purges them for a removal. */
#include <utlist.h>

#include "wdf/io/queue.h"
#include "wdf/io/target.h"
#include "wdf/object/wait.h"

static bool has_no_presenter(void *queue)
{
    return !((struct wdf_queue *)queue)->presenters;
}

static bool has_no_caller(void *queue)
{
    return !((struct wdf_queue *)queue)->callers;
}

static void note_stop_due(struct wdf_queue *queue)
{
    struct wdf_request *request;

    LOCKED(&framework_lock);
    DL_FOREACH (queue->held, request)
        request->stop = STOP_DUE;
}

static bool is_being_cancelled(const struct wdf_request *request)
{
    return request->cancel > CANCEL_MARKED || request->event == EVENT_CANCELED_ON_QUEUE ||
           (request->cancel == CANCEL_MARKED && !request->irp->CancelRoutine);
}

/* The next request that EvtIoStop is to hear of, with a reference; or NULL. */
static struct wdf_request *claim_stop(struct wdf_queue *queue, ULONG *flags)
{
    struct wdf_request *request;

    LOCKED(&framework_lock);
    DL_FOREACH (queue->held, request) {
        if (request->stop != STOP_DUE || request->is_completed || is_being_cancelled(request))
            continue;
        request->stop = STOP_CALLED;
        if (request->cancel == CANCEL_MARKED)
            *flags |= WdfRequestStopRequestCancelable;
        wdf_retain(request);
        break;
    }
    return request;
}

static bool stop_next(struct wdf_queue *queue, ULONG flags)
{
    SERIALISED(queue->serialiser);
    struct wdf_request *request = claim_stop(queue, &flags);

    if (!request)
        return false;
    request->is_in_stop = true;
    TELL_DRIVER(&queue->object, queue->config, EvtIoStop, HANDLE_OF(queue), HANDLE_OF(request),
                flags);
    request->is_in_stop = false;
    wdf_release(request);
    return true;
}

static void call_stop(struct wdf_queue *queue, ULONG action)
{
    wdf_await(has_no_presenter, queue, "a request handler to return");
    note_stop_due(queue);
    {
        INSIDE(queue);
        while (queue->config.EvtIoStop && stop_next(queue, action))
            continue;
    }
    wdf_queue_dispatch(queue);
}

/* A request that keeps the queue from being stopped or, if it is shut, from being empty. */
static struct wdf_request *find_unanswered(const struct wdf_queue *queue)
{
    struct wdf_request *request;

    DL_FOREACH (queue->held, request) {
        if (queue->is_shut || request->stop != STOP_ACKNOWLEDGED)
            break;
    }
    return request;
}

static bool is_answered(void *context)
{
    const struct wdf_queue *queue = context;

    return !find_unanswered(queue) && !(queue->is_shut && queue->waiting);
}

/* With a reference. Only the driver below can end a request that has been sent to it. */
static struct wdf_request *next_to_give_up(const struct wdf_queue *queue)
{
    struct wdf_request *request;

    LOCKED(&framework_lock);
    DL_FOREACH (queue->held, request) {
        if ((queue->is_shut || request->stop != STOP_ACKNOWLEDGED) && !request->is_completed &&
            !request->target) {
            wdf_retain(request);
            break;
        }
    }
    return request;
}

static void await_answers(struct wdf_queue *queue)
{
    static const char what[] = "the driver to complete or acknowledge a request";

    if (wdf_await_patiently(is_answered, queue, what))
        return;
    for (struct wdf_request *request; (request = next_to_give_up(queue)); wdf_release(request)) {
        if (queue->is_shut)
            wdf_request_give_up(request, RULE_WDF_NEVER_COMPLETED,
                                "long after its queue was purged");
        else
            wdf_request_give_up(
                request, RULE_WDF_STOP_UNANSWERED,
                queue->config.EvtIoStop
                    ? "and has not acknowledged its stop, so the device cannot leave D0"
                    : "and its queue has no EvtIoStop, so the device cannot leave D0");
    }
    wdf_await(is_answered, queue, "the driver below to complete a request");
}

void wdf_queues_set_paused(struct wdf_device *device, bool paused)
{
    LOCKED(&framework_lock);
    device->power.is_working = !paused;
    device->power.is_idle = device->power.is_idle && paused;
    for (struct wdf_object *at = device->object.members; at; at = at->next_member) {
        struct wdf_queue *queue = (struct wdf_queue *)at;

        if (at->type == &wdf_queue_type && queue->is_managed) {
            queue->is_paused = paused;
            queue->ready.is_pending = true;
        }
    }
    wdf_changed();
}

void wdf_queues_pause(struct wdf_device *device)
{
    struct wdf_queue *queue;

    wdf_queues_set_paused(device, true);
    EACH_MEMBER (queue, device, &wdf_queue_type) {
        if (queue->is_managed)
            call_stop(queue, WdfRequestStopActionSuspend);
    }
    EACH_MEMBER (queue, device, &wdf_queue_type) {
        if (queue->is_managed)
            await_answers(queue);
    }
}

static void note_resume_due(struct wdf_queue *queue)
{
    struct wdf_request *request;

    LOCKED(&framework_lock);
    DL_FOREACH (queue->held, request) {
        bool is_due = request->stop == STOP_ACKNOWLEDGED && !request->is_completed &&
                      !is_being_cancelled(request);

        request->stop = STOP_NONE;
        if (is_due && queue->config.EvtIoResume)
            wdf_queue_set_event(request, EVENT_RESUME);
        else if (is_due && request->cancel == CANCEL_UNMARKED && !request->target)
            report_at(RULE_WDF_NO_RESUME, stack_of_routine((void *)queue->config.EvtIoStop),
                      "this EvtIoStop kept a request, but its queue has no EvtIoResume");
    }
}

void wdf_queues_resume(struct wdf_device *device)
{
    struct wdf_queue *queue;

    EACH_MEMBER (queue, device, &wdf_queue_type)
        note_resume_due(queue);
    wdf_queues_set_paused(device, false);
    EACH_MEMBER (queue, device, &wdf_queue_type)
        wdf_queue_dispatch(queue);
}

/* False if it was so already. */
static bool set_shut(struct wdf_queue *queue, bool shut)
{
    LOCKED(&framework_lock);
    bool changes = queue->is_shut != shut;

    queue->is_shut = shut;
    return changes;
}

static void shut(struct wdf_queue *queue)
{
    if (!set_shut(queue, true))
        return;
    wdf_queue_cancel_waiting_of(queue, NULL);
    wdf_queue_cancel_marked(queue);
    call_stop(queue, WdfRequestStopActionPurge);
}

void wdf_queues_shut(struct wdf_device *device, bool managed)
{
    struct wdf_queue *queue;

    EACH_MEMBER (queue, device, &wdf_queue_type) {
        if (queue->is_managed == managed)
            shut(queue);
    }
    if (device->target)
        wdf_target_cancel(device->target, true);
    EACH_MEMBER (queue, device, &wdf_queue_type) {
        if (queue->is_shut)
            await_answers(queue);
    }
}

void wdf_queues_reopen(struct wdf_device *device)
{
    struct wdf_queue *queue;

    EACH_MEMBER (queue, device, &wdf_queue_type)
        set_shut(queue, false);
}

void wdf_queue_end(void *object)
{
    struct wdf_queue *queue = object;

    shut(queue);
    await_answers(queue);
    wdf_task_stop(&queue->dispatcher);
    wdf_await(has_no_caller, queue, "a queue's callback to return");
}

/* EvtRequestCancel may have completed the request meanwhile, and that is an answer too. */
VOID WdfRequestStopAcknowledge(WDFREQUEST Request, BOOLEAN Requeue)
{
    WDF_CALL(DISPATCH_LEVEL);
    struct wdf_request *request = wdf_require(&wdf_request_type, Request);

    if (!request)
        return;
    if (!request->is_in_stop) {
        report(RULE_WDF_STOP_ACKNOWLEDGE, "%s got a request outside its EvtIoStop",
               current_routine());
        return;
    }
    if (Requeue && wdf_request_require_held(Request) && wdf_request_require_unmarked(request)) {
        wdf_queue_add(request->queue, request, true);
        return;
    }

    LOCKED(&framework_lock);
    request->stop = STOP_ACKNOWLEDGED;
    wdf_changed();
}
