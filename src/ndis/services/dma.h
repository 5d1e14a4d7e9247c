/* A miniport's registration for DMA. These expect the memory lock. */
#pragma once

#include "ndis/adapter.h"

/* Its address is the DMA handle, and the ledger's owner of its lists. */
struct ndis_dma {
    struct ledger_row row;
    struct ndis_adapter *adapter;
    struct dma_adapter *hal;
    NDIS_SG_DMA_DESCRIPTION description;
    struct ndis_list *lists;
};

/* Sets adapter->dma. False if the host is out of memory. */
bool ndis_dma_open(struct ndis_adapter *adapter, const NDIS_SG_DMA_DESCRIPTION *description);

/* NULL, and a finding, unless `handle` is a live registration. */
struct ndis_dma *ndis_dma_require(NDIS_HANDLE handle);

/* A warning, once, if the adapter is not registered. */
void expect_dma(struct ndis_adapter *adapter);

/* As shared_request_for. Without a registration the memory is within the hardware's reach. */
struct dma_shared_request ndis_shared_request(struct ndis_adapter *adapter, const char *what,
                                              size_t length);

/* Where a list was asked for that still lets the device write `buffer`. False if there is none. */
bool list_lends(const struct ndis_dma *dma, const NET_BUFFER *buffer, const struct stack **where);
