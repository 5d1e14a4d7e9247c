#include "wdf/object/buffer.h"

#include "ke/thread.h"
#include "ke/work/pending.h"

void *wdf_buffer_allocate(const struct ledger_kind *kind, POOL_TYPE type, size_t size)
{
    const struct pool_block *block = pool_allocate(&(struct pool_request){
        .kind = kind,
        .length = size,
        .placement = ordinary_placement(current_node()),
        .paged = is_paged_pool(type),
        .zeroed = type & POOL_ZERO_ALLOCATION,
        .cache_aligned = type & NonPagedPoolCacheAligned,
    });

    return block ? block->block.address : NULL;
}

void wdf_buffer_free(const struct ledger_kind *kind, void *buffer)
{
    struct pool_block *block = buffer ? ledger_find(kind, buffer) : NULL;

    if (!block)
        return;
    pending_check_freed(buffer, block->row.length);
    pool_free(block);
}
