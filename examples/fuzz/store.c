/* The driver under the fuzzer. -DPLANT_FAULT gives it a fault to find. */
#include <wdm.h>

#include "store.h"

#define STORE_TAG 'rotS'

typedef struct BLOCK {
    PUCHAR Bytes;
    ULONG Size;
} BLOCK;

typedef struct STORE {
    FAST_MUTEX Lock;
    BLOCK Blocks[STORE_SLOTS];
} STORE;

DRIVER_INITIALIZE DriverEntry;

static NTSTATUS Complete(PIRP Irp, NTSTATUS Status)
{
    Irp->IoStatus.Status = Status;
    IoCompleteRequest(Irp, IO_NO_INCREMENT);
    return Status;
}

static VOID Empty(BLOCK *Block)
{
    if (Block->Bytes)
        ExFreePoolWithTag(Block->Bytes, STORE_TAG);
    *Block = (BLOCK){NULL, 0};
}

static NTSTATUS Resize(BLOCK *Block, ULONG Size)
{
    if (Size == 0 || Size > STORE_LARGEST_BLOCK)
        return STATUS_INVALID_PARAMETER;

    PUCHAR bytes = ExAllocatePool2(POOL_FLAG_PAGED, Size, STORE_TAG);
    if (!bytes)
        return STATUS_INSUFFICIENT_RESOURCES;
    Empty(Block);
    *Block = (BLOCK){bytes, Size};
    return STATUS_SUCCESS;
}

static NTSTATUS CopyDirect(PMDL Mdl, PUCHAR Bytes, BOOLEAN Write)
{
    PUCHAR buffer = MmGetSystemAddressForMdlSafe(Mdl, NormalPagePriority | MdlMappingNoExecute);

    if (!buffer)
        return STATUS_INSUFFICIENT_RESOURCES;
    RtlCopyMemory(Write ? Bytes : buffer, Write ? buffer : Bytes, MmGetMdlByteCount(Mdl));
    return STATUS_SUCCESS;
}

static NTSTATUS CopyWithUser(PVOID To, PVOID From, ULONG Length, BOOLEAN ToUser)
{
    __try {
        if (ToUser)
            ProbeForWrite(To, Length, 1);
        else
            ProbeForRead(From, Length, 1);
        RtlCopyMemory(To, From, Length);
    } __except (EXCEPTION_EXECUTE_HANDLER) {
        return GetExceptionCode();
    }
    return STATUS_SUCCESS;
}

static NTSTATUS Serve(BLOCK *Block, ULONG Number, PIRP Irp, const IO_STACK_LOCATION *Stack)
{
    ULONG code = Stack->Parameters.DeviceIoControl.IoControlCode;
    ULONG length = Stack->Parameters.DeviceIoControl.OutputBufferLength;

    if (code == IOCTL_STORE_RESIZE)
        return Resize(Block, Number);
    if (code != IOCTL_STORE_WRITE && code != IOCTL_STORE_READ && code != IOCTL_STORE_PEEK)
        return STATUS_INVALID_DEVICE_REQUEST;
    if (length == 0 || length > Block->Size || Number > Block->Size - length)
        return STATUS_INVALID_PARAMETER;
    Irp->IoStatus.Information = length;
    return code == IOCTL_STORE_PEEK
               ? CopyWithUser(Irp->UserBuffer, Block->Bytes + Number, length, TRUE)
               : CopyDirect(Irp->MdlAddress, Block->Bytes + Number, code == IOCTL_STORE_WRITE);
}

static NTSTATUS Capture(STORE_REQUEST *Request, PIRP Irp, const IO_STACK_LOCATION *Stack)
{
    if (Stack->Parameters.DeviceIoControl.InputBufferLength < sizeof *Request)
        return STATUS_BUFFER_TOO_SMALL;
    if (METHOD_FROM_CTL_CODE(Stack->Parameters.DeviceIoControl.IoControlCode) == METHOD_NEITHER)
        return CopyWithUser(Request, Stack->Parameters.DeviceIoControl.Type3InputBuffer,
                            sizeof *Request, FALSE);
    *Request = *(STORE_REQUEST *)Irp->AssociatedIrp.SystemBuffer;
    return STATUS_SUCCESS;
}

static NTSTATUS DispatchControl(PDEVICE_OBJECT DeviceObject, PIRP Irp)
{
    const IO_STACK_LOCATION *stack = IoGetCurrentIrpStackLocation(Irp);
    STORE *store = DeviceObject->DeviceExtension;
    STORE_REQUEST request = {0};
    NTSTATUS status = Capture(&request, Irp, stack);

    if (!NT_SUCCESS(status))
        return Complete(Irp, status);
    if (request.Slot >= STORE_SLOTS) {
#ifdef PLANT_FAULT
        return STATUS_INVALID_PARAMETER;
#else
        return Complete(Irp, STATUS_INVALID_PARAMETER);
#endif
    }
    ExAcquireFastMutex(&store->Lock);
    status = Serve(&store->Blocks[request.Slot], request.Number, Irp, stack);
    ExReleaseFastMutex(&store->Lock);
    return Complete(Irp, status);
}

static NTSTATUS DispatchCreateClose(PDEVICE_OBJECT DeviceObject, PIRP Irp)
{
    UNREFERENCED_PARAMETER(DeviceObject);
    return Complete(Irp, STATUS_SUCCESS);
}

static VOID Unload(PDRIVER_OBJECT DriverObject)
{
    STORE *store = DriverObject->DeviceObject->DeviceExtension;

    for (ULONG slot = 0; slot < STORE_SLOTS; slot++)
        Empty(&store->Blocks[slot]);
    IoDeleteDevice(DriverObject->DeviceObject);
}

NTSTATUS DriverEntry(PDRIVER_OBJECT DriverObject, PUNICODE_STRING RegistryPath)
{
    UNICODE_STRING name = RTL_CONSTANT_STRING(L"\\Device\\Store");
    PDEVICE_OBJECT device;
    NTSTATUS status = IoCreateDevice(DriverObject, sizeof(STORE), &name, FILE_DEVICE_UNKNOWN,
                                     FILE_DEVICE_SECURE_OPEN, FALSE, &device);

    UNREFERENCED_PARAMETER(RegistryPath);
    if (!NT_SUCCESS(status))
        return status;
    ExInitializeFastMutex(&((STORE *)device->DeviceExtension)->Lock);
    DriverObject->MajorFunction[IRP_MJ_CREATE] = DispatchCreateClose;
    DriverObject->MajorFunction[IRP_MJ_CLOSE] = DispatchCreateClose;
    DriverObject->MajorFunction[IRP_MJ_DEVICE_CONTROL] = DispatchControl;
    DriverObject->DriverUnload = Unload;
    return STATUS_SUCCESS;
}
