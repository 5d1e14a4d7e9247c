/*
 * A loopback miniport with one VM queue, for the default main. The keyword Fault gives it one of
 * the faults below, and without it it is their correct twin. A comment marks each guilty line.
 */
#include <ndis.h>

#define TAG         'pooL'
#define BUFFER_SIZE 2048

#define HEADER(Type, Variable)                                                                     \
    {                                                                                              \
        NDIS_OBJECT_TYPE_##Type, 1, sizeof(Variable)                                               \
    }

typedef enum {
    NoFault,
    KeptAtHalt,
    KeptPastQueue,
    WrongOffset
} FAULT;

/* Each queue has one receive buffer, in the second half of its block. */
typedef struct {
    NDIS_HANDLE Block;
    PUCHAR Buffer;
    PMDL Mdl;
    PNET_BUFFER_LIST List;
    NET_BUFFER_SHARED_MEMORY Place;
    LONG IsIndicated;
} QUEUE;

static NDIS_HANDLE Driver, Miniport, Dma, Pool;
static FAULT Fault;
static QUEUE Queues[2];
static ULONG Filtered; /* the queue that frames go to */
static NDIS_EVENT Returned;

static VOID FreeQueue(QUEUE *Queue, BOOLEAN KeepsMemory)
{
    if (Queue->List)
        NdisFreeNetBufferList(Queue->List);
    if (Queue->Mdl && !KeepsMemory)
        NdisFreeMdl(Queue->Mdl);
    if (Queue->Block && !KeepsMemory)
        NdisFreeSharedMemory(Miniport, Queue->Block);
    NdisZeroMemory(Queue, sizeof *Queue);
}

static NDIS_STATUS FillQueue(ULONG Id)
{
    QUEUE *Queue = &Queues[Id];
    NDIS_SHARED_MEMORY_PARAMETERS Memory = {HEADER(DEFAULT, Memory), .QueueId = Id,
                                            .Usage = NdisSharedMemoryUsageReceive,
                                            .Length = 2 * BUFFER_SIZE};
    NDIS_STATUS Status = NdisAllocateSharedMemory(Miniport, &Memory, &Queue->Block); /* block */

    if (Status != NDIS_STATUS_SUCCESS)
        return Status;
    Queue->Buffer = (PUCHAR)Memory.VirtualAddress + BUFFER_SIZE;
    Queue->Mdl = NdisAllocateMdl(Miniport, Queue->Buffer, BUFFER_SIZE); /* mdl */
    if (Queue->Mdl)
        Queue->List = NdisAllocateNetBufferAndNetBufferList(Pool, 0, 0, Queue->Mdl, 0, 0);
    if (!Queue->List) {
        FreeQueue(Queue, FALSE);
        return NDIS_STATUS_RESOURCES;
    }
    Queue->Place.SharedMemoryHandle = Memory.SharedMemoryHandle;
    Queue->Place.SharedMemoryOffset = Fault == WrongOffset ? 0 : BUFFER_SIZE;
    Queue->Place.SharedMemoryLength = BUFFER_SIZE;
    NET_BUFFER_FIRST_SHARED_MEM_INFO(Queue->List->FirstNetBuffer) = &Queue->Place;
    NET_BUFFER_LIST_RECEIVE_QUEUE_ID(Queue->List) = (USHORT)Id;
    return NDIS_STATUS_SUCCESS;
}

static NDIS_STATUS ReadFault(VOID)
{
    NDIS_CONFIGURATION_OBJECT Object = {HEADER(CONFIGURATION_OBJECT, Object), Miniport};
    NDIS_STRING Keyword = RTL_CONSTANT_STRING(u"Fault");
    PNDIS_CONFIGURATION_PARAMETER Value;
    NDIS_HANDLE Keywords;
    NDIS_STATUS Status = NdisOpenConfigurationEx(&Object, &Keywords);

    if (Status != NDIS_STATUS_SUCCESS)
        return Status;
    NdisReadConfiguration(&Status, &Value, Keywords, &Keyword, NdisParameterInteger);
    Fault = Status == NDIS_STATUS_SUCCESS ? Value->ParameterData.IntegerData : NoFault;
    NdisCloseConfiguration(Keywords);
    return NDIS_STATUS_SUCCESS;
}

