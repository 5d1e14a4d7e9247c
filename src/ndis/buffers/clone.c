/* Clones of a list, which describe the same bytes; and copying what travels beside a frame. */
#include <stdlib.h>

#include "ke/call.h"
#include "ndis/buffers/buffer.h"
#include "verify/fault.h"

/* It is known by its list. */
struct clone {
    struct ledger_row row;
    struct ndis_buffer_list *list;
    ULONG flags;
};

static const struct ledger_kind clone_kind = {.name = "clone of a NET_BUFFER_LIST",
                                              .release = "NdisFreeCloneNetBufferList"};

/* Partial MDLs, from the first byte of data to the last. */
static bool describe_anew(struct ndis_net_buffer *buffer, const NET_BUFFER *original)
{
    PMDL *link = &buffer_of(buffer)->MdlChain;

    AS_PARTS();
    for (struct dma_range rest = data_of(original), part; range_take_part(&rest, &part);) {
        struct ndis_data_piece *piece = net_buffer_add_piece(buffer);
        char *start = (char *)MmGetMdlVirtualAddress(part.mdl) + part.offset;

        if (!piece || !(piece->mdl = IoAllocateMdl(start, (ULONG)part.length, FALSE, FALSE, NULL)))
            return false;
        IoBuildPartialMdl((PMDL)part.mdl, piece->mdl, start, (ULONG)part.length);
        *link = piece->mdl;
        link = &piece->mdl->Next;
    }
    return true;
}

static bool clone_buffer(struct ndis_buffer_list *list, const NET_BUFFER *original, ULONG flags)
{
    struct ndis_net_buffer *buffer = require_data(original) ? buffer_list_append(list) : NULL;

    if (!buffer)
        return false;

    PNET_BUFFER fields = buffer_of(buffer);
    fields->DataLength = original->DataLength;
    if (flags & NDIS_CLONE_FLAGS_USE_ORIGINAL_MDLS) {
        fields->MdlChain = original->MdlChain;
        fields->DataOffset = original->DataOffset;
    } else if (!describe_anew(buffer, original)) {
        return false;
    }
    return seek_data(fields);
}

static bool fill_clone(struct clone *clone, const NET_BUFFER_LIST *original)
{
    for (const NET_BUFFER *buffer = original->FirstNetBuffer; buffer; buffer = buffer->Next) {
        if (!clone_buffer(clone->list, buffer, clone->flags))
            return false;
    }
    return ledger_open(&clone->row, list_of(clone->list), 0);
}

PNET_BUFFER_LIST NdisAllocateCloneNetBufferList(PNET_BUFFER_LIST OriginalNetBufferList,
                                                NDIS_HANDLE NetBufferListPoolHandle,
                                                NDIS_HANDLE NetBufferPoolHandle,
                                                ULONG AllocateCloneFlags)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    LOCKED(&memory_lock);
    struct ndis_buffer_pool *pool = NULL;

    if (!buffer_list_require(OriginalNetBufferList) ||
        (NetBufferListPoolHandle && !(pool = list_pool_require(NetBufferListPoolHandle))) ||
        (NetBufferPoolHandle && !buffer_pool_require(NetBufferPoolHandle)) || fault_injected())
        return NULL;

    struct clone *clone = ledger_new(&clone_kind, sizeof *clone);
    if (!clone)
        return NULL;
    clone->flags = AllocateCloneFlags;
    clone->list = buffer_list_create(pool, false);
    if (clone->list && fill_clone(clone, OriginalNetBufferList)) {
        clone->list->is_clone = true;
        clone->list->row.leak_reported = true; /* the clone's leak stands for it */
        return list_of(clone->list);
    }
    if (clone->list)
        buffer_list_end(clone->list);
    free(clone);
    return NULL;
}

VOID NdisFreeCloneNetBufferList(PNET_BUFFER_LIST CloneNetBufferList, ULONG FreeCloneFlags)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    LOCKED(&memory_lock);
    struct clone *clone = ledger_require(&clone_kind, CloneNetBufferList);

    if (!clone)
        return;
    if (FreeCloneFlags != clone->flags)
        report_about(RULE_BAD_ARGUMENT, &clone->row,
                     "%s got the flags 0x%X, but the clone was made with 0x%X", current_routine(),
                     FreeCloneFlags, clone->flags);
    buffer_list_end(clone->list);
    ledger_close(&clone->row);
}

VOID NdisCopyReceiveNetBufferListInfo(PNET_BUFFER_LIST DestNetBufferList,
                                      const NET_BUFFER_LIST *SrcNetBufferList)
{
    static const NDIS_NET_BUFFER_LIST_INFO items[] = {
        TcpIpChecksumNetBufferListInfo,
        IPsecOffloadV1NetBufferListInfo,
        TcpReceiveNoPush,
        Ieee8021QNetBufferListInfo,
        MediaSpecificInformation,
        NetBufferListFrameType,
        NetBufferListHashValue,
        NetBufferListHashInfo,
        IPsecOffloadV2TunnelNetBufferListInfo,
        IPsecOffloadV2HeaderNetBufferListInfo,
        VirtualSubnetInfo,
        NetBufferListFilteringInfo,
    };

    KERNEL_CALL(DISPATCH_LEVEL);
    if (!REQUIRE_POINTER(DestNetBufferList) || !REQUIRE_POINTER(SrcNetBufferList))
        return;
    for (size_t i = 0; i < RTL_NUMBER_OF(items); i++)
        NET_BUFFER_LIST_INFO(DestNetBufferList, items[i]) =
            NET_BUFFER_LIST_INFO(SrcNetBufferList, items[i]);
}
