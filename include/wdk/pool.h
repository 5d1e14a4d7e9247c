/*
 * Pool. A block of up to a page lies within one page, and a larger one starts on a page boundary.
 * Bytes that are not promised to be zero hold a pattern. Paged pool needs APC_LEVEL or below, and
 * nonpaged pool DISPATCH_LEVEL or below.
 */
#pragma once

#include <wdk/page.h>

PINION_BEGIN_DECLS

typedef ULONG64 POOL_FLAGS;

#define POOL_FLAG_REQUIRED_START    0x0000000000000001UL
#define POOL_FLAG_USE_QUOTA         0x0000000000000001UL
#define POOL_FLAG_UNINITIALIZED     0x0000000000000002UL
#define POOL_FLAG_SESSION           0x0000000000000004UL
#define POOL_FLAG_CACHE_ALIGNED     0x0000000000000008UL
#define POOL_FLAG_RAISE_ON_FAILURE  0x0000000000000020UL
#define POOL_FLAG_NON_PAGED         0x0000000000000040UL
#define POOL_FLAG_NON_PAGED_EXECUTE 0x0000000000000080UL
#define POOL_FLAG_PAGED             0x0000000000000100UL
#define POOL_FLAG_REQUIRED_END      0x0000000080000000UL
#define POOL_FLAG_REQUIRED_MASK     0x00000000FFFFFFFFUL
#define POOL_FLAG_OPTIONAL_START    0x0000000100000000UL
#define POOL_FLAG_SPECIAL_POOL      0x0000000100000000UL
#define POOL_FLAG_OPTIONAL_END      0x8000000000000000UL

typedef enum _POOL_TYPE {
    NonPagedPool = 0,
    NonPagedPoolExecute = 0,
    PagedPool = 1,
    NonPagedPoolMustSucceed = 2,
    DontUseThisType = 3,
    NonPagedPoolCacheAligned = 4,
    PagedPoolCacheAligned = 5,
    NonPagedPoolCacheAlignedMustS = 6,
    MaxPoolType = 7,
    NonPagedPoolBase = 0,
    NonPagedPoolBaseMustSucceed = 2,
    NonPagedPoolBaseCacheAligned = 4,
    NonPagedPoolBaseCacheAlignedMustS = 6,
    NonPagedPoolSession = 32,
    PagedPoolSession = 33,
    NonPagedPoolMustSucceedSession = 34,
    DontUseThisTypeSession = 35,
    NonPagedPoolCacheAlignedSession = 36,
    PagedPoolCacheAlignedSession = 37,
    NonPagedPoolCacheAlignedMustSSession = 38,
    NonPagedPoolNx = 512,
    NonPagedPoolNxCacheAligned = 516,
    NonPagedPoolSessionNx = 544
} POOL_TYPE;

/* These may be ORed into a POOL_TYPE. */
#define POOL_QUOTA_FAIL_INSTEAD_OF_RAISE 0x008
#define POOL_RAISE_IF_ALLOCATION_FAILURE 0x010
#define POOL_COLD_ALLOCATION             0x100
#define POOL_NX_ALLOCATION               0x200
#define POOL_ZERO_ALLOCATION             0x400

/*
 * With POOL_NX_OPTIN, NonPagedPool means NonPagedPoolNx once ExInitializeDriverRuntime has been
 * called; with POOL_NX_OPTIN_AUTO it always does. POOL_NX_OPTOUT exempts one source file.
 */
enum {
    DrvRtPoolNxOptIn = 1
};

#if defined(POOL_NX_OPTIN) && POOL_NX_OPTIN
__attribute((weak)) POOL_TYPE ExDefaultNonPagedPoolType = NonPagedPoolExecute;
#define ExInitializeDriverRuntime(RuntimeFlags)                                                    \
    ((void)(DrvRtPoolNxOptIn & (RuntimeFlags) && (ExDefaultNonPagedPoolType = NonPagedPoolNx)))
#define PINION_DEFAULT_POOL ExDefaultNonPagedPoolType
#else
#define ExInitializeDriverRuntime(RuntimeFlags) ((void)(RuntimeFlags))
#if defined(POOL_NX_OPTIN_AUTO) && POOL_NX_OPTIN_AUTO
#define PINION_DEFAULT_POOL NonPagedPoolNx
#endif
#endif

#if defined(PINION_DEFAULT_POOL) && !(defined(POOL_NX_OPTOUT) && POOL_NX_OPTOUT)
#define NonPagedPool             PINION_DEFAULT_POOL
#define NonPagedPoolCacheAligned ((POOL_TYPE)(PINION_DEFAULT_POOL | NonPagedPoolBaseCacheAligned))
#endif

