/* Allocating NET_BUFFERs and their lists, each in pool of its own so that an overrun shows. */
#include "ndis/buffers/buffer.h"

#include <stdlib.h>

#include "ndis/adapter.h"
#include "ndis/header.h"
#include "verify/fault.h"

static void discard_buffer(struct ledger_row *row)
{
    fronts_free((struct ndis_net_buffer *)row, false);
    free(((struct ndis_net_buffer *)row)->pieces);
}

static void discard_list(struct ledger_row *row)
{
    contexts_free((struct ndis_buffer_list *)row, false);
}

static const struct ledger_kind list_pool_kind = {.name = "NET_BUFFER_LIST pool",
                                                  .release = "NdisFreeNetBufferListPool"};
static const struct ledger_kind buffer_pool_kind = {.name = "NET_BUFFER pool",
                                                    .release = "NdisFreeNetBufferPool"};
static const struct ledger_kind list_kind = {
    .name = "NET_BUFFER_LIST", .release = "NdisFreeNetBufferList", .discard = discard_list};
static const struct ledger_kind buffer_kind = {
    .name = "NET_BUFFER", .release = "NdisFreeNetBuffer", .discard = discard_buffer};
static const struct ledger_kind list_memory_kind = {
    .name = "NET_BUFFER_LIST", .is_memory = true, .discard = pool_discard};
static const struct ledger_kind buffer_memory_kind = {
    .name = "NET_BUFFER", .is_memory = true, .discard = pool_discard};

static struct ndis_buffer_pool *create_pool(const struct ledger_kind *kind, NDIS_HANDLE handle,
                                            ULONG data_size)
{
    if (!client_require_optional(handle) || fault_injected())
        return NULL;

    OWNED_BY(client_owner(handle));
    struct ndis_buffer_pool *pool = ledger_create(kind, sizeof *pool);
    if (pool)
        pool->data_size = data_size;
    return pool;
}

NDIS_HANDLE NdisAllocateNetBufferListPool(NDIS_HANDLE NdisHandle,
                                          const NET_BUFFER_LIST_POOL_PARAMETERS *Parameters)
{
    static const struct ndis_versioned_type type = {
        "NET_BUFFER_LIST_POOL_PARAMETERS",
        NDIS_OBJECT_TYPE_DEFAULT,
        {0, NDIS_SIZEOF_NET_BUFFER_LIST_POOL_PARAMETERS_REVISION_1,
         NDIS_SIZEOF_NET_BUFFER_LIST_POOL_PARAMETERS_REVISION_2},
    };

    KERNEL_CALL(DISPATCH_LEVEL);
    if (!header_require(Parameters, &type) || !context_require_sizes(Parameters->ContextSize, 0))
        return NULL;
    if (Parameters->DataSize && !Parameters->fAllocateNetBuffer) {
        report(RULE_NDIS_BAD_PARAMETERS, "%s has a DataSize, but no fAllocateNetBuffer", type.name);
        return NULL;
    }

    struct ndis_buffer_pool *pool = create_pool(&list_pool_kind, NdisHandle, Parameters->DataSize);
    if (pool) {
        pool->gives_buffers = Parameters->fAllocateNetBuffer;
        pool->context_size = Parameters->ContextSize;
    }
    return pool;
}

NDIS_HANDLE NdisAllocateNetBufferPool(NDIS_HANDLE NdisHandle,
                                      const NET_BUFFER_POOL_PARAMETERS *Parameters)
{
    static const struct ndis_versioned_type type = {
        "NET_BUFFER_POOL_PARAMETERS",
        NDIS_OBJECT_TYPE_DEFAULT,
        {0, NDIS_SIZEOF_NET_BUFFER_POOL_PARAMETERS_REVISION_1,
         NDIS_SIZEOF_NET_BUFFER_POOL_PARAMETERS_REVISION_2},
    };

    KERNEL_CALL(DISPATCH_LEVEL);
    return header_require(Parameters, &type)
               ? create_pool(&buffer_pool_kind, NdisHandle, Parameters->DataSize)
               : NULL;
}

static void free_pool(const struct ledger_kind *kind, NDIS_HANDLE handle)
{
    LOCKED(&memory_lock);
    struct ndis_buffer_pool *pool = ledger_require(kind, handle);

    if (!pool)
        return;
    if (pool->taken) {
        /* It stays, for them to go back to. */
        report_about(RULE_NDIS_POOL_NOT_EMPTY, &pool->row,
                     "%s freed while %zu of its objects are not", kind->name, pool->taken);
        pool->row.leak_reported = true;
        return;
    }
    ledger_close(&pool->row);
}

VOID NdisFreeNetBufferListPool(NDIS_HANDLE PoolHandle)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    free_pool(&list_pool_kind, PoolHandle);
}

VOID NdisFreeNetBufferPool(NDIS_HANDLE PoolHandle)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    free_pool(&buffer_pool_kind, PoolHandle);
}

