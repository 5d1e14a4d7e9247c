/* Memory descriptor lists: describing a buffer, locking its pages and mapping them. */
#pragma once

#include <wdk/page.h>

PINION_BEGIN_DECLS

/* One frame number for each page spanned follows the header. */
struct _MDL {
    struct _MDL *Next;
    CSHORT Size; /* wraps above 4,089 pages, as on Windows */
    CSHORT MdlFlags;
    PEPROCESS Process;
    PVOID MappedSystemVa;
    PVOID StartVa;
    ULONG ByteCount;
    ULONG ByteOffset;
};

#define MDL_MAPPED_TO_SYSTEM_VA     0x0001
#define MDL_PAGES_LOCKED            0x0002
#define MDL_SOURCE_IS_NONPAGED_POOL 0x0004
#define MDL_ALLOCATED_FIXED_SIZE    0x0008
#define MDL_PARTIAL                 0x0010
#define MDL_PARTIAL_HAS_BEEN_MAPPED 0x0020
#define MDL_IO_PAGE_READ            0x0040
#define MDL_WRITE_OPERATION         0x0080
#define MDL_LOCKED_PAGE_TABLES      0x0100
#define MDL_PARENT_MAPPED_SYSTEM_VA 0x0100
#define MDL_FREE_EXTRA_PTES         0x0200
#define MDL_DESCRIBES_AWE           0x0400
#define MDL_IO_SPACE                0x0800
#define MDL_NETWORK_HEADER          0x1000
#define MDL_MAPPING_CAN_FAIL        0x2000
#define MDL_ALLOCATED_MUST_SUCCEED  0x4000
#define MDL_PAGE_CONTENTS_INVARIANT 0x4000
#define MDL_INTERNAL                0x8000

typedef enum _LOCK_OPERATION {
    IoReadAccess,
    IoWriteAccess,
    IoModifyAccess
} LOCK_OPERATION;

/* Low fails with under an eighth of the mapping space free, Normal with under a thirty-second. */
typedef enum _MM_PAGE_PRIORITY {
    LowPagePriority = 0,
    NormalPagePriority = 16,
    HighPagePriority = 32
} MM_PAGE_PRIORITY;

/* These may be ORed into a priority. */
#define MdlMappingWithGuardPtes 0x20000000U
#define MdlMappingNoExecute     0x40000000U
#define MdlMappingNoWrite       0x80000000U

#define MM_MAPPING_ADDRESS_DIVISIBLE 0x1

#define MmGetMdlBaseVa(Mdl)         ((Mdl)->StartVa)
#define MmGetMdlByteCount(Mdl)      ((Mdl)->ByteCount)
#define MmGetMdlByteOffset(Mdl)     ((Mdl)->ByteOffset)
#define MmGetMdlPfnArray(Mdl)       ((PPFN_NUMBER)((Mdl) + 1))
#define MmGetMdlVirtualAddress(Mdl) ((PVOID)((ULONG_PTR)(Mdl)->StartVa + (Mdl)->ByteOffset))

/* Describing. Neither MmInitializeMdl nor IoAllocateMdl fills in the frame numbers. */
SIZE_T MmSizeOfMdl(PVOID Base, SIZE_T Length);
VOID MmInitializeMdl(PMDL MemoryDescriptorList, PVOID BaseVa, SIZE_T Length);
PMDL IoAllocateMdl(PVOID VirtualAddress, ULONG Length, BOOLEAN SecondaryBuffer, BOOLEAN ChargeQuota,
                   PIRP Irp);

/* Frees one MDL, which must be neither locked nor mapped, but for a partial MDL's own mapping. */
VOID IoFreeMdl(PMDL Mdl);

/* Fills in the frames of a buffer that is nonpaged or locked, and not on a kernel stack. */
VOID MmBuildMdlForNonPagedPool(PMDL MemoryDescriptorList);

/* Pins the pages and fills in the frames. On failure it raises, and leaves nothing locked. */
VOID MmProbeAndLockPages(PMDL MemoryDescriptorList, KPROCESSOR_MODE AccessMode,
                         LOCK_OPERATION Operation);

/* Removes the system mapping, if there is one, and then the pin. */
VOID MmUnlockPages(PMDL MemoryDescriptorList);

/* The target shares the source's pin and mapping. Length 0 means up to the source's end. */
VOID IoBuildPartialMdl(PMDL SourceMdl, PMDL TargetMdl, PVOID VirtualAddress, ULONG Length);
VOID MmPrepareMdlForReuse(PMDL Mdl);

/* Moves the start forward and unlocks the pages left behind. At least one byte must remain. */
NTSTATUS MmAdvanceMdl(PMDL Mdl, ULONG NumberOfBytes);

/*
 * Mapping. Memory that Pinion owns gets a second address, with its own rights. Heap, stack and
 * global memory cannot be mapped twice, so it keeps its address. NULL on failure.
 *
 * A UserMode mapping raises on failure instead. It belongs to the current process, which alone can
 * remove it, and it must end before its pages are unlocked or freed. Both need APC_LEVEL or below.
 */
PVOID MmGetSystemAddressForMdlSafe(PMDL Mdl, ULONG Priority);
PVOID MmMapLockedPagesSpecifyCache(PMDL MemoryDescriptorList, KPROCESSOR_MODE AccessMode,
                                   MEMORY_CACHING_TYPE CacheType, PVOID RequestedAddress,
                                   ULONG BugCheckOnFailure, ULONG Priority);
VOID MmUnmapLockedPages(PVOID BaseAddress, PMDL MemoryDescriptorList);
NTSTATUS MmProtectMdlSystemAddress(PMDL MemoryDescriptorList, ULONG NewProtect);

/* Obsolete, since a failure stops the system. Using either is a finding. */
PVOID MmMapLockedPages(PMDL MemoryDescriptorList, KPROCESSOR_MODE AccessMode);
PVOID MmGetSystemAddressForMdl(PMDL Mdl);

/* Reserved mappings: address space taken ahead, so that a later mapping cannot run short. */
PVOID MmAllocateMappingAddress(SIZE_T NumberOfBytes, ULONG PoolTag);
PVOID MmAllocateMappingAddressEx(SIZE_T NumberOfBytes, ULONG PoolTag, ULONG Flags);
VOID MmFreeMappingAddress(PVOID BaseAddress, ULONG PoolTag);
PVOID MmMapLockedPagesWithReservedMapping(PVOID MappingAddress, ULONG PoolTag,
                                          PMDL MemoryDescriptorList, MEMORY_CACHING_TYPE CacheType);
VOID MmUnmapReservedMapping(PVOID BaseAddress, ULONG PoolTag, PMDL MemoryDescriptorList);

PINION_END_DECLS
