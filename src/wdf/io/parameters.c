/* What a driver can ask of a request, short of its buffers. */
#include "wdf/io/request.h"

static bool has_location(const IRP *irp)
{
    return irp->CurrentLocation <= irp->StackCount;
}

void wdf_request_get_parameters(const struct wdf_request *request,
                                PWDF_REQUEST_PARAMETERS parameters)
{
    const IO_STACK_LOCATION *location = request_location(request);
    const __auto_type from = &location->Parameters;
    const __auto_type to = &parameters->Parameters;

    parameters->Type = (WDF_REQUEST_TYPE)location->MajorFunction;
    parameters->MinorFunction = location->MinorFunction;
    memcpy(to, from, sizeof *to);
    if (parameters->Type == WdfRequestTypeRead || parameters->Type == WdfRequestTypeWrite) {
        to->Read.Length = from->Read.Length;
    } else if (location->MajorFunction == IRP_MJ_DEVICE_CONTROL ||
               (is_control_request(location->MajorFunction) &&
                METHOD_FROM_CTL_CODE(from->DeviceIoControl.IoControlCode) != METHOD_NEITHER)) {
        to->DeviceIoControl.OutputBufferLength = from->DeviceIoControl.OutputBufferLength;
        to->DeviceIoControl.InputBufferLength = from->DeviceIoControl.InputBufferLength;
    }
}

VOID WdfRequestGetParameters(WDFREQUEST Request, PWDF_REQUEST_PARAMETERS Parameters)
{
    WDF_CALL(DISPATCH_LEVEL);
    const struct wdf_request *request = wdf_request_require_open(Request);

    if (request && WDF_SIZED(Parameters) &&
        (has_location(request->irp) || wdf_misuse(false, "got a request with no stack location")))
        wdf_request_get_parameters(request, Parameters);
}

WDFFILEOBJECT WdfRequestGetFileObject(WDFREQUEST Request)
{
    WDF_CALL(DISPATCH_LEVEL);
    const struct wdf_request *request = wdf_request_require_open(Request);

    return request ? HANDLE_OF(request->file) : NULL;
}

WDFQUEUE WdfRequestGetIoQueue(WDFREQUEST Request)
{
    WDF_CALL(DISPATCH_LEVEL);
    const struct wdf_request *request = wdf_require(&wdf_request_type, Request);

    return request ? HANDLE_OF(request->queue) : NULL;
}

static PIRP irp_of(WDFREQUEST handle)
{
    const struct wdf_request *request = wdf_request_require_open(handle);

    return request ? request->irp : NULL;
}

PIRP WdfRequestWdmGetIrp(WDFREQUEST Request)
{
    WDF_CALL(DISPATCH_LEVEL);
    return irp_of(Request);
}

KPROCESSOR_MODE WdfRequestGetRequestorMode(WDFREQUEST Request)
{
    WDF_CALL(DISPATCH_LEVEL);
    PIRP irp = irp_of(Request);

    return irp && irp->RequestorMode == KernelMode ? KernelMode : UserMode;
}

ULONG WdfRequestGetRequestorProcessId(WDFREQUEST Request)
{
    WDF_CALL(DISPATCH_LEVEL);
    PIRP irp = irp_of(Request);

    return irp ? IoGetRequestorProcessId(irp) : 0;
}

BOOLEAN WdfRequestIsFrom32BitProcess(WDFREQUEST Request)
{
    WDF_CALL(DISPATCH_LEVEL);
    PIRP irp = irp_of(Request);

    return irp && IoIs32bitProcess(irp);
}

NTSTATUS WdfRequestGetStatus(WDFREQUEST Request)
{
    WDF_CALL(DISPATCH_LEVEL);
    const struct wdf_request *request = wdf_require(&wdf_request_type, Request);

    if (!request)
        return STATUS_INVALID_PARAMETER;
    return request->irp ? request->irp->IoStatus.Status : request->final_status;
}

ULONG_PTR WdfRequestGetInformation(WDFREQUEST Request)
{
    WDF_CALL(DISPATCH_LEVEL);
    PIRP irp = irp_of(Request);

    return irp ? irp->IoStatus.Information : 0;
}

VOID WdfRequestSetInformation(WDFREQUEST Request, ULONG_PTR Information)
{
    WDF_CALL(DISPATCH_LEVEL);
    PIRP irp = irp_of(Request);

    if (irp)
        irp->IoStatus.Information = Information;
}
