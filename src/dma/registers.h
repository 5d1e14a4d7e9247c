/* Map registers that a driver has allocated with a channel. MapRegisterBase is their address. */
#pragma once

#include "dma/request.h"
#include "dma/transfer.h"

struct registers {
    struct request request;
    PDRIVER_CONTROL routine;
    struct transfer *transfers; /* mapped and not yet flushed, oldest first */
    ULONG in_use;
};

/* NULL, and a finding, unless `handle` is an adapter and `base` its live map registers. */
struct registers *registers_require(const DMA_ADAPTER *handle, const void *base);

/* Ends one of the transfers, as transfer_end does. */
void registers_unmap(struct registers *registers, struct transfer *transfer, size_t flushed);
