/* Common buffer objects. */
#include "wdf/dma/enabler.h"

struct common_buffer {
    struct wdf_object object;
    struct enabler_adapter adapter;
    size_t length;

    /* As the adapter gave it; the aligned part begins `skipped` bytes further on. */
    char *start;
    PHYSICAL_ADDRESS logical_start;
    ULONG padded_length;
    size_t skipped;
};

static bool allows_delete(void *object)
{
    (void)object;
    if (current_thread.irql > PASSIVE_LEVEL)
        report(RULE_WDF_IRQL, "%s got a common buffer at IRQL %d, but that needs PASSIVE_LEVEL",
               current_routine(), current_thread.irql);
    return true;
}

static void free_buffer(void *object)
{
    const struct common_buffer *buffer = object;

    if (buffer->start)
        ADAPTER_CALL(&buffer->adapter, FreeCommonBuffer, buffer->padded_length,
                     buffer->logical_start, buffer->start, TRUE);
}

/* After the finding above, the buffer is freed at a level where that works. */
static const struct wdf_type buffer_type = {
    "WDFCOMMONBUFFER",       sizeof(struct common_buffer),   .has_fixed_parent = true,
    .ends_at_passive = true, .allows_delete = allows_delete, .dispose = free_buffer};

/* The adapter's buffers begin on a page, so only a larger alignment needs padding. */
static NTSTATUS allocate(struct common_buffer *buffer, size_t mask)
{
    size_t padding = mask < PAGE_SIZE ? 0 : mask;

    if (buffer->length > MAXULONG - padding)
        return wdf_refuse(STATUS_INSUFFICIENT_RESOURCES, "cannot make a buffer of 4 GiB or more");
    buffer->padded_length = (ULONG)(buffer->length + padding);

    AS_PARTS();
    buffer->start = ADAPTER_CALL(&buffer->adapter, AllocateCommonBuffer, buffer->padded_length,
                                 &buffer->logical_start, TRUE);
    if (!buffer->start)
        return STATUS_INSUFFICIENT_RESOURCES;

    size_t logical = (size_t)buffer->logical_start.QuadPart;
    buffer->skipped = ((logical + padding) & ~padding) - logical;
    return STATUS_SUCCESS;
}

static NTSTATUS create(struct wdf_enabler *enabler, size_t length, ULONG mask,
                       const WDF_OBJECT_ATTRIBUTES *attributes, WDFCOMMONBUFFER *CommonBuffer)
{
    struct common_buffer *buffer;

    if (!WDF_RESULT(CommonBuffer))
        return STATUS_INVALID_PARAMETER;
    if (!length)
        return wdf_refuse(STATUS_INVALID_PARAMETER, "cannot make a buffer of 0 bytes");
    RETURN_IF_FAILED(wdf_create(&buffer_type, attributes, enabler, &buffer));
    buffer->adapter = enabler->adapters[WdfDmaDirectionReadFromDevice];
    buffer->length = length;
    return wdf_finish_creation(buffer, allocate(buffer, mask), CommonBuffer);
}

NTSTATUS WdfCommonBufferCreate(WDFDMAENABLER DmaEnabler, size_t Length,
                               PWDF_OBJECT_ATTRIBUTES Attributes, WDFCOMMONBUFFER *CommonBuffer)
{
    WDF_PASSIVE_CALL();
    struct wdf_enabler *enabler = enabler_require(DmaEnabler);

    if (!enabler)
        return STATUS_INVALID_PARAMETER;

    ULONG wanted = enabler->object.device->wdm->AlignmentRequirement;
    if (enabler->is_packet && wanted >= PAGE_SIZE)
        report(RULE_WDF_ALIGNMENT_IGNORED,
               "the device's alignment is 0x%X, but this buffer gets only a page's", wanted);
    return create(enabler, Length, enabler->alignment, Attributes, CommonBuffer);
}

NTSTATUS WdfCommonBufferCreateWithConfig(WDFDMAENABLER DmaEnabler, size_t Length,
                                         PWDF_COMMON_BUFFER_CONFIG Config,
                                         PWDF_OBJECT_ATTRIBUTES Attributes,
                                         WDFCOMMONBUFFER *CommonBuffer)
{
    WDF_PASSIVE_CALL();
    struct wdf_enabler *enabler = enabler_require(DmaEnabler);

    RETURN_IF_FAILED(enabler ? WDF_CHECK_SIZED(Config) : STATUS_INVALID_PARAMETER);
    return create(enabler, Length, Config->AlignmentRequirement, Attributes, CommonBuffer);
}

PVOID WdfCommonBufferGetAlignedVirtualAddress(WDFCOMMONBUFFER CommonBuffer)
{
    WDF_CALL(HIGH_LEVEL);
    const struct common_buffer *buffer = wdf_require(&buffer_type, CommonBuffer);

    return buffer ? buffer->start + buffer->skipped : NULL;
}

PHYSICAL_ADDRESS WdfCommonBufferGetAlignedLogicalAddress(WDFCOMMONBUFFER CommonBuffer)
{
    WDF_CALL(HIGH_LEVEL);
    const struct common_buffer *buffer = wdf_require(&buffer_type, CommonBuffer);

    return (PHYSICAL_ADDRESS){
        .QuadPart = buffer ? buffer->logical_start.QuadPart + (LONGLONG)buffer->skipped : 0};
}

size_t WdfCommonBufferGetLength(WDFCOMMONBUFFER CommonBuffer)
{
    WDF_CALL(HIGH_LEVEL);
    const struct common_buffer *buffer = wdf_require(&buffer_type, CommonBuffer);

    return buffer ? buffer->length : 0;
}
