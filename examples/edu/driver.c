/* Loading, and the life of a device under plug and play. */
#include <initguid.h>

#include "edu.h"

#define EDU_TAG ' udE'

DRIVER_INITIALIZE DriverEntry;

NTSTATUS EduComplete(PIRP Irp, NTSTATUS Status)
{
    Irp->IoStatus.Status = Status;
    IoCompleteRequest(Irp, IO_NO_INCREMENT);
    return Status;
}

static NTSTATUS PassDown(EDU_DEVICE *Device, PIRP Irp)
{
    IoSkipCurrentIrpStackLocation(Irp);
    return IoCallDriver(Device->Lower, Irp);
}

static VOID StopDevice(EDU_DEVICE *Device)
{
    EduStopThread(Device);
    EduReleaseHardware(Device);
}

/* The bus driver starts first. */
static NTSTATUS StartDevice(EDU_DEVICE *Device, PIRP Irp)
{
    PIO_STACK_LOCATION stack = IoGetCurrentIrpStackLocation(Irp);
    NTSTATUS status =
        IoForwardIrpSynchronously(Device->Lower, Irp) ? Irp->IoStatus.Status : STATUS_UNSUCCESSFUL;

    if (NT_SUCCESS(status))
        status =
            EduAcquireHardware(Device, stack->Parameters.StartDevice.AllocatedResourcesTranslated);
    if (NT_SUCCESS(status))
        status = EduStartThread(Device);
    if (NT_SUCCESS(status))
        status = IoSetDeviceInterfaceState(&Device->InterfaceName, TRUE);
    if (NT_SUCCESS(status))
        return STATUS_SUCCESS;
    StopDevice(Device);
    return status;
}

static VOID RetireDevice(EDU_DEVICE *Device)
{
    IoSetDeviceInterfaceState(&Device->InterfaceName, FALSE);
    StopDevice(Device);
    EduCloseQueue(Device);
}

static NTSTATUS RemoveDevice(EDU_DEVICE *Device, PIRP Irp)
{
    RetireDevice(Device);
    IoReleaseRemoveLockAndWait(&Device->RemoveLock, Irp);
    Irp->IoStatus.Status = STATUS_SUCCESS;

    NTSTATUS status = PassDown(Device, Irp);
    RtlFreeUnicodeString(&Device->InterfaceName);
    IoDetachDevice(Device->Lower);
    IoDeleteDevice(Device->Self);
    return status;
}

static NTSTATUS ChangeState(EDU_DEVICE *Device, PIRP Irp, UCHAR Minor)
{
    switch (Minor) {
    case IRP_MN_START_DEVICE:
        return EduComplete(Irp, StartDevice(Device, Irp));
    case IRP_MN_STOP_DEVICE:
        StopDevice(Device);
        break;
    case IRP_MN_SURPRISE_REMOVAL:
        RetireDevice(Device);
        break;
    case IRP_MN_QUERY_STOP_DEVICE:
    case IRP_MN_CANCEL_STOP_DEVICE:
    case IRP_MN_QUERY_REMOVE_DEVICE:
    case IRP_MN_CANCEL_REMOVE_DEVICE:
        break;
    default:
        return PassDown(Device, Irp);
    }
    Irp->IoStatus.Status = STATUS_SUCCESS;
    return PassDown(Device, Irp);
}

/* Plug and play, power and WMI. The device has no power states, so those two only pass through. */
static NTSTATUS DispatchSystem(PDEVICE_OBJECT DeviceObject, PIRP Irp)
{
    EDU_DEVICE *device = DeviceObject->DeviceExtension;
    PIO_STACK_LOCATION stack = IoGetCurrentIrpStackLocation(Irp);
    NTSTATUS status = IoAcquireRemoveLock(&device->RemoveLock, Irp);

    if (!NT_SUCCESS(status))
        return EduComplete(Irp, status);
    if (stack->MajorFunction != IRP_MJ_PNP)
        status = PassDown(device, Irp);
    else if (stack->MinorFunction != IRP_MN_REMOVE_DEVICE)
        status = ChangeState(device, Irp, stack->MinorFunction);
    else
        return RemoveDevice(device, Irp);
    IoReleaseRemoveLock(&device->RemoveLock, Irp);
    return status;
}

static NTSTATUS DispatchCreateClose(PDEVICE_OBJECT DeviceObject, PIRP Irp)
{
    UNREFERENCED_PARAMETER(DeviceObject);
    return EduComplete(Irp, STATUS_SUCCESS);
}

static NTSTATUS JoinStack(EDU_DEVICE *Device)
{
    NTSTATUS status = IoRegisterDeviceInterface(Device->Pdo, &GUID_DEVINTERFACE_EDU, NULL,
                                                &Device->InterfaceName);

    if (!NT_SUCCESS(status))
        return status;
    status = IoAttachDeviceToDeviceStackSafe(Device->Self, Device->Pdo, &Device->Lower);
    if (!NT_SUCCESS(status))
        RtlFreeUnicodeString(&Device->InterfaceName);
    return status;
}

static NTSTATUS AddDevice(PDRIVER_OBJECT DriverObject, PDEVICE_OBJECT Pdo)
{
    PDEVICE_OBJECT self;
    NTSTATUS status = IoCreateDevice(DriverObject, sizeof(EDU_DEVICE), NULL, FILE_DEVICE_UNKNOWN,
                                     FILE_DEVICE_SECURE_OPEN, FALSE, &self);

    if (!NT_SUCCESS(status))
        return status;

    EDU_DEVICE *device = self->DeviceExtension;
    device->Self = self;
    device->Pdo = Pdo;
    IoInitializeRemoveLock(&device->RemoveLock, EDU_TAG, 0, 0);
    EduInitializeQueue(device);
    status = JoinStack(device);
    if (!NT_SUCCESS(status)) {
        IoDeleteDevice(self);
        return status;
    }
    self->Flags |= DO_DIRECT_IO | DO_POWER_PAGABLE;
    self->Flags &= ~DO_DEVICE_INITIALIZING;
    return STATUS_SUCCESS;
}

static VOID Unload(PDRIVER_OBJECT DriverObject)
{
    UNREFERENCED_PARAMETER(DriverObject);
}

NTSTATUS DriverEntry(PDRIVER_OBJECT DriverObject, PUNICODE_STRING RegistryPath)
{
    UNREFERENCED_PARAMETER(RegistryPath);
    DriverObject->DriverExtension->AddDevice = AddDevice;
    DriverObject->DriverUnload = Unload;
    DriverObject->MajorFunction[IRP_MJ_CREATE] = DispatchCreateClose;
    DriverObject->MajorFunction[IRP_MJ_CLOSE] = DispatchCreateClose;
    DriverObject->MajorFunction[IRP_MJ_CLEANUP] = EduDispatchCleanup;
    DriverObject->MajorFunction[IRP_MJ_READ] = EduDispatchRequest;
    DriverObject->MajorFunction[IRP_MJ_WRITE] = EduDispatchRequest;
    DriverObject->MajorFunction[IRP_MJ_DEVICE_CONTROL] = EduDispatchRequest;
    DriverObject->MajorFunction[IRP_MJ_PNP] = DispatchSystem;
    DriverObject->MajorFunction[IRP_MJ_POWER] = DispatchSystem;
    DriverObject->MajorFunction[IRP_MJ_SYSTEM_CONTROL] = DispatchSystem;
    return STATUS_SUCCESS;
}
