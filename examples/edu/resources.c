/* What the driver takes when its device starts, and gives back when it stops. */
#include "edu.h"

#include <wdmguid.h>

static NTSTATUS QueryBusInterface(EDU_DEVICE *Device)
{
    IO_STATUS_BLOCK result;
    KEVENT done;

    KeInitializeEvent(&done, NotificationEvent, FALSE);

    PIRP irp =
        IoBuildSynchronousFsdRequest(IRP_MJ_PNP, Device->Lower, NULL, 0, NULL, &done, &result);
    if (!irp)
        return STATUS_INSUFFICIENT_RESOURCES;

    PIO_STACK_LOCATION next = IoGetNextIrpStackLocation(irp);
    next->MinorFunction = IRP_MN_QUERY_INTERFACE;
    next->Parameters.QueryInterface.InterfaceType = &GUID_BUS_INTERFACE_STANDARD;
    next->Parameters.QueryInterface.Size = sizeof Device->Bus;
    next->Parameters.QueryInterface.Version = 1;
    next->Parameters.QueryInterface.Interface = (PINTERFACE)&Device->Bus;
    irp->IoStatus.Status = STATUS_NOT_SUPPORTED;

    NTSTATUS status = IoCallDriver(Device->Lower, irp);
    if (status != STATUS_PENDING)
        return status;
    KeWaitForSingleObject(&done, Executive, KernelMode, FALSE, NULL);
    return result.Status;
}

static PCM_PARTIAL_RESOURCE_DESCRIPTOR FindRegisters(PCM_RESOURCE_LIST Translated)
{
    PCM_PARTIAL_RESOURCE_LIST list = &Translated->List[0].PartialResourceList;
    PCM_PARTIAL_RESOURCE_DESCRIPTOR resource = list->PartialDescriptors;

    for (ULONG i = 0; i < list->Count; i++, resource++) {
        if (resource->Type == CmResourceTypeMemory && resource->u.Memory.Length >= PAGE_SIZE)
            return resource;
    }
    return NULL;
}

/* All the registers are in the first page. */
static NTSTATUS MapRegisters(EDU_DEVICE *Device, PCM_RESOURCE_LIST Translated)
{
    PCM_PARTIAL_RESOURCE_DESCRIPTOR bar = Translated ? FindRegisters(Translated) : NULL;

    if (!bar)
        return STATUS_DEVICE_CONFIGURATION_ERROR;
    Device->Registers =
        MmMapIoSpaceEx(bar->u.Memory.Start, PAGE_SIZE, PAGE_READWRITE | PAGE_NOCACHE);
    return Device->Registers ? STATUS_SUCCESS : STATUS_INSUFFICIENT_RESOURCES;
}

static NTSTATUS SetUpDma(EDU_DEVICE *Device)
{
    DEVICE_DESCRIPTION description = {
        .Version = DEVICE_DESCRIPTION_VERSION3,
        .Master = TRUE,
        .ScatterGather = TRUE, /* the driver makes a transfer of each element */
        .InterfaceType = PCIBus,
        .MaximumLength = PAGE_SIZE,
        .DmaAddressWidth = EDU_ADDRESS_BITS,
    };
    ULONG mapRegisters;

    Device->Adapter = IoGetDmaAdapter(Device->Pdo, &description, &mapRegisters);
    if (!Device->Adapter || mapRegisters < ADDRESS_AND_SIZE_TO_SPAN_PAGES(PAGE_SIZE - 1, PAGE_SIZE))
        return STATUS_INSUFFICIENT_RESOURCES;
    Device->Staging = Device->Adapter->DmaOperations->AllocateCommonBuffer(
        Device->Adapter, EDU_MEMORY_SIZE, &Device->StagingAddress, TRUE);
    return Device->Staging ? STATUS_SUCCESS : STATUS_INSUFFICIENT_RESOURCES;
}

NTSTATUS EduAcquireHardware(EDU_DEVICE *Device, PCM_RESOURCE_LIST Translated)
{
    NTSTATUS status = QueryBusInterface(Device);

    if (NT_SUCCESS(status))
        status = MapRegisters(Device, Translated);
    if (NT_SUCCESS(status))
        status = SetUpDma(Device);
    return NT_SUCCESS(status) ? EduStartEngine(Device) : status;
}

VOID EduReleaseHardware(EDU_DEVICE *Device)
{
    EduStopEngine(Device);
    if (Device->Staging)
        Device->Adapter->DmaOperations->FreeCommonBuffer(
            Device->Adapter, EDU_MEMORY_SIZE, Device->StagingAddress, Device->Staging, TRUE);
    if (Device->Adapter)
        Device->Adapter->DmaOperations->PutDmaAdapter(Device->Adapter);
    if (Device->Registers)
        MmUnmapIoSpace(Device->Registers, PAGE_SIZE);
    if (Device->Bus.InterfaceDereference)
        Device->Bus.InterfaceDereference(Device->Bus.Context);
    Device->Staging = NULL;
    Device->Adapter = NULL;
    Device->Registers = NULL;
    RtlZeroMemory(&Device->Bus, sizeof Device->Bus);
}
