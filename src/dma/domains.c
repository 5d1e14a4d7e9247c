#include "dma/domains.h"

#include "dma/adapter.h"
#include "dma/operations.h"
#include "verify/fault.h"

struct device_domain *domain_require(HANDLE handle)
{
    struct machine_device *device;

    for (size_t index = 0; (device = device_at(index)); index++) {
        if (handle == device->own_domain)
            return handle;
    }
    report(RULE_BAD_POINTER, "%s got %p, which is no handle from GetDmaDomain", current_routine(),
           handle);
    return NULL;
}

HANDLE GetDmaDomain(PDMA_ADAPTER DmaAdapter)
{
    DMA_CALL(PASSIVE_LEVEL);
    LOCKED(&memory_lock);
    const struct dma_adapter *adapter = dma_adapter_require(DmaAdapter);

    return adapter ? adapter->device->domain : NULL;
}

static bool require_no_mappings(const struct machine_device *device)
{
    if (!adapters_use_domain(device))
        return true;
    report(RULE_DMA_DOMAIN_IN_USE, "%s would take from %s the buffers that are mapped for it",
           current_routine(), device->settings->name);
    return false;
}

NTSTATUS JoinDmaDomain(PDMA_ADAPTER DmaAdapter, HANDLE DomainHandle)
{
    DMA_CALL(PASSIVE_LEVEL);
    LOCKED(&memory_lock);
    struct dma_adapter *adapter = dma_adapter_require(DmaAdapter);
    struct device_domain *domain = adapter ? domain_require(DomainHandle) : NULL;

    if (!domain)
        return STATUS_INVALID_PARAMETER;

    struct machine_device *device = adapter->device;
    if (domain->translates != device->domain->translates) {
        report_refusal("%s cannot join the domain, since only one of the two is remapped",
                       device->settings->name);
        return STATUS_NOT_SUPPORTED;
    }
    if (domain->iommu != device->domain->iommu) {
        report_refusal("%s cannot join the domain, since a real device shares one only with those "
                       "of its IOMMU group, and one of QEMU's with none",
                       device->settings->name);
        return STATUS_NOT_SUPPORTED;
    }
    if (domain != device->domain && !require_no_mappings(device))
        return STATUS_INVALID_DEVICE_STATE;
    if (fault_injected())
        return STATUS_INSUFFICIENT_RESOURCES;
    device->domain = domain;
    adapter->joined_domain = true;
    return STATUS_SUCCESS;
}

NTSTATUS LeaveDmaDomain(PDMA_ADAPTER DmaAdapter)
{
    DMA_CALL(PASSIVE_LEVEL);
    LOCKED(&memory_lock);
    struct dma_adapter *adapter = dma_adapter_require(DmaAdapter);

    if (!adapter)
        return STATUS_INVALID_PARAMETER;

    struct machine_device *device = adapter->device;
    if (device->domain != device->own_domain && !require_no_mappings(device))
        return STATUS_INVALID_DEVICE_STATE;
    device->domain = device->own_domain;
    adapter->joined_domain = false;
    return STATUS_SUCCESS;
}
