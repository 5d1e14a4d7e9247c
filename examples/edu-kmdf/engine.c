/* The DMA engine, its interrupt, and the timer that gives up on it. */
#include "edu.h"

#ifndef EDU_TIMEOUT_MS
#define EDU_TIMEOUT_MS 10000
#endif

#define REGISTER32(Edu, Offset) ((PULONG)((Edu)->Registers + (Offset)))
#define REGISTER64(Edu, Offset) ((PULONG64)((Edu)->Registers + (Offset)))

NTSTATUS EduEnterD0(WDFDEVICE Device, WDF_POWER_DEVICE_STATE PreviousState)
{
    EDU_DEVICE *edu = EduOf(Device);

    UNREFERENCED_PARAMETER(PreviousState);
    if (READ_REGISTER_ULONG(REGISTER32(edu, EDU_IDENTITY)) != EDU_IDENTITY_VALUE)
        return STATUS_DEVICE_CONFIGURATION_ERROR;

    /* The device has no reset, so it may still be signalling for an earlier driver. */
    WRITE_REGISTER_ULONG(REGISTER32(edu, EDU_INTERRUPT_ACKNOWLEDGE), MAXULONG);
    return STATUS_SUCCESS;
}

VOID EduStartTransfer(EDU_DEVICE *Edu, PHYSICAL_ADDRESS Ram, ULONG MemoryOffset, ULONG Length,
                      BOOLEAN ToDevice)
{
    WdfTimerStart(Edu->Watchdog, WDF_REL_TIMEOUT_IN_MS(EDU_TIMEOUT_MS));
    WRITE_REGISTER_ULONG64(REGISTER64(Edu, ToDevice ? EDU_SOURCE : EDU_DESTINATION),
                           (ULONG64)Ram.QuadPart);
    WRITE_REGISTER_ULONG64(REGISTER64(Edu, ToDevice ? EDU_DESTINATION : EDU_SOURCE),
                           EDU_MEMORY_BASE + MemoryOffset);
    WRITE_REGISTER_ULONG64(REGISTER64(Edu, EDU_COUNT), Length);
    WRITE_REGISTER_ULONG64(REGISTER64(Edu, EDU_COMMAND), EDU_COMMAND_RUN | EDU_COMMAND_INTERRUPT |
                                                             (ToDevice ? 0 : EDU_COMMAND_TO_RAM));
}

/* A line may be shared, and a device that has been pulled out reads as all ones. */
BOOLEAN EduService(WDFINTERRUPT Interrupt, ULONG Message)
{
    EDU_DEVICE *edu = EduOf(WdfInterruptGetDevice(Interrupt));
    ULONG causes = READ_REGISTER_ULONG(REGISTER32(edu, EDU_INTERRUPT_STATUS));

    UNREFERENCED_PARAMETER(Message);
    if (causes == 0 || causes == MAXULONG)
        return FALSE;
    WRITE_REGISTER_ULONG(REGISTER32(edu, EDU_INTERRUPT_ACKNOWLEDGE), causes);
    if (causes & EDU_INTERRUPT_DMA)
        WdfInterruptQueueDpcForIsr(Interrupt);
    return TRUE;
}

/* Once the timer has expired, the request is its callback's to end. */
VOID EduTransferDpc(WDFINTERRUPT Interrupt, WDFOBJECT Device)
{
    UNREFERENCED_PARAMETER(Interrupt);
    if (WdfTimerStop(EduOf(Device)->Watchdog, FALSE))
        EduTransferDone(EduOf(Device));
}

/* Clearing the bus-master bit is the only way to keep the engine from pages that are about to go.
 */
VOID EduTimeOut(WDFTIMER Timer)
{
    const ULONG offset = FIELD_OFFSET(PCI_COMMON_HEADER, Command);
    EDU_DEVICE *edu = EduOf(WdfTimerGetParentObject(Timer));
    USHORT command = 0;

    edu->Bus.GetBusData(edu->Bus.Context, PCI_WHICHSPACE_CONFIG, &command, offset, sizeof command);
    command &= ~PCI_ENABLE_BUS_MASTER;
    edu->Bus.SetBusData(edu->Bus.Context, PCI_WHICHSPACE_CONFIG, &command, offset, sizeof command);
    edu->Hung = TRUE;
    EduAbort(edu, STATUS_IO_TIMEOUT);
}
