#include "ndis/services/dma.h"

#include <stdlib.h>

#include "dma/list.h"
#include "ndis/header.h"
#include "verify/fault.h"

static const struct ledger_kind dma_kind = {
    .name = "DMA registration",
    .release = "NdisMDeregisterScatterGatherDma",
    .opened = "made",
    .closed = "ended",
};

static struct dma_adapter *open_hal(struct machine_device *device,
                                    const NDIS_SG_DMA_DESCRIPTION *description)
{
    struct dma_adapter_traits traits = {
        .version = 2,
        .address_bits = description->Flags & NDIS_SG_DMA_64_BIT_ADDRESS ? 64 : 32,
        .scatter_gather = true,
        .maximum_length = description->MaximumPhysicalMapping,
    };

    AS_PARTS();
    return dma_adapter_open(device, &traits);
}

bool ndis_dma_open(struct ndis_adapter *adapter, const NDIS_SG_DMA_DESCRIPTION *description)
{
    OWNED_BY(halt_owner(adapter));
    struct ndis_dma *dma = ledger_create(&dma_kind, sizeof *dma);

    if (!dma)
        return false;
    dma->adapter = adapter;
    dma->description = *description;
    dma->hal = open_hal(adapter->device, description);
    if (dma->hal)
        adapter->dma = dma;
    else
        ledger_close(&dma->row);
    return dma->hal;
}

struct ndis_dma *ndis_dma_require(NDIS_HANDLE handle)
{
    return ledger_require(&dma_kind, handle);
}

void expect_dma(struct ndis_adapter *adapter)
{
    if (adapter->dma || adapter->was_warned_of_dma)
        return;
    adapter->was_warned_of_dma = true;
    report(RULE_NDIS_NO_DMA, "%s was called with no NdisMRegisterScatterGatherDma before it",
           current_routine());
}

struct dma_shared_request ndis_shared_request(struct ndis_adapter *adapter, const char *what,
                                              size_t length)
{
    const struct dma_adapter hardware = {
        .device = adapter->device,
        .traits.address_bits = (unsigned)adapter->device->settings->address_bits,
    };

    return shared_request_for(adapter->dma ? adapter->dma->hal : &hardware, what, length);
}

static NDIS_STATUS read_description(NDIS_SG_DMA_DESCRIPTION *copy,
                                    const NDIS_SG_DMA_DESCRIPTION *given)
{
    static const struct ndis_versioned_type type = {
        "NDIS_SG_DMA_DESCRIPTION",
        NDIS_OBJECT_TYPE_SG_DMA_DESCRIPTION,
        {0, NDIS_SIZEOF_SG_DMA_DESCRIPTION_REVISION_1, NDIS_SIZEOF_SG_DMA_DESCRIPTION_REVISION_2},
    };

    if (!header_read(copy, sizeof *copy, given, &type))
        return NDIS_STATUS_BAD_VERSION;
    if (!copy->PdoOverride)
        return NDIS_STATUS_SUCCESS;
    report_limit("%s takes no PdoOverride here", current_routine());
    return NDIS_STATUS_NOT_SUPPORTED;
}

NDIS_STATUS NdisMRegisterScatterGatherDma(NDIS_HANDLE MiniportAdapterHandle,
                                          PNDIS_SG_DMA_DESCRIPTION DmaDescription,
                                          PNDIS_HANDLE NdisMiniportDmaHandle)
{
    KERNEL_CALL(PASSIVE_LEVEL);
    LOCKED(&memory_lock);
    struct ndis_adapter *adapter = ndis_adapter_require_active(MiniportAdapterHandle);
    NDIS_SG_DMA_DESCRIPTION description;

    if (!adapter || !REQUIRE_POINTER(NdisMiniportDmaHandle))
        return NDIS_STATUS_INVALID_PARAMETER;
    *NdisMiniportDmaHandle = NULL;
    expect_initialising(adapter);

    NDIS_STATUS status = read_description(&description, DmaDescription);
    if (status != NDIS_STATUS_SUCCESS)
        return status;
    if (!has_attribute(adapter, NDIS_MINIPORT_ATTRIBUTES_BUS_MASTER)) {
        report_refusal(
            "%s needs NDIS_MINIPORT_ATTRIBUTES_BUS_MASTER in the registration attributes",
            current_routine());
        return NDIS_STATUS_NOT_SUPPORTED;
    }
    if (fault_injected() || !ndis_dma_open(adapter, &description))
        return NDIS_STATUS_RESOURCES;
    DmaDescription->ScatterGatherListSize =
        (ULONG)list_buffer_size(adapter->dma->hal->register_limit);
    *NdisMiniportDmaHandle = adapter->dma;
    return NDIS_STATUS_SUCCESS;
}

VOID NdisMDeregisterScatterGatherDma(NDIS_HANDLE NdisMiniportDmaHandle)
{
    KERNEL_CALL(PASSIVE_LEVEL);
    LOCKED(&memory_lock);
    struct ndis_dma *dma = ndis_dma_require(NdisMiniportDmaHandle);

    if (!dma)
        return;
    if (dma->lists)
        ledger_report_leaks_of(dma); /* they stay mapped, and so keep the DMA adapter */
    else
        dma_adapter_close(dma->hal);
    if (dma->adapter->dma == dma)
        dma->adapter->dma = NULL;
    ledger_close(&dma->row);
}

ULONG NdisMGetDmaAlignment(NDIS_HANDLE MiniportAdapterHandle)
{
    KERNEL_CALL(PASSIVE_LEVEL);
    ndis_adapter_require(MiniportAdapterHandle);
    return SYSTEM_CACHE_ALIGNMENT_SIZE;
}
