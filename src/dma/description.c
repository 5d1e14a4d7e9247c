#include "dma/description.h"

#include "dma/adapter.h"
#include "dma/operations.h"
#include "verify/fault.h"

enum {
    ISA_ADDRESS_BITS = 24
};

static unsigned described_address_bits(const DEVICE_DESCRIPTION *description)
{
    if (description->Version == DEVICE_DESCRIPTION_VERSION3)
        return description->DmaAddressWidth;
    if (description->Dma64BitAddresses)
        return 64;
    if (description->Dma32BitAddresses ||
        (description->ScatterGather && description->InterfaceType == PCIBus))
        return 32;
    return ISA_ADDRESS_BITS;
}

static bool require_description(const DEVICE_DESCRIPTION *description)
{
    /* A driver built for an older version has only the start of the structure. */
    if (!require_pointer(description, offsetof(DEVICE_DESCRIPTION, DmaAddressWidth),
                         "DeviceDescription"))
        return false;
    if (description->Version > DEVICE_DESCRIPTION_VERSION3) {
        report(RULE_DMA_DESCRIPTION_VERSION, "the device description has the unknown version %u",
               description->Version);
        return false;
    }
    if (description->Reserved1) {
        report(RULE_BAD_ARGUMENT, "Reserved1 of the device description must be FALSE");
        return false;
    }
    return description->Version < DEVICE_DESCRIPTION_VERSION3 ||
           require_pointer(description, sizeof *description, "DeviceDescription");
}

static bool machine_offers(const DEVICE_DESCRIPTION *description)
{
    if (description->Version > machine_settings->dma_version) {
        report_refusal("this machine has no DMA adapter of version %u", description->Version);
        return false;
    }
    if (!description->Master) {
        report_limit("Master is FALSE, but the machine has no system DMA controller");
        return false;
    }
    return true;
}

PDMA_ADAPTER dma_adapter_for(PDEVICE_OBJECT PhysicalDeviceObject,
                             PDEVICE_DESCRIPTION DeviceDescription, PULONG NumberOfMapRegisters)
{
    struct machine_device *device = device_require(PhysicalDeviceObject);

    if (!device || !require_description(DeviceDescription) ||
        !REQUIRE_POINTER(NumberOfMapRegisters) || !machine_offers(DeviceDescription))
        return NULL;

    struct dma_adapter_traits traits = {
        .version = max(DeviceDescription->Version, 1U),
        .address_bits = described_address_bits(DeviceDescription),
        .scatter_gather = DeviceDescription->ScatterGather,
        .maximum_length = DeviceDescription->MaximumLength,
    };
    if (traits.address_bits < 1 || traits.address_bits > 64) {
        report(RULE_BAD_ARGUMENT, "DmaAddressWidth is %u, but version 3 needs 1 to 64",
               traits.address_bits);
        return NULL;
    }

    LOCKED(&memory_lock);
    struct dma_adapter *adapter = fault_injected() ? NULL : dma_adapter_open(device, &traits);
    if (!adapter)
        return NULL;
    *NumberOfMapRegisters = adapter->register_limit;
    return &adapter->header;
}

PDMA_ADAPTER IoGetDmaAdapter(PDEVICE_OBJECT PhysicalDeviceObject,
                             PDEVICE_DESCRIPTION DeviceDescription, PULONG NumberOfMapRegisters)
{
    DMA_CALL(PASSIVE_LEVEL);
    return dma_adapter_for(PhysicalDeviceObject, DeviceDescription, NumberOfMapRegisters);
}

PADAPTER_OBJECT HalGetAdapter(PDEVICE_DESCRIPTION DeviceDescription, PULONG NumberOfMapRegisters)
{
    DMA_CALL(PASSIVE_LEVEL);
    (void)DeviceDescription;
    (void)NumberOfMapRegisters;
    report(RULE_DMA_OBSOLETE, "HalGetAdapter is obsolete");
    return NULL;
}
