/* Requests that a driver creates, and reuses. */
#include "wdf/io/target.h"

struct wdf_request *wdf_request_require_unsent(WDFREQUEST handle)
{
    const struct wdf_request *request = wdf_find(&wdf_request_type, handle);

    if (!request || !request->target)
        return wdf_request_require_held(handle);
    report(RULE_WDF_SENT_TWICE, "%s got a request that an I/O target still has", current_routine());
    return NULL;
}

static NTSTATUS replace_irp(struct wdf_request *request, CCHAR stack_size)
{
    AS_PARTS();
    PIRP irp = IoAllocateIrp(stack_size, FALSE);

    if (!irp)
        return STATUS_INSUFFICIENT_RESOURCES;
    wdf_request_unformat(request);
    if (request->irp)
        IoFreeIrp(request->irp);
    request->irp = irp;
    return STATUS_SUCCESS;
}

NTSTATUS wdf_request_fit(struct wdf_request *request, const struct wdf_target *target)
{
    if (!target->device)
        return wdf_refuse(STATUS_INVALID_DEVICE_STATE, "got a target that is not open");
    if (request->irp->CurrentLocation > target->device->StackSize)
        return STATUS_SUCCESS;
    if (request->has_frameworks_irp)
        return replace_irp(request, target->device->StackSize);
    report(RULE_WDF_NO_LOCATION,
           "%s got a request with %d stack locations left, for a target "
           "that needs %d",
           current_routine(), request->irp->CurrentLocation - 1, target->device->StackSize);
    return STATUS_REQUEST_NOT_ACCEPTED;
}

static NTSTATUS create(const WDF_OBJECT_ATTRIBUTES *attributes, WDFREQUEST *Request,
                       struct wdf_request **made)
{
    RETURN_IF_FAILED(WDF_RESULT(Request) ? wdf_create(&wdf_request_type, attributes, NULL, made)
                                         : STATUS_INVALID_PARAMETER);
    (*made)->is_own = true;
    WDF_REQUEST_COMPLETION_PARAMS_INIT(&(*made)->result);
    return STATUS_SUCCESS;
}

NTSTATUS WdfRequestCreate(PWDF_OBJECT_ATTRIBUTES RequestAttributes, WDFIOTARGET IoTarget,
                          WDFREQUEST *Request)
{
    WDF_CALL(DISPATCH_LEVEL);
    const struct wdf_target *target = IoTarget ? target_require(IoTarget) : NULL;
    struct wdf_request *request;

    RETURN_IF_FAILED(IoTarget && !target ? STATUS_INVALID_PARAMETER
                                         : create(RequestAttributes, Request, &request));

    NTSTATUS status =
        replace_irp(request, (CCHAR)(target && target->device ? target->device->StackSize : 1));
    request->frees_irp = request->has_frameworks_irp = NT_SUCCESS(status);
    return wdf_finish_creation(request, status, Request);
}

NTSTATUS WdfRequestCreateFromIrp(PWDF_OBJECT_ATTRIBUTES RequestAttributes, PIRP Irp,
                                 BOOLEAN RequestFreesIrp, WDFREQUEST *Request)
{
    WDF_CALL(DISPATCH_LEVEL);
    struct wdf_request *request;

    RETURN_IF_FAILED(WDF_POINTER(Irp) ? create(RequestAttributes, Request, &request)
                                      : STATUS_INVALID_PARAMETER);
    request->irp = Irp;
    request->frees_irp = RequestFreesIrp;
    return wdf_finish_creation(request, STATUS_SUCCESS, Request);
}

static NTSTATUS take_new_irp(struct wdf_request *request, PIRP irp)
{
    if (!request->is_own || request->has_frameworks_irp)
        return wdf_refuse(STATUS_WDF_REQUEST_INVALID_STATE,
                          "can give a new IRP only to a request from WdfRequestCreateFromIrp");
    if (request->frees_irp && request->irp != irp)
        IoFreeIrp(request->irp);
    request->frees_irp &= request->irp == irp;
    request->irp = irp;
    return STATUS_SUCCESS;
}

NTSTATUS WdfRequestReuse(WDFREQUEST Request, PWDF_REQUEST_REUSE_PARAMS ReuseParams)
{
    WDF_CALL(DISPATCH_LEVEL);
    struct wdf_request *request = wdf_find(&wdf_request_type, Request);

    /* A request that has been relieved of its IRP may be given another. */
    if (!request || !request->is_own || request->irp)
        request = wdf_request_require_unsent(Request);
    RETURN_IF_FAILED(request ? WDF_CHECK_SIZED(ReuseParams) : STATUS_INVALID_DEVICE_REQUEST);
    wdf_request_unformat(request);
    if (ReuseParams->Flags & WDF_REQUEST_REUSE_SET_NEW_IRP)
        RETURN_IF_FAILED(take_new_irp(request, ReuseParams->NewIrp));
    else if (request->frees_irp)
        IoReuseIrp(request->irp, ReuseParams->Status);
    if (request->irp)
        request->irp->IoStatus = (IO_STATUS_BLOCK){.Status = ReuseParams->Status};
    request->CompletionRoutine = NULL;
    WDF_REQUEST_COMPLETION_PARAMS_INIT(&request->result);
    return STATUS_SUCCESS;
}

NTSTATUS WdfRequestChangeTarget(WDFREQUEST Request, WDFIOTARGET IoTarget)
{
    WDF_CALL(DISPATCH_LEVEL);
    struct wdf_request *request = wdf_request_require_unsent(Request);
    const struct wdf_target *target = target_require(IoTarget);

    if (!request || !target)
        return STATUS_INVALID_PARAMETER;
    if (target->device && !request->has_frameworks_irp &&
        request->irp->CurrentLocation <= target->device->StackSize)
        return STATUS_REQUEST_NOT_ACCEPTED;
    return fault_injected() ? STATUS_INSUFFICIENT_RESOURCES : wdf_request_fit(request, target);
}
