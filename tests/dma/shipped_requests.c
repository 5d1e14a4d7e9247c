/*
 * The shipped faults that need a device stack and requests: a plug and play driver that reads by
 * scatter/gather list, and its test. The argument names the fault; without one it is correct.
 */
#include <pinion.h>
#include <string.h>

#define IOCTL_RESET CTL_CODE(FILE_DEVICE_UNKNOWN, 0x800, METHOD_BUFFERED, FILE_ANY_ACCESS)
#define FAULT(Name) (strcmp(Fault, #Name) == 0)

static const char *Fault = "";

/* The hardware's registers. */
static struct {
    BOOLEAN Armed;
    PHYSICAL_ADDRESS Buffer;
} Registers;

typedef struct {
    PDEVICE_OBJECT Pdo, Lower;
    PDMA_ADAPTER Adapter;
    PIRP Read;
    PSCATTER_GATHER_LIST List;
} EXTENSION;

static NTSTATUS Complete(PIRP Irp, NTSTATUS Status)
{
    Irp->IoStatus.Status = Status;
    Irp->IoStatus.Information = 0;
    IoCompleteRequest(Irp, IO_NO_INCREMENT);
    return Status;
}

static VOID Arm(PDEVICE_OBJECT Device, PIRP Unused, PSCATTER_GATHER_LIST List, PVOID Irp)
{
    EXTENSION *Extension = Device->DeviceExtension;

    UNREFERENCED_PARAMETER(Unused);
    Extension->Read = Irp;
    Extension->List = List;
    Registers.Buffer = List->Elements[0].Address;
    Registers.Armed = TRUE;
}

static NTSTATUS Read(PDEVICE_OBJECT Device, PIRP Irp)
{
    PDMA_ADAPTER Adapter = ((EXTENSION *)Device->DeviceExtension)->Adapter;
    PMDL Mdl = Irp->MdlAddress;

    if (!Mdl || MmGetMdlByteCount(Mdl) > PAGE_SIZE)
        return Complete(Irp, STATUS_INVALID_PARAMETER);
    IoMarkIrpPending(Irp);

    KIRQL Irql = KeRaiseIrqlToDpcLevel();
    NTSTATUS Status = Adapter->DmaOperations->GetScatterGatherList(
        Adapter, Device, Mdl, MmGetMdlVirtualAddress(Mdl), MmGetMdlByteCount(Mdl), Arm, Irp, FALSE);
    KeLowerIrql(Irql);
    if (!NT_SUCCESS(Status))
        Complete(Irp, Status);
    return STATUS_PENDING;
}

static VOID AbortRead(EXTENSION *Extension)
{
    PDMA_OPERATIONS Dma = Extension->Adapter->DmaOperations;
    KIRQL Irql = KeRaiseIrqlToDpcLevel();

    if (!FAULT(NotStopped))
        Registers.Armed = FALSE;
    if (!FAULT(NotPut))
        Dma->PutScatterGatherList(Extension->Adapter, Extension->List, FALSE); /* put */
    KeLowerIrql(Irql);
    Extension->Read->IoStatus.Status = STATUS_CANCELLED;
    IoCompleteRequest(Extension->Read, IO_NO_INCREMENT); /* complete */
    Extension->Read = NULL;
}

static NTSTATUS Reset(PDEVICE_OBJECT Device, PIRP Irp)
{
    EXTENSION *Extension = Device->DeviceExtension;

    if (Extension->Read)
        AbortRead(Extension);
    return Complete(Irp, STATUS_SUCCESS);
}

static NTSTATUS OpenOrClose(PDEVICE_OBJECT Device, PIRP Irp)
{
    UNREFERENCED_PARAMETER(Device);
    return Complete(Irp, STATUS_SUCCESS);
}

static NTSTATUS Start(PDEVICE_OBJECT Device)
{
    EXTENSION *Extension = Device->DeviceExtension;
    PDEVICE_OBJECT Owner = FAULT(OwnDevice) ? Device : Extension->Pdo;
    DEVICE_DESCRIPTION Description = {.Version = DEVICE_DESCRIPTION_VERSION2,
                                      .Master = TRUE,
                                      .ScatterGather = TRUE,
                                      .Dma64BitAddresses = TRUE,
                                      .MaximumLength = PAGE_SIZE};
    ULONG MapRegisters;

    Extension->Adapter = IoGetDmaAdapter(Owner, &Description, &MapRegisters); /* own-device */
    return Extension->Adapter ? STATUS_SUCCESS : STATUS_INSUFFICIENT_RESOURCES;
}

