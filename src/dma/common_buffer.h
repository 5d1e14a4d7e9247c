/* Common buffers, whether Pinion allocated their pages or a driver brought them in an MDL. */
#pragma once

#include "dma/shared_block.h"

struct dma_common_buffer {
    struct dma_adapter_object object;
    struct dma_shared_block memory; /* its block is empty if the pages are the driver's */

    /* The arguments that free it. One address is not enough: pages may be in several buffers. */
    struct common_buffer_key {
        const struct dma_adapter *adapter;
        const void *address;
        uint64_t logical;
        size_t length;
    } key;
    UT_hash_handle hh;
};

/* Makes a buffer of part of an MDL that is pinned and has a system address, or returns NULL. */
struct dma_common_buffer *common_buffer_over_mdl(struct dma_adapter *adapter, const MDL *mdl,
                                                 size_t offset, size_t length,
                                                 enum device_access access,
                                                 const struct domain_limits *limits);

/* Applies a driver's optional arguments. False, and a finding, if they make no sense. */
bool common_request_refine(struct dma_shared_request *request, const PHYSICAL_ADDRESS *minimum,
                           const PHYSICAL_ADDRESS *maximum, ULONG flags,
                           const MEMORY_CACHING_TYPE *cache);
