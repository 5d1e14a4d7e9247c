#include "ndis/services/bare_adapter.h"

#include "io/device.h"
#include "ndis/services/dma.h"

struct ndis_adapter *ndis_adapter_for(struct machine_device *device)
{
    static const NDIS_SG_DMA_DESCRIPTION dma = {.Flags = NDIS_SG_DMA_64_BIT_ADDRESS,
                                                .MaximumPhysicalMapping = 64 * 1024};

    LOCKED(&memory_lock);
    struct ndis_adapter *adapter = ndis_adapter_on(device);
    if (adapter || !(adapter = ndis_adapter_create(device, NULL)))
        return adapter;

    AS_PARTS(); /* no driver has it to deregister */
    if (!ndis_dma_open(adapter, &dma)) {
        ndis_adapter_end(adapter);
        return NULL;
    }
    adapter->fdo = pdo_of(device);
    adapter->state = ADAPTER_RUNNING;
    adapter->attributes = (struct ndis_adapter_attributes){
        .registration.AttributeFlags = NDIS_MINIPORT_ATTRIBUTES_BUS_MASTER,
        .queues = (ULONG)device->settings->queues,
        .vports = (ULONG)device->settings->vports,
        .is_sriov = device->settings->vports > 0,
    };
    return adapter;
}