/* Zeroed memory for the driver, with `row` opened under its address; or NULL. */
static struct pool_block *open_storage(struct ledger_row *row, const struct ledger_kind *kind,
                                       size_t size, struct ndis_buffer_pool *pool)
{
    OWNED_BY(pool ? pool->row.owner : &ledger_whole);
    struct pool_block *storage = row ? pool_allocate_nonpaged(kind, size) : NULL;

    if (!storage)
        return NULL;
    if (!ledger_open(row, storage->block.address, 0)) {
        pool_free(storage);
        return NULL;
    }
    memset(storage->block.address, 0, size);
    if (pool)
        pool->taken++;
    return storage;
}

static void close_storage(struct ledger_row *row, struct pool_block *storage,
                          struct ndis_buffer_pool *pool)
{
    if (pool)
        pool->taken--;
    pool_free(storage);
    ledger_close(row);
}

static struct ndis_net_buffer *create_buffer(struct ndis_buffer_pool *pool)
{
    struct ndis_net_buffer *buffer = ledger_new(&buffer_kind, sizeof *buffer);
    struct pool_block *storage =
        open_storage((struct ledger_row *)buffer, &buffer_memory_kind, sizeof(NET_BUFFER), pool);

    if (!storage) {
        free(buffer);
        return NULL;
    }
    buffer->storage = storage;
    buffer->pool = pool;
    buffer_of(buffer)->NdisPoolHandle = pool;
    return buffer;
}

static void end_buffer(struct ndis_net_buffer *buffer)
{
    fronts_free(buffer, true);
    for (size_t i = 0; i < buffer->piece_count; i++)
        piece_free(&buffer->pieces[i]);
    free(buffer->pieces);
    close_storage(&buffer->row, buffer->storage, buffer->pool);
}

static bool describe(struct ndis_net_buffer *buffer, PMDL chain, ULONG offset, SIZE_T length)
{
    PNET_BUFFER fields = buffer_of(buffer);

    if (length > MAXULONG) {
        report(RULE_BAD_ARGUMENT, "%s got a DataLength of more than 32 bits", current_routine());
        return false;
    }
    fields->MdlChain = chain;
    fields->DataOffset = offset;
    fields->DataLength = (ULONG)length;
    return seek_data(fields);
}

struct ndis_data_piece *net_buffer_add_piece(struct ndis_net_buffer *buffer)
{
    struct ndis_data_piece *pieces =
        reallocarray(buffer->pieces, buffer->piece_count + 1, sizeof *pieces);

    if (!pieces)
        return NULL;
    buffer->pieces = pieces;
    return memset(&pieces[buffer->piece_count++], 0, sizeof *pieces);
}

static bool give_data(struct ndis_net_buffer *buffer, ULONG size)
{
    struct ndis_data_piece *piece = net_buffer_add_piece(buffer);

    return piece && piece_allocate(piece, size) && describe(buffer, piece->mdl, 0, size);
}

struct ndis_net_buffer *buffer_list_append(struct ndis_buffer_list *list)
{
    struct ndis_net_buffer *buffer = create_buffer(NULL);
    struct ndis_net_buffer **link = &list->own_buffer;
    PNET_BUFFER *public_link = &list_of(list)->FirstNetBuffer;

    if (!buffer)
        return NULL;
    for (; *link; link = &(*link)->next_part)
        public_link = &buffer_of(*link)->Next;
    buffer->is_part_of_list = true;
    buffer_of(buffer)->NdisPoolHandle = list->pool;
    *public_link = buffer_of(buffer);
    return *link = buffer;
}

struct ndis_buffer_list *buffer_list_create(struct ndis_buffer_pool *pool, bool has_buffer)
{
    struct ndis_buffer_list *list = ledger_new(&list_kind, sizeof *list);
    struct pool_block *storage =
        open_storage((struct ledger_row *)list, &list_memory_kind, sizeof(NET_BUFFER_LIST), pool);

    if (!storage) {
        free(list);
        return NULL;
    }
    list->storage = storage;
    list->pool = pool;
    list_of(list)->NdisPoolHandle = pool;
    if (!has_buffer || buffer_list_append(list))
        return list;
    buffer_list_end(list);
    return NULL;
}

void buffer_list_end(struct ndis_buffer_list *list)
{
    if (list->held)
        list->held->lose(list->held, stack_here(), "a NET_BUFFER_LIST was freed");
    contexts_free(list, true);
    for (struct ndis_net_buffer *buffer; (buffer = list->own_buffer); end_buffer(buffer))
        list->own_buffer = buffer->next_part;
    close_storage(&list->row, list->storage, list->pool);
}

struct ndis_buffer_pool *list_pool_require(NDIS_HANDLE handle)
{
    return ledger_require(&list_pool_kind, handle);
}

struct ndis_buffer_pool *buffer_pool_require(NDIS_HANDLE handle)
{
    return ledger_require(&buffer_pool_kind, handle);
}

struct ndis_net_buffer *net_buffer_require(const NET_BUFFER *buffer)
{
    return ledger_require(&buffer_kind, buffer);
}

