/* Scatter/gather lists: a request and a transfer in one. */
#pragma once

#include "dma/request.h"
#include "dma/transfer.h"

struct dma_list_order {
    struct dma_request_terms terms; /* but for `registers` and `has_callback` */
    PDRIVER_LIST_CONTROL routine;
    struct dma_range range; /* it has passed range_require */
    enum device_access access;
    bool has_buffer; /* the list is to be built in the driver's memory */
    void *buffer;
    ULONG buffer_size;
    PSCATTER_GATHER_LIST *result; /* optional; it is set before the callback */
};

/* What a driver's buffer must hold: the list, and after it the system's own data. */
static inline size_t list_buffer_size(size_t elements)
{
    return list_size(elements) + sizeof(uint64_t);
}

/* These may call the driver back, so they are called with no lock. */
NTSTATUS list_get(struct dma_adapter *adapter, const struct dma_list_order *order);
void list_put(struct dma_adapter *adapter, const SCATTER_GATHER_LIST *elements,
              BOOLEAN write_to_device);

/* The first half of list_put; requests_serve is the second. False, and a finding, for no list. */
bool list_end(const struct dma_adapter *adapter, const SCATTER_GATHER_LIST *elements,
              BOOLEAN write_to_device);

/* Records that one list cannot have this many registers. */
void report_list_refusal(const struct dma_adapter *adapter, ULONG registers);
