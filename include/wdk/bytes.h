/* Copying, filling and comparing memory. */
#pragma once

#include <wdk/types.h>

#define RtlCopyMemory(to, from, length) ((void)__builtin_memcpy((to), (from), (length)))
#define RtlCopyBytes                    RtlCopyMemory
#define RtlMoveMemory(to, from, length) ((void)__builtin_memmove((to), (from), (length)))
#define RtlFillMemory(to, length, fill) ((void)__builtin_memset((to), (fill), (length)))
#define RtlZeroMemory(to, length)       ((void)__builtin_memset((to), 0, (length)))
#define RtlZeroBytes                    RtlZeroMemory
#define RtlFillBytes                    RtlFillMemory
#define RtlCopyMemoryNonTemporal        RtlCopyMemory
#define RtlEqualMemory(a, b, length)    (__builtin_memcmp((a), (b), (length)) == 0)

/* Returns how many bytes match before the first difference. */
PINION_INLINE SIZE_T RtlCompareMemory(const VOID *Source1, const VOID *Source2, SIZE_T Length)
{
    SIZE_T same = 0;

    while (same < Length && ((const UCHAR *)Source1)[same] == ((const UCHAR *)Source2)[same])
        same++;
    return same;
}

PINION_INLINE PVOID RtlSecureZeroMemory(PVOID Ptr, SIZE_T cnt)
{
    __builtin_memset(Ptr, 0, cnt);
    __asm__ volatile("" : : "r"(Ptr) : "memory");
    return Ptr;
}

PINION_INLINE BOOLEAN RtlIsZeroMemory(const VOID *Buffer, SIZE_T Length)
{
    while (Length && !((const UCHAR *)Buffer)[Length - 1])
        Length--;
    return Length == 0;
}

/* The address need not be aligned. */
#define PINION_STORE(type, address, value)                                                         \
    __extension__({                                                                                \
        type pinion_stored = (type)(value);                                                        \
        RtlCopyMemory(address, &pinion_stored, sizeof(type));                                      \
    })
#define RtlStoreUshort(address, value)    PINION_STORE(USHORT, address, value)
#define RtlStoreUlong(address, value)     PINION_STORE(ULONG, address, value)
#define RtlStoreUlonglong(address, value) PINION_STORE(ULONGLONG, address, value)
#define RtlStoreUlongPtr                  RtlStoreUlonglong
#define RtlRetrieveUshort(to, from)       RtlCopyMemory(to, from, sizeof(USHORT))
#define RtlRetrieveUlong(to, from)        RtlCopyMemory(to, from, sizeof(ULONG))

#define RtlUshortByteSwap(value)    __builtin_bswap16(value)
#define RtlUlongByteSwap(value)     __builtin_bswap32(value)
#define RtlUlonglongByteSwap(value) __builtin_bswap64(value)

/* The compiler may neither drop this copy nor fetch from the source again in its place. */
PINION_INLINE volatile VOID *RtlCopyVolatileMemory(volatile VOID *Destination,
                                                   const volatile VOID *Source, SIZE_T Length)
{
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    __builtin_memcpy((VOID *)Destination, (const VOID *)Source, Length);
    __asm__ volatile("" : : "r"(Destination) : "memory");
    return Destination;
}

/* Returns how many bytes, in whole ULONGs, repeat the pattern. */
PINION_INLINE SIZE_T RtlCompareMemoryUlong(const VOID *Source, SIZE_T Length, ULONG Pattern)
{
    SIZE_T same = 0;

    while (same < Length / sizeof Pattern && ((const ULONG *)Source)[same] == Pattern)
        same++;
    return same * sizeof Pattern;
}
