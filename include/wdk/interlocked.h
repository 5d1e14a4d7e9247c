/*
 * Atomic operations. Increment, Decrement and Add return the new value, and the others the old one.
 * Each is a full barrier, the Acquire, Release and NoFence forms too, as on x64.
 */
#pragma once

#include <wdk/types.h>

/* Where the command has built a program, another thread may run before each operation. */
PINION_BEGIN_DECLS
VOID pinion_before_interlocked(const volatile VOID *target);
PINION_END_DECLS
#ifdef PINION_SCHEDULED
#define PINION_ATOMIC_ON(target) (pinion_before_interlocked(target), (target))
#else
#define PINION_ATOMIC_ON(target) (target)
#endif

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and types. */
#define PINION_ATOMIC_STEP(name, type, step)                                                       \
    PINION_INLINE type name(type volatile *Addend)                                                 \
    {                                                                                              \
        return __atomic_add_fetch(PINION_ATOMIC_ON(Addend), step, __ATOMIC_SEQ_CST);               \
    }

#define PINION_ATOMIC_UPDATE(name, type, builtin)                                                  \
    PINION_INLINE type name(type volatile *Target, type Value)                                     \
    {                                                                                              \
        return builtin(PINION_ATOMIC_ON(Target), Value, __ATOMIC_SEQ_CST);                         \
    }

#define PINION_ATOMIC_COMPARE(name, type)                                                          \
    PINION_INLINE type name(type volatile *Destination, type Exchange, type Comperand)             \
    {                                                                                              \
        return __sync_val_compare_and_swap(PINION_ATOMIC_ON(Destination), Comperand, Exchange);    \
    }

#define PINION_ATOMIC_BIT(name, type, builtin, invert)                                             \
    PINION_INLINE BOOLEAN name(type volatile *Base, type Offset)                                   \
    {                                                                                              \
        const unsigned width = 8 * sizeof(type);                                                   \
        type bit = (type)(1UL << (ULONG64)Offset % width);                                         \
                                                                                                   \
        return (builtin(PINION_ATOMIC_ON(Base + (ULONG64)Offset / width), invert bit,              \
                        __ATOMIC_SEQ_CST) &                                                        \
                bit) != 0;                                                                         \
    }

