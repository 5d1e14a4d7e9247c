/* The RDMA engine of one device: its lock, tokens, logical pages and timers. */
#pragma once

#include <ndkinfo.h>
#include <ntstatus.h>
#include <pthread.h>
#include <stdatomic.h>

#include "machine/device.h"
#include "rdma/timer.h"
#include "rdma/token.h"
#include "verify/quick_lock.h"

struct nic {
    struct device *device;
    const struct device_settings *settings;
    const struct link *link;
    const struct offload *offload; /* the link's */
    NDK_RDMA_TECHNOLOGY technology;
    void *link_state;

    /*
     * Guards all that belongs to the engine, and every routine of this floor expects it held. Bytes
     * move only under it, so an access that has been revoked is over. The link chooses it, and may
     * give several engines the same. It comes before the memory lock.
     */
    struct quick_lock *lock;

    struct tokens tokens;
    uint64_t revocations; /* of regions and windows */
    struct timers timers;
    struct qp *qps;

    struct logical_page *logical_pages;
    uint64_t pages_lost; /* how many have been unmapped from under a fast-registered region */

    struct request *spare_requests;
    size_t spare_count;

    atomic_bool was_queried; /* some consumer has asked for its flags */
};

/* The device's engine, started at the first call. NULL if the host cannot. Needs no lock. */
struct nic *nic_of(struct device *device);

/* Waits for what engines have sent to themselves. The result changes if any such thing came. */
uint64_t nics_settle(void);

/* As a shutdown begins: no peer is heard any more. */
void nics_halt(void);

/* At shutdown, once all objects are gone and no deferred work runs. */
void nics_stop(void);

/* Counts who needs an object of the floor above, which this floor may need for a while too. */
struct anchor {
    atomic_uint count;
    void (*on_last)(struct anchor *anchor); /* it may run under any lock */
};

static inline void anchor_hold(struct anchor *anchor)
{
    anchor->count++;
}

static inline void anchor_release(struct anchor *anchor)
{
    if (--anchor->count == 0)
        anchor->on_last(anchor);
}
