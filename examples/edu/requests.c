/* The three ways in which a request's bytes reach the device. */
#include "edu.h"

static BOOLEAN FitsIn(ULONG64 Offset, ULONG Length, ULONG Size)
{
    return Length > 0 && Length <= Size && Offset <= Size - Length;
}

/* Through the driver's own common buffer, with a copy. */
static NTSTATUS MoveStaged(EDU_DEVICE *Device, PIRP Irp, ULONG Length, BOOLEAN ToDevice)
{
    if (!FitsIn(0, Length, EDU_MEMORY_SIZE))
        return STATUS_INVALID_PARAMETER;
    if (ToDevice)
        RtlCopyMemory(Device->Staging, Irp->AssociatedIrp.SystemBuffer, Length);

    NTSTATUS status = EduTransfer(Device, Device->StagingAddress, 0, Length, ToDevice);
    if (NT_SUCCESS(status) && !ToDevice) {
        RtlCopyMemory(Irp->AssociatedIrp.SystemBuffer, Device->Staging, Length);
        Irp->IoStatus.Information = Length;
    }
    return status;
}

static BOOLEAN IsPartOfWholePages(const EDU_PART *Part, PMDL Mdl)
{
    return Mdl && MmGetMdlByteOffset(Mdl) == 0 && BYTE_OFFSET(MmGetMdlByteCount(Mdl)) == 0 &&
           FitsIn(Part->Offset, Part->Length, MmGetMdlByteCount(Mdl)) &&
           Part->Length <= EDU_MEMORY_SIZE;
}

/* Through a common buffer made of the caller's pages: one transfer, however they are scattered. */
static NTSTATUS MovePages(EDU_DEVICE *Device, PIRP Irp, ULONG InputLength, BOOLEAN ToDevice)
{
    PDMA_OPERATIONS dma = Device->Adapter->DmaOperations;
    const EDU_PART *part = Irp->AssociatedIrp.SystemBuffer;
    PMDL mdl = Irp->MdlAddress;
    DMA_COMMON_BUFFER_EXTENDED_CONFIGURATION access = {
        .ConfigType = CommonBufferConfigTypeHardwareAccessPermissions,
        .HardwareAccessType =
            ToDevice ? CommonBufferHardwareAccessReadOnly : CommonBufferHardwareAccessReadWrite,
    };
    PHYSICAL_ADDRESS start;

    if (InputLength < sizeof *part || !IsPartOfWholePages(part, mdl))
        return STATUS_INVALID_PARAMETER;
    if (!RTL_CONTAINS_FIELD(dma, dma->Size, CreateCommonBufferFromMdl))
        return STATUS_NOT_SUPPORTED;

    PVOID mapped = MmGetSystemAddressForMdlSafe(mdl, NormalPagePriority | MdlMappingNoExecute);
    if (!mapped)
        return STATUS_INSUFFICIENT_RESOURCES;

    NTSTATUS status = dma->CreateCommonBufferFromMdl(Device->Adapter, mdl, &access, 1, &start);
    if (!NT_SUCCESS(status))
        return status;
    status = EduTransfer(Device, (PHYSICAL_ADDRESS){.QuadPart = start.QuadPart + part->Offset}, 0,
                         part->Length, ToDevice);
    dma->FreeCommonBuffer(Device->Adapter, MmGetMdlByteCount(mdl), start, mapped, TRUE);
    if (NT_SUCCESS(status))
        Irp->IoStatus.Information = part->Length;
    return status;
}

typedef struct LIST_REQUEST {
    KEVENT Granted;
    PSCATTER_GATHER_LIST List;
} LIST_REQUEST;

static VOID ListGranted(PDEVICE_OBJECT DeviceObject, PIRP Irp, PSCATTER_GATHER_LIST List,
                        PVOID Context)
{
    LIST_REQUEST *request = Context;

    UNREFERENCED_PARAMETER(DeviceObject);
    UNREFERENCED_PARAMETER(Irp);
    request->List = List;
    KeSetEvent(&request->Granted, IO_NO_INCREMENT, FALSE);
}

