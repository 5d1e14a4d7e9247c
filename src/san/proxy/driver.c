/* The driver's life, and that of its one device, which sits on the NIC's stack. */
#include "proxy.h"

NTSTATUS SanComplete(PIRP Irp, NTSTATUS Status, ULONG Written)
{
    Irp->IoStatus.Status = Status;
    Irp->IoStatus.Information = NT_SUCCESS(Status) ? Written : 0;
    IoCompleteRequest(Irp, IO_NO_INCREMENT);
    return Status;
}

static NTSTATUS PassDown(PDEVICE_OBJECT DeviceObject, PIRP Irp)
{
    const SAN_DEVICE *device = DeviceObject->DeviceExtension;

    IoSkipCurrentIrpStackLocation(Irp);
    return IoCallDriver(device->Lower, Irp);
}

static NTSTATUS Start(SAN_DEVICE *Device, PIRP Irp)
{
    NTSTATUS status =
        IoForwardIrpSynchronously(Device->Lower, Irp) ? Irp->IoStatus.Status : STATUS_UNSUCCESSFUL;

    /* The adapter outlasts a stop, as the common buffers that applications have mapped must. */
    if (NT_SUCCESS(status) && Device->Dma == NULL)
        status = SanGetDmaAdapter(Device);
    InterlockedExchange(&Device->IsPresent, NT_SUCCESS(status));
    return SanComplete(Irp, status, 0);
}

/* It comes only after the last handle has closed, so no session has anything left. */
static NTSTATUS Remove(PDEVICE_OBJECT DeviceObject, PIRP Irp)
{
    SAN_DEVICE *device = DeviceObject->DeviceExtension;

    InterlockedExchange(&device->IsPresent, FALSE);
    if (device->Dma != NULL)
        device->Dma->DmaOperations->PutDmaAdapter(device->Dma);
    Irp->IoStatus.Status = STATUS_SUCCESS;

    NTSTATUS status = PassDown(DeviceObject, Irp);
    IoDetachDevice(device->Lower);
    IoDeleteDevice(DeviceObject);
    return status;
}

static NTSTATUS DispatchPnp(PDEVICE_OBJECT DeviceObject, PIRP Irp)
{
    SAN_DEVICE *device = DeviceObject->DeviceExtension;

    switch (IoGetCurrentIrpStackLocation(Irp)->MinorFunction) {
    case IRP_MN_START_DEVICE:
        return Start(device, Irp);
    case IRP_MN_REMOVE_DEVICE:
        return Remove(DeviceObject, Irp);
    case IRP_MN_SURPRISE_REMOVAL:
        InterlockedExchange(&device->IsPresent, FALSE);
        Irp->IoStatus.Status = STATUS_SUCCESS;
        break;
    case IRP_MN_QUERY_STOP_DEVICE:
    case IRP_MN_CANCEL_STOP_DEVICE:
    case IRP_MN_STOP_DEVICE:
    case IRP_MN_QUERY_REMOVE_DEVICE:
    case IRP_MN_CANCEL_REMOVE_DEVICE:
        Irp->IoStatus.Status = STATUS_SUCCESS;
        break;
    default:
        break;
    }
    return PassDown(DeviceObject, Irp);
}

static NTSTATUS AddDevice(PDRIVER_OBJECT DriverObject, PDEVICE_OBJECT Pdo)
{
    UNICODE_STRING name = RTL_CONSTANT_STRING(L"" SAN_DEVICE_NAME);
    PDEVICE_OBJECT self;
    NTSTATUS status = IoCreateDevice(DriverObject, sizeof(SAN_DEVICE), &name, FILE_DEVICE_NETWORK,
                                     FILE_DEVICE_SECURE_OPEN, FALSE, &self);

    if (!NT_SUCCESS(status))
        return status;

    SAN_DEVICE *device = self->DeviceExtension;
    device->Pdo = Pdo;
    device->Lower = IoAttachDeviceToDeviceStack(self, Pdo);
    if (device->Lower == NULL) {
        IoDeleteDevice(self);
        return STATUS_NO_SUCH_DEVICE;
    }
    self->Flags |= DO_DIRECT_IO | DO_POWER_PAGABLE;
    self->Flags &= ~DO_DEVICE_INITIALIZING;
    return STATUS_SUCCESS;
}

static VOID Unload(PDRIVER_OBJECT DriverObject)
{
    UNREFERENCED_PARAMETER(DriverObject);
    SanStopSessions();
}

NTSTATUS DriverEntry(PDRIVER_OBJECT DriverObject, PUNICODE_STRING RegistryPath)
{
    UNREFERENCED_PARAMETER(RegistryPath);
    DriverObject->DriverExtension->AddDevice = AddDevice;
    DriverObject->DriverUnload = Unload;
    DriverObject->MajorFunction[IRP_MJ_CREATE] = SanCreate;
    DriverObject->MajorFunction[IRP_MJ_CLEANUP] = SanCleanup;
    DriverObject->MajorFunction[IRP_MJ_CLOSE] = SanClose;
    DriverObject->MajorFunction[IRP_MJ_DEVICE_CONTROL] = SanDeviceControl;
    DriverObject->MajorFunction[IRP_MJ_PNP] = DispatchPnp;
    DriverObject->MajorFunction[IRP_MJ_POWER] = PassDown;
    DriverObject->MajorFunction[IRP_MJ_SYSTEM_CONTROL] = PassDown;
    return SanStartSessions();
}
