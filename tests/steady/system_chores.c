/* Threads and work items, and a whole driver's life. */
#include "steady/chores.h"

#define IOCTL_STAMP CTL_CODE(FILE_DEVICE_UNKNOWN, 0x800, METHOD_OUT_DIRECT, FILE_ANY_ACCESS)

static UNICODE_STRING device_name = RTL_CONSTANT_STRING(u"\\Device\\Chore");
static UNICODE_STRING link_name = RTL_CONSTANT_STRING(u"\\DosDevices\\Chore");

static VOID set_event(PVOID event)
{
    KeSetEvent(event, IO_NO_INCREMENT, FALSE);
}

NTSTATUS run_thread(unsigned seed)
{
    KEVENT has_run;
    HANDLE handle;
    PVOID thread;

    (void)seed;
    KeInitializeEvent(&has_run, NotificationEvent, FALSE);
    RETURN_IF_FAILED(
        PsCreateSystemThread(&handle, THREAD_ALL_ACCESS, NULL, NULL, NULL, set_event, &has_run));
    EXPECT(
        NT_SUCCESS(ObReferenceObjectByHandle(handle, 0, *PsThreadType, KernelMode, &thread, NULL)));
    ZwClose(handle);
    await(thread);
    ObDereferenceObject(thread);
    EXPECT(KeReadStateEvent(&has_run));
    return STATUS_SUCCESS;
}

static VOID queue_item(PKDPC dpc, PVOID item, PVOID first, PVOID second)
{
    (void)dpc, (void)first, (void)second;
    ExQueueWorkItem(item, DelayedWorkQueue);
}

NTSTATUS run_work(unsigned seed)
{
    WORK_QUEUE_ITEM item;
    KEVENT has_run;
    KDPC dpc;

    (void)seed;
    KeInitializeEvent(&has_run, NotificationEvent, FALSE);
    ExInitializeWorkItem(&item, set_event, &has_run);
    KeInitializeDpc(&dpc, queue_item, &item);
    KeInsertQueueDpc(&dpc, NULL, NULL);
    await(&has_run);
    return STATUS_SUCCESS;
}

static NTSTATUS complete(PIRP irp, NTSTATUS status)
{
    irp->IoStatus = (IO_STATUS_BLOCK){.Status = status};
    IoCompleteRequest(irp, IO_NO_INCREMENT);
    return status;
}

static NTSTATUS on_open_or_close(PDEVICE_OBJECT device, PIRP irp)
{
    (void)device;
    return complete(irp, STATUS_SUCCESS);
}

static NTSTATUS on_control(PDEVICE_OBJECT device, PIRP irp)
{
    void *output =
        MmGetSystemAddressForMdlSafe(irp->MdlAddress, NormalPagePriority | MdlMappingNoExecute);

    (void)device;
    if (output)
        stamp(output, irp->MdlAddress->ByteCount, *(unsigned *)irp->AssociatedIrp.SystemBuffer);
    return complete(irp, output ? STATUS_SUCCESS : NO_RESOURCES);
}

static VOID unload(PDRIVER_OBJECT driver)
{
    EXPECT(NT_SUCCESS(IoDeleteSymbolicLink(&link_name)));
    IoDeleteDevice(driver->DeviceObject);
}

static NTSTATUS use_registry(PCWSTR path)
{
    ULONG written = 7, read = 0;
    RTL_QUERY_REGISTRY_TABLE table[2] = {
        {.Flags = RTL_QUERY_REGISTRY_DIRECT | RTL_QUERY_REGISTRY_TYPECHECK,
         .Name = (PWSTR)u"Depth",
         .EntryContext = &read,
         .DefaultType = REG_DWORD << RTL_QUERY_REGISTRY_TYPECHECK_SHIFT}};

    RETURN_IF_FAILED(RtlWriteRegistryValue(RTL_REGISTRY_ABSOLUTE, path, u"Depth", REG_DWORD,
                                           &written, sizeof written));
    RETURN_IF_FAILED(RtlQueryRegistryValues(RTL_REGISTRY_ABSOLUTE, path, table, NULL, NULL));
    EXPECT(read == written);
    return STATUS_SUCCESS;
}

static NTSTATUS driver_entry(PDRIVER_OBJECT driver, PUNICODE_STRING registry_path)
{
    PDEVICE_OBJECT device;

    RETURN_IF_FAILED(use_registry(registry_path->Buffer));
    RETURN_IF_FAILED(
        IoCreateDevice(driver, 0, &device_name, FILE_DEVICE_UNKNOWN, 0, FALSE, &device));
    driver->MajorFunction[IRP_MJ_CREATE] = driver->MajorFunction[IRP_MJ_CLOSE] = on_open_or_close;
    driver->MajorFunction[IRP_MJ_DEVICE_CONTROL] = on_control;
    driver->DriverUnload = unload;

    NTSTATUS status = IoCreateSymbolicLink(&link_name, &device_name);
    if (!NT_SUCCESS(status))
        IoDeleteDevice(device);
    return status;
}

static NTSTATUS use_device(unsigned seed)
{
    UCHAR output[2 * PAGE_SIZE];
    PFILE_OBJECT file;

    RETURN_IF_FAILED(pinion_open("\\\\.\\Chore", &file));

    NTSTATUS status =
        pinion_ioctl(file, IOCTL_STAMP, &seed, sizeof seed, output, sizeof output, NULL);
    EXPECT(!NT_SUCCESS(status) || has_stamp(output, sizeof output, seed));
    pinion_close(file);
    return status;
}

NTSTATUS drive_device(unsigned seed)
{
    PDRIVER_OBJECT driver;

    RETURN_IF_FAILED(pinion_load_driver("chore", driver_entry, &driver));

    NTSTATUS status = use_device(seed);
    EXPECT(NT_SUCCESS(pinion_unload_driver(driver)));
    return status;
}
