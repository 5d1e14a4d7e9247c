/* Sends, receives, writes and reads. Each keeps its regions until the provider has its result. */
#include "proxy.h"

#define RESULTS_AT_ONCE 16

typedef struct _TRANSFER {
    LIST_ENTRY Link;
    ULONG64 Context;
    BOOLEAN IsReceive;
    NTSTATUS Status;
    ULONG Length;
    ULONG Count;
    SAN_REGION *Regions[SAN_MAX_PIECES];
} TRANSFER;

static BOOLEAN Allows(const SAN_REGION *Region, const SAN_PIECE *Piece, SAN_OPERATION Operation)
{
    const SAN_LOCK *range = &Region->Buffer->Range;
    ULONG right =
        Operation == SanSend || Operation == SanWrite ? SAN_ACCESS_READ : SAN_ACCESS_WRITE;
    ULONG64 offset = Piece->Address - range->Address;

    return (Region->Access & (right | SAN_ACCESS_REMOTE)) == right && offset <= range->Length &&
           Piece->Length <= range->Length - offset;
}

/* Fills in the transfer and its list for NDK, from pieces that are checked on the way. */
static NTSTATUS Gather(const SAN_CONNECTION *Connection, const SAN_POST *Request,
                       TRANSFER *Transfer, NDK_SGE *List)
{
    const SAN_SESSION *session = Connection->Source.Object.Session;
    ULONG64 total = 0;

    for (ULONG i = 0; i < Request->Count; i++) {
        const SAN_PIECE *piece = &Request->Pieces[i];
        SAN_REGION *region = SanFindObject(session, piece->Region, SanKindRegion);

        if (region == NULL || region->Connection != Connection ||
            !Allows(region, piece, Request->Operation))
            return STATUS_ACCESS_VIOLATION;
        Transfer->Regions[i] = region;
        List[i].VirtualAddress = (PVOID)piece->Address;
        List[i].Length = piece->Length;
        List[i].MemoryRegionToken = region->Mr->Dispatch->NdkGetLocalTokenFromMr(region->Mr);
        total += piece->Length;
    }
    Transfer->Context = Request->Context;
    Transfer->IsReceive = Request->Operation == SanReceive;
    Transfer->Count = Request->Count;
    Transfer->Length = (ULONG)total;
    return total <= session->Nic.Limits.MaxTransfer ? STATUS_SUCCESS : STATUS_INVALID_BUFFER_SIZE;
}

static NTSTATUS PostToNic(NDK_QP *Qp, const SAN_POST *Request, TRANSFER *Transfer,
                          const NDK_SGE *List)
{
    if (Request->Operation == SanReceive)
        return Qp->Dispatch->NdkReceive(Qp, Transfer, List, Request->Count);
    if (Request->Operation == SanSend)
        return Qp->Dispatch->NdkSend(Qp, Transfer, List, Request->Count, 0);

    NDK_FN_WRITE post =
        Request->Operation == SanWrite ? Qp->Dispatch->NdkWrite : Qp->Dispatch->NdkRead;
    return post(Qp, Transfer, List, Request->Count, Request->RemoteAddress, Request->RemoteToken,
                0);
}

static NTSTATUS CheckPost(const SAN_CONNECTION *Connection, const SAN_POST *Request)
{
    if (Connection == NULL)
        return STATUS_INVALID_HANDLE;

    const SAN_LIMITS *limits = &Connection->Source.Object.Session->Nic.Limits;
    if (Request->Operation > SanRead || Request->Count > limits->MaxPieces)
        return STATUS_INVALID_PARAMETER;
    if (Connection->State != SanStateConnected)
        return STATUS_CONNECTION_INVALID;
    if (Connection->Queued[Request->Operation == SanReceive] == limits->QueueDepth)
        return STATUS_INSUFFICIENT_RESOURCES;
    return STATUS_SUCCESS;
}

