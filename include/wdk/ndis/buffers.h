/* NET_BUFFERs, their lists and their pools. These work at DISPATCH_LEVEL and below. */
#pragma once

#include <wdk/dma_types.h>
#include <wdk/mdl.h>
#include <wdk/ndis/general.h>

PINION_BEGIN_DECLS

typedef enum _NDIS_NET_BUFFER_LIST_INFO {
    TcpIpChecksumNetBufferListInfo,
    TcpOffloadBytesTransferred = 0,
    IPsecOffloadV1NetBufferListInfo,
    IPsecOffloadV2NetBufferListInfo = 1,
    TcpLargeSendNetBufferListInfo,
    TcpReceiveNoPush = 2,
    ClassificationHandleNetBufferListInfo,
    Ieee8021QNetBufferListInfo,
    NetBufferListCancelId,
    MediaSpecificInformation,
    NetBufferListFrameType,
    NetBufferListProtocolId = 7,
    NetBufferListHashValue,
    NetBufferListHashInfo,
    WfpNetBufferListInfo,
    IPsecOffloadV2TunnelNetBufferListInfo,
    IPsecOffloadV2HeaderNetBufferListInfo,
    NetBufferListCorrelationId,
    NetBufferListFilteringInfo,
    MediaSpecificInformationEx,
    NblOriginalInterfaceIfIndex,
    NblReAuthWfpFlowContext = 16,
    TcpReceiveBytesTransferred,
    NrtNameResolutionId = 17,
    UdpRecvSegCoalesceOffloadInfo = 17,
    SwitchForwardingReserved,
    SwitchForwardingDetail,
    VirtualSubnetInfo,
    IMReserved,
    TcpRecvSegCoalesceInfo,
    UdpSegmentationOffloadInfo = 22,
    RscTcpTimestampDelta,
    TcpSendOffloadsSupplementalNetBufferListInfo = 23,
    GftOffloadInformation,
    GftFlowEntryId,
    NetBufferListInfoReserved3,
    MaxNetBufferListInfo
} NDIS_NET_BUFFER_LIST_INFO, *PNDIS_NET_BUFFER_LIST_INFO;

/* Where one MDL's bytes lie in a block from NdisAllocateSharedMemory. */
typedef struct _NET_BUFFER_SHARED_MEMORY {
    struct _NET_BUFFER_SHARED_MEMORY *NextSharedMemorySegment;
    ULONG SharedMemoryFlags;
    NDIS_HANDLE SharedMemoryHandle;
    ULONG SharedMemoryOffset;
    ULONG SharedMemoryLength;
} NET_BUFFER_SHARED_MEMORY, *PNET_BUFFER_SHARED_MEMORY;

/* One frame: DataLength bytes, from DataOffset into MdlChain. CurrentMdl says the same. */
typedef struct _NET_BUFFER {
    struct _NET_BUFFER *Next;
    PMDL CurrentMdl;
    ULONG CurrentMdlOffset;
    __extension__ union {
        ULONG DataLength;
        SIZE_T stDataLength;
    };
    PMDL MdlChain;
    ULONG DataOffset;
    DECLSPEC_ALIGN(16) USHORT ChecksumBias;
    USHORT Reserved;
    NDIS_HANDLE NdisPoolHandle;
    PVOID NdisReserved[2];
    PVOID ProtocolReserved[6];
    PVOID MiniportReserved[4];
    NDIS_PHYSICAL_ADDRESS DataPhysicalAddress;
    __extension__ union {
        PNET_BUFFER_SHARED_MEMORY SharedMemoryInfo;
        PSCATTER_GATHER_LIST ScatterGatherList;
    };
} NET_BUFFER, *PNET_BUFFER;

/* Size bytes follow it, of which those from Offset on are in use. */
typedef struct _NET_BUFFER_LIST_CONTEXT {
    struct _NET_BUFFER_LIST_CONTEXT *Next;
    USHORT Size;
    USHORT Offset;
    __extension__ DECLSPEC_ALIGN(16) UCHAR ContextData[0];
} NET_BUFFER_LIST_CONTEXT, *PNET_BUFFER_LIST_CONTEXT;

