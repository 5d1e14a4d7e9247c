/* Moving the start of a NET_BUFFER's data. */
#include <stdlib.h>

#include "ke/call.h"
#include "mm/mdl.h"
#include "ndis/buffers/buffer.h"
#include "ndis/operation.h"
#include "verify/fault.h"

/* An MDL that was put before the data, which hides the unused space that the chain had. */
struct front {
    PMDL mdl;
    struct ndis_data_piece piece; /* zero if the driver's handler gave the MDL */
    PMDL rest;                    /* the used part of what was the current MDL, if it had another */
    PMDL old_chain;
    ULONG old_offset;
    struct front *next;
};

static struct ndis_net_buffer *require_buffer_with_data(const NET_BUFFER *given)
{
    struct ndis_net_buffer *buffer = net_buffer_require(given);

    return buffer && require_data(given) ? buffer : NULL;
}

static void end_front(struct front *front, NET_BUFFER_FREE_MDL *free_handler)
{
    if (front->rest)
        IoFreeMdl(front->rest);
    if (front->mdl && !front->piece.mdl && free_handler) {
        DRIVER_CALLBACK("NetFreeMdl", free_handler);
        front->mdl->Next = NULL;
        free_handler(front->mdl);
    }
    piece_free(&front->piece);
    free(front);
}

void fronts_free(struct ndis_net_buffer *buffer, bool are_live)
{
    for (struct front *front; (front = buffer->fronts);) {
        buffer->fronts = front->next;
        if (are_live)
            end_front(front, NULL);
        else
            free(front);
    }
}

static PMDL take_mdl(struct front *front, ULONG size, NET_BUFFER_ALLOCATE_MDL *handler)
{
    if (!handler)
        return piece_allocate(&front->piece, size) ? front->piece.mdl : NULL;

    DRIVER_CALLBACK("NetAllocateMdl", handler);
    return handler(&size);
}

/* Sets what follows the new MDL: the chain from the first byte of the data on. */
static bool find_tail(struct front *front, const NET_BUFFER *fields, PMDL *tail)
{
    PMDL current = fields->CurrentMdl;
    ULONG offset = fields->CurrentMdlOffset;

    *tail = offset ? current->Next : current;
    if (!offset || offset >= current->ByteCount)
        return true;

    AS_PARTS();
    char *start = (char *)MmGetMdlVirtualAddress(current) + offset;
    front->rest = mdl_allocate(start, current->ByteCount - offset);
    if (!front->rest)
        return false;
    IoBuildPartialMdl(current, front->rest, start, current->ByteCount - offset);
    front->rest->Next = current->Next;
    *tail = front->rest;
    return true;
}

static bool add_front(struct ndis_net_buffer *buffer, ULONG size, NET_BUFFER_ALLOCATE_MDL *handler)
{
    PNET_BUFFER fields = buffer_of(buffer);
    struct front *front = fault_injected() ? NULL : calloc(1, sizeof *front);
    PMDL tail;

    if (!front)
        return false;
    if (!find_tail(front, fields, &tail) || !(front->mdl = take_mdl(front, size, handler))) {
        end_front(front, NULL);
        return false;
    }
    front->mdl->Next = tail;
    front->old_chain = fields->MdlChain;
    front->old_offset = fields->DataOffset;
    front->next = buffer->fronts;
    buffer->fronts = front;
    fields->MdlChain = front->mdl;
    fields->DataOffset = front->mdl->ByteCount;
    return true;
}