#define PINION_ATOMIC_FAMILY(order, bits, type)                                                    \
    PINION_ATOMIC_STEP(InterlockedIncrement##order##bits, type, 1)                                 \
    PINION_ATOMIC_STEP(InterlockedDecrement##order##bits, type, -1)                                \
    PINION_ATOMIC_UPDATE(InterlockedAdd##order##bits, type, __atomic_add_fetch)                    \
    PINION_ATOMIC_UPDATE(InterlockedExchangeAdd##order##bits, type, __atomic_fetch_add)            \
    PINION_ATOMIC_UPDATE(InterlockedExchange##order##bits, type, __atomic_exchange_n)              \
    PINION_ATOMIC_UPDATE(InterlockedAnd##bits##order, type, __atomic_fetch_and)                    \
    PINION_ATOMIC_UPDATE(InterlockedOr##bits##order, type, __atomic_fetch_or)                      \
    PINION_ATOMIC_UPDATE(InterlockedXor##bits##order, type, __atomic_fetch_xor)                    \
    PINION_ATOMIC_COMPARE(InterlockedCompareExchange##order##bits, type)

#define PINION_ATOMIC_ORDER(order)                                                                 \
    PINION_ATOMIC_FAMILY(order, 16, SHORT)                                                         \
    PINION_ATOMIC_FAMILY(order, , LONG)                                                            \
    PINION_ATOMIC_FAMILY(order, 64, LONG64)                                                        \
    PINION_ATOMIC_UPDATE(InterlockedExchangePointer##order, PVOID, __atomic_exchange_n)            \
    PINION_ATOMIC_COMPARE(InterlockedCompareExchangePointer##order, PVOID)

/* ReadAcquire, ReadNoFence, WriteRelease and WriteNoFence, for one type. */
#define PINION_ATOMIC_ACCESS(kind, bits, type)                                                     \
    PINION_INLINE type Read##kind##Acquire##bits(type const volatile *Source)                      \
    {                                                                                              \
        return __atomic_load_n(Source, __ATOMIC_ACQUIRE);                                          \
    }                                                                                              \
    PINION_INLINE type Read##kind##NoFence##bits(type const volatile *Source)                      \
    {                                                                                              \
        return __atomic_load_n(Source, __ATOMIC_RELAXED);                                          \
    }                                                                                              \
    PINION_INLINE VOID Write##kind##Release##bits(type volatile *Destination, type Value)          \
    {                                                                                              \
        __atomic_store_n(Destination, Value, __ATOMIC_RELEASE);                                    \
    }                                                                                              \
    PINION_INLINE VOID Write##kind##NoFence##bits(type volatile *Destination, type Value)          \
    {                                                                                              \
        __atomic_store_n(Destination, Value, __ATOMIC_RELAXED);                                    \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

/* clang-format off */
PINION_ATOMIC_ORDER()
PINION_ATOMIC_ORDER(Acquire)
PINION_ATOMIC_ORDER(Release)
PINION_ATOMIC_ORDER(NoFence)

PINION_ATOMIC_UPDATE(InterlockedExchange8, CHAR, __atomic_exchange_n)
PINION_ATOMIC_UPDATE(InterlockedAnd8, CHAR, __atomic_fetch_and)
PINION_ATOMIC_UPDATE(InterlockedOr8, CHAR, __atomic_fetch_or)
PINION_ATOMIC_UPDATE(InterlockedXor8, CHAR, __atomic_fetch_xor)

PINION_ATOMIC_BIT(InterlockedBitTestAndSet, LONG, __atomic_fetch_or, +)
PINION_ATOMIC_BIT(InterlockedBitTestAndReset, LONG, __atomic_fetch_and, ~)
PINION_ATOMIC_BIT(InterlockedBitTestAndSet64, LONG64, __atomic_fetch_or, +)
PINION_ATOMIC_BIT(InterlockedBitTestAndReset64, LONG64, __atomic_fetch_and, ~)

PINION_ATOMIC_ACCESS(, 8, CHAR)
PINION_ATOMIC_ACCESS(, 16, SHORT)
PINION_ATOMIC_ACCESS(, , LONG)
PINION_ATOMIC_ACCESS(, 64, LONG64)
PINION_ATOMIC_ACCESS(Boolean, , BOOLEAN)
PINION_ATOMIC_ACCESS(UChar, , UCHAR)
PINION_ATOMIC_ACCESS(UShort, , USHORT)
PINION_ATOMIC_ACCESS(ULong, , ULONG)
PINION_ATOMIC_ACCESS(ULong64, , ULONG64)
PINION_ATOMIC_ACCESS(ULongPtr, , ULONG_PTR)
PINION_ATOMIC_ACCESS(Pointer, , PVOID)
/* clang-format on */

#define InterlockedIncrementSizeT(Addend) InterlockedIncrement64((LONG64 volatile *)(Addend))
#define InterlockedDecrementSizeT(Addend) InterlockedDecrement64((LONG64 volatile *)(Addend))
#define InterlockedExchangeAddSizeT(Addend, Value)                                                 \
    InterlockedExchangeAdd64((LONG64 volatile *)(Addend), (LONG64)(Value))

/* Microsoft's C takes the address of any kind of pointer for these. */
#ifndef __cplusplus
#define InterlockedExchangePointer(Target, Value)                                                  \
    InterlockedExchangePointer((PVOID volatile *)(Target), Value)
#define InterlockedCompareExchangePointer(Destination, Exchange, Comperand)                        \
    InterlockedCompareExchangePointer((PVOID volatile *)(Destination), Exchange, Comperand)
#endif