typedef struct _NET_BUFFER_LIST {
    struct _NET_BUFFER_LIST *Next;
    PNET_BUFFER FirstNetBuffer;
    PNET_BUFFER_LIST_CONTEXT Context;
    struct _NET_BUFFER_LIST *ParentNetBufferList;
    NDIS_HANDLE NdisPoolHandle;
    DECLSPEC_ALIGN(16) PVOID NdisReserved[2];
    PVOID ProtocolReserved[4];
    PVOID MiniportReserved[2];
    PVOID Scratch;
    NDIS_HANDLE SourceHandle;
    ULONG NblFlags;
    LONG ChildRefCount;
    ULONG Flags;
    NDIS_STATUS Status;
    PVOID NetBufferListInfo[MaxNetBufferListInfo];
} NET_BUFFER_LIST, *PNET_BUFFER_LIST;

#define NET_BUFFER_NEXT_NB(buffer)               ((buffer)->Next)
#define NET_BUFFER_FIRST_MDL(buffer)             ((buffer)->MdlChain)
#define NET_BUFFER_DATA_LENGTH(buffer)           ((buffer)->DataLength)
#define NET_BUFFER_DATA_OFFSET(buffer)           ((buffer)->DataOffset)
#define NET_BUFFER_CURRENT_MDL(buffer)           ((buffer)->CurrentMdl)
#define NET_BUFFER_CURRENT_MDL_OFFSET(buffer)    ((buffer)->CurrentMdlOffset)
#define NET_BUFFER_PROTOCOL_RESERVED(buffer)     ((buffer)->ProtocolReserved)
#define NET_BUFFER_MINIPORT_RESERVED(buffer)     ((buffer)->MiniportReserved)
#define NET_BUFFER_CHECKSUM_BIAS(buffer)         ((buffer)->ChecksumBias)
#define NET_BUFFER_DATA_PHYSICAL_ADDRESS(buffer) ((buffer)->DataPhysicalAddress)
#define NET_BUFFER_SCATTER_GATHER_LIST(buffer)   ((buffer)->ScatterGatherList)
#define NET_BUFFER_FIRST_SHARED_MEM_INFO(buffer) ((buffer)->SharedMemoryInfo)

#define NET_BUFFER_SHARED_MEM_NEXT_SEGMENT(segment) ((segment)->NextSharedMemorySegment)
#define NET_BUFFER_SHARED_MEM_FLAGS(segment)        ((segment)->SharedMemoryFlags)
#define NET_BUFFER_SHARED_MEM_HANDLE(segment)       ((segment)->SharedMemoryHandle)
#define NET_BUFFER_SHARED_MEM_OFFSET(segment)       ((segment)->SharedMemoryOffset)
#define NET_BUFFER_SHARED_MEM_LENGTH(segment)       ((segment)->SharedMemoryLength)

#define NET_BUFFER_LIST_NEXT_NBL(list)          ((list)->Next)
#define NET_BUFFER_LIST_FIRST_NB(list)          ((list)->FirstNetBuffer)
#define NET_BUFFER_LIST_FLAGS(list)             ((list)->Flags)
#define NET_BUFFER_LIST_NBL_FLAGS(list)         ((list)->NblFlags)
#define NET_BUFFER_LIST_PROTOCOL_RESERVED(list) ((list)->ProtocolReserved)
#define NET_BUFFER_LIST_MINIPORT_RESERVED(list) ((list)->MiniportReserved)
#define NET_BUFFER_LIST_STATUS(list)            ((list)->Status)
#define NET_BUFFER_LIST_INFO(list, id)          ((list)->NetBufferListInfo[id])
#define NET_BUFFER_LIST_CONTEXT_DATA_SIZE(list) ((list)->Context->Size)
#define NET_BUFFER_LIST_CONTEXT_DATA_START(list)                                                   \
    ((PUCHAR)((list)->Context + 1) + (list)->Context->Offset)
