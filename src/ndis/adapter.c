#include "ndis/adapter.h"

#include <pinion.h>
#include <stdlib.h>

#include "io/device.h"
#include "ke/call.h"

/* Those that a test has asked for, by device. They last until shutdown. */
static struct ndis_adapter *bare_adapters[SETTINGS_MAX_DEVICES];

static void discard_adapter(struct ledger_row *row)
{
    bare_adapters[((struct ndis_adapter *)row)->device->index] = NULL;
}

static const struct ledger_kind ndis_adapter_kind = {
    .name = "NDIS adapter",
    .opened = "created",
    .discard = discard_adapter,
};

static struct ndis_adapter *create_bare_adapter(struct device *device)
{
    static const struct adapter_traits traits = {
        .version = 3, .address_bits = 64, .scatter_gather = true, .maximum_length = 64 * 1024};
    struct ndis_adapter *adapter = ledger_new(&ndis_adapter_kind, sizeof *adapter);

    if (adapter && (adapter->dma = dma_adapter_open(device, &traits))) {
        adapter->device = device;
        adapter->dma->row.leak_reported = true; /* no driver has it to put */
        if (ledger_open(&adapter->row, adapter, 0))
            return adapter;
        dma_adapter_close(adapter->dma);
    }
    free(adapter);
    return NULL;
}

PVOID pinion_ndis_adapter(PDEVICE_OBJECT device)
{
    KERNEL_CALL(HIGH_LEVEL);
    LOCKED(&memory_lock);
    struct device *hardware = device_require(device);

    if (!hardware)
        return NULL;
    if (!bare_adapters[hardware->index])
        bare_adapters[hardware->index] = create_bare_adapter(hardware);
    return bare_adapters[hardware->index];
}

struct ndis_adapter *ndis_adapter_require(NDIS_HANDLE handle)
{
    return ledger_require(&ndis_adapter_kind, handle);
}

struct memory_owner *memory_owner_require(struct ndis_adapter *adapter, NDIS_RECEIVE_QUEUE_ID queue,
                                          NDIS_NIC_SWITCH_VPORT_ID vport)
{
    for (struct memory_owner *owner = &adapter->default_queue; owner; owner = owner->next) {
        if (owner->queue == queue && owner->vport == vport)
            return owner;
    }
    if (vport == NDIS_DEFAULT_VPORT_ID)
        report(RULE_NDIS_WRONG_OWNER, "the adapter has no receive queue %u", queue);
    else
        report(RULE_NDIS_WRONG_OWNER, "the adapter has no active VPort %u with queue %u", vport,
               queue);
    return NULL;
}
