/* Sending. A frame is mapped, waits for room in the ring, and is unmapped when the device is done.
 */
#include "e1000.h"

/* What the driver keeps in a NET_BUFFER's MiniportReserved. */
typedef struct _FRAME_STATE {
    PNET_BUFFER_LIST List;
    PSCATTER_GATHER_LIST Pieces;
    PNET_BUFFER NextWaiting;
    ADAPTER *Adapter;
} FRAME_STATE;

#define STATE_OF(frame)   ((FRAME_STATE *)NET_BUFFER_MINIPORT_RESERVED(frame))
#define FRAMES_LEFT(list) ((PLONG)NET_BUFFER_LIST_MINIPORT_RESERVED(list))

static TRANSMIT_DESCRIPTOR *Descriptor(const ADAPTER *Adapter, ULONG Slot)
{
    return (TRANSMIT_DESCRIPTOR *)Adapter->TransmitRing.Bytes + Slot;
}

/* At DISPATCH_LEVEL, with no lock held. A list is completed with its last frame. */
static VOID EndFrame(PNET_BUFFER Frame, NDIS_STATUS Status)
{
    FRAME_STATE state = *STATE_OF(Frame);

    if (state.Pieces)
        NdisMFreeNetBufferSGList(state.Adapter->Dma, state.Pieces, Frame);
    if (Status != NDIS_STATUS_SUCCESS)
        NET_BUFFER_LIST_STATUS(state.List) = Status;
    if (InterlockedDecrement(FRAMES_LEFT(state.List)) > 0)
        return;
    NdisMSendNetBufferListsComplete(state.Adapter->Handle, state.List,
                                    NDIS_SEND_COMPLETE_FLAGS_DISPATCH_LEVEL);
    Release(state.Adapter);
}

static VOID PutDescriptor(ADAPTER *Adapter, TRANSMIT_DESCRIPTOR Contents, PNET_BUFFER Ends)
{
    Contents.Data.Command |= COMMAND_DEXT | COMMAND_RS;
    *Descriptor(Adapter, Adapter->TransmitTail) = Contents;
    Adapter->Sent[Adapter->TransmitTail] = Ends;
    Adapter->TransmitTail = (Adapter->TransmitTail + 1) % TRANSMIT_SLOTS;
}

/* The pieces start at the first byte of the frame's current MDL, which may be before the frame. */
static VOID PutFrame(ADAPTER *Adapter, PNET_BUFFER Frame)
{
    const SCATTER_GATHER_ELEMENT *piece = STATE_OF(Frame)->Pieces->Elements;
    TRANSMIT_DESCRIPTOR context = {0};
    UCHAR options = DescribeOffloads(STATE_OF(Frame)->List, Frame, &context);
    ULONG command = COMMAND_DATA | COMMAND_IFCS | (context.Context.Command & COMMAND_TSE);
    ULONG skip = NET_BUFFER_CURRENT_MDL_OFFSET(Frame);

    if (options)
        PutDescriptor(Adapter, context, NULL);
    for (; skip >= piece->Length; piece++)
        skip -= piece->Length;
    for (ULONG rest = NET_BUFFER_DATA_LENGTH(Frame); rest; piece++, skip = 0) {
        ULONG length = min(piece->Length - skip, rest);
        TRANSMIT_DESCRIPTOR data = {.Data = {(ULONG64)piece->Address.QuadPart + skip,
                                             command | length, .Options = options}};

        rest -= length;
        data.Data.Command |= rest ? 0 : COMMAND_EOP;
        PutDescriptor(Adapter, data, rest ? NULL : Frame);
    }
    WriteRegister(Adapter, REG_TRANSMIT_RING + RING_TAIL, Adapter->TransmitTail);
}

static PNET_BUFFER TakeWaiting(ADAPTER *Adapter)
{
    PNET_BUFFER frame = Adapter->FirstWaiting;

    if (frame)
        Adapter->FirstWaiting = STATE_OF(frame)->NextWaiting;
    return frame;
}

/* A frame needs a descriptor for each piece, and one for its offloads. */
static VOID FillRing(ADAPTER *Adapter)
{
    while (Adapter->FirstWaiting && !Adapter->IsGone) {
        ULONG room =
            (Adapter->TransmitHead + TRANSMIT_SLOTS - Adapter->TransmitTail - 1) % TRANSMIT_SLOTS;

        if (STATE_OF(Adapter->FirstWaiting)->Pieces->NumberOfElements >= room)
            break;
        PutFrame(Adapter, TakeWaiting(Adapter));
    }
}

