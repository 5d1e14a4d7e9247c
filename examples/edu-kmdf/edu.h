/*
 * The driver of ../edu, written to KMDF, for the same device, model and test. A sequential queue
 * gives it one request at a time, and the device's lock serialises the queue, the DPC and the
 * timer.
 */
#pragma once

#include <ntddk.h>
#include <wdf.h>

#include "../edu/public.h"

typedef struct EDU_DEVICE {
    BUS_INTERFACE_STANDARD Bus;
    PUCHAR Registers; /* from a start until the next stop */
    BOOLEAN Hung;
    BOOLEAN Gone;

    WDFTIMER Watchdog;
    WDFCOMMONBUFFER Staging;
    WDFDMATRANSACTION Transaction;

    WDFREQUEST Request; /* the one that the device is working on, or NULL */
    BOOLEAN UsesTransaction;
    ULONG MemoryOffset;
    PVOID StagedOutput; /* where the staging buffer's bytes go afterwards, or NULL */
    size_t StagedLength;
} EDU_DEVICE;
WDF_DECLARE_CONTEXT_TYPE_WITH_NAME(EDU_DEVICE, EduOf)

/* engine.c */
EVT_WDF_DEVICE_D0_ENTRY EduEnterD0;
EVT_WDF_INTERRUPT_ISR EduService;
EVT_WDF_INTERRUPT_DPC EduTransferDpc;
EVT_WDF_TIMER EduTimeOut;
VOID EduStartTransfer(EDU_DEVICE *Edu, PHYSICAL_ADDRESS Ram, ULONG MemoryOffset, ULONG Length,
                      BOOLEAN ToDevice);

/* requests.c. The last two go on with the current request, and give it up. */
EVT_WDF_IO_QUEUE_IO_DEFAULT EduServe;
EVT_WDF_IO_QUEUE_IO_STOP EduStopRequest;
VOID EduTransferDone(EDU_DEVICE *Edu);
VOID EduAbort(EDU_DEVICE *Edu, NTSTATUS Status);
