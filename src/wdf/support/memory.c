#include "wdf/support/memory.h"

#include "mm/mdl.h"
#include "wdf/object/buffer.h"

struct lookaside {
    struct wdf_object object;
    size_t size;
    POOL_TYPE pool;
    WDF_OBJECT_ATTRIBUTES attributes; /* with a Size of 0 if there are none */
};

static const struct ledger_kind buffer_kind = WDF_BUFFER_KIND("buffer of a WDFMEMORY");

NTSTATUS wdf_lock_pages(struct wdf_bytes bytes, KPROCESSOR_MODE mode, bool write, PMDL *made)
{
    const char *cause;

    AS_PARTS();
    SCOPED(struct library_call, call_leave) = current_call;
    current_call.nested = true; /* the caller has been the place for a failure */

    PMDL mdl = bytes.length <= MAXULONG ? mdl_allocate(bytes.start, (ULONG)bytes.length) : NULL;
    NTSTATUS status = mdl ? mdl_lock(mdl, mode, write, &cause) : STATUS_INSUFFICIENT_RESOURCES;
    if (NT_SUCCESS(status))
        *made = mdl;
    else if (mdl)
        IoFreeMdl(mdl);
    return status;
}

void wdf_unlock_pages(PMDL *mdl)
{
    if (!*mdl)
        return;
    MmUnlockPages(*mdl);
    IoFreeMdl(*mdl);
    *mdl = NULL;
}

static void unlock_pages(void *memory)
{
    wdf_unlock_pages(&((struct wdf_memory *)memory)->locked_mdl);
}

static void free_buffer(void *object)
{
    const struct wdf_memory *memory = object;

    if (memory->owns_buffer)
        wdf_buffer_free(&buffer_kind, memory->buffer);
}

const struct wdf_type wdf_memory_type = {"WDFMEMORY", sizeof(struct wdf_memory),
                                         .dispose = unlock_pages, .destroy = free_buffer};
static const struct wdf_type lookaside_type = {"WDFLOOKASIDE", sizeof(struct lookaside)};

NTSTATUS wdf_memory_create(const WDF_OBJECT_ATTRIBUTES *attributes, POOL_TYPE pool, size_t size,
                           struct wdf_memory **made)
{
    struct wdf_memory *memory;

    if (is_paged_pool(pool) && current_thread.irql > APC_LEVEL) {
        require_irql_at_most(APC_LEVEL, RULE_WDF_IRQL);
        return STATUS_INVALID_DEVICE_REQUEST;
    }
    if (!size)
        return wdf_refuse(STATUS_INVALID_PARAMETER, "cannot make a buffer of 0 bytes");
    RETURN_IF_FAILED(wdf_create(&wdf_memory_type, attributes, NULL, &memory));
    memory->buffer = wdf_buffer_allocate(&buffer_kind, pool, size);
    memory->size = size;
    memory->owns_buffer = true;
    memory->object.ends_at_passive = is_paged_pool(pool);
    return wdf_finish_creation(
        memory, memory->buffer ? STATUS_SUCCESS : STATUS_INSUFFICIENT_RESOURCES, made);
}

NTSTATUS WdfMemoryCreate(PWDF_OBJECT_ATTRIBUTES Attributes, POOL_TYPE PoolType, ULONG PoolTag,
                         size_t BufferSize, WDFMEMORY *Memory, PVOID *Buffer)
{
    WDF_CALL(DISPATCH_LEVEL);
    struct wdf_memory *memory;

    (void)PoolTag;
    if (!WDF_RESULT(Memory) || (Buffer && !WDF_RESULT(Buffer)))
        return STATUS_INVALID_PARAMETER;
    RETURN_IF_FAILED(wdf_memory_create(Attributes, PoolType, BufferSize, &memory));
    if (Buffer)
        *Buffer = memory->buffer;
    *Memory = HANDLE_OF(memory);
    return STATUS_SUCCESS;
}

NTSTATUS WdfMemoryCreatePreallocated(PWDF_OBJECT_ATTRIBUTES Attributes, PVOID Buffer,
                                     size_t BufferSize, WDFMEMORY *Memory)
{
    WDF_CALL(DISPATCH_LEVEL);
    struct wdf_memory *memory;

    if (!WDF_RESULT(Memory) || !wdf_require_pointer(Buffer, 0, "Buffer") || !BufferSize)
        return STATUS_INVALID_PARAMETER;
    RETURN_IF_FAILED(wdf_create(&wdf_memory_type, Attributes, NULL, &memory));
    memory->buffer = Buffer;
    memory->size = BufferSize;
    memory->is_preallocated = true;
    return wdf_finish_creation(memory, STATUS_SUCCESS, Memory);
}

NTSTATUS WdfMemoryAssignBuffer(WDFMEMORY Memory, PVOID Buffer, size_t BufferSize)
{
    WDF_CALL(HIGH_LEVEL);
    struct wdf_memory *memory = wdf_require(&wdf_memory_type, Memory);

    if (!memory || !wdf_require_pointer(Buffer, 0, "Buffer") || !BufferSize)
        return STATUS_INVALID_PARAMETER;
    if (!memory->is_preallocated)
        return wdf_misuse(STATUS_INVALID_PARAMETER,
                          "needs an object from WdfMemoryCreatePreallocated");
    memory->buffer = Buffer;
    memory->size = BufferSize;
    return STATUS_SUCCESS;
}

