/* A network adapter, and the queues and VPorts that own its shared memory. The memory lock guards
 * them. */
#pragma once

#include <ndis.h>

#include "dma/adapter.h"

/* A receive queue or a VPort. Each block of shared memory is on the account of one. */
struct memory_owner {
    NDIS_RECEIVE_QUEUE_ID queue;
    NDIS_NIC_SWITCH_VPORT_ID vport;
    struct ndis_block *blocks;
    struct memory_owner *next;
};

/* Its address is its NDIS_HANDLE. */
struct ndis_adapter {
    struct ledger_row row;
    struct device *device;
    struct dma_adapter *dma;
    struct memory_owner default_queue; /* the first of the list of owners */
};

/* NULL, and a finding, unless `handle` is a live adapter's. */
struct ndis_adapter *ndis_adapter_require(NDIS_HANDLE handle);

/* NULL, and a finding, if the adapter has no such queue or VPort. */
struct memory_owner *memory_owner_require(struct ndis_adapter *adapter, NDIS_RECEIVE_QUEUE_ID queue,
                                          NDIS_NIC_SWITCH_VPORT_ID vport);
