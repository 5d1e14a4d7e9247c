/* The DMA engine and its interrupt. */
#include "edu.h"

#ifndef EDU_TIMEOUT_MS
#define EDU_TIMEOUT_MS 10000
#endif

static ULONG Read32(EDU_DEVICE *Device, ULONG Register)
{
    return READ_REGISTER_ULONG((PULONG)(Device->Registers + Register));
}

static VOID Write32(EDU_DEVICE *Device, ULONG Register, ULONG Value)
{
    WRITE_REGISTER_ULONG((PULONG)(Device->Registers + Register), Value);
}

static VOID Write64(EDU_DEVICE *Device, ULONG Register, ULONG64 Value)
{
    WRITE_REGISTER_ULONG64((PULONG64)(Device->Registers + Register), Value);
}

/* A line may be shared, and a device that has been pulled out reads as all ones. */
static BOOLEAN ServiceLine(PKINTERRUPT Interrupt, PVOID Context)
{
    EDU_DEVICE *device = Context;
    ULONG causes = Read32(device, EDU_INTERRUPT_STATUS);

    UNREFERENCED_PARAMETER(Interrupt);
    if (causes == 0 || causes == MAXULONG)
        return FALSE;
    Write32(device, EDU_INTERRUPT_ACKNOWLEDGE, causes);
    if (causes & EDU_INTERRUPT_DMA)
        IoRequestDpc(device->Self, NULL, device);
    return TRUE;
}

static BOOLEAN ServiceMessage(PKINTERRUPT Interrupt, PVOID Context, ULONG Message)
{
    UNREFERENCED_PARAMETER(Message);
    return ServiceLine(Interrupt, Context);
}

static VOID TransferDpc(PKDPC Dpc, PDEVICE_OBJECT DeviceObject, PIRP Irp, PVOID Context)
{
    UNREFERENCED_PARAMETER(Dpc);
    UNREFERENCED_PARAMETER(DeviceObject);
    UNREFERENCED_PARAMETER(Irp);
    KeSetEvent(&((EDU_DEVICE *)Context)->TransferDone, IO_NO_INCREMENT, FALSE);
}

static NTSTATUS ConnectInterrupt(EDU_DEVICE *Device)
{
    IO_CONNECT_INTERRUPT_PARAMETERS connect = {
        .Version = CONNECT_MESSAGE_BASED,
        .MessageBased = {.PhysicalDeviceObject = Device->Pdo,
                         .ConnectionContext.Generic = &Device->Interrupt.ConnectionContext.Generic,
                         .MessageServiceRoutine = ServiceMessage,
                         .ServiceContext = Device,
                         .FallBackServiceRoutine = ServiceLine},
    };
    NTSTATUS status = IoConnectInterruptEx(&connect);

    Device->Interrupt.Version = NT_SUCCESS(status) ? connect.Version : 0;
    return status;
}

NTSTATUS EduStartEngine(EDU_DEVICE *Device)
{
    if (Read32(Device, EDU_IDENTITY) != EDU_IDENTITY_VALUE)
        return STATUS_DEVICE_CONFIGURATION_ERROR;

    /* The device has no reset, so it may still be signalling for an earlier driver. */
    Write32(Device, EDU_INTERRUPT_ACKNOWLEDGE, MAXULONG);
    Device->Hung = FALSE;
    KeInitializeEvent(&Device->TransferDone, SynchronizationEvent, FALSE);
    IoInitializeDpcRequest(Device->Self, TransferDpc);
    return ConnectInterrupt(Device);
}

VOID EduStopEngine(EDU_DEVICE *Device)
{
    if (!Device->Interrupt.Version)
        return;
    IoDisconnectInterruptEx(&Device->Interrupt);
    Device->Interrupt.Version = 0;
    KeFlushQueuedDpcs();
}

/* The only way to keep a transfer that has not ended away from pages that are about to go. */
static VOID CutOffFromBus(EDU_DEVICE *Device)
{
    const ULONG offset = FIELD_OFFSET(PCI_COMMON_HEADER, Command);
    PBUS_INTERFACE_STANDARD bus = &Device->Bus;
    USHORT command = 0;

    bus->GetBusData(bus->Context, PCI_WHICHSPACE_CONFIG, &command, offset, sizeof command);
    command &= ~PCI_ENABLE_BUS_MASTER;
    bus->SetBusData(bus->Context, PCI_WHICHSPACE_CONFIG, &command, offset, sizeof command);
    Device->Hung = TRUE;
}

NTSTATUS EduTransfer(EDU_DEVICE *Device, PHYSICAL_ADDRESS Ram, ULONG MemoryOffset, ULONG Length,
                     BOOLEAN ToDevice)
{
    LARGE_INTEGER timeout = {.QuadPart = -10000LL * EDU_TIMEOUT_MS};

    if (Device->Hung)
        return STATUS_IO_DEVICE_ERROR;
    Write64(Device, ToDevice ? EDU_SOURCE : EDU_DESTINATION, (ULONG64)Ram.QuadPart);
    Write64(Device, ToDevice ? EDU_DESTINATION : EDU_SOURCE, EDU_MEMORY_BASE + MemoryOffset);
    Write64(Device, EDU_COUNT, Length);
    Write64(Device, EDU_COMMAND,
            EDU_COMMAND_RUN | EDU_COMMAND_INTERRUPT | (ToDevice ? 0 : EDU_COMMAND_TO_RAM));
    if (KeWaitForSingleObject(&Device->TransferDone, Executive, KernelMode, FALSE, &timeout) !=
        STATUS_TIMEOUT)
        return STATUS_SUCCESS;
    CutOffFromBus(Device);
    return STATUS_IO_TIMEOUT;
}
