/*
 * What a link has in addition when an adapter, and not the processor, reaches the bytes. It must
 * then be told of each region and receive in advance, and it chooses the tokens, since peers
 * present them to the adapter. All of it runs under the engine's lock.
 */
#pragma once

#include "rdma/receive.h"

struct rdma_offload {
    bool (*open_pd)(struct rdma_pd *pd);
    void (*close_pd)(struct rdma_pd *pd);

    /* A new token. A pinned region has its memory and grant by now; a window asks for each bind. */
    NTSTATUS (*name)(struct rdma_region *region, uint32_t *token);

    /* A fast registration or bind has been granted, or is about to be invalidated, by this QP. */
    NTSTATUS (*grant)(struct rdma_region *region, struct rdma_qp *qp);
    NTSTATUS (*invalidate)(struct rdma_region *region, struct rdma_qp *qp);

    /* On return, the adapter no longer reaches the region's bytes. */
    void (*revoke)(struct rdma_region *region);
    void (*close_region)(struct rdma_region *region);

    /* Logical pages have been unmapped under a region or a request, which must lose them now. */
    void (*lose_pages)(struct rdma_nic *nic);

    /* A receive has joined the queue. It stays there until receive_claim, or a flush. */
    void (*receive_added)(struct rdma_receive_queue *queue, struct rdma_request *receive);
    void (*close_srq)(struct rdma_receive_queue *queue);
};
