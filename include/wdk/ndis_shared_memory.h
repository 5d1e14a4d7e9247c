/* Memory that a network adapter and its driver both use. */
#pragma once

#include <wdk/dma_types.h>
#include <wdk/ndis_types.h>

PINION_BEGIN_DECLS

typedef enum _NDIS_SHARED_MEMORY_USAGE {
    NdisSharedMemoryUsageUndefined,
    NdisSharedMemoryUsageXmit,
    NdisSharedMemoryUsageXmitHeader,
    NdisSharedMemoryUsageXmitData,
    NdisSharedMemoryUsageReceive,
    NdisSharedMemoryUsageReceiveLookahead,
    NdisSharedMemoryUsageReceivePostLookahead,
    NdisSharedMemoryUsageReceiveHeader,
    NdisSharedMemoryUsageReceiveData,
    NdisSharedMemoryUsageOther,
    NdisSharedMemoryUsageMax
} NDIS_SHARED_MEMORY_USAGE, *PNDIS_SHARED_MEMORY_USAGE;

/* One element in the device's address space. Windows has both spellings. */
#define NDIS_SHARED_MEM_PARAMETERS_CONTIGOUS  0x1
#define NDIS_SHARED_MEM_PARAMETERS_CONTIGUOUS 0x1

typedef struct _NDIS_SHARED_MEMORY_PARAMETERS {
    NDIS_OBJECT_HEADER Header; /* of type NDIS_OBJECT_TYPE_DEFAULT */
    ULONG Flags;
    NDIS_RECEIVE_QUEUE_ID QueueId;
    NDIS_HANDLE SharedMemoryHandle; /* out: names the block in receive indications */
    NODE_REQUIREMENT PreferredNode;
    NDIS_SHARED_MEMORY_USAGE Usage;
    ULONG Length;
    PVOID VirtualAddress;              /* out */
    ULONG SGListBufferLength;          /* a list with an element for each page always fits */
    PSCATTER_GATHER_LIST SGListBuffer; /* filled in, and not kept */
    NDIS_NIC_SWITCH_VPORT_ID VPortId;  /* revision 2 */
} NDIS_SHARED_MEMORY_PARAMETERS, *PNDIS_SHARED_MEMORY_PARAMETERS;

#define NDIS_SHARED_MEMORY_PARAMETERS_REVISION_1 1
#define NDIS_SHARED_MEMORY_PARAMETERS_REVISION_2 2
#define NDIS_SIZEOF_SHARED_MEMORY_PARAMETERS_REVISION_1                                            \
    RTL_SIZEOF_THROUGH_FIELD(NDIS_SHARED_MEMORY_PARAMETERS, SGListBuffer)
#define NDIS_SIZEOF_SHARED_MEMORY_PARAMETERS_REVISION_2                                            \
    RTL_SIZEOF_THROUGH_FIELD(NDIS_SHARED_MEMORY_PARAMETERS, VPortId)

/*
 * At PASSIVE_LEVEL. The block is page-aligned and uninitialised. On failure, which is
 * NDIS_STATUS_RESOURCES or NDIS_STATUS_INVALID_PARAMETER, *pAllocationHandle is NULL and nothing
 * else is written.
 */
NDIS_STATUS NdisAllocateSharedMemory(NDIS_HANDLE NdisHandle,
                                     PNDIS_SHARED_MEMORY_PARAMETERS SharedMemoryParameters,
                                     PNDIS_HANDLE pAllocationHandle);

/* At PASSIVE_LEVEL, with the NdisHandle that allocated the block. */
VOID NdisFreeSharedMemory(NDIS_HANDLE NdisHandle, NDIS_HANDLE AllocationHandle);

PINION_END_DECLS
