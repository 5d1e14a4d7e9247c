/*
 * Arithmetic and conversions that notice overflow, such as RtlULongAdd and RtlSizeTToUShort. A
 * result that does not fit gives STATUS_INTEGER_OVERFLOW, and is stored as all ones; a CHAR or
 * UCHAR from a conversion, as 0.
 */
#pragma once

#include <limits.h>
#include <ntdef.h>
#include <wdk/long_limits.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and types. */
#define PINION_CHECKED(name, type, builtin)                                                        \
    PINION_INLINE NTSTATUS name(type First, type Second, type *Result)                             \
    {                                                                                              \
        if (!builtin(First, Second, Result))                                                       \
            return STATUS_SUCCESS;                                                                 \
        *Result = (type)-1;                                                                        \
        return STATUS_INTEGER_OVERFLOW;                                                            \
    }

#define PINION_CONVERSION(name, from, to, failed)                                                  \
    PINION_INLINE NTSTATUS name(from Operand, to *Result)                                          \
    {                                                                                              \
        if (!__builtin_add_overflow(Operand, 0, Result))                                           \
            return STATUS_SUCCESS;                                                                 \
        *Result = (to)failed;                                                                      \
        return STATUS_INTEGER_OVERFLOW;                                                            \
    }

#define PINION_SAFE_INTEGER(prefix, type)                                                          \
    PINION_CHECKED(prefix##Add, type, __builtin_add_overflow)                                      \
    PINION_CHECKED(prefix##Sub, type, __builtin_sub_overflow)                                      \
    PINION_CHECKED(prefix##Mult, type, __builtin_mul_overflow)                                     \
    PINION_CONVERSION(prefix##ToChar, type, CHAR, 0)                                               \
    PINION_CONVERSION(prefix##ToUChar, type, UCHAR, 0)                                             \
    PINION_CONVERSION(prefix##ToInt8, type, INT8, -1)                                              \
    PINION_CONVERSION(prefix##ToUInt8, type, UINT8, -1)                                            \
    PINION_CONVERSION(prefix##ToByte, type, BYTE, -1)                                              \
    PINION_CONVERSION(prefix##ToShort, type, SHORT, -1)                                            \
    PINION_CONVERSION(prefix##ToInt16, type, INT16, -1)                                            \
    PINION_CONVERSION(prefix##ToUShort, type, USHORT, -1)                                          \
    PINION_CONVERSION(prefix##ToUInt16, type, UINT16, -1)                                          \
    PINION_CONVERSION(prefix##ToWord, type, WORD, -1)                                              \
    PINION_CONVERSION(prefix##ToInt, type, INT, -1)                                                \
    PINION_CONVERSION(prefix##ToInt32, type, INT32, -1)                                            \
    PINION_CONVERSION(prefix##ToLong, type, LONG, -1)                                              \
    PINION_CONVERSION(prefix##ToUInt, type, UINT, -1)                                              \
    PINION_CONVERSION(prefix##ToUInt32, type, UINT32, -1)                                          \
    PINION_CONVERSION(prefix##ToULong, type, ULONG, -1)                                            \
    PINION_CONVERSION(prefix##ToDWord, type, DWORD, -1)                                            \
    PINION_CONVERSION(prefix##ToLongLong, type, LONGLONG, -1)                                      \
    PINION_CONVERSION(prefix##ToLong64, type, LONG64, -1)                                          \
    PINION_CONVERSION(prefix##ToInt64, type, INT64, -1)                                            \
    PINION_CONVERSION(prefix##ToIntPtr, type, INT_PTR, -1)                                         \
    PINION_CONVERSION(prefix##ToLongPtr, type, LONG_PTR, -1)                                       \
    PINION_CONVERSION(prefix##ToPtrdiffT, type, ptrdiff_t, -1)                                     \
    PINION_CONVERSION(prefix##ToSSIZET, type, SSIZE_T, -1)                                         \
    PINION_CONVERSION(prefix##ToULongLong, type, ULONGLONG, -1)                                    \
    PINION_CONVERSION(prefix##ToULong64, type, ULONG64, -1)                                        \
    PINION_CONVERSION(prefix##ToUInt64, type, UINT64, -1)                                          \
    PINION_CONVERSION(prefix##ToUIntPtr, type, UINT_PTR, -1)                                       \
    PINION_CONVERSION(prefix##ToULongPtr, type, ULONG_PTR, -1)                                     \
    PINION_CONVERSION(prefix##ToDWordPtr, type, DWORD_PTR, -1)                                     \
    PINION_CONVERSION(prefix##ToSizeT, type, size_t, -1)                                           \
    PINION_CONVERSION(prefix##ToSIZET, type, SIZE_T, -1)
/* NOLINTEND(bugprone-macro-parentheses) */

/* clang-format off */
PINION_SAFE_INTEGER(RtlInt8, INT8)
PINION_SAFE_INTEGER(RtlUInt8, UINT8)
PINION_SAFE_INTEGER(RtlByte, BYTE)
PINION_SAFE_INTEGER(RtlShort, SHORT)
PINION_SAFE_INTEGER(RtlInt16, INT16)
PINION_SAFE_INTEGER(RtlUShort, USHORT)
PINION_SAFE_INTEGER(RtlUInt16, UINT16)
PINION_SAFE_INTEGER(RtlWord, WORD)
PINION_SAFE_INTEGER(RtlInt, INT)
PINION_SAFE_INTEGER(RtlInt32, INT32)
PINION_SAFE_INTEGER(RtlLong, LONG)
PINION_SAFE_INTEGER(RtlUInt, UINT)
PINION_SAFE_INTEGER(RtlUInt32, UINT32)
PINION_SAFE_INTEGER(RtlULong, ULONG)
PINION_SAFE_INTEGER(RtlDWord, DWORD)
PINION_SAFE_INTEGER(RtlLongLong, LONGLONG)
PINION_SAFE_INTEGER(RtlLong64, LONG64)
PINION_SAFE_INTEGER(RtlInt64, INT64)
PINION_SAFE_INTEGER(RtlIntPtr, INT_PTR)
PINION_SAFE_INTEGER(RtlLongPtr, LONG_PTR)
PINION_SAFE_INTEGER(RtlPtrdiffT, ptrdiff_t)
PINION_SAFE_INTEGER(RtlSSIZET, SSIZE_T)
PINION_SAFE_INTEGER(RtlULongLong, ULONGLONG)
PINION_SAFE_INTEGER(RtlULong64, ULONG64)
PINION_SAFE_INTEGER(RtlUInt64, UINT64)
PINION_SAFE_INTEGER(RtlDWord64, DWORD64)
PINION_SAFE_INTEGER(RtlDWordLong, DWORDLONG)
PINION_SAFE_INTEGER(RtlUIntPtr, UINT_PTR)
PINION_SAFE_INTEGER(RtlULongPtr, ULONG_PTR)
PINION_SAFE_INTEGER(RtlDWordPtr, DWORD_PTR)
PINION_SAFE_INTEGER(RtlSizeT, size_t)
PINION_SAFE_INTEGER(RtlSIZET, SIZE_T)
/* clang-format on */

#define BYTE_MAX      0xFF
#define SHORT_MIN     (-32768)
#define SHORT_MAX     32767
#define USHORT_MAX    0xFFFF
#define WORD_MAX      0xFFFF
#define DWORD_MAX     MAXULONG
#define LONGLONG_MAX  MAXLONGLONG
#define LONGLONG_MIN  (-MAXLONGLONG - 1)
#define LONG64_MAX    MAXLONG64
#define LONG_PTR_MAX  MAXLONG_PTR
#define ULONGLONG_MAX MAXULONGLONG
#define ULONG64_MAX   MAXULONG64
#define ULONG_PTR_MAX MAXULONG_PTR
#define SIZE_T_MAX    MAXSIZE_T

#define USHORT_ERROR    USHORT_MAX
#define UINT_ERROR      MAXUINT
#define ULONG_ERROR     MAXULONG
#define DWORD_ERROR     MAXULONG
#define ULONGLONG_ERROR MAXULONGLONG
#define ULONG_PTR_ERROR MAXULONG_PTR
#define SIZE_T_ERROR    MAXSIZE_T