static NTSTATUS GetList(EDU_DEVICE *Device, PMDL Mdl, BOOLEAN ToDevice, PSCATTER_GATHER_LIST *List)
{
    LIST_REQUEST request = {.List = NULL};
    KIRQL irql;

    KeInitializeEvent(&request.Granted, NotificationEvent, FALSE);
    KeRaiseIrql(DISPATCH_LEVEL, &irql);

    NTSTATUS status = Device->Adapter->DmaOperations->GetScatterGatherList(
        Device->Adapter, Device->Self, Mdl, MmGetMdlVirtualAddress(Mdl), MmGetMdlByteCount(Mdl),
        ListGranted, &request, ToDevice);
    KeLowerIrql(irql);
    if (NT_SUCCESS(status))
        KeWaitForSingleObject(&request.Granted, Executive, KernelMode, FALSE, NULL);
    *List = request.List;
    return status;
}

static VOID PutList(EDU_DEVICE *Device, PSCATTER_GATHER_LIST List, BOOLEAN ToDevice)
{
    KIRQL irql;

    KeRaiseIrql(DISPATCH_LEVEL, &irql);
    Device->Adapter->DmaOperations->PutScatterGatherList(Device->Adapter, List, ToDevice);
    KeLowerIrql(irql);
}

/* Through a scatter/gather list, which bounces the pages that the device cannot reach. */
static NTSTATUS MoveDirect(EDU_DEVICE *Device, PIRP Irp, ULONG64 Offset, ULONG Length,
                           BOOLEAN ToDevice)
{
    PSCATTER_GATHER_LIST list;

    if (!FitsIn(Offset, Length, EDU_MEMORY_SIZE))
        return STATUS_INVALID_PARAMETER;

    NTSTATUS status = GetList(Device, Irp->MdlAddress, ToDevice, &list);
    if (!NT_SUCCESS(status))
        return status;
    for (ULONG i = 0; i < list->NumberOfElements && NT_SUCCESS(status); i++) {
        const SCATTER_GATHER_ELEMENT *element = &list->Elements[i];

        status = EduTransfer(Device, element->Address, (ULONG)Offset, element->Length, ToDevice);
        Offset += element->Length;
    }
    PutList(Device, list, ToDevice);
    if (NT_SUCCESS(status))
        Irp->IoStatus.Information = Length;
    return status;
}

static NTSTATUS ServeControl(EDU_DEVICE *Device, PIRP Irp, const IO_STACK_LOCATION *Stack)
{
    ULONG inputLength = Stack->Parameters.DeviceIoControl.InputBufferLength;

    switch (Stack->Parameters.DeviceIoControl.IoControlCode) {
    case IOCTL_EDU_PUT:
        return MoveStaged(Device, Irp, inputLength, TRUE);
    case IOCTL_EDU_GET:
        return MoveStaged(Device, Irp, Stack->Parameters.DeviceIoControl.OutputBufferLength, FALSE);
    case IOCTL_EDU_PUT_PAGES:
        return MovePages(Device, Irp, inputLength, TRUE);
    case IOCTL_EDU_GET_PAGES:
        return MovePages(Device, Irp, inputLength, FALSE);
    default:
        return STATUS_INVALID_DEVICE_REQUEST;
    }
}

NTSTATUS EduServe(EDU_DEVICE *Device, PIRP Irp)
{
    const IO_STACK_LOCATION *stack = IoGetCurrentIrpStackLocation(Irp);

    switch (stack->MajorFunction) {
    case IRP_MJ_READ:
        return MoveDirect(Device, Irp, (ULONG64)stack->Parameters.Read.ByteOffset.QuadPart,
                          stack->Parameters.Read.Length, FALSE);
    case IRP_MJ_WRITE:
        return MoveDirect(Device, Irp, (ULONG64)stack->Parameters.Write.ByteOffset.QuadPart,
                          stack->Parameters.Write.Length, TRUE);
    default:
        return ServeControl(Device, Irp, stack);
    }
}
