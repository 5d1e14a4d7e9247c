#include "wdf/io/entry.h"

static bool is_empty_transfer(const IO_STACK_LOCATION *location)
{
    return (location->MajorFunction == IRP_MJ_READ || location->MajorFunction == IRP_MJ_WRITE) &&
           !location->Parameters.Read.Length;
}

static NTSTATUS enqueue(struct wdf_queue *queue, struct wdf_request *request)
{
    if (queue->config.AllowZeroLengthRequests || !is_empty_transfer(request_location(request)))
        return wdf_queue_add(queue, request, false);
    wdf_queue_fail(request, STATUS_SUCCESS);
    return STATUS_SUCCESS;
}

void wdf_request_enqueue_new(struct wdf_queue *queue, struct wdf_request *request)
{
    if (!NT_SUCCESS(enqueue(queue, request)))
        wdf_queue_fail(request, STATUS_INVALID_DEVICE_STATE);
}

NTSTATUS wdf_request_dispatch(struct wdf_device *device, PIRP irp)
{
    const struct wdf_device_settings *settings = &device->settings;
    struct wdf_queue *queue =
        wdf_queue_for(device, IoGetCurrentIrpStackLocation(irp)->MajorFunction);
    struct wdf_request *request;

    bool is_queued_at_once = !settings->EvtIoInCallerContext;
    if (!queue && is_queued_at_once)
        return settings->is_filter ? wdf_pass_down(device, irp)
                                   : wdf_complete_irp(irp, STATUS_INVALID_DEVICE_REQUEST);

    NTSTATUS status = wdf_request_wrap(device, irp, &request);
    if (!NT_SUCCESS(status))
        return wdf_complete_irp(irp, status);
    IoMarkIrpPending(irp);
    if (is_queued_at_once) {
        wdf_request_enqueue_new(queue, request);
        return STATUS_PENDING;
    }
    request->sender = &current_thread;
    request->handler = (void *)settings->EvtIoInCallerContext;
    request->was_seen = true;
    TELL_DRIVER(&device->object, *settings, EvtIoInCallerContext, HANDLE_OF(device),
                HANDLE_OF(request));
    return STATUS_PENDING;
}

NTSTATUS WdfDeviceEnqueueRequest(WDFDEVICE Device, WDFREQUEST Request)
{
    WDF_CALL(DISPATCH_LEVEL);
    struct wdf_device *device = wdf_device_require(Device);
    struct wdf_request *request = wdf_request_require_held(Request);

    if (!device || !request)
        return STATUS_INVALID_PARAMETER;
    if (!request->sender)
        return wdf_misuse(STATUS_INVALID_DEVICE_REQUEST, "works only in EvtIoInCallerContext");

    PIRP irp = request->irp;
    struct wdf_queue *queue = wdf_queue_for(device, request_location(request)->MajorFunction);
    if (queue)
        return enqueue(queue, request);
    if (!device->settings.is_filter)
        return STATUS_INVALID_DEVICE_REQUEST;
    wdf_request_forget(request);
    IoCopyCurrentIrpStackLocationToNext(irp);
    IoCallDriver(device->lower, irp);
    return STATUS_SUCCESS;
}