static NDIS_STATUS Declare(VOID)
{
    NDIS_MINIPORT_ADAPTER_REGISTRATION_ATTRIBUTES Registration = {
        HEADER(MINIPORT_ADAPTER_REGISTRATION_ATTRIBUTES, Registration), Queues,
        NDIS_MINIPORT_ATTRIBUTES_BUS_MASTER};
    NDIS_MINIPORT_ADAPTER_GENERAL_ATTRIBUTES General = {
        HEADER(MINIPORT_ADAPTER_GENERAL_ATTRIBUTES, General)};
    NDIS_RECEIVE_FILTER_CAPABILITIES Filtering = {
        HEADER(DEFAULT, Filtering), .EnabledQueueTypes = NDIS_RECEIVE_FILTER_VM_QUEUES_ENABLED,
        .NumQueues = 1};
    NDIS_MINIPORT_ADAPTER_HARDWARE_ASSIST_ATTRIBUTES Assists = {
        {NDIS_OBJECT_TYPE_MINIPORT_ADAPTER_HARDWARE_ASSIST_ATTRIBUTES, 2, sizeof Assists},
        .CurrentReceiveFilterCapabilities = &Filtering};
    PVOID All[] = {&Registration, &General, &Assists};
    NDIS_STATUS Status = NDIS_STATUS_SUCCESS;

    for (ULONG i = 0; i < ARRAYSIZE(All) && Status == NDIS_STATUS_SUCCESS; i++)
        Status = NdisMSetMiniportAttributes(Miniport, All[i]);
    return Status;
}

static VOID FreeAdapter(VOID)
{
    if (Pool)
        NdisFreeNetBufferListPool(Pool);
    NdisMDeregisterScatterGatherDma(Dma);
}

static NDIS_STATUS Initialize(NDIS_HANDLE Handle, NDIS_HANDLE Context,
                              PNDIS_MINIPORT_INIT_PARAMETERS Parameters)
{
    NET_BUFFER_LIST_POOL_PARAMETERS Lists = {HEADER(DEFAULT, Lists), .fAllocateNetBuffer = TRUE,
                                             .PoolTag = TAG};
    NDIS_SG_DMA_DESCRIPTION Description = {HEADER(SG_DMA_DESCRIPTION, Description),
                                           NDIS_SG_DMA_64_BIT_ADDRESS, BUFFER_SIZE};

    (void)Context, (void)Parameters;
    Miniport = Handle;
    NdisInitializeEvent(&Returned);

    NDIS_STATUS Status = ReadFault();
    if (Status != NDIS_STATUS_SUCCESS || (Status = Declare()) != NDIS_STATUS_SUCCESS)
        return Status;
    Status = NdisMRegisterScatterGatherDma(Miniport, &Description, &Dma);
    if (Status != NDIS_STATUS_SUCCESS)
        return Status;
    Pool = NdisAllocateNetBufferListPool(Miniport, &Lists);
    Status = Pool ? FillQueue(0) : NDIS_STATUS_RESOURCES;
    if (Status != NDIS_STATUS_SUCCESS)
        FreeAdapter();
    return Status;
}

static VOID Halt(NDIS_HANDLE Context, NDIS_HALT_ACTION Action)
{
    (void)Context, (void)Action;
    FreeQueue(&Queues[0], Fault == KeptAtHalt);
    FreeAdapter();
}

static VOID AwaitReturn(QUEUE *Queue)
{
    while (InterlockedOr(&Queue->IsIndicated, 0)) {
        NdisWaitEvent(&Returned, 0);
        NdisResetEvent(&Returned);
    }
}

static NDIS_STATUS Pause(NDIS_HANDLE Context, PNDIS_MINIPORT_PAUSE_PARAMETERS Parameters)
{
    (void)Context, (void)Parameters;
    AwaitReturn(&Queues[0]);
    AwaitReturn(&Queues[1]);
    return NDIS_STATUS_SUCCESS;
}

static VOID StopQueue(VOID)
{
    NDIS_RECEIVE_QUEUE_STATE State = {HEADER(DEFAULT, State), .QueueId = 1,
                                      .QueueState = NdisReceiveQueueOperationalStateDmaStopped};
    NDIS_STATUS_INDICATION Indication = {HEADER(STATUS_INDICATION, Indication),
                                         .StatusCode = NDIS_STATUS_RECEIVE_QUEUE_STATE,
                                         .StatusBuffer = &State, .StatusBufferSize = sizeof State};

    NdisMIndicateStatusEx(Miniport, &Indication);
    AwaitReturn(&Queues[1]);
    FreeQueue(&Queues[1], Fault == KeptPastQueue);
}

