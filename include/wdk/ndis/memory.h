/* NDIS's pool and MDLs. These work at DISPATCH_LEVEL and below. */
#pragma once

#include <wdk/bytes.h>
#include <wdk/mdl.h>
#include <wdk/ndis/types.h>
#include <wdk/pool.h>

PINION_BEGIN_DECLS

/* Uninitialised nonpaged memory, or NULL. */
PVOID NdisAllocateMemoryWithTagPriority(NDIS_HANDLE NdisHandle, UINT Length, ULONG Tag,
                                        EX_POOL_PRIORITY Priority);

/* Either frees it: the first given the same handle and tag, the second MemoryFlags 0. */
VOID NdisFreeMemoryWithTagPriority(NDIS_HANDLE NdisHandle, PVOID VirtualAddress, ULONG Tag);
VOID NdisFreeMemory(PVOID VirtualAddress, UINT Length, UINT MemoryFlags);

/* The same without a handle. NdisFreeMemory frees this too. */
NDIS_STATUS NdisAllocateMemoryWithTag(PVOID *VirtualAddress, UINT Length, ULONG Tag);
VOID NdisFreeMemoryWithTag(PVOID VirtualAddress, ULONG Tag);

#define NdisInitializeNPagedLookasideList   ExInitializeNPagedLookasideList
#define NdisDeleteNPagedLookasideList       ExDeleteNPagedLookasideList
#define NdisAllocateFromNPagedLookasideList ExAllocateFromNPagedLookasideList
#define NdisFreeToNPagedLookasideList       ExFreeToNPagedLookasideList

/* An MDL, with its frames filled in, over nonpaged pool or shared memory; or NULL. */
PMDL NdisAllocateMdl(NDIS_HANDLE NdisHandle, PVOID VirtualAddress, UINT Length);
VOID NdisFreeMdl(PMDL Mdl);

/* Never past the length that the MDL was allocated with, which must be restored before the free. */
VOID NdisAdjustMdlLength(PMDL Mdl, UINT Length);

#define NDIS_MDL_LINKAGE(Mdl) ((Mdl)->Next)

/* Drivers end these with a semicolon or without. NdisQueryMdl's address is optional. */
#define NdisGetNextMdl(mdl, next)                                                                  \
    {                                                                                              \
        *(next) = (mdl)->Next;                                                                     \
    }
#define NdisQueryMdlOffset(mdl, offset, length)                                                    \
    {                                                                                              \
        *(offset) = MmGetMdlByteOffset(mdl);                                                       \
        *(length) = MmGetMdlByteCount(mdl);                                                        \
    }
#define NdisQueryMdl(mdl, address, length, priority)                                               \
    {                                                                                              \
        PVOID *pinion_address = (PVOID *)(address);                                                \
        if (pinion_address)                                                                        \
            *pinion_address = MmGetSystemAddressForMdlSafe(mdl, (priority) | MdlMappingNoExecute); \
        *(length) = MmGetMdlByteCount(mdl);                                                        \
    }
#define NdisGetMdlPhysicalArraySize(mdl, pages)                                                    \
    {                                                                                              \
        *(pages) =                                                                                 \
            ADDRESS_AND_SIZE_TO_SPAN_PAGES(MmGetMdlVirtualAddress(mdl), MmGetMdlByteCount(mdl));   \
    }

/* Despite its name, NdisMoveMemory does not allow the ranges to overlap. */
#define NdisMoveMemory(to, from, length) RtlCopyMemory(to, from, length)
#define NdisZeroMemory(to, length)       RtlZeroMemory(to, length)
#define NdisFillMemory(to, length, fill) RtlFillMemory(to, length, fill)
#define NdisEqualMemory(a, b, length)    RtlEqualMemory(a, b, length)

PINION_END_DECLS
