/* Checking an indicated frame's NET_BUFFER_SHARED_MEMORY against where its data really lies. */
#include <utlist.h>

#include "ndis/buffers/data.h"
#include "ndis/queues/receive.h"
#include "ndis/queues/shared_memory.h"

static bool holds(const char *start, size_t length, const char *data, size_t data_length)
{
    size_t offset = (size_t)(data - start);

    return offset <= length && data_length <= length - offset;
}

/* A provider may give several blocks one handle, so the one that holds the data is preferred. */
static const struct ndis_block *find_block(struct ndis_adapter *adapter, NDIS_HANDLE handle,
                                           const char *data)
{
    const struct ndis_block *found = NULL;
    const struct ndis_block *block;

    for (const struct ndis_memory_owner *owner = &adapter->default_queue; owner;
         owner = owner->next) {
        DL_FOREACH (owner->blocks, block) {
            if (block->memory_handle == handle &&
                (!found || holds(block->address, block->row.length, data, 1)))
                found = block;
        }
    }
    return found;
}

static bool require_segment(struct ndis_adapter *adapter, const struct ndis_memory_owner *owner,
                            const NET_BUFFER_SHARED_MEMORY *segment, const struct dma_range *part)
{
    const char *data = (const char *)MmGetMdlVirtualAddress(part->mdl) + part->offset;
    ULONG offset = segment->SharedMemoryOffset;
    ULONG length = segment->SharedMemoryLength;

    if (segment->SharedMemoryHandle == NDIS_SHARED_MEM_HANDLE_HAL_ALLOCATED)
        return true;

    const struct ndis_block *block = find_block(adapter, segment->SharedMemoryHandle, data);
    if (!block)
        report(RULE_NDIS_BAD_INDICATION, "no block of the adapter's has the SharedMemoryHandle %p",
               segment->SharedMemoryHandle);
    else if (block->owner != owner && !is_default_owner(owner->id))
        report_about(RULE_NDIS_BAD_INDICATION, &block->row, "a frame on %s lies in memory of %s",
                     owner_text(owner->id).text, owner_text(block->owner->id).text);
    else if ((size_t)offset + length > block->row.length)
        report_about(RULE_NDIS_BAD_INDICATION, &block->row,
                     "SharedMemoryInfo names %u bytes at offset %u, but the block has %zu", length,
                     offset, block->row.length);
    else if (!holds(block->address + offset, length, data, part->length))
        report_about(RULE_NDIS_BAD_INDICATION, &block->row,
                     "SharedMemoryInfo names %u bytes at offset %u of the block, but the data is "
                     "%zu bytes at offset %td",
                     length, offset, part->length, data - block->address);
    else
        return true;
    return false;
}

bool require_memory_info(struct ndis_adapter *adapter, const struct ndis_memory_owner *owner,
                         const NET_BUFFER *buffer)
{
    const NET_BUFFER_SHARED_MEMORY *segment = buffer->SharedMemoryInfo;
    const MDL *mdl = buffer->MdlChain;

    /* The default queue needs no shared memory, and may share an indication with those that do. */
    if (!segment && is_default_owner(owner->id))
        return true;
    for (struct dma_range rest = data_of(buffer), part; range_take_part(&rest, &part);) {
        for (; mdl != part.mdl && mdl && segment && REQUIRE_POINTER(segment); mdl = mdl->Next)
            segment = segment->NextSharedMemorySegment;
        if (!segment || mdl != part.mdl) {
            report(RULE_NDIS_BAD_INDICATION,
                   "SharedMemoryInfo has no entry for one of the frame's MDLs");
            return false;
        }
        if (!require_pointer(segment, sizeof *segment, "SharedMemoryInfo") ||
            !require_segment(adapter, owner, segment, &part))
            return false;
    }
    return true;
}
