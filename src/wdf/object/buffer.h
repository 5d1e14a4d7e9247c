/* Pool that the framework lends to a driver. It is never the driver's leak, nor its to free. */
#pragma once

#include "mm/pool.h"

#define WDF_BUFFER_KIND(what)                                                                      \
    {                                                                                              \
        .name = (what), .is_memory = true, .discard = pool_discard                                 \
    }

/* NULL if there is no room. Freeing accepts NULL. */
void *wdf_buffer_allocate(const struct ledger_kind *kind, POOL_TYPE type, size_t size);
void wdf_buffer_free(const struct ledger_kind *kind, void *buffer);

static inline bool is_paged_pool(POOL_TYPE type)
{
    return type & PagedPool;
}
