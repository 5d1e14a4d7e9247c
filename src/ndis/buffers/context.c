/* A list's context space: a stack of blocks, each of which fills from its end. */
#include <stdlib.h>

#include "ke/call.h"
#include "ndis/buffers/buffer.h"
#include "verify/fault.h"

struct context {
    struct pool_block *storage;
    struct context *next;
};

static const struct ledger_kind context_kind = {
    .name = "NET_BUFFER_LIST context", .is_memory = true, .discard = pool_discard};

static PNET_BUFFER_LIST_CONTEXT newest(const struct ndis_buffer_list *list)
{
    return list->contexts ? (void *)list->contexts->storage->block.address : NULL;
}

bool context_require_sizes(USHORT size, USHORT spare)
{
    if ((size | spare) % sizeof(void *) == 0 && size + spare <= MAXUSHORT)
        return true;
    report(RULE_BAD_ARGUMENT,
           "%s got context sizes of %u and %u, but needs multiples of %zu that add up to 16 bits",
           current_routine(), size, spare, sizeof(void *));
    return false;
}

static bool add_block(struct ndis_buffer_list *list, USHORT size)
{
    struct context *context = malloc(sizeof *context);

    if (!context || !(context->storage = pool_allocate_nonpaged(
                          &context_kind, sizeof(NET_BUFFER_LIST_CONTEXT) + size))) {
        free(context);
        return false;
    }
    *(PNET_BUFFER_LIST_CONTEXT)context->storage->block.address =
        (NET_BUFFER_LIST_CONTEXT){newest(list), size, size};
    context->next = list->contexts;
    list->contexts = context;
    list_of(list)->Context = newest(list);
    return true;
}

static void drop_block(struct ndis_buffer_list *list, bool is_live)
{
    struct context *context = list->contexts;

    list->contexts = context->next;
    if (is_live) {
        pool_free(context->storage);
        list_of(list)->Context = newest(list);
    }
    free(context);
}

static bool has_room(const struct ndis_buffer_list *list, USHORT size)
{
    return newest(list) && newest(list)->Offset >= size;
}

bool context_push(struct ndis_buffer_list *list, USHORT size, USHORT spare)
{
    if (!size && !spare)
        return true;
    if (!has_room(list, size) && !add_block(list, size + spare))
        return false;
    newest(list)->Offset -= size;
    return true;
}

void contexts_free(struct ndis_buffer_list *list, bool are_live)
{
    while (list->contexts)
        drop_block(list, are_live);
}

NDIS_STATUS NdisAllocateNetBufferListContext(PNET_BUFFER_LIST NetBufferList, USHORT ContextSize,
                                             USHORT ContextBackFill, ULONG PoolTag)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    LOCKED(&memory_lock);
    struct ndis_buffer_list *list = buffer_list_require(NetBufferList);

    (void)PoolTag;
    if (!list || !context_require_sizes(ContextSize, ContextBackFill))
        return NDIS_STATUS_FAILURE;
    return (has_room(list, ContextSize) || !fault_injected()) &&
                   context_push(list, ContextSize, ContextBackFill)
               ? NDIS_STATUS_SUCCESS
               : NDIS_STATUS_RESOURCES;
}

VOID NdisFreeNetBufferListContext(PNET_BUFFER_LIST NetBufferList, USHORT ContextSize)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    LOCKED(&memory_lock);
    struct ndis_buffer_list *list = buffer_list_require(NetBufferList);

    if (!list || !ContextSize)
        return;

    PNET_BUFFER_LIST_CONTEXT block = newest(list);
    int used = block ? block->Size - block->Offset : 0;
    if (!block || ContextSize > used) {
        report(RULE_BAD_ARGUMENT, "%s got a ContextSize of %u, but the newest context has %d bytes",
               current_routine(), ContextSize, used);
        return;
    }
    block->Offset += ContextSize;

    bool is_the_pools = !block->Next && list->pool && list->pool->context_size;
    if (block->Offset == block->Size && !is_the_pools)
        drop_block(list, true);
}