/* Low fails with under an eighth of memory free, Normal with under a thirty-second. */
typedef enum _EX_POOL_PRIORITY {
    LowPoolPriority = 0,
    LowPoolPrioritySpecialPoolOverrun = 8,
    LowPoolPrioritySpecialPoolUnderrun = 9,
    NormalPoolPriority = 16,
    NormalPoolPrioritySpecialPoolOverrun = 24,
    NormalPoolPrioritySpecialPoolUnderrun = 25,
    HighPoolPriority = 32,
    HighPoolPrioritySpecialPoolOverrun = 40,
    HighPoolPrioritySpecialPoolUnderrun = 41
} EX_POOL_PRIORITY;

typedef enum POOL_EXTENDED_PARAMETER_TYPE {
    PoolExtendedParameterInvalidType,
    PoolExtendedParameterPriority,
    PoolExtendedParameterSecurePool, /* not provided: it fails the call unless it is Optional */
    PoolExtendedParameterNumaNode,
    PoolExtendedParameterMax
} POOL_EXTENDED_PARAMETER_TYPE;

#define POOL_EXTENDED_PARAMETER_TYPE_BITS           8
#define POOL_EXTENDED_PARAMETER_REQUIRED_FIELD_BITS 1
#define POOL_EXTENDED_PARAMETER_RESERVED_BITS       55

typedef ULONG POOL_NODE_REQUIREMENT;

typedef struct _POOL_EXTENDED_PARAMETER {
    __extension__ struct {
        ULONG64 Type : POOL_EXTENDED_PARAMETER_TYPE_BITS;
        ULONG64 Optional : POOL_EXTENDED_PARAMETER_REQUIRED_FIELD_BITS;
        ULONG64 Reserved : POOL_EXTENDED_PARAMETER_RESERVED_BITS;
    };
    union {
        ULONG64 Reserved2;
        PVOID Reserved3;
        EX_POOL_PRIORITY Priority;
        struct _POOL_EXTENDED_PARAMS_SECURE_POOL *SecurePoolParams;
        POOL_NODE_REQUIREMENT PreferredNode;
    };
} POOL_EXTENDED_PARAMETER, *PPOOL_EXTENDED_PARAMETER;
typedef const POOL_EXTENDED_PARAMETER *PCPOOL_EXTENDED_PARAMETER;

/* Zeroed unless POOL_FLAG_UNINITIALIZED. On failure NULL, or raises if the flags ask for that. */
PVOID ExAllocatePool2(POOL_FLAGS Flags, SIZE_T NumberOfBytes, ULONG Tag);
PVOID ExAllocatePool3(POOL_FLAGS Flags, SIZE_T NumberOfBytes, ULONG Tag,
                      PCPOOL_EXTENDED_PARAMETER ExtendedParameters, ULONG ExtendedParametersCount);

/* Zeroed only by the ...Zero forms. On failure NULL, or raises if the type asks for that. */
PVOID ExAllocatePool(POOL_TYPE PoolType, SIZE_T NumberOfBytes);
PVOID ExAllocatePoolWithTag(POOL_TYPE PoolType, SIZE_T NumberOfBytes, ULONG Tag);
PVOID ExAllocatePoolZero(POOL_TYPE PoolType, SIZE_T NumberOfBytes, ULONG Tag);
PVOID ExAllocatePoolUninitialized(POOL_TYPE PoolType, SIZE_T NumberOfBytes, ULONG Tag);
PVOID ExAllocatePoolWithTagPriority(POOL_TYPE PoolType, SIZE_T NumberOfBytes, ULONG Tag,
                                    EX_POOL_PRIORITY Priority);
PVOID ExAllocatePoolPriorityZero(POOL_TYPE PoolType, SIZE_T NumberOfBytes, ULONG Tag,
                                 EX_POOL_PRIORITY Priority);

/* These raise on failure, unless the type has POOL_QUOTA_FAIL_INSTEAD_OF_RAISE. */
PVOID ExAllocatePoolWithQuotaTag(POOL_TYPE PoolType, SIZE_T NumberOfBytes, ULONG Tag);
PVOID ExAllocatePoolQuotaZero(POOL_TYPE PoolType, SIZE_T NumberOfBytes, ULONG Tag);

/* P is the block's first byte. Tag is the one that it was allocated with, or 0. */
VOID ExFreePoolWithTag(PVOID P, ULONG Tag);
VOID ExFreePool(PVOID P);

PINION_END_DECLS
