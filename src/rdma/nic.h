/* The RDMA engine of one device: its lock, tokens, logical pages and timers. */
#pragma once

#include <ndkinfo.h>
#include <ntstatus.h>
#include <pthread.h>
#include <stdatomic.h>

#include "base/quick_lock.h"
#include "machine/device.h"
#include "rdma/timer.h"
#include "rdma/token.h"

struct rdma_nic {
    struct machine_device *device;
    const struct device_settings *settings;
    const struct rdma_link *link;
    const struct rdma_offload *offload; /* the link's */
    NDK_RDMA_TECHNOLOGY technology;
    void *link_state;

    /*
     * Guards all that belongs to the engine, and every routine of this floor expects it held. Bytes
     * move only under it, so an access that has been revoked is over. The link chooses it, and may
     * give several engines the same. It comes before the memory lock.
     */
    struct quick_lock *lock;

    struct rdma_tokens tokens;
    uint64_t revocations; /* of regions and windows */
    struct rdma_timers timers;
    struct rdma_qp *qps;

    struct rdma_logical_page *logical_pages;
    uint64_t pages_lost; /* how many have been unmapped from under a fast-registered region */

    struct rdma_request *spare_requests;
    size_t spare_count;

    atomic_bool was_queried; /* some consumer has asked for its flags */
};

/* The device's engine, started at the first call. NULL if the host cannot. Needs no lock. */
struct rdma_nic *nic_of(struct machine_device *device);

/* Waits for what engines have sent to themselves. The result changes if any such thing came. */
uint64_t nics_settle(void);

/* As a shutdown begins: no peer is heard any more. */
void nics_halt(void);

/* At shutdown, once all objects are gone and no deferred work runs. */
void nics_stop(void);

/* Counts who needs an object of the floor above, which this floor may need for a while too. */
struct rdma_anchor {
    atomic_uint count;
    void (*on_last)(struct rdma_anchor *anchor); /* it may run under any lock */
};

static inline void anchor_hold(struct rdma_anchor *anchor)
{
    anchor->count++;
}

static inline void anchor_release(struct rdma_anchor *anchor)
{
    if (--anchor->count == 0)
        anchor->on_last(anchor);
}
