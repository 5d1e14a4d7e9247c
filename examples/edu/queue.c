/* Requests wait here, where they can be cancelled, until the device's thread gets to them. */
#include "edu.h"

static EDU_DEVICE *DeviceOf(PIO_CSQ Queue)
{
    return CONTAINING_RECORD(Queue, EDU_DEVICE, Queue);
}

static NTSTATUS Insert(PIO_CSQ Queue, PIRP Irp, PVOID Context)
{
    UNREFERENCED_PARAMETER(Context);
    if (DeviceOf(Queue)->Gone)
        return STATUS_NO_SUCH_DEVICE;
    InsertTailList(&DeviceOf(Queue)->Waiting, &Irp->Tail.Overlay.ListEntry);
    return STATUS_SUCCESS;
}

static VOID Remove(PIO_CSQ Queue, PIRP Irp)
{
    UNREFERENCED_PARAMETER(Queue);
    RemoveEntryList(&Irp->Tail.Overlay.ListEntry);
}

static PIRP PeekNext(PIO_CSQ Queue, PIRP After, PVOID File)
{
    PLIST_ENTRY head = &DeviceOf(Queue)->Waiting;
    PLIST_ENTRY entry = After ? After->Tail.Overlay.ListEntry.Flink : head->Flink;

    for (; entry != head; entry = entry->Flink) {
        PIRP irp = CONTAINING_RECORD(entry, IRP, Tail.Overlay.ListEntry);

        if (!File || IoGetCurrentIrpStackLocation(irp)->FileObject == File)
            return irp;
    }
    return NULL;
}

static VOID Lock(PIO_CSQ Queue, PKIRQL Irql)
{
    KeAcquireSpinLock(&DeviceOf(Queue)->QueueLock, Irql);
}

static VOID Unlock(PIO_CSQ Queue, KIRQL Irql)
{
    KeReleaseSpinLock(&DeviceOf(Queue)->QueueLock, Irql);
}

static VOID CompleteCancelled(PIO_CSQ Queue, PIRP Irp)
{
    UNREFERENCED_PARAMETER(Queue);
    EduComplete(Irp, STATUS_CANCELLED);
}

VOID EduInitializeQueue(EDU_DEVICE *Device)
{
    KeInitializeSpinLock(&Device->QueueLock);
    InitializeListHead(&Device->Waiting);
    KeInitializeEvent(&Device->Arrival, SynchronizationEvent, FALSE);
    KeInitializeEvent(&Device->Stop, NotificationEvent, FALSE);
    IoCsqInitializeEx(&Device->Queue, Insert, Remove, PeekNext, Lock, Unlock, CompleteCancelled);
}

static VOID FailWaiting(EDU_DEVICE *Device, PFILE_OBJECT File, NTSTATUS Status)
{
    for (PIRP irp; (irp = IoCsqRemoveNextIrp(&Device->Queue, File));)
        EduComplete(irp, Status);
}

VOID EduCloseQueue(EDU_DEVICE *Device)
{
    KIRQL irql;

    Lock(&Device->Queue, &irql);
    Device->Gone = TRUE;
    Unlock(&Device->Queue, irql);
    FailWaiting(Device, NULL, STATUS_NO_SUCH_DEVICE);
}

NTSTATUS EduDispatchRequest(PDEVICE_OBJECT DeviceObject, PIRP Irp)
{
    EDU_DEVICE *device = DeviceObject->DeviceExtension;
    NTSTATUS status = IoCsqInsertIrpEx(&device->Queue, Irp, NULL, NULL);

    if (!NT_SUCCESS(status))
        return EduComplete(Irp, status);
    KeSetEvent(&device->Arrival, IO_NO_INCREMENT, FALSE);
    return STATUS_PENDING;
}

NTSTATUS EduDispatchCleanup(PDEVICE_OBJECT DeviceObject, PIRP Irp)
{
    FailWaiting(DeviceObject->DeviceExtension, IoGetCurrentIrpStackLocation(Irp)->FileObject,
                STATUS_CANCELLED);
    return EduComplete(Irp, STATUS_SUCCESS);
}

static VOID ServeUntilStopped(PVOID Context)
{
    EDU_DEVICE *device = Context;
    PVOID events[] = {&device->Stop, &device->Arrival};

    while (!KeReadStateEvent(&device->Stop)) {
        PIRP irp = IoCsqRemoveNextIrp(&device->Queue, NULL);

        if (irp)
            EduComplete(irp, EduServe(device, irp));
        else
            KeWaitForMultipleObjects(RTL_NUMBER_OF(events), events, WaitAny, Executive, KernelMode,
                                     FALSE, NULL, NULL);
    }
    PsTerminateSystemThread(STATUS_SUCCESS);
}

NTSTATUS EduStartThread(EDU_DEVICE *Device)
{
    OBJECT_ATTRIBUTES attributes;
    HANDLE handle;

    KeClearEvent(&Device->Stop);
    InitializeObjectAttributes(&attributes, NULL, OBJ_KERNEL_HANDLE, NULL, NULL);

    NTSTATUS status = PsCreateSystemThread(&handle, THREAD_ALL_ACCESS, &attributes, NULL, NULL,
                                           ServeUntilStopped, Device);
    if (!NT_SUCCESS(status))
        return status;

    /* A kernel handle of the right type, used from kernel mode, cannot be refused. */
    NT_VERIFY(NT_SUCCESS(ObReferenceObjectByHandle(handle, SYNCHRONIZE, *PsThreadType, KernelMode,
                                                   (PVOID *)&Device->Thread, NULL)));
    ZwClose(handle);
    return STATUS_SUCCESS;
}

/* The request in progress is finished first. */
VOID EduStopThread(EDU_DEVICE *Device)
{
    if (!Device->Thread)
        return;
    KeSetEvent(&Device->Stop, IO_NO_INCREMENT, FALSE);
    KeWaitForSingleObject(Device->Thread, Executive, KernelMode, FALSE, NULL);
    ObDereferenceObject(Device->Thread);
    Device->Thread = NULL;
}