#define NdisGetPoolFromNetBufferList(list) ((list)->NdisPoolHandle)
#define NdisGetPoolFromNetBuffer(buffer)   ((buffer)->NdisPoolHandle)

#define NET_BUFFER_LIST_POOL_FLAG_VERIFY 0x1
#define NET_BUFFER_POOL_FLAG_VERIFY      0x1

typedef struct _NET_BUFFER_LIST_POOL_PARAMETERS {
    NDIS_OBJECT_HEADER Header;
    UCHAR ProtocolId;
    BOOLEAN fAllocateNetBuffer;
    USHORT ContextSize;
    ULONG PoolTag;
    ULONG DataSize;
    ULONG Flags;
} NET_BUFFER_LIST_POOL_PARAMETERS, *PNET_BUFFER_LIST_POOL_PARAMETERS;

#define NET_BUFFER_LIST_POOL_PARAMETERS_REVISION_1 1
#define NET_BUFFER_LIST_POOL_PARAMETERS_REVISION_2 2
#define NDIS_SIZEOF_NET_BUFFER_LIST_POOL_PARAMETERS_REVISION_1                                     \
    RTL_SIZEOF_THROUGH_FIELD(NET_BUFFER_LIST_POOL_PARAMETERS, DataSize)
#define NDIS_SIZEOF_NET_BUFFER_LIST_POOL_PARAMETERS_REVISION_2                                     \
    RTL_SIZEOF_THROUGH_FIELD(NET_BUFFER_LIST_POOL_PARAMETERS, Flags)

typedef struct _NET_BUFFER_POOL_PARAMETERS {
    NDIS_OBJECT_HEADER Header;
    ULONG PoolTag;
    ULONG DataSize;
    ULONG Flags;
} NET_BUFFER_POOL_PARAMETERS, *PNET_BUFFER_POOL_PARAMETERS;

#define NET_BUFFER_POOL_PARAMETERS_REVISION_1 1
#define NET_BUFFER_POOL_PARAMETERS_REVISION_2 2
#define NDIS_SIZEOF_NET_BUFFER_POOL_PARAMETERS_REVISION_1                                          \
    RTL_SIZEOF_THROUGH_FIELD(NET_BUFFER_POOL_PARAMETERS, DataSize)
#define NDIS_SIZEOF_NET_BUFFER_POOL_PARAMETERS_REVISION_2                                          \
    RTL_SIZEOF_THROUGH_FIELD(NET_BUFFER_POOL_PARAMETERS, Flags)

/* Each allocator gives NULL on failure. A pool must be empty when it is freed. */
NDIS_HANDLE NdisAllocateNetBufferListPool(NDIS_HANDLE NdisHandle,
                                          const NET_BUFFER_LIST_POOL_PARAMETERS *Parameters);
NDIS_HANDLE NdisAllocateNetBufferPool(NDIS_HANDLE NdisHandle,
                                      const NET_BUFFER_POOL_PARAMETERS *Parameters);
VOID NdisFreeNetBufferListPool(NDIS_HANDLE PoolHandle);
VOID NdisFreeNetBufferPool(NDIS_HANDLE PoolHandle);

/*
 * A list comes with a NET_BUFFER if its pool has fAllocateNetBuffer, and with data if the pool has
 * a DataSize too. Those end with it. MDLs that the caller brings stay the caller's.
 */
PNET_BUFFER_LIST NdisAllocateNetBufferList(NDIS_HANDLE PoolHandle, USHORT ContextSize,
                                           USHORT ContextBackFill);
PNET_BUFFER_LIST NdisAllocateNetBufferAndNetBufferList(NDIS_HANDLE PoolHandle, USHORT ContextSize,
                                                       USHORT ContextBackFill, PMDL MdlChain,
                                                       ULONG DataOffset, SIZE_T DataLength);
VOID NdisFreeNetBufferList(PNET_BUFFER_LIST NetBufferList);

PNET_BUFFER NdisAllocateNetBuffer(NDIS_HANDLE PoolHandle, PMDL MdlChain, ULONG DataOffset,
                                  SIZE_T DataLength);
