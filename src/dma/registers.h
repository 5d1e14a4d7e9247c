/* Map registers that a driver has allocated with a channel. MapRegisterBase is their address. */
#pragma once

#include "dma/request.h"
#include "dma/transfer.h"

struct dma_map_registers {
    struct dma_request request;
    PDRIVER_CONTROL routine;
    struct dma_transfer *transfers; /* mapped and not yet flushed, oldest first */
    ULONG in_use;
};

/* NULL, and a finding, unless `handle` is an adapter and `base` its live map registers. */
struct dma_map_registers *registers_require(const DMA_ADAPTER *handle, const void *base);

/* Ends one of the transfers, as transfer_end does. */
void registers_unmap(struct dma_map_registers *registers, struct dma_transfer *transfer,
                     size_t flushed);