struct ndis_buffer_list *buffer_list_require(const NET_BUFFER_LIST *list)
{
    return ledger_require(&list_kind, list);
}

static struct ndis_buffer_list *take_list(struct ndis_buffer_pool *pool, USHORT context_size,
                                          USHORT spare)
{
    if (!context_require_sizes(context_size, spare) || fault_injected())
        return NULL;

    struct ndis_buffer_list *list = buffer_list_create(pool, pool->gives_buffers);
    if (!list)
        return NULL;
    if (context_push(list, 0, pool->context_size) &&
        context_push(list, context_size, context_size ? spare : 0))
        return list;
    buffer_list_end(list);
    return NULL;
}

static PNET_BUFFER_LIST list_or_null(struct ndis_buffer_list *list, bool is_whole)
{
    if (!is_whole)
        buffer_list_end(list);
    return is_whole ? list_of(list) : NULL;
}

PNET_BUFFER_LIST NdisAllocateNetBufferList(NDIS_HANDLE PoolHandle, USHORT ContextSize,
                                           USHORT ContextBackFill)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    LOCKED(&memory_lock);
    struct ndis_buffer_pool *pool = list_pool_require(PoolHandle);
    struct ndis_buffer_list *list = pool ? take_list(pool, ContextSize, ContextBackFill) : NULL;

    return list ? list_or_null(list,
                               !pool->data_size || give_data(list->own_buffer, pool->data_size))
                : NULL;
}

static bool require_pool_fits(const struct ndis_buffer_pool *pool, bool fits, const char *need)
{
    if (!fits)
        report_about(RULE_BAD_ARGUMENT, &pool->row, "%s needs a pool with %s", current_routine(),
                     need);
    return fits;
}

PNET_BUFFER_LIST NdisAllocateNetBufferAndNetBufferList(NDIS_HANDLE PoolHandle, USHORT ContextSize,
                                                       USHORT ContextBackFill, PMDL MdlChain,
                                                       ULONG DataOffset, SIZE_T DataLength)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    LOCKED(&memory_lock);
    struct ndis_buffer_pool *pool = list_pool_require(PoolHandle);

    if (!pool || !require_pool_fits(pool, pool->gives_buffers && !pool->data_size,
                                    "fAllocateNetBuffer and no DataSize"))
        return NULL;

    struct ndis_buffer_list *list = take_list(pool, ContextSize, ContextBackFill);
    return list ? list_or_null(list, describe(list->own_buffer, MdlChain, DataOffset, DataLength))
                : NULL;
}

VOID NdisFreeNetBufferList(PNET_BUFFER_LIST NetBufferList)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    LOCKED(&memory_lock);
    struct ndis_buffer_list *list = buffer_list_require(NetBufferList);

    if (list && (list->is_clone || !list->pool))
        report_about(RULE_BAD_ARGUMENT, &list->row, "%s got %s", current_routine(),
                     list->is_clone ? "a clone, which needs NdisFreeCloneNetBufferList"
                                    : "a list that the protocol has sent");
    else if (list)
        buffer_list_end(list);
}

static PNET_BUFFER buffer_or_null(struct ndis_net_buffer *buffer, bool is_whole)
{
    if (!is_whole)
        end_buffer(buffer);
    return is_whole ? buffer_of(buffer) : NULL;
}

static struct ndis_net_buffer *take_buffer(NDIS_HANDLE handle, bool with_data)
{
    struct ndis_buffer_pool *pool = buffer_pool_require(handle);

    return pool &&
                   require_pool_fits(pool, with_data == (pool->data_size > 0),
                                     with_data ? "a DataSize" : "no DataSize") &&
                   !fault_injected()
               ? create_buffer(pool)
               : NULL;
}

PNET_BUFFER NdisAllocateNetBuffer(NDIS_HANDLE PoolHandle, PMDL MdlChain, ULONG DataOffset,
                                  SIZE_T DataLength)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    LOCKED(&memory_lock);
    struct ndis_net_buffer *buffer = take_buffer(PoolHandle, false);

    return buffer ? buffer_or_null(buffer, describe(buffer, MdlChain, DataOffset, DataLength))
                  : NULL;
}

PNET_BUFFER NdisAllocateNetBufferMdlAndData(NDIS_HANDLE PoolHandle)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    LOCKED(&memory_lock);
    struct ndis_net_buffer *buffer = take_buffer(PoolHandle, true);

    return buffer ? buffer_or_null(buffer, give_data(buffer, buffer->pool->data_size)) : NULL;
}

VOID NdisFreeNetBuffer(PNET_BUFFER NetBuffer)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    LOCKED(&memory_lock);
    struct ndis_net_buffer *buffer = net_buffer_require(NetBuffer);

    if (buffer && buffer->is_part_of_list)
        report_about(RULE_BAD_ARGUMENT, &buffer->row,
                     "%s got a NET_BUFFER that came with its list, and ends with it",
                     current_routine());
    else if (buffer)
        end_buffer(buffer);
}