PNET_BUFFER NdisAllocateNetBufferMdlAndData(NDIS_HANDLE PoolHandle);
VOID NdisFreeNetBuffer(PNET_BUFFER NetBuffer);

#define NDIS_CLONE_FLAGS_RESERVED          0x1
#define NDIS_CLONE_FLAGS_USE_ORIGINAL_MDLS 0x2

/* A clone describes the original's bytes, and has no context. Free it with the same flags. */
PNET_BUFFER_LIST NdisAllocateCloneNetBufferList(PNET_BUFFER_LIST OriginalNetBufferList,
                                                NDIS_HANDLE NetBufferListPoolHandle,
                                                NDIS_HANDLE NetBufferPoolHandle,
                                                ULONG AllocateCloneFlags);
VOID NdisFreeCloneNetBufferList(PNET_BUFFER_LIST CloneNetBufferList, ULONG FreeCloneFlags);

/* Copies the items of NetBufferListInfo that go with a received frame. */
VOID NdisCopyReceiveNetBufferListInfo(PNET_BUFFER_LIST DestNetBufferList,
                                      const NET_BUFFER_LIST *SrcNetBufferList);

/* Context space is a stack, in multiples of the size of a pointer. */
NDIS_STATUS NdisAllocateNetBufferListContext(PNET_BUFFER_LIST NetBufferList, USHORT ContextSize,
                                             USHORT ContextBackFill, ULONG PoolTag);
VOID NdisFreeNetBufferListContext(PNET_BUFFER_LIST NetBufferList, USHORT ContextSize);

typedef PMDL NET_BUFFER_ALLOCATE_MDL(PULONG BufferSize);
typedef VOID NET_BUFFER_FREE_MDL(PMDL Mdl);
typedef NET_BUFFER_ALLOCATE_MDL *NET_BUFFER_ALLOCATE_MDL_HANDLER;
typedef NET_BUFFER_FREE_MDL *NET_BUFFER_FREE_MDL_HANDLER;

/* Retreating past the start of the chain adds an MDL, which advancing with FreeMdl frees. */
NDIS_STATUS NdisRetreatNetBufferDataStart(PNET_BUFFER NetBuffer, ULONG DataOffsetDelta,
                                          ULONG DataBackFill,
                                          NET_BUFFER_ALLOCATE_MDL *AllocateMdlHandler);
VOID NdisAdvanceNetBufferDataStart(PNET_BUFFER NetBuffer, ULONG DataOffsetDelta, BOOLEAN FreeMdl,
                                   NET_BUFFER_FREE_MDL *FreeMdlHandler);
NDIS_STATUS NdisRetreatNetBufferListDataStart(PNET_BUFFER_LIST NetBufferList, ULONG DataOffsetDelta,
                                              ULONG DataBackFill,
                                              NET_BUFFER_ALLOCATE_MDL *AllocateMdlHandler,
                                              NET_BUFFER_FREE_MDL *FreeMdlHandler);
VOID NdisAdvanceNetBufferListDataStart(PNET_BUFFER_LIST NetBufferList, ULONG DataOffsetDelta,
                                       BOOLEAN FreeMdl, NET_BUFFER_FREE_MDL *FreeMdlMdlHandler);
VOID NdisAdjustNetBufferCurrentMdl(PNET_BUFFER NetBuffer);

/* The first bytes, in place if they are adjacent and so aligned, else in Storage; or NULL. */
PVOID NdisGetDataBuffer(PNET_BUFFER NetBuffer, ULONG BytesNeeded, PVOID Storage,
                        ULONG AlignMultiple, ULONG AlignOffset);

NDIS_STATUS NdisCopyFromNetBufferToNetBuffer(PNET_BUFFER Destination, ULONG DestinationOffset,
                                             ULONG BytesToCopy, const NET_BUFFER *Source,
                                             ULONG SourceOffset, ULONG *BytesCopied);
ULONG NdisQueryNetBufferPhysicalCount(PNET_BUFFER NetBuffer);

PINION_END_DECLS
