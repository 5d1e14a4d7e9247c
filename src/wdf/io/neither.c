/* An application's neither I/O, which the driver must lock on the sender's thread. */
#include "wdf/io/buffers.h"

static NTSTATUS get_unsafe(const struct wdf_request *request, unsigned side, size_t minimum,
                           struct request_buffer *buffer)
{
    if (!request || request->sender != &current_thread)
        return wdf_refuse(STATUS_INVALID_DEVICE_REQUEST, "works only in EvtIoInCallerContext");
    RETURN_IF_FAILED(wdf_describe_buffer(request, side, buffer));
    if (buffer->method != METHOD_NEITHER ||
        request_location(request)->MajorFunction == IRP_MJ_INTERNAL_DEVICE_CONTROL)
        return wdf_refuse(STATUS_INVALID_DEVICE_REQUEST, "works only for neither I/O");
    return buffer->length < minimum ? STATUS_BUFFER_TOO_SMALL : STATUS_SUCCESS;
}

static NTSTATUS retrieve_unsafe(WDFREQUEST handle, unsigned side, size_t minimum, PVOID *Buffer,
                                size_t *Length)
{
    struct request_buffer buffer;

    if (!WDF_POINTER(Buffer) || !WDF_OPTIONAL(Length))
        return STATUS_INVALID_PARAMETER;
    return wdf_give_address(get_unsafe(wdf_request_require_open(handle), side, minimum, &buffer),
                            &buffer, Buffer, Length);
}

NTSTATUS WdfRequestRetrieveUnsafeUserInputBuffer(WDFREQUEST Request, size_t MinimumRequiredLength,
                                                 PVOID *InputBuffer, size_t *Length)
{
    WDF_PASSIVE_CALL();
    return retrieve_unsafe(Request, INPUT_SIDE, MinimumRequiredLength, InputBuffer, Length);
}

NTSTATUS WdfRequestRetrieveUnsafeUserOutputBuffer(WDFREQUEST Request, size_t MinimumRequiredLength,
                                                  PVOID *OutputBuffer, size_t *Length)
{
    WDF_PASSIVE_CALL();
    return retrieve_unsafe(Request, OUTPUT_SIDE, MinimumRequiredLength, OutputBuffer, Length);
}

static NTSTATUS lock_user_buffer(WDFREQUEST handle, struct wdf_bytes bytes, bool write,
                                 WDFMEMORY *MemoryObject)
{
    struct wdf_request *request = wdf_request_require_open(handle);
    struct wdf_memory *memory;

    if (!WDF_RESULT(MemoryObject) || !request)
        return request ? STATUS_INVALID_PARAMETER : STATUS_INVALID_DEVICE_REQUEST;
    if (!bytes.length)
        return STATUS_INVALID_USER_BUFFER;
    if (request->irp->Tail.Overlay.Thread != PsGetCurrentThread())
        return wdf_refuse(STATUS_ACCESS_VIOLATION, "was not called on the sender's thread");
    if (fault_injected())
        return STATUS_INSUFFICIENT_RESOURCES;
    RETURN_IF_FAILED(wdf_wrap_buffer(
        request, &(struct request_buffer){.length = bytes.length, .is_read_only = !write},
        &memory));

    NTSTATUS status = wdf_lock_pages(bytes, UserMode, write, &memory->locked_mdl);
    if (NT_SUCCESS(status) && !(memory->buffer = MmGetSystemAddressForMdlSafe(
                                    memory->locked_mdl, NormalPagePriority | MdlMappingNoExecute)))
        status = STATUS_INSUFFICIENT_RESOURCES;
    return wdf_finish_creation(memory, status, MemoryObject);
}

NTSTATUS WdfRequestProbeAndLockUserBufferForRead(WDFREQUEST Request, PVOID Buffer, size_t Length,
                                                 WDFMEMORY *MemoryObject)
{
    WDF_PASSIVE_CALL();
    return lock_user_buffer(Request, (struct wdf_bytes){Buffer, Length}, false, MemoryObject);
}

NTSTATUS WdfRequestProbeAndLockUserBufferForWrite(WDFREQUEST Request, PVOID Buffer, size_t Length,
                                                  WDFMEMORY *MemoryObject)
{
    WDF_PASSIVE_CALL();
    return lock_user_buffer(Request, (struct wdf_bytes){Buffer, Length}, true, MemoryObject);
}
