/*
 * A bus-master WDM driver for QEMU's `edu` device. The device does one transfer at a time, and
 * takes 100 ms for each, so requests wait in a cancel-safe queue and one thread works through them.
 */
#pragma once

#include <wdm.h>

#include "public.h"

typedef struct EDU_DEVICE {
    PDEVICE_OBJECT Self;
    PDEVICE_OBJECT Pdo;
    PDEVICE_OBJECT Lower;
    UNICODE_STRING InterfaceName;
    IO_REMOVE_LOCK RemoveLock;

    IO_CSQ Queue;
    KSPIN_LOCK QueueLock;
    LIST_ENTRY Waiting; /* under QueueLock */
    BOOLEAN Gone;       /* under QueueLock */
    KEVENT Arrival;

    /* The rest is valid from a start until the next stop. */
    PKTHREAD Thread;
    KEVENT Stop;

    BUS_INTERFACE_STANDARD Bus;
    PUCHAR Registers;
    IO_DISCONNECT_INTERRUPT_PARAMETERS Interrupt;
    KEVENT TransferDone;
    BOOLEAN Hung;

    PDMA_ADAPTER Adapter;
    PVOID Staging; /* a common buffer of EDU_MEMORY_SIZE bytes */
    PHYSICAL_ADDRESS StagingAddress;
} EDU_DEVICE;

/* driver.c */
NTSTATUS EduComplete(PIRP Irp, NTSTATUS Status);

/* resources.c. EduReleaseHardware also undoes an EduAcquireHardware that has failed. */
NTSTATUS EduAcquireHardware(EDU_DEVICE *Device, PCM_RESOURCE_LIST Translated);
VOID EduReleaseHardware(EDU_DEVICE *Device);

/* engine.c. EduTransfer returns once the device has finished with the RAM, whatever the status. */
NTSTATUS EduStartEngine(EDU_DEVICE *Device);
VOID EduStopEngine(EDU_DEVICE *Device);
NTSTATUS EduTransfer(EDU_DEVICE *Device, PHYSICAL_ADDRESS Ram, ULONG MemoryOffset, ULONG Length,
                     BOOLEAN ToDevice);

/* queue.c. Requests that arrive while the thread is stopped wait for the next start. */
VOID EduInitializeQueue(EDU_DEVICE *Device);
NTSTATUS EduStartThread(EDU_DEVICE *Device);
VOID EduStopThread(EDU_DEVICE *Device);
VOID EduCloseQueue(EDU_DEVICE *Device);
DRIVER_DISPATCH EduDispatchRequest;
DRIVER_DISPATCH EduDispatchCleanup;

/* requests.c. Carries out a request, at PASSIVE_LEVEL, and sets its Information. */
NTSTATUS EduServe(EDU_DEVICE *Device, PIRP Irp);