/* Returns a frame that the device is done with, or NULL. One that has gone is done with all. */
static PNET_BUFFER TakeSent(ADAPTER *Adapter)
{
    PNET_BUFFER frame = NULL;

    while (!frame && Adapter->TransmitHead != Adapter->TransmitTail &&
           (Adapter->IsGone ||
            ReadUCharAcquire(&Descriptor(Adapter, Adapter->TransmitHead)->Data.Status) &
                DESCRIPTOR_DD)) {
        frame = Adapter->Sent[Adapter->TransmitHead];
        Adapter->TransmitHead = (Adapter->TransmitHead + 1) % TRANSMIT_SLOTS;
    }
    return frame || !Adapter->IsGone ? frame : TakeWaiting(Adapter);
}

VOID CompleteSends(ADAPTER *Adapter)
{
    for (;;) {
        NdisDprAcquireSpinLock(&Adapter->Lock);
        PNET_BUFFER frame = TakeSent(Adapter);
        NDIS_STATUS status = Adapter->IsGone ? NDIS_STATUS_FAILURE : NDIS_STATUS_SUCCESS;
        FillRing(Adapter);
        NdisDprReleaseSpinLock(&Adapter->Lock);
        if (!frame)
            return;
        EndFrame(frame, status);
    }
}

VOID AbandonSends(ADAPTER *Adapter)
{
    KIRQL irql = KeRaiseIrqlToDpcLevel();

    NdisDprAcquireSpinLock(&Adapter->Lock);
    Adapter->IsGone = TRUE;
    NdisDprReleaseSpinLock(&Adapter->Lock);
    CompleteSends(Adapter);
    KeLowerIrql(irql);
}

VOID FrameMapped(PDEVICE_OBJECT Device, PVOID Reserved, PSCATTER_GATHER_LIST Pieces, PVOID Context)
{
    PNET_BUFFER frame = Context;
    ADAPTER *adapter = STATE_OF(frame)->Adapter;

    UNREFERENCED_PARAMETER(Device);
    UNREFERENCED_PARAMETER(Reserved);
    STATE_OF(frame)->Pieces = Pieces;
    NdisDprAcquireSpinLock(&adapter->Lock);
    BOOLEAN isTaken = !adapter->IsGone && Pieces->NumberOfElements < TRANSMIT_SLOTS - 1;
    if (isTaken) {
        *(adapter->FirstWaiting ? &STATE_OF(adapter->LastWaiting)->NextWaiting
                                : &adapter->FirstWaiting) = frame;
        adapter->LastWaiting = frame;
        FillRing(adapter);
    }
    NdisDprReleaseSpinLock(&adapter->Lock);
    if (!isTaken)
        EndFrame(frame, NDIS_STATUS_FAILURE);
}

static VOID SendList(ADAPTER *Adapter, PNET_BUFFER_LIST List)
{
    *FRAMES_LEFT(List) = 0;
    for (PNET_BUFFER frame = NET_BUFFER_LIST_FIRST_NB(List); frame; frame = frame->Next)
        ++*FRAMES_LEFT(List);

    /* The list may be gone as soon as its last frame has been handed on. */
    for (PNET_BUFFER frame = NET_BUFFER_LIST_FIRST_NB(List), next; frame; frame = next) {
        next = NET_BUFFER_NEXT_NB(frame);
        *STATE_OF(frame) = (FRAME_STATE){.List = List, .Adapter = Adapter};

        NDIS_STATUS status = NdisMAllocateNetBufferSGList(Adapter->Dma, frame, frame,
                                                          NDIS_SG_LIST_WRITE_TO_DEVICE, NULL, 0);
        if (status != NDIS_STATUS_SUCCESS)
            EndFrame(frame, status);
    }
}

VOID SendLists(NDIS_HANDLE Context, PNET_BUFFER_LIST Lists, NDIS_PORT_NUMBER Port, ULONG Flags)
{
    ADAPTER *adapter = Context;
    KIRQL irql = KeRaiseIrqlToDpcLevel();

    UNREFERENCED_PARAMETER(Port);
    UNREFERENCED_PARAMETER(Flags);
    for (PNET_BUFFER_LIST next; Lists; Lists = next) {
        next = NET_BUFFER_LIST_NEXT_NBL(Lists);
        NET_BUFFER_LIST_NEXT_NBL(Lists) = NULL;
        NdisDprAcquireSpinLock(&adapter->Lock);
        BOOLEAN isRunning = adapter->IsRunning;
        adapter->Busy += isRunning;
        NdisDprReleaseSpinLock(&adapter->Lock);
        NET_BUFFER_LIST_STATUS(Lists) = isRunning ? NDIS_STATUS_SUCCESS : NDIS_STATUS_PAUSED;
        if (isRunning)
            SendList(adapter, Lists);
        else
            NdisMSendNetBufferListsComplete(adapter->Handle, Lists,
                                            NDIS_SEND_COMPLETE_FLAGS_DISPATCH_LEVEL);
    }
    KeLowerIrql(irql);
}