static NTSTATUS Pnp(PDEVICE_OBJECT Device, PIRP Irp)
{
    EXTENSION *Extension = Device->DeviceExtension;
    UCHAR Minor = IoGetCurrentIrpStackLocation(Irp)->MinorFunction;

    if (Minor == IRP_MN_START_DEVICE) {
        IoForwardIrpSynchronously(Extension->Lower, Irp);
        return Complete(Irp,
                        NT_SUCCESS(Irp->IoStatus.Status) ? Start(Device) : Irp->IoStatus.Status);
    }
    if (Minor == IRP_MN_REMOVE_DEVICE && Extension->Adapter)
        Extension->Adapter->DmaOperations->PutDmaAdapter(Extension->Adapter);
    if (Minor == IRP_MN_QUERY_REMOVE_DEVICE || Minor == IRP_MN_REMOVE_DEVICE)
        Irp->IoStatus.Status = STATUS_SUCCESS;
    IoSkipCurrentIrpStackLocation(Irp);

    NTSTATUS Status = IoCallDriver(Extension->Lower, Irp);
    if (Minor == IRP_MN_REMOVE_DEVICE) {
        IoDetachDevice(Extension->Lower);
        IoDeleteDevice(Device);
    }
    return Status;
}

static NTSTATUS AddDevice(PDRIVER_OBJECT Driver, PDEVICE_OBJECT Pdo)
{
    UNICODE_STRING Name = RTL_CONSTANT_STRING(u"\\Device\\Reader");
    PDEVICE_OBJECT Device;
    NTSTATUS Status =
        IoCreateDevice(Driver, sizeof(EXTENSION), &Name, FILE_DEVICE_UNKNOWN, 0, FALSE, &Device);

    if (!NT_SUCCESS(Status))
        return Status;

    EXTENSION *Extension = Device->DeviceExtension;
    Extension->Pdo = Pdo;
    Extension->Lower = IoAttachDeviceToDeviceStack(Device, Pdo);
    if (!Extension->Lower) {
        IoDeleteDevice(Device);
        return STATUS_NO_SUCH_DEVICE;
    }
    Device->Flags |= DO_DIRECT_IO | DO_POWER_PAGABLE;
    Device->Flags &= ~DO_DEVICE_INITIALIZING;
    return STATUS_SUCCESS;
}

static VOID Unload(PDRIVER_OBJECT Driver)
{
    UNREFERENCED_PARAMETER(Driver);
}

static NTSTATUS Entry(PDRIVER_OBJECT Driver, PUNICODE_STRING RegistryPath)
{
    UNREFERENCED_PARAMETER(RegistryPath);
    Driver->DriverExtension->AddDevice = AddDevice;
    Driver->DriverUnload = Unload;
    Driver->MajorFunction[IRP_MJ_CREATE] = OpenOrClose;
    Driver->MajorFunction[IRP_MJ_CLOSE] = OpenOrClose;
    Driver->MajorFunction[IRP_MJ_READ] = Read;
    Driver->MajorFunction[IRP_MJ_DEVICE_CONTROL] = Reset;
    Driver->MajorFunction[IRP_MJ_PNP] = Pnp;
    return STATUS_SUCCESS;
}

/* A read waits for a frame, the device is reset, and then the frame arrives. */
static bool reset_during_a_read(PDEVICE_OBJECT pdo, PFILE_OBJECT file)
{
    void *buffer = pinion_user_alloc(64);
    struct pinion_request *read = pinion_begin_read(file, buffer, 64, 0);

    pinion_drain();
    pinion_set_faults(false); /* nothing else would end the read */
    pinion_ioctl(file, IOCTL_RESET, NULL, 0, NULL, 0, NULL);

    NTSTATUS status = pinion_wait(read, NULL);
    if (Registers.Armed)
        pinion_dma_write(pdo, Registers.Buffer, "frame", 6);
    return status == STATUS_CANCELLED;
}

int main(int argc, char **argv)
{
    PDRIVER_OBJECT driver;
    PFILE_OBJECT file;

    if (argc > 1)
        Fault = argv[1];
    pinion_boot(NULL);

    PDEVICE_OBJECT pdo = pinion_device(NULL);
    bool passed =
        NT_SUCCESS(pinion_load_driver("reader", Entry, &driver)) &&
        NT_SUCCESS(pinion_add_device(driver, pdo)) && NT_SUCCESS(pinion_start_device(pdo)) &&
        NT_SUCCESS(pinion_open("\\Device\\Reader", &file)) && reset_during_a_read(pdo, file);
    return pinion_shutdown() || !passed;
}
