#include "wdf/io/buffers.h"

#include "mm/mdl.h"

static struct request_buffer describe_control(const IRP *irp, const IO_STACK_LOCATION *location,
                                              unsigned side)
{
    const __auto_type control = &location->Parameters.DeviceIoControl;
    ULONG method = METHOD_FROM_CTL_CODE(control->IoControlCode);
    ULONG length = side == INPUT_SIDE ? control->InputBufferLength : control->OutputBufferLength;

    if (method == METHOD_NEITHER)
        return (struct request_buffer){
            method, side == INPUT_SIDE ? control->Type3InputBuffer : irp->UserBuffer, length};
    if (method == METHOD_BUFFERED || side == INPUT_SIDE)
        return (struct request_buffer){METHOD_BUFFERED, irp->AssociatedIrp.SystemBuffer, length};
    return (struct request_buffer){method, NULL, length, method == METHOD_IN_DIRECT};
}

NTSTATUS wdf_describe_buffer(const struct wdf_request *request, unsigned side,
                             struct request_buffer *buffer)
{
    const IRP *irp = request->irp;

    if (irp->CurrentLocation > irp->StackCount)
        return wdf_refuse(STATUS_INVALID_DEVICE_REQUEST, "got a request with no stack location");

    const IO_STACK_LOCATION *location = request_location(request);
    UCHAR major = location->MajorFunction;
    if (is_control_request(major)) {
        *buffer = describe_control(irp, location, side);
        return STATUS_SUCCESS;
    }
    if (major != IRP_MJ_READ && major != IRP_MJ_WRITE)
        return STATUS_INVALID_DEVICE_REQUEST;
    if ((major == IRP_MJ_READ) != (side == OUTPUT_SIDE)) {
        report(RULE_WDF_WRONG_BUFFER, "%s got a %s", current_routine(),
               major == IRP_MJ_READ ? "read, which has no input" : "write, which has no output");
        return STATUS_INVALID_DEVICE_REQUEST;
    }

    ULONG length = location->Parameters.Read.Length;
    if (request->io_flags & DO_BUFFERED_IO)
        *buffer = (struct request_buffer){METHOD_BUFFERED, irp->AssociatedIrp.SystemBuffer, length};
    else if (request->io_flags & DO_DIRECT_IO)
        *buffer = (struct request_buffer){METHOD_OUT_DIRECT, NULL, length, major == IRP_MJ_WRITE};
    else
        *buffer = (struct request_buffer){METHOD_NEITHER, irp->UserBuffer, length};
    return STATUS_SUCCESS;
}

static bool is_direct(const struct request_buffer *buffer)
{
    return buffer->method == METHOD_IN_DIRECT || buffer->method == METHOD_OUT_DIRECT;
}

static NTSTATUS describe_safe(const struct wdf_request *request, unsigned side, size_t minimum,
                              struct request_buffer *buffer)
{
    RETURN_IF_FAILED(wdf_describe_buffer(request, side, buffer));
    if (buffer->method == METHOD_NEITHER && request->irp->RequestorMode != KernelMode &&
        request_location(request)->MajorFunction != IRP_MJ_INTERNAL_DEVICE_CONTROL)
        return wdf_refuse(STATUS_INVALID_DEVICE_REQUEST, "got an application's neither I/O");
    if (!buffer->length || buffer->length < minimum ||
        !(is_direct(buffer) ? request->irp->MdlAddress : buffer->address))
        return STATUS_BUFFER_TOO_SMALL;
    return STATUS_SUCCESS;
}

static NTSTATUS get_buffer(struct wdf_request *request, unsigned side, size_t minimum,
                           struct request_buffer *buffer)
{
    PMDL mdl = request->irp->MdlAddress;

    RETURN_IF_FAILED(describe_safe(request, side, minimum, buffer));
    if (is_direct(buffer) && (mdl_has_system_address(mdl) || !fault_injected()))
        buffer->address =
            MmGetSystemAddressForMdlSafe(mdl, NormalPagePriority | MdlMappingNoExecute);
    if (!buffer->address)
        return STATUS_INSUFFICIENT_RESOURCES;

    /* The sender's own address outlasts the request. */
    if (buffer->method == METHOD_BUFFERED ||
        (is_direct(buffer) && buffer->address != MmGetMdlVirtualAddress(mdl)))
        wdf_lend_buffer(&request->sides[side], buffer->address, buffer->length);
    return STATUS_SUCCESS;
}

NTSTATUS wdf_give_address(NTSTATUS status, const struct request_buffer *buffer, PVOID *address,
                          size_t *length)
{
    *address = NT_SUCCESS(status) ? buffer->address : NULL;
    if (length)
        *length = NT_SUCCESS(status) ? buffer->length : 0;
    return status;
}

