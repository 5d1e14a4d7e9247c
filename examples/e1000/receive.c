/* Receiving. Each buffer is either in the ring, or with the protocol. */
#include "e1000.h"

#define BUFFER_OF(list) (*(RECEIVE_BUFFER **)NET_BUFFER_LIST_MINIPORT_RESERVED(list))

static volatile RECEIVE_DESCRIPTOR *Descriptor(const ADAPTER *Adapter, ULONG Slot)
{
    return (RECEIVE_DESCRIPTOR *)Adapter->ReceiveRing.Bytes + Slot;
}

/* The caller holds the lock, or has not yet registered the interrupt. */
static VOID Post(ADAPTER *Adapter, RECEIVE_BUFFER *Buffer)
{
    ULONG slot = Adapter->ReceiveTail;

    Adapter->Posted[slot] = Buffer;
    Descriptor(Adapter, slot)->Address = Buffer->Block.Address;
    Descriptor(Adapter, slot)->Status = 0;
    Adapter->ReceiveTail = (slot + 1) % RECEIVE_SLOTS;
    WriteRegister(Adapter, REG_RECEIVE_RING + RING_TAIL, Adapter->ReceiveTail);
}

static NDIS_STATUS AddBuffer(ADAPTER *Adapter, RECEIVE_BUFFER *Buffer)
{
    NDIS_STATUS status =
        AllocateBlock(Adapter, &Buffer->Block, NdisSharedMemoryUsageReceive, RECEIVE_BUFFER_SIZE);

    if (status != NDIS_STATUS_SUCCESS)
        return status;
    Buffer->Mdl = NdisAllocateMdl(Adapter->Handle, Buffer->Block.Bytes, RECEIVE_BUFFER_SIZE);
    if (Buffer->Mdl)
        Buffer->List =
            NdisAllocateNetBufferAndNetBufferList(Adapter->ListPool, 0, 0, Buffer->Mdl, 0, 0);
    if (!Buffer->List)
        return NDIS_STATUS_RESOURCES;
    Buffer->List->SourceHandle = Adapter->Handle;
    BUFFER_OF(Buffer->List) = Buffer;
    Post(Adapter, Buffer);
    return NDIS_STATUS_SUCCESS;
}

NDIS_STATUS StartReceiver(ADAPTER *Adapter)
{
    NET_BUFFER_LIST_POOL_PARAMETERS parameters = {
        {NDIS_OBJECT_TYPE_DEFAULT, NET_BUFFER_LIST_POOL_PARAMETERS_REVISION_1,
         NDIS_SIZEOF_NET_BUFFER_LIST_POOL_PARAMETERS_REVISION_1},
        .fAllocateNetBuffer = TRUE,
        .PoolTag = E1000_TAG,
    };

    Adapter->ListPool = NdisAllocateNetBufferListPool(Adapter->Handle, &parameters);
    if (!Adapter->ListPool)
        return NDIS_STATUS_RESOURCES;

    NDIS_STATUS status =
        AllocateRing(Adapter, &Adapter->ReceiveRing, REG_RECEIVE_RING, RECEIVE_SLOTS);
    for (ULONG i = 0; i < RECEIVE_BUFFERS && status == NDIS_STATUS_SUCCESS; i++)
        status = AddBuffer(Adapter, &Adapter->Buffers[i]);
    return status;
}

VOID FreeReceiver(ADAPTER *Adapter)
{
    for (RECEIVE_BUFFER *buffer = Adapter->Buffers; buffer < Adapter->Buffers + RECEIVE_BUFFERS;
         buffer++) {
        if (buffer->List)
            NdisFreeNetBufferList(buffer->List);
        if (buffer->Mdl)
            NdisFreeMdl(buffer->Mdl);
        FreeBlock(Adapter, &buffer->Block);
    }
    FreeBlock(Adapter, &Adapter->ReceiveRing);
    if (Adapter->ListPool)
        NdisFreeNetBufferListPool(Adapter->ListPool);
}

/* Returns the next frame that is to be indicated, or NULL. The others go back into the ring. */
static PNET_BUFFER_LIST TakeFrame(ADAPTER *Adapter)
{
    while (Adapter->ReceiveHead != Adapter->ReceiveTail &&
           Descriptor(Adapter, Adapter->ReceiveHead)->Status & DESCRIPTOR_DD) {
        RECEIVE_DESCRIPTOR done = *Descriptor(Adapter, Adapter->ReceiveHead);
        RECEIVE_BUFFER *buffer = Adapter->Posted[Adapter->ReceiveHead];

        Adapter->ReceiveHead = (Adapter->ReceiveHead + 1) % RECEIVE_SLOTS;
        if (Adapter->IsRunning && done.Status & DESCRIPTOR_EOP && !done.Errors &&
            done.Length <= RECEIVE_BUFFER_SIZE) {
            NET_BUFFER_DATA_LENGTH(NET_BUFFER_LIST_FIRST_NB(buffer->List)) = done.Length;
            NET_BUFFER_LIST_NEXT_NBL(buffer->List) = NULL;
            Adapter->Busy++;
            return buffer->List;
        }
        Post(Adapter, buffer);
    }
    return NULL;
}

/* The lists may come back inside the indication, so it is made with no lock held. */
VOID IndicateFrames(ADAPTER *Adapter)
{
    for (;;) {
        NdisDprAcquireSpinLock(&Adapter->Lock);
        PNET_BUFFER_LIST list = TakeFrame(Adapter);
        NdisDprReleaseSpinLock(&Adapter->Lock);
        if (!list)
            return;
        NdisMIndicateReceiveNetBufferLists(Adapter->Handle, list, NDIS_DEFAULT_PORT_NUMBER, 1,
                                           NDIS_RECEIVE_FLAGS_DISPATCH_LEVEL);
    }
}

VOID ReturnLists(NDIS_HANDLE Context, PNET_BUFFER_LIST Lists, ULONG Flags)
{
    ADAPTER *adapter = Context;

    UNREFERENCED_PARAMETER(Flags);
    for (PNET_BUFFER_LIST next; Lists; Lists = next) {
        next = NET_BUFFER_LIST_NEXT_NBL(Lists);
        NdisAcquireSpinLock(&adapter->Lock);
        Post(adapter, BUFFER_OF(Lists));
        NdisReleaseSpinLock(&adapter->Lock);
        Release(adapter);
    }
}
