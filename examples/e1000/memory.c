/* Memory that the driver shares with the device. */
#include "e1000.h"

NDIS_STATUS AllocateBlock(ADAPTER *Adapter, SHARED_BLOCK *Block, NDIS_SHARED_MEMORY_USAGE Usage,
                          ULONG Length)
{
    union {
        SCATTER_GATHER_LIST List;
        UCHAR Room[sizeof(SCATTER_GATHER_LIST) + sizeof(SCATTER_GATHER_ELEMENT)];
    } pieces;
    NDIS_SHARED_MEMORY_PARAMETERS parameters = {
        {NDIS_OBJECT_TYPE_DEFAULT, NDIS_SHARED_MEMORY_PARAMETERS_REVISION_1,
         NDIS_SIZEOF_SHARED_MEMORY_PARAMETERS_REVISION_1},
        .Flags = NDIS_SHARED_MEM_PARAMETERS_CONTIGUOUS,
        .QueueId = NDIS_DEFAULT_RECEIVE_QUEUE_ID,
        .PreferredNode = MM_ANY_NODE_OK,
        .Usage = Usage,
        .Length = Length,
        .SGListBufferLength = sizeof pieces,
        .SGListBuffer = &pieces.List,
    };
    NDIS_STATUS status = NdisAllocateSharedMemory(Adapter->Handle, &parameters, &Block->Allocation);

    if (status != NDIS_STATUS_SUCCESS)
        return status;
    Block->Bytes = parameters.VirtualAddress;
    Block->Address = (ULONG64)pieces.List.Elements[0].Address.QuadPart;
    return NDIS_STATUS_SUCCESS;
}

VOID FreeBlock(ADAPTER *Adapter, SHARED_BLOCK *Block)
{
    if (Block->Allocation)
        NdisFreeSharedMemory(Adapter->Handle, Block->Allocation);
}

/* Both kinds of descriptor have the same size. */
NDIS_STATUS AllocateRing(ADAPTER *Adapter, SHARED_BLOCK *Ring, ULONG FirstRegister, ULONG Slots)
{
    ULONG length = Slots * sizeof(TRANSMIT_DESCRIPTOR);
    NDIS_STATUS status = AllocateBlock(Adapter, Ring, NdisSharedMemoryUsageOther, length);

    if (status != NDIS_STATUS_SUCCESS)
        return status;
    NdisZeroMemory(Ring->Bytes, length);
    WriteRegister(Adapter, FirstRegister + RING_BASE_LOW, (ULONG)Ring->Address);
    WriteRegister(Adapter, FirstRegister + RING_BASE_HIGH, (ULONG)(Ring->Address >> 32));
    WriteRegister(Adapter, FirstRegister + RING_LENGTH, length);
    WriteRegister(Adapter, FirstRegister + RING_HEAD, 0);
    WriteRegister(Adapter, FirstRegister + RING_TAIL, 0);
    return NDIS_STATUS_SUCCESS;
}
