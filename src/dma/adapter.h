/*
 * A DMA adapter: what a driver has said about its device, and what it has taken since. The memory
 * lock guards this whole floor, and its private routines expect it held unless they say otherwise.
 */
#pragma once

#include <wdm.h>

#include "machine/device.h"
#include "machine/machine.h"
#include "verify/ledger.h"

/* The driver's word for its device. The hardware's real width counts only when it moves bytes. */
struct dma_adapter_traits {
    unsigned version; /* of the operations */
    unsigned address_bits;
    bool scatter_gather;
    ULONG maximum_length;
};

/* One request at a time has the channel, from its grant until its callback or driver lets go. */
struct dma_channel {
    bool held;
    bool driver_may_free;
    uint64_t turn;             /* counts the grants */
    struct dma_request *owner; /* NULL once that has ended, which it may do first */
    const struct stack *requested_at;
};

struct dma_adapter {
    struct ledger_row row;
    DMA_ADAPTER header; /* what the driver holds */
    DMA_OPERATIONS operations;
    struct machine_device *device;
    struct dma_adapter_traits traits;
    ULONG register_limit;
    size_t channel_registers; /* asked for with a channel, and not yet freed */
    bool joined_domain;
    struct dma_channel channel;
    struct dma_adapter_object *objects;
};

/* The start of each object that must end before its adapter does. */
struct dma_adapter_object {
    struct ledger_row row;
    struct dma_adapter *adapter;        /* NULL once that has been put */
    const struct device_domain *domain; /* where its mappings are */
    enum rule left_rule;                /* broken by putting the adapter first */
    struct dma_adapter_object *prev, *next;
};

/* NULL if the host is out of memory. */
struct dma_adapter *dma_adapter_open(struct machine_device *device,
                                     const struct dma_adapter_traits *traits);

/* Reports what is left on the adapter, which then stays until shutdown. */
void dma_adapter_close(struct dma_adapter *adapter);

/* NULL, and a finding, unless `handle` is a live adapter. Needs no lock. */
struct dma_adapter *dma_adapter_require(const DMA_ADAPTER *handle);

/* Whether any adapter of the device has an object in the device's present domain. */
bool adapters_use_domain(const struct machine_device *device);

/* The highest logical address that the adapter may be given. */
static inline uint64_t adapter_reach(const struct dma_adapter *adapter)
{
    return UINT64_MAX >> (64 - adapter->traits.address_bits);
}

/* As ledger_open and ledger_close. `adapter`, `domain` and `left_rule` must be set. */
bool adapter_object_open(struct dma_adapter_object *object, const void *address, size_t length);
void adapter_object_close(struct dma_adapter_object *object);

/* The live object at `address`; or NULL, and a finding, if there is none or it is another's. */
void *adapter_object_require(const struct dma_adapter *adapter, const struct ledger_kind *kind,
                             const void *address);
