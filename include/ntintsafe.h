/*
 * Arithmetic and conversions that cannot overflow unseen. On overflow each routine gives
 * STATUS_INTEGER_OVERFLOW, and sets every bit of its result.
 */
#pragma once

#include <ntstatus.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types */
/* clang-format off */
#define PINION_CHECKED(overflows, type)                                                            \
    {                                                                                              \
        if (!overflows)                                                                            \
            return STATUS_SUCCESS;                                                                 \
        *result = (type)-1;                                                                        \
        return STATUS_INTEGER_OVERFLOW;                                                            \
    }

#define PINION_OPERATION(name, operation, type)                                                    \
    PINION_INLINE NTSTATUS name(type a, type b, type *result)                                      \
        PINION_CHECKED(__builtin_##operation##_overflow(a, b, result), type)

#define PINION_CONVERSION(name, from, to)                                                          \
    PINION_INLINE NTSTATUS name(from value, to *result)                                            \
        PINION_CHECKED(__builtin_add_overflow(value, 0, result), to)

/* RtlULongAdd, RtlULongSub, RtlULongMult, RtlULongToUShort and so on, for each of the types. */
#define PINION_SAFE_INTEGER(name, type)                                                            \
    PINION_OPERATION(Rtl##name##Add, add, type)                                                    \
    PINION_OPERATION(Rtl##name##Sub, sub, type)                                                    \
    PINION_OPERATION(Rtl##name##Mult, mul, type)                                                   \
    PINION_CONVERSION(Rtl##name##ToUChar, type, UCHAR)                                             \
    PINION_CONVERSION(Rtl##name##ToUShort, type, USHORT)                                           \
    PINION_CONVERSION(Rtl##name##ToInt, type, INT)                                                 \
    PINION_CONVERSION(Rtl##name##ToUInt, type, UINT)                                               \
    PINION_CONVERSION(Rtl##name##ToLong, type, LONG)                                               \
    PINION_CONVERSION(Rtl##name##ToULong, type, ULONG)                                             \
    PINION_CONVERSION(Rtl##name##ToSizeT, type, size_t)                                            \
    PINION_CONVERSION(Rtl##name##ToULongLong, type, ULONGLONG)

PINION_SAFE_INTEGER(UInt8, UINT8)
PINION_SAFE_INTEGER(UShort, USHORT)
PINION_SAFE_INTEGER(UInt16, UINT16)
PINION_SAFE_INTEGER(Int, INT)
PINION_SAFE_INTEGER(UInt, UINT)
PINION_SAFE_INTEGER(UInt32, UINT32)
PINION_SAFE_INTEGER(Long, LONG)
PINION_SAFE_INTEGER(ULong, ULONG)
PINION_SAFE_INTEGER(DWord, DWORD)
PINION_SAFE_INTEGER(LongLong, LONGLONG)
PINION_SAFE_INTEGER(ULongLong, ULONGLONG)
PINION_SAFE_INTEGER(ULong64, ULONG64)
PINION_SAFE_INTEGER(UInt64, UINT64)
PINION_SAFE_INTEGER(UIntPtr, UINT_PTR)
PINION_SAFE_INTEGER(ULongPtr, ULONG_PTR)
PINION_SAFE_INTEGER(SizeT, size_t)
PINION_SAFE_INTEGER(SIZET, SIZE_T)
/* clang-format on */
/* NOLINTEND(bugprone-macro-parentheses) */
