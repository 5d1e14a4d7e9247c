#include "ndis/buffers/data.h"

#include "ke/call.h"
#include "mm/mdl.h"

static const struct ledger_kind data_kind = {
    .name = "frame's data", .is_memory = true, .discard = pool_discard};

bool piece_allocate(struct ndis_data_piece *piece, ULONG length)
{
    AS_PARTS();
    piece->data = pool_allocate_nonpaged(&data_kind, length);
    piece->mdl = piece->data ? mdl_allocate(piece_bytes(piece), length) : NULL;
    if (piece->mdl)
        MmBuildMdlForNonPagedPool(piece->mdl);
    else
        piece_free(piece);
    return piece->mdl;
}

void piece_free(struct ndis_data_piece *piece)
{
    if (piece->mdl)
        IoFreeMdl(piece->mdl);
    if (piece->data)
        pool_free(piece->data);
    *piece = (struct ndis_data_piece){0};
}

bool require_data(const NET_BUFFER *buffer)
{
    if (!require_pointer(buffer, sizeof *buffer, "the NET_BUFFER"))
        return false;

    struct dma_range range = data_of(buffer);
    return (!range.mdl && !range.length) || range_require(&range);
}

bool seek_data(PNET_BUFFER buffer)
{
    PMDL mdl = buffer->MdlChain;
    ULONG offset = buffer->DataOffset;
    size_t bytes;

    if (mdl && !range_require_chain(&(struct dma_range){mdl, offset, 1}, &bytes))
        return false;
    for (; mdl && mdl->Next && offset >= mdl->ByteCount; mdl = mdl->Next)
        offset -= mdl->ByteCount;
    buffer->CurrentMdl = mdl;
    buffer->CurrentMdlOffset = offset;
    return true;
}

char *part_bytes(const struct dma_range *part)
{
    char *start =
        MmGetSystemAddressForMdlSafe((PMDL)part->mdl, HighPagePriority | MdlMappingNoExecute);

    return start && require_pointer(start + part->offset, part->length, "the frame's data")
               ? start + part->offset
               : NULL;
}

static bool move_bytes(struct dma_range rest, char *flat, bool into_range)
{
    for (struct dma_range part; range_take_part(&rest, &part); flat += part.length) {
        char *bytes = part_bytes(&part);

        if (!bytes)
            return false;
        memmove(into_range ? bytes : flat, into_range ? flat : bytes, part.length);
    }
    return true;
}

bool range_read(struct dma_range range, void *to)
{
    return move_bytes(range, to, false);
}

bool range_write(struct dma_range range, const void *from)
{
    return move_bytes(range, (char *)from, true);
}

PVOID NdisGetDataBuffer(PNET_BUFFER NetBuffer, ULONG BytesNeeded, PVOID Storage,
                        ULONG AlignMultiple, ULONG AlignOffset)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    if (!require_data(NetBuffer) || !BytesNeeded || BytesNeeded > NetBuffer->DataLength)
        return NULL;

    struct dma_range wanted = {NetBuffer->CurrentMdl, NetBuffer->CurrentMdlOffset, BytesNeeded};
    struct dma_range rest = wanted;
    struct dma_range first;

    range_take_part(&rest, &first);

    char *bytes = part_bytes(&first);
    if (!bytes || (!rest.length && (uintptr_t)bytes % max(AlignMultiple, 1U) == AlignOffset))
        return bytes;
    return Storage && require_pointer(Storage, BytesNeeded, "Storage") &&
                   range_read(wanted, Storage)
               ? Storage
               : NULL;
}

static struct dma_range data_after(const NET_BUFFER *buffer, ULONG skipped)
{
    struct dma_range range = data_of(buffer);

    range.offset += skipped;
    range.length -= min(range.length, skipped);
    return range;
}

NDIS_STATUS NdisCopyFromNetBufferToNetBuffer(PNET_BUFFER Destination, ULONG DestinationOffset,
                                             ULONG BytesToCopy, const NET_BUFFER *Source,
                                             ULONG SourceOffset, ULONG *BytesCopied)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    if (!REQUIRE_POINTER(BytesCopied))
        return NDIS_STATUS_FAILURE;
    *BytesCopied = 0;
    if (!require_data(Destination) || !require_data(Source))
        return NDIS_STATUS_FAILURE;

    struct dma_range to = data_after(Destination, DestinationOffset);
    struct dma_range from = data_after(Source, SourceOffset);

    to.length = min(min(to.length, from.length), BytesToCopy);
    for (struct dma_range part; range_take_part(&to, &part); from.offset += part.length) {
        char *bytes = part_bytes(&part);

        from.length = part.length;
        if (!bytes || !range_read(from, bytes))
            return NDIS_STATUS_RESOURCES;
        *BytesCopied += (ULONG)part.length;
    }
    return NDIS_STATUS_SUCCESS;
}

ULONG NdisQueryNetBufferPhysicalCount(PNET_BUFFER NetBuffer)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    size_t pages = 0;

    if (!require_data(NetBuffer))
        return 0;
    for (struct dma_range rest = data_of(NetBuffer), part; range_take_part(&rest, &part);)
        pages += pages_spanned(part.mdl->ByteOffset + part.offset, part.length);
    return (ULONG)pages;
}

VOID NdisAdjustNetBufferCurrentMdl(PNET_BUFFER NetBuffer)
{
    KERNEL_CALL(HIGH_LEVEL);
    if (REQUIRE_POINTER(NetBuffer))
        seek_data(NetBuffer);
}
