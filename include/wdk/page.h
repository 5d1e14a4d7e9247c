/* Pages: their arithmetic, protections and cache types. */
#pragma once

#include <wdk/types.h>

#undef PAGE_SIZE
#undef PAGE_SHIFT
#define PAGE_SIZE                   0x1000
#define PAGE_SHIFT                  12
#define MEMORY_ALLOCATION_ALIGNMENT 16
#define SYSTEM_CACHE_ALIGNMENT_SIZE 64

typedef ULONG_PTR PFN_NUMBER, *PPFN_NUMBER;
typedef ULONG PFN_COUNT;

#define BYTE_OFFSET(va)      ((ULONG)((ULONG_PTR)(va) & (PAGE_SIZE - 1)))
#define PAGE_ALIGN(va)       ((PVOID)((ULONG_PTR)(va) & ~(ULONG_PTR)(PAGE_SIZE - 1)))
#define ROUND_TO_PAGES(size) (((ULONG_PTR)(size) + PAGE_SIZE - 1) & ~(ULONG_PTR)(PAGE_SIZE - 1))
#define BYTES_TO_PAGES(size) (((size) >> PAGE_SHIFT) + (((size) & (PAGE_SIZE - 1)) != 0))
#define ADDRESS_AND_SIZE_TO_SPAN_PAGES(va, size)                                                   \
    ((ULONG)((BYTE_OFFSET(va) + (ULONG_PTR)(size) + PAGE_SIZE - 1) >> PAGE_SHIFT))

#define ALIGN_DOWN_BY(length, unit)    ((ULONG_PTR)(length) & ~((ULONG_PTR)(unit)-1))
#define ALIGN_UP_BY(length, unit)      ALIGN_DOWN_BY((ULONG_PTR)(length) + (unit)-1, unit)
#define ALIGN_DOWN_POINTER_BY(p, unit) ((PVOID)ALIGN_DOWN_BY(p, unit))
#define ALIGN_UP_POINTER_BY(p, unit)   ((PVOID)ALIGN_UP_BY(p, unit))
#define ALIGN_DOWN(length, type)       ALIGN_DOWN_BY(length, sizeof(type))
#define ALIGN_UP(length, type)         ALIGN_UP_BY(length, sizeof(type))
#define ALIGN_DOWN_POINTER(p, type)    ALIGN_DOWN_POINTER_BY(p, sizeof(type))
#define ALIGN_UP_POINTER(p, type)      ALIGN_UP_POINTER_BY(p, sizeof(type))

#define PAGE_NOACCESS          0x01
#define PAGE_READONLY          0x02
#define PAGE_READWRITE         0x04
#define PAGE_EXECUTE           0x10
#define PAGE_EXECUTE_READ      0x20
#define PAGE_EXECUTE_READWRITE 0x40
#define PAGE_NOCACHE           0x200
#define PAGE_WRITECOMBINE      0x400

typedef enum _MEMORY_CACHING_TYPE {
    MmNotMapped = -1,
    MmNonCached,
    MmCached,
    MmWriteCombined,
    MmHardwareCoherentCached,
    MmNonCachedUnordered,
    MmUSWCCached,
    MmMaximumCacheType
} MEMORY_CACHING_TYPE;

/* A NUMA node's number, or MM_ANY_NODE_OK, or both. */
typedef ULONG NODE_REQUIREMENT;
#define MM_ANY_NODE_OK 0x80000000U