static NDIS_STATUS retreat(PNET_BUFFER fields, ULONG delta, ULONG spare,
                           NET_BUFFER_ALLOCATE_MDL *handler)
{
    struct ndis_net_buffer *buffer = require_buffer_with_data(fields);

    if (!buffer)
        return NDIS_STATUS_FAILURE;
    if (delta > fields->DataOffset &&
        (spare > MAXULONG - delta || !add_front(buffer, delta + spare, handler)))
        return NDIS_STATUS_RESOURCES;
    if (delta > fields->DataOffset) {
        report_handler(RULE_BAD_ARGUMENT, handler,
                       "NetAllocateMdl gave %u bytes, but was asked for %u", fields->DataOffset,
                       delta + spare);
        seek_data(fields);
        return NDIS_STATUS_FAILURE;
    }
    fields->DataOffset -= delta;
    fields->DataLength += delta;
    seek_data(fields);
    return NDIS_STATUS_SUCCESS;
}

static void advance(PNET_BUFFER fields, ULONG delta, bool frees, NET_BUFFER_FREE_MDL *handler)
{
    struct ndis_net_buffer *buffer = require_buffer_with_data(fields);

    if (!buffer)
        return;
    if (delta > fields->DataLength) {
        report(RULE_BAD_ARGUMENT, "%s got %u bytes, but the data has only %u", current_routine(),
               delta, fields->DataLength);
        return;
    }
    fields->DataOffset += delta;
    fields->DataLength -= delta;
    for (struct front *front;
         frees && (front = buffer->fronts) && fields->DataOffset >= front->mdl->ByteCount;) {
        fields->DataOffset += front->old_offset - front->mdl->ByteCount;
        fields->MdlChain = front->old_chain;
        buffer->fronts = front->next;
        end_front(front, handler);
    }
    seek_data(fields);
}

NDIS_STATUS NdisRetreatNetBufferDataStart(PNET_BUFFER NetBuffer, ULONG DataOffsetDelta,
                                          ULONG DataBackFill,
                                          NET_BUFFER_ALLOCATE_MDL *AllocateMdlHandler)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    return retreat(NetBuffer, DataOffsetDelta, DataBackFill, AllocateMdlHandler);
}

VOID NdisAdvanceNetBufferDataStart(PNET_BUFFER NetBuffer, ULONG DataOffsetDelta, BOOLEAN FreeMdl,
                                   NET_BUFFER_FREE_MDL *FreeMdlHandler)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    advance(NetBuffer, DataOffsetDelta, FreeMdl, FreeMdlHandler);
}

static void advance_each(PNET_BUFFER first, const NET_BUFFER *end, ULONG delta, bool frees,
                         NET_BUFFER_FREE_MDL *handler)
{
    for (PNET_BUFFER buffer = first; buffer != end && net_buffer_require(buffer);
         buffer = buffer->Next)
        advance(buffer, delta, frees, handler);
}

NDIS_STATUS NdisRetreatNetBufferListDataStart(PNET_BUFFER_LIST NetBufferList, ULONG DataOffsetDelta,
                                              ULONG DataBackFill,
                                              NET_BUFFER_ALLOCATE_MDL *AllocateMdlHandler,
                                              NET_BUFFER_FREE_MDL *FreeMdlHandler)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    if (!buffer_list_require(NetBufferList))
        return NDIS_STATUS_FAILURE;
    for (PNET_BUFFER buffer = NetBufferList->FirstNetBuffer; buffer; buffer = buffer->Next) {
        NDIS_STATUS status = retreat(buffer, DataOffsetDelta, DataBackFill, AllocateMdlHandler);

        if (status != NDIS_STATUS_SUCCESS) {
            advance_each(NetBufferList->FirstNetBuffer, buffer, DataOffsetDelta, true,
                         FreeMdlHandler);
            return status;
        }
    }
    return NDIS_STATUS_SUCCESS;
}

VOID NdisAdvanceNetBufferListDataStart(PNET_BUFFER_LIST NetBufferList, ULONG DataOffsetDelta,
                                       BOOLEAN FreeMdl, NET_BUFFER_FREE_MDL *FreeMdlMdlHandler)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    if (buffer_list_require(NetBufferList))
        advance_each(NetBufferList->FirstNetBuffer, NULL, DataOffsetDelta, FreeMdl,
                     FreeMdlMdlHandler);
}