static NTSTATUS retrieve_buffer(WDFREQUEST handle, unsigned side, size_t minimum, PVOID *Buffer,
                                size_t *Length)
{
    struct wdf_request *request = wdf_request_require_open(handle);
    struct request_buffer buffer;

    if (!WDF_POINTER(Buffer) || !WDF_OPTIONAL(Length))
        return STATUS_INVALID_PARAMETER;
    return wdf_give_address(request ? get_buffer(request, side, minimum, &buffer)
                                    : STATUS_INTERNAL_ERROR,
                            &buffer, Buffer, Length);
}

NTSTATUS WdfRequestRetrieveInputBuffer(WDFREQUEST Request, size_t MinimumRequiredLength,
                                       PVOID *Buffer, size_t *Length)
{
    WDF_CALL(DISPATCH_LEVEL);
    return retrieve_buffer(Request, INPUT_SIDE, MinimumRequiredLength, Buffer, Length);
}

NTSTATUS WdfRequestRetrieveOutputBuffer(WDFREQUEST Request, size_t MinimumRequiredSize,
                                        PVOID *Buffer, size_t *Length)
{
    WDF_CALL(DISPATCH_LEVEL);
    return retrieve_buffer(Request, OUTPUT_SIDE, MinimumRequiredSize, Buffer, Length);
}

NTSTATUS wdf_wrap_buffer(struct wdf_request *request, const struct request_buffer *buffer,
                         struct wdf_memory **made)
{
    RETURN_IF_FAILED(wdf_make(&wdf_memory_type, NULL, request, made));
    (*made)->object.is_frameworks = (*made)->object.is_of_request = true;
    (*made)->buffer = buffer->address;
    (*made)->size = buffer->length;
    (*made)->is_read_only = buffer->is_read_only;
    return STATUS_SUCCESS;
}

static NTSTATUS retrieve_memory(WDFREQUEST handle, unsigned side, WDFMEMORY *Memory)
{
    struct wdf_request *request = wdf_request_require_open(handle);
    struct request_buffer buffer;

    if (!WDF_RESULT(Memory) || !request)
        return request ? STATUS_INVALID_PARAMETER : STATUS_INTERNAL_ERROR;
    RETURN_IF_FAILED(get_buffer(request, side, 0, &buffer));
    if (!request->sides[side].memory)
        RETURN_IF_FAILED(wdf_wrap_buffer(request, &buffer, &request->sides[side].memory));
    *Memory = HANDLE_OF(request->sides[side].memory);
    return STATUS_SUCCESS;
}

NTSTATUS WdfRequestRetrieveInputMemory(WDFREQUEST Request, WDFMEMORY *Memory)
{
    WDF_CALL(DISPATCH_LEVEL);
    return retrieve_memory(Request, INPUT_SIDE, Memory);
}

NTSTATUS WdfRequestRetrieveOutputMemory(WDFREQUEST Request, WDFMEMORY *Memory)
{
    WDF_CALL(DISPATCH_LEVEL);
    return retrieve_memory(Request, OUTPUT_SIDE, Memory);
}

NTSTATUS wdf_request_get_mdl(struct wdf_request *request, unsigned side, PMDL *mdl, size_t *length)
{
    struct request_side *given = &request->sides[side];
    struct request_buffer buffer;

    RETURN_IF_FAILED(describe_safe(request, side, 0, &buffer));
    if (!is_direct(&buffer) && !given->built_mdl)
        RETURN_IF_FAILED(
            fault_injected()
                ? STATUS_INSUFFICIENT_RESOURCES
                : wdf_lock_pages((struct wdf_bytes){buffer.address, buffer.length}, KernelMode,
                                 buffer.method == METHOD_BUFFERED || side == OUTPUT_SIDE,
                                 &given->built_mdl));
    *mdl = is_direct(&buffer) ? request->irp->MdlAddress : given->built_mdl;
    *length = buffer.length;
    return STATUS_SUCCESS;
}

static NTSTATUS retrieve_mdl(WDFREQUEST handle, unsigned side, PMDL *Mdl)
{
    struct wdf_request *request = wdf_request_require_open(handle);
    size_t length;

    if (!WDF_RESULT(Mdl) || !request)
        return request ? STATUS_INVALID_PARAMETER : STATUS_INTERNAL_ERROR;
    RETURN_IF_FAILED(wdf_request_get_mdl(request, side, Mdl, &length));
    wdf_lend_mdl(&request->sides[side], *Mdl);
    return STATUS_SUCCESS;
}

NTSTATUS WdfRequestRetrieveInputWdmMdl(WDFREQUEST Request, PMDL *Mdl)
{
    WDF_CALL(DISPATCH_LEVEL);
    return retrieve_mdl(Request, INPUT_SIDE, Mdl);
}

NTSTATUS WdfRequestRetrieveOutputWdmMdl(WDFREQUEST Request, PMDL *Mdl)
{
    WDF_CALL(DISPATCH_LEVEL);
    return retrieve_mdl(Request, OUTPUT_SIDE, Mdl);
}