static NDIS_STATUS Request(NDIS_HANDLE Context, PNDIS_OID_REQUEST Oid)
{
    NDIS_OID Code = Oid->DATA.Oid;

    (void)Context;
    if (Code == OID_RECEIVE_FILTER_QUEUE_ALLOCATION_COMPLETE)
        return FillQueue(1);
    if (Code == OID_RECEIVE_FILTER_SET_FILTER || Code == OID_RECEIVE_FILTER_CLEAR_FILTER)
        Filtered = Code == OID_RECEIVE_FILTER_SET_FILTER;
    if (Code == OID_RECEIVE_FILTER_FREE_QUEUE)
        StopQueue();
    return NDIS_STATUS_SUCCESS;
}

static VOID LoopBack(PNET_BUFFER Sent)
{
    const ULONG Flags = NDIS_RECEIVE_FLAGS_SHARED_MEMORY_INFO_VALID;
    QUEUE *Queue = &Queues[Filtered];
    PNET_BUFFER Frame = Queue->List->FirstNetBuffer;
    ULONG Copied;

    if (InterlockedExchange(&Queue->IsIndicated, TRUE))
        return;
    Frame->DataLength = BUFFER_SIZE;
    NdisCopyFromNetBufferToNetBuffer(Frame, 0, BUFFER_SIZE, Sent, 0, &Copied);
    Frame->DataLength = Copied;
    Queue->List->Next = NULL;
    NdisMIndicateReceiveNetBufferLists(Miniport, Queue->List, 0, 1, Flags); /* indicate */
}

static VOID Send(NDIS_HANDLE Context, PNET_BUFFER_LIST Lists, NDIS_PORT_NUMBER Port, ULONG Flags)
{
    (void)Context, (void)Port;
    for (PNET_BUFFER_LIST List = Lists; List; List = List->Next) {
        LoopBack(List->FirstNetBuffer);
        List->Status = NDIS_STATUS_SUCCESS;
    }
    NdisMSendNetBufferListsComplete(Miniport, Lists, Flags & NDIS_SEND_FLAGS_DISPATCH_LEVEL);
}

static VOID Return(NDIS_HANDLE Context, PNET_BUFFER_LIST List, ULONG Flags)
{
    (void)Context, (void)Flags;
    for (PNET_BUFFER_LIST Next; List; List = Next) {
        Next = List->Next;
        InterlockedExchange(&Queues[NET_BUFFER_LIST_RECEIVE_QUEUE_ID(List)].IsIndicated, FALSE);
    }
    NdisSetEvent(&Returned);
}

static NDIS_STATUS Restart(NDIS_HANDLE Context, PNDIS_MINIPORT_RESTART_PARAMETERS Parameters)
{
    (void)Context, (void)Parameters;
    return NDIS_STATUS_SUCCESS;
}

static VOID Cancel(NDIS_HANDLE Context, PVOID Id)
{
    (void)Context, (void)Id;
}

static VOID Notify(NDIS_HANDLE Context, PNET_DEVICE_PNP_EVENT Event)
{
    (void)Context, (void)Event;
}

static VOID Shutdown(NDIS_HANDLE Context, NDIS_SHUTDOWN_ACTION Action)
{
    (void)Context, (void)Action;
}

static VOID Unload(PDRIVER_OBJECT Object)
{
    (void)Object;
    NdisMDeregisterMiniportDriver(Driver);
}

DRIVER_INITIALIZE DriverEntry;

NTSTATUS DriverEntry(PDRIVER_OBJECT Object, PUNICODE_STRING RegistryPath)
{
    NDIS_MINIPORT_DRIVER_CHARACTERISTICS Handlers = {
        HEADER(MINIPORT_DRIVER_CHARACTERISTICS, Handlers),
        .MajorNdisVersion = 6,
        .MinorNdisVersion = 20,
        .InitializeHandlerEx = Initialize,
        .HaltHandlerEx = Halt,
        .UnloadHandler = Unload,
        .PauseHandler = Pause,
        .RestartHandler = Restart,
        .OidRequestHandler = Request,
        .SendNetBufferListsHandler = Send,
        .ReturnNetBufferListsHandler = Return,
        .CancelSendHandler = Cancel,
        .DevicePnPEventNotifyHandler = Notify,
        .ShutdownHandlerEx = Shutdown,
        .CancelOidRequestHandler = Cancel,
    };

    return NdisMRegisterMiniportDriver(Object, RegistryPath, NULL, &Handlers, &Driver);
}
