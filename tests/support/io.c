#include "support/io.h"

PIRP held_irp;

NTSTATUS complete_irp(PIRP irp, NTSTATUS status, ULONG_PTR information)
{
    irp->IoStatus.Status = status;
    irp->IoStatus.Information = information;
    IoCompleteRequest(irp, IO_NO_INCREMENT);
    return status;
}

NTSTATUS succeed(PDEVICE_OBJECT device, PIRP irp)
{
    (void)device;
    return complete_irp(irp, STATUS_SUCCESS, 0);
}

NTSTATUS pass_down(PDEVICE_OBJECT device, PIRP irp)
{
    IoSkipCurrentIrpStackLocation(irp);
    return IoCallDriver(LOWER(device), irp);
}

NTSTATUS hold(PDEVICE_OBJECT device, PIRP irp)
{
    (void)device;
    IoMarkIrpPending(irp);
    held_irp = irp;
    return STATUS_PENDING;
}

static void delete_device(PDEVICE_OBJECT device)
{
    if (LOWER(device))
        IoDetachDevice(LOWER(device));
    IoDeleteDevice(device);
}

static VOID delete_devices(PDRIVER_OBJECT driver)
{
    while (driver->DeviceObject)
        delete_device(driver->DeviceObject);
}

static NTSTATUS enter(PDRIVER_OBJECT driver, PUNICODE_STRING path)
{
    (void)path;
    driver->DriverUnload = delete_devices;
    return STATUS_SUCCESS;
}

PDRIVER_OBJECT load_bare_driver(const char *name, PDRIVER_DISPATCH dispatch)
{
    PDRIVER_OBJECT driver;

    assert_success(pinion_load_driver(name, enter, &driver));
    for (int major = 0; major <= IRP_MJ_MAXIMUM_FUNCTION; major++) {
        bool is_file = major == IRP_MJ_CREATE || major == IRP_MJ_CLEANUP || major == IRP_MJ_CLOSE;

        driver->MajorFunction[major] = is_file ? succeed : dispatch;
    }
    return driver;
}

PDEVICE_OBJECT create_device(PDRIVER_OBJECT driver, PUNICODE_STRING name, ULONG flags)
{
    PDEVICE_OBJECT device;

    assert_success(IoCreateDevice(driver, sizeof(PDEVICE_OBJECT), name, FILE_DEVICE_UNKNOWN, 0,
                                  FALSE, &device));
    device->Flags = (device->Flags | flags) & ~DO_DEVICE_INITIALIZING;
    return device;
}

static PDEVICE_OBJECT create_attached(PDRIVER_OBJECT driver, PDEVICE_OBJECT target)
{
    PDEVICE_OBJECT device =
        create_device(driver, NULL, target->Flags & (DO_BUFFERED_IO | DO_DIRECT_IO));

    LOWER(device) = required(IoAttachDeviceToDeviceStack(device, target));
    return device;
}

PDEVICE_OBJECT load_filter(const char *name, PDEVICE_OBJECT target, PDRIVER_DISPATCH dispatch)
{
    return create_attached(load_bare_driver(name, dispatch), target);
}

PFILE_OBJECT boot_and_open(const char *machine, PDRIVER_DISPATCH dispatch, ULONG flags)
{
    PFILE_OBJECT file;

    boot(machine);
    create_device(load_bare_driver("bottom", dispatch), NAME(DEVICE_NAME), flags);
    assert_success(pinion_open(DEVICE_NAME, &file));
    return file;
}

static NTSTATUS add_device(PDRIVER_OBJECT driver, PDEVICE_OBJECT pdo)
{
    create_attached(driver, pdo);
    return STATUS_SUCCESS;
}

PDRIVER_OBJECT load_pnp_driver(const char *name, PDRIVER_DISPATCH dispatch)
{
    PDRIVER_OBJECT driver = load_bare_driver(name, dispatch);

    driver->DriverExtension->AddDevice = add_device;
    return driver;
}

NTSTATUS pass_pnp_down(PDEVICE_OBJECT device, PIRP irp)
{
    const IO_STACK_LOCATION *request = IoGetCurrentIrpStackLocation(irp);
    bool is_removal =
        request->MajorFunction == IRP_MJ_PNP && request->MinorFunction == IRP_MN_REMOVE_DEVICE;
    NTSTATUS status = pass_down(device, irp);

    if (is_removal)
        delete_device(device);
    return status;
}

struct pinion_request *begin_empty(PFILE_OBJECT file)
{
    return pinion_begin_ioctl(file, TEST_IOCTL(METHOD_BUFFERED), NULL, 0, NULL, 0);
}

NTSTATUS call_empty(PFILE_OBJECT file)
{
    return pinion_wait(begin_empty(file), NULL);
}

IO_STATUS_BLOCK send_pnp(PDEVICE_OBJECT device, const IO_STACK_LOCATION *request)
{
    IO_STATUS_BLOCK result;
    KEVENT done;

    KeInitializeEvent(&done, NotificationEvent, FALSE);

    PIRP irp =
        required(IoBuildSynchronousFsdRequest(IRP_MJ_PNP, device, NULL, 0, NULL, &done, &result));
    irp->IoStatus.Status = STATUS_NOT_SUPPORTED;
    IoGetNextIrpStackLocation(irp)->MinorFunction = request->MinorFunction;
    IoGetNextIrpStackLocation(irp)->Parameters = request->Parameters;
    IoCallDriver(device, irp);
    KeWaitForSingleObject(&done, Executive, KernelMode, FALSE, NULL);
    return result;
}
