/* A request's bytes reach the device through the staging buffer, or through the transaction. */
#include "edu.h"

static BOOLEAN FitsIn(ULONG64 Offset, size_t Length, size_t Size)
{
    return Length > 0 && Length <= Size && Offset <= Size - Length;
}

static VOID Finish(EDU_DEVICE *Edu, NTSTATUS Status, size_t Moved)
{
    WDFREQUEST request = Edu->Request;

    WdfDmaTransactionRelease(Edu->Transaction);
    Edu->Request = NULL;
    Edu->UsesTransaction = FALSE;
    Edu->StagedOutput = NULL;
    WdfRequestCompleteWithInformation(request, Status, NT_SUCCESS(Status) ? Moved : 0);
}

VOID EduTransferDone(EDU_DEVICE *Edu)
{
    NTSTATUS status;

    if (Edu->StagedOutput)
        RtlCopyMemory(Edu->StagedOutput, WdfCommonBufferGetAlignedVirtualAddress(Edu->Staging),
                      Edu->StagedLength);
    if (!Edu->UsesTransaction)
        Finish(Edu, STATUS_SUCCESS, Edu->StagedOutput ? Edu->StagedLength : 0);
    else if (WdfDmaTransactionDmaCompleted(Edu->Transaction, &status))
        Finish(Edu, status, WdfDmaTransactionGetBytesTransferred(Edu->Transaction));
}

VOID EduAbort(EDU_DEVICE *Edu, NTSTATUS Status)
{
    NTSTATUS ignored;

    if (Edu->UsesTransaction)
        WdfDmaTransactionDmaCompletedFinal(Edu->Transaction, 0, &ignored);
    Finish(Edu, Status, 0);
}

/* A transfer soon ends by itself, unless the device has gone. */
VOID EduStopRequest(WDFQUEUE Queue, WDFREQUEST Request, ULONG ActionFlags)
{
    EDU_DEVICE *edu = EduOf(WdfIoQueueGetDevice(Queue));

    UNREFERENCED_PARAMETER(Request);
    UNREFERENCED_PARAMETER(ActionFlags);
    if (edu->Gone && WdfTimerStop(edu->Watchdog, FALSE))
        EduAbort(edu, STATUS_DEVICE_REMOVED);
}

static NTSTATUS MoveStaged(EDU_DEVICE *Edu, BOOLEAN ToDevice)
{
    PVOID buffer;
    NTSTATUS status =
        ToDevice ? WdfRequestRetrieveInputBuffer(Edu->Request, 1, &buffer, &Edu->StagedLength)
                 : WdfRequestRetrieveOutputBuffer(Edu->Request, 1, &buffer, &Edu->StagedLength);

    if (!NT_SUCCESS(status))
        return status;
    if (!FitsIn(0, Edu->StagedLength, EDU_MEMORY_SIZE))
        return STATUS_INVALID_PARAMETER;
    if (ToDevice)
        RtlCopyMemory(WdfCommonBufferGetAlignedVirtualAddress(Edu->Staging), buffer,
                      Edu->StagedLength);
    else
        Edu->StagedOutput = buffer;
    EduStartTransfer(Edu, WdfCommonBufferGetAlignedLogicalAddress(Edu->Staging), 0,
                     (ULONG)Edu->StagedLength, ToDevice);
    return STATUS_SUCCESS;
}

static BOOLEAN Program(WDFDMATRANSACTION Transaction, WDFDEVICE Device, WDFCONTEXT Context,
                       WDF_DMA_DIRECTION Direction, PSCATTER_GATHER_LIST List)
{
    EDU_DEVICE *edu = EduOf(Device);
    ULONG done = (ULONG)WdfDmaTransactionGetBytesTransferred(Transaction);

    UNREFERENCED_PARAMETER(Context);
    EduStartTransfer(edu, List->Elements[0].Address, edu->MemoryOffset + done,
                     List->Elements[0].Length, Direction == WdfDmaDirectionWriteToDevice);
    return TRUE;
}

static NTSTATUS Execute(EDU_DEVICE *Edu, ULONG MemoryOffset)
{
    Edu->MemoryOffset = MemoryOffset;
    Edu->UsesTransaction = TRUE;
    return WdfDmaTransactionExecute(Edu->Transaction, WDF_NO_CONTEXT);
}

static NTSTATUS MoveDirect(EDU_DEVICE *Edu, LONGLONG Offset, size_t Length,
                           WDF_DMA_DIRECTION Direction)
{
    if (!FitsIn((ULONG64)Offset, Length, EDU_MEMORY_SIZE))
        return STATUS_INVALID_PARAMETER;

    NTSTATUS status =
        WdfDmaTransactionInitializeUsingRequest(Edu->Transaction, Edu->Request, Program, Direction);
    return NT_SUCCESS(status) ? Execute(Edu, (ULONG)Offset) : status;
}

/* A transaction copes with pages that are scattered, so this needs no DMA remapping. */
static NTSTATUS MovePages(EDU_DEVICE *Edu, WDF_DMA_DIRECTION Direction)
{
    EDU_PART *part;
    PMDL mdl;
    NTSTATUS status =
        WdfRequestRetrieveInputBuffer(Edu->Request, sizeof *part, (PVOID *)&part, NULL);

    if (NT_SUCCESS(status))
        status = WdfRequestRetrieveOutputWdmMdl(Edu->Request, &mdl);
    if (!NT_SUCCESS(status))
        return status;
    if (!FitsIn(part->Offset, part->Length, MmGetMdlByteCount(mdl)) ||
        part->Length > EDU_MEMORY_SIZE)
        return STATUS_INVALID_PARAMETER;
    status = WdfDmaTransactionInitializeUsingOffset(Edu->Transaction, Program, Direction, mdl,
                                                    part->Offset, part->Length);
    return NT_SUCCESS(status) ? Execute(Edu, 0) : status;
}

static NTSTATUS Begin(EDU_DEVICE *Edu, const WDF_REQUEST_PARAMETERS *Asked)
{
    if (Asked->Type == WdfRequestTypeRead)
        return MoveDirect(Edu, Asked->Parameters.Read.DeviceOffset, Asked->Parameters.Read.Length,
                          WdfDmaDirectionReadFromDevice);
    if (Asked->Type == WdfRequestTypeWrite)
        return MoveDirect(Edu, Asked->Parameters.Write.DeviceOffset, Asked->Parameters.Write.Length,
                          WdfDmaDirectionWriteToDevice);
    switch (Asked->Parameters.DeviceIoControl.IoControlCode) {
    case IOCTL_EDU_PUT:
        return MoveStaged(Edu, TRUE);
    case IOCTL_EDU_GET:
        return MoveStaged(Edu, FALSE);
    case IOCTL_EDU_PUT_PAGES:
        return MovePages(Edu, WdfDmaDirectionWriteToDevice);
    case IOCTL_EDU_GET_PAGES:
        return MovePages(Edu, WdfDmaDirectionReadFromDevice);
    default:
        return STATUS_INVALID_DEVICE_REQUEST;
    }
}

VOID EduServe(WDFQUEUE Queue, WDFREQUEST Request)
{
    EDU_DEVICE *edu = EduOf(WdfIoQueueGetDevice(Queue));
    WDF_REQUEST_PARAMETERS asked;

    WDF_REQUEST_PARAMETERS_INIT(&asked);
    WdfRequestGetParameters(Request, &asked);
    edu->Request = Request;

    NTSTATUS status = edu->Hung ? STATUS_IO_DEVICE_ERROR : Begin(edu, &asked);
    if (!NT_SUCCESS(status))
        Finish(edu, status, 0);
}