NTSTATUS SanPost(SAN_CALL *Call)
{
    const SAN_POST *request = Call->Input;
    SAN_CONNECTION *connection =
        SanFindObject(Call->Session, request->Connection, SanKindConnection);
    NDK_SGE list[SAN_MAX_PIECES];
    NTSTATUS status = CheckPost(connection, request);

    if (!NT_SUCCESS(status))
        return status;

    TRANSFER *transfer = ExAllocatePool2(POOL_FLAG_NON_PAGED, sizeof *transfer, SAN_TAG);
    if (transfer == NULL)
        return STATUS_INSUFFICIENT_RESOURCES;
    status = Gather(connection, request, transfer, list);
    if (NT_SUCCESS(status))
        status = PostToNic(connection->Qp, request, transfer, list);
    if (!NT_SUCCESS(status)) {
        ExFreePoolWithTag(transfer, SAN_TAG);
        return status;
    }
    for (ULONG i = 0; i < transfer->Count; i++)
        transfer->Regions[i]->Object.Users++;
    connection->Queued[transfer->IsReceive]++;
    InsertTailList(&connection->Posted, &transfer->Link);
    return STATUS_SUCCESS;
}

static VOID Finish(SAN_CONNECTION *Connection, TRANSFER *Transfer, NTSTATUS Status, ULONG Received)
{
    Transfer->Status = Status;
    if (Status != STATUS_SUCCESS)
        Transfer->Length = 0;
    else if (Transfer->IsReceive)
        Transfer->Length = Received;
    RemoveEntryList(&Transfer->Link);
    InsertTailList(&Connection->Completed, &Transfer->Link);
}

static VOID TakeResult(SAN_CONNECTION *Connection, const NDK_RESULT *Result)
{
    if (Result->RequestContext == NULL) {
        Connection->Keepalive.IsPosted = FALSE;
        return;
    }
    Connection->Keepalive.HadTraffic = TRUE;
    Finish(Connection, Result->RequestContext, Result->Status, Result->BytesTransferred);
}

VOID SanTakeResults(SAN_CONNECTION *Connection)
{
    NDK_RESULT results[RESULTS_AT_ONCE];
    ULONG count;

    do {
        count = Connection->Cq->Dispatch->NdkGetCqResults(Connection->Cq, results, RESULTS_AT_ONCE);
        for (ULONG i = 0; i < count; i++)
            TakeResult(Connection, &results[i]);
    } while (count == RESULTS_AT_ONCE);
}

static TRANSFER *FirstOf(PLIST_ENTRY List)
{
    return IsListEmpty(List) ? NULL : CONTAINING_RECORD(List->Flink, TRANSFER, Link);
}

VOID SanCancelTransfers(SAN_CONNECTION *Connection)
{
    for (TRANSFER *transfer; (transfer = FirstOf(&Connection->Posted)) != NULL;)
        Finish(Connection, transfer, STATUS_CANCELLED, 0);
}

static VOID Delete(SAN_CONNECTION *Connection, TRANSFER *Transfer)
{
    for (ULONG i = 0; i < Transfer->Count; i++)
        Transfer->Regions[i]->Object.Users--;
    Connection->Queued[Transfer->IsReceive]--;
    RemoveEntryList(&Transfer->Link);
    ExFreePoolWithTag(Transfer, SAN_TAG);
}

VOID SanReportTransfers(SAN_CALL *Call, SAN_CONNECTION *Connection)
{
    TRANSFER *transfer;

    while (SanHasRoom(Call) && (transfer = FirstOf(&Connection->Completed)) != NULL) {
        SAN_EVENT *event = SanAddEvent(Call, &Connection->Source, SanEventCompleted);

        event->Transfer = transfer->Context;
        event->Status = transfer->Status;
        event->Length = transfer->Length;
        Delete(Connection, transfer);
    }
}

VOID SanDropTransfers(SAN_CONNECTION *Connection)
{
    for (TRANSFER *transfer; (transfer = FirstOf(&Connection->Completed)) != NULL;)
        Delete(Connection, transfer);
}