PVOID WdfMemoryGetBuffer(WDFMEMORY Memory, size_t *BufferSize)
{
    WDF_CALL(HIGH_LEVEL);
    const struct wdf_memory *memory = wdf_require(&wdf_memory_type, Memory);

    if (BufferSize && REQUIRE_POINTER(BufferSize))
        *BufferSize = memory ? memory->size : 0;
    return memory ? memory->buffer : NULL;
}

static bool holds(const struct wdf_memory *memory, size_t offset, size_t length)
{
    return offset <= memory->size && length <= memory->size - offset;
}

NTSTATUS wdf_memory_part(const struct wdf_memory *memory, const WDFMEMORY_OFFSET *offsets,
                         struct wdf_bytes *part)
{
    if (!memory || !WDF_OPTIONAL(offsets))
        return STATUS_INVALID_PARAMETER;

    WDFMEMORY_OFFSET wanted = offsets ? *offsets : (WDFMEMORY_OFFSET){0};
    if (!holds(memory, wanted.BufferOffset, wanted.BufferLength))
        return wdf_refuse(STATUS_INTEGER_OVERFLOW, "got offsets beyond the memory's %zu bytes",
                          memory->size);
    part->start = memory->buffer + wanted.BufferOffset;
    part->length = wanted.BufferLength ? wanted.BufferLength : memory->size - wanted.BufferOffset;
    return STATUS_SUCCESS;
}

/* The library's own accesses are not the sanitizer's to see, so both sides are checked here. */
static NTSTATUS copy(void *to, const void *from, size_t length)
{
    if (!wdf_require_pointer(to, length, "the destination") ||
        !wdf_require_pointer(from, length, "the source"))
        return STATUS_INVALID_PARAMETER;
    memmove(to, from, length);
    return STATUS_SUCCESS;
}

NTSTATUS WdfMemoryCopyToBuffer(WDFMEMORY SourceMemory, size_t SourceOffset, PVOID Buffer,
                               size_t NumBytesToCopyTo)
{
    WDF_CALL(HIGH_LEVEL);
    const struct wdf_memory *memory = wdf_require(&wdf_memory_type, SourceMemory);

    if (!memory || !NumBytesToCopyTo)
        return STATUS_INVALID_PARAMETER;
    return holds(memory, SourceOffset, NumBytesToCopyTo)
               ? copy(Buffer, memory->buffer + SourceOffset, NumBytesToCopyTo)
               : STATUS_BUFFER_TOO_SMALL;
}

NTSTATUS WdfMemoryCopyFromBuffer(WDFMEMORY DestinationMemory, size_t DestinationOffset,
                                 PVOID Buffer, size_t NumBytesToCopyFrom)
{
    WDF_CALL(HIGH_LEVEL);
    const struct wdf_memory *memory = wdf_require(&wdf_memory_type, DestinationMemory);

    if (!memory || !NumBytesToCopyFrom)
        return STATUS_INVALID_PARAMETER;
    if (memory->is_read_only)
        return wdf_misuse(STATUS_ACCESS_VIOLATION, "got memory that the sender gave to be read");
    return holds(memory, DestinationOffset, NumBytesToCopyFrom)
               ? copy(memory->buffer + DestinationOffset, Buffer, NumBytesToCopyFrom)
               : STATUS_INVALID_BUFFER_SIZE;
}

NTSTATUS WdfLookasideListCreate(PWDF_OBJECT_ATTRIBUTES LookasideAttributes, size_t BufferSize,
                                POOL_TYPE PoolType, PWDF_OBJECT_ATTRIBUTES MemoryAttributes,
                                ULONG PoolTag, WDFLOOKASIDE *Lookaside)
{
    WDF_CALL(DISPATCH_LEVEL);
    struct lookaside *list;

    (void)PoolTag;
    if (!WDF_RESULT(Lookaside) || !BufferSize)
        return STATUS_INVALID_PARAMETER;
    RETURN_IF_FAILED(wdf_check_attributes(&wdf_memory_type, MemoryAttributes));
    RETURN_IF_FAILED(wdf_create(&lookaside_type, LookasideAttributes, NULL, &list));
    list->size = BufferSize;
    list->pool = PoolType;
    if (MemoryAttributes)
        list->attributes = *MemoryAttributes;
    return wdf_finish_creation(list, STATUS_SUCCESS, Lookaside);
}

NTSTATUS WdfMemoryCreateFromLookaside(WDFLOOKASIDE Lookaside, WDFMEMORY *Memory)
{
    WDF_CALL(DISPATCH_LEVEL);
    const struct lookaside *list = wdf_require(&lookaside_type, Lookaside);

    if (!list || !WDF_RESULT(Memory))
        return STATUS_INVALID_PARAMETER;
    return wdf_memory_create(wdf_kept_attributes(&list->attributes), list->pool, list->size,
                             (struct wdf_memory **)Memory);
}
