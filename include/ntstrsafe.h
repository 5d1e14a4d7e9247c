/*
 * Safe strings. Sizes count characters in the Cch routines, and bytes in the Cb routines.
 *
 * A result that does not fit is cut, and gives STATUS_BUFFER_OVERFLOW. A buffer always ends up
 * terminated, and a UNICODE_STRING never. A size that the buffer does not have is a finding where
 * it can be told, and gives STATUS_INVALID_PARAMETER.
 */
#pragma once

#include <wdm.h>

PINION_BEGIN_DECLS

#define NTSTRSAFE_MAX_CCH                2147483647
#define NTSTRSAFE_MAX_LENGTH             (NTSTRSAFE_MAX_CCH - 1)
#define NTSTRSAFE_UNICODE_STRING_MAX_CCH 32767

/* For the Ex routines. The low byte is the one to fill with. */
#define STRSAFE_IGNORE_NULLS           0x0100U
#define STRSAFE_FILL_BEHIND_NULL       0x0200U
#define STRSAFE_FILL_BEHIND            STRSAFE_FILL_BEHIND_NULL
#define STRSAFE_FILL_ON_FAILURE        0x0400U
#define STRSAFE_NULL_ON_FAILURE        0x0800U
#define STRSAFE_ZERO_LENGTH_ON_FAILURE STRSAFE_NULL_ON_FAILURE
#define STRSAFE_NO_TRUNCATION          0x1000U
#define STRSAFE_FILL_BYTE(byte)        (((byte)&0xFFU) | STRSAFE_FILL_BEHIND_NULL)
#define STRSAFE_FAILURE_BYTE(byte)     (((byte)&0xFFU) | STRSAFE_FILL_ON_FAILURE)

typedef PSTR NTSTRSAFE_PSTR;
typedef PCSTR NTSTRSAFE_PCSTR;
typedef PWSTR NTSTRSAFE_PWSTR;
typedef PCWSTR NTSTRSAFE_PCWSTR;

/* Copying and appending. The N routines read no more than `most` of the source. */
NTSTATUS RtlStringCchCopyA(PSTR pszDest, size_t size, PCSTR pszSrc);
NTSTATUS RtlStringCchCopyW(PWSTR pszDest, size_t size, PCWSTR pszSrc);
NTSTATUS RtlStringCbCopyA(PSTR pszDest, size_t size, PCSTR pszSrc);
NTSTATUS RtlStringCbCopyW(PWSTR pszDest, size_t size, PCWSTR pszSrc);
NTSTATUS RtlStringCchCopyExA(PSTR pszDest, size_t size, PCSTR pszSrc, PSTR *ppszDestEnd,
                             size_t *pRemaining, DWORD dwFlags);
NTSTATUS RtlStringCchCopyExW(PWSTR pszDest, size_t size, PCWSTR pszSrc, PWSTR *ppszDestEnd,
                             size_t *pRemaining, DWORD dwFlags);
NTSTATUS RtlStringCbCopyExA(PSTR pszDest, size_t size, PCSTR pszSrc, PSTR *ppszDestEnd,
                            size_t *pRemaining, DWORD dwFlags);
NTSTATUS RtlStringCbCopyExW(PWSTR pszDest, size_t size, PCWSTR pszSrc, PWSTR *ppszDestEnd,
                            size_t *pRemaining, DWORD dwFlags);

NTSTATUS RtlStringCchCopyNA(PSTR pszDest, size_t size, PCSTR pszSrc, size_t most);
NTSTATUS RtlStringCchCopyNW(PWSTR pszDest, size_t size, PCWSTR pszSrc, size_t most);
NTSTATUS RtlStringCbCopyNA(PSTR pszDest, size_t size, PCSTR pszSrc, size_t most);
NTSTATUS RtlStringCbCopyNW(PWSTR pszDest, size_t size, PCWSTR pszSrc, size_t most);
NTSTATUS RtlStringCchCopyNExA(PSTR pszDest, size_t size, PCSTR pszSrc, size_t most,
                              PSTR *ppszDestEnd, size_t *pRemaining, DWORD dwFlags);
NTSTATUS RtlStringCchCopyNExW(PWSTR pszDest, size_t size, PCWSTR pszSrc, size_t most,
                              PWSTR *ppszDestEnd, size_t *pRemaining, DWORD dwFlags);
NTSTATUS RtlStringCbCopyNExA(PSTR pszDest, size_t size, PCSTR pszSrc, size_t most,
                             PSTR *ppszDestEnd, size_t *pRemaining, DWORD dwFlags);
NTSTATUS RtlStringCbCopyNExW(PWSTR pszDest, size_t size, PCWSTR pszSrc, size_t most,
                             PWSTR *ppszDestEnd, size_t *pRemaining, DWORD dwFlags);

NTSTATUS RtlStringCchCatA(PSTR pszDest, size_t size, PCSTR pszSrc);
NTSTATUS RtlStringCchCatW(PWSTR pszDest, size_t size, PCWSTR pszSrc);
NTSTATUS RtlStringCbCatA(PSTR pszDest, size_t size, PCSTR pszSrc);
NTSTATUS RtlStringCbCatW(PWSTR pszDest, size_t size, PCWSTR pszSrc);
NTSTATUS RtlStringCchCatExA(PSTR pszDest, size_t size, PCSTR pszSrc, PSTR *ppszDestEnd,
                            size_t *pRemaining, DWORD dwFlags);
NTSTATUS RtlStringCchCatExW(PWSTR pszDest, size_t size, PCWSTR pszSrc, PWSTR *ppszDestEnd,
                            size_t *pRemaining, DWORD dwFlags);
NTSTATUS RtlStringCbCatExA(PSTR pszDest, size_t size, PCSTR pszSrc, PSTR *ppszDestEnd,
                           size_t *pRemaining, DWORD dwFlags);
NTSTATUS RtlStringCbCatExW(PWSTR pszDest, size_t size, PCWSTR pszSrc, PWSTR *ppszDestEnd,
                           size_t *pRemaining, DWORD dwFlags);

NTSTATUS RtlStringCchCatNA(PSTR pszDest, size_t size, PCSTR pszSrc, size_t most);
NTSTATUS RtlStringCchCatNW(PWSTR pszDest, size_t size, PCWSTR pszSrc, size_t most);
NTSTATUS RtlStringCbCatNA(PSTR pszDest, size_t size, PCSTR pszSrc, size_t most);
NTSTATUS RtlStringCbCatNW(PWSTR pszDest, size_t size, PCWSTR pszSrc, size_t most);
NTSTATUS RtlStringCchCatNExA(PSTR pszDest, size_t size, PCSTR pszSrc, size_t most,
                             PSTR *ppszDestEnd, size_t *pRemaining, DWORD dwFlags);
NTSTATUS RtlStringCchCatNExW(PWSTR pszDest, size_t size, PCWSTR pszSrc, size_t most,
                             PWSTR *ppszDestEnd, size_t *pRemaining, DWORD dwFlags);
NTSTATUS RtlStringCbCatNExA(PSTR pszDest, size_t size, PCSTR pszSrc, size_t most, PSTR *ppszDestEnd,
                            size_t *pRemaining, DWORD dwFlags);
NTSTATUS RtlStringCbCatNExW(PWSTR pszDest, size_t size, PCWSTR pszSrc, size_t most,
                            PWSTR *ppszDestEnd, size_t *pRemaining, DWORD dwFlags);

NTSTATUS RtlStringCchCopyUnicodeString(PWSTR pszDest, size_t size, PCUNICODE_STRING SourceString);
NTSTATUS RtlStringCbCopyUnicodeString(PWSTR pszDest, size_t size, PCUNICODE_STRING SourceString);
NTSTATUS RtlStringCchCopyUnicodeStringEx(PWSTR pszDest, size_t size, PCUNICODE_STRING SourceString,
                                         PWSTR *ppszDestEnd, size_t *pRemaining, DWORD dwFlags);
NTSTATUS RtlStringCbCopyUnicodeStringEx(PWSTR pszDest, size_t size, PCUNICODE_STRING SourceString,
                                        PWSTR *ppszDestEnd, size_t *pRemaining, DWORD dwFlags);

/* Formatting, with DbgPrint's conversions. */
NTSTATUS RtlStringCchPrintfA(PSTR pszDest, size_t size, PCSTR pszFormat, ...);
NTSTATUS RtlStringCchPrintfW(PWSTR pszDest, size_t size, PCWSTR pszFormat, ...);
NTSTATUS RtlStringCbPrintfA(PSTR pszDest, size_t size, PCSTR pszFormat, ...);
NTSTATUS RtlStringCbPrintfW(PWSTR pszDest, size_t size, PCWSTR pszFormat, ...);
NTSTATUS RtlStringCchPrintfExA(PSTR pszDest, size_t size, PSTR *ppszDestEnd, size_t *pRemaining,
                               DWORD dwFlags, PCSTR pszFormat, ...);
NTSTATUS RtlStringCchPrintfExW(PWSTR pszDest, size_t size, PWSTR *ppszDestEnd, size_t *pRemaining,
                               DWORD dwFlags, PCWSTR pszFormat, ...);
NTSTATUS RtlStringCbPrintfExA(PSTR pszDest, size_t size, PSTR *ppszDestEnd, size_t *pRemaining,
                              DWORD dwFlags, PCSTR pszFormat, ...);
NTSTATUS RtlStringCbPrintfExW(PWSTR pszDest, size_t size, PWSTR *ppszDestEnd, size_t *pRemaining,
                              DWORD dwFlags, PCWSTR pszFormat, ...);

NTSTATUS RtlStringCchVPrintfA(PSTR pszDest, size_t size, PCSTR pszFormat, va_list argList);
NTSTATUS RtlStringCchVPrintfW(PWSTR pszDest, size_t size, PCWSTR pszFormat, va_list argList);
NTSTATUS RtlStringCbVPrintfA(PSTR pszDest, size_t size, PCSTR pszFormat, va_list argList);
NTSTATUS RtlStringCbVPrintfW(PWSTR pszDest, size_t size, PCWSTR pszFormat, va_list argList);
NTSTATUS RtlStringCchVPrintfExA(PSTR pszDest, size_t size, PSTR *ppszDestEnd, size_t *pRemaining,
                                DWORD dwFlags, PCSTR pszFormat, va_list argList);
NTSTATUS RtlStringCchVPrintfExW(PWSTR pszDest, size_t size, PWSTR *ppszDestEnd, size_t *pRemaining,
                                DWORD dwFlags, PCWSTR pszFormat, va_list argList);
NTSTATUS RtlStringCbVPrintfExA(PSTR pszDest, size_t size, PSTR *ppszDestEnd, size_t *pRemaining,
                               DWORD dwFlags, PCSTR pszFormat, va_list argList);
NTSTATUS RtlStringCbVPrintfExW(PWSTR pszDest, size_t size, PWSTR *ppszDestEnd, size_t *pRemaining,
                               DWORD dwFlags, PCWSTR pszFormat, va_list argList);

/* STATUS_INVALID_PARAMETER if psz is NULL, or has no terminator within `most`. */
NTSTATUS RtlStringCchLengthA(PCSTR psz, size_t most, size_t *pLength);
NTSTATUS RtlStringCchLengthW(PCWSTR psz, size_t most, size_t *pLength);
NTSTATUS RtlStringCbLengthA(PCSTR psz, size_t most, size_t *pLength);
NTSTATUS RtlStringCbLengthW(PCWSTR psz, size_t most, size_t *pLength);
#define RtlUnalignedStringCchLengthW RtlStringCchLengthW
#define RtlUnalignedStringCbLengthW  RtlStringCbLengthW

/* The same for a counted destination. */
NTSTATUS RtlUnicodeStringInit(PUNICODE_STRING DestinationString, PCWSTR pszSrc);
NTSTATUS RtlUnicodeStringInitEx(PUNICODE_STRING DestinationString, PCWSTR pszSrc, DWORD dwFlags);
NTSTATUS RtlUnicodeStringValidate(PCUNICODE_STRING SourceString);
NTSTATUS RtlUnicodeStringValidateEx(PCUNICODE_STRING SourceString, DWORD dwFlags);

NTSTATUS RtlUnicodeStringCopy(PUNICODE_STRING DestinationString, PCUNICODE_STRING SourceString);
NTSTATUS RtlUnicodeStringCchCopyN(PUNICODE_STRING DestinationString, PCUNICODE_STRING SourceString,
                                  size_t most);
NTSTATUS RtlUnicodeStringCbCopyN(PUNICODE_STRING DestinationString, PCUNICODE_STRING SourceString,
                                 size_t most);
NTSTATUS RtlUnicodeStringCopyEx(PUNICODE_STRING DestinationString, PCUNICODE_STRING SourceString,
                                PUNICODE_STRING RemainingString, DWORD dwFlags);
NTSTATUS RtlUnicodeStringCchCopyNEx(PUNICODE_STRING DestinationString,
                                    PCUNICODE_STRING SourceString, size_t most,
                                    PUNICODE_STRING RemainingString, DWORD dwFlags);
NTSTATUS RtlUnicodeStringCbCopyNEx(PUNICODE_STRING DestinationString, PCUNICODE_STRING SourceString,
                                   size_t most, PUNICODE_STRING RemainingString, DWORD dwFlags);

NTSTATUS RtlUnicodeStringCopyString(PUNICODE_STRING DestinationString, PCWSTR pszSrc);
NTSTATUS RtlUnicodeStringCchCopyStringN(PUNICODE_STRING DestinationString, PCWSTR pszSrc,
                                        size_t most);
NTSTATUS RtlUnicodeStringCbCopyStringN(PUNICODE_STRING DestinationString, PCWSTR pszSrc,
                                       size_t most);
NTSTATUS RtlUnicodeStringCopyStringEx(PUNICODE_STRING DestinationString, PCWSTR pszSrc,
                                      PUNICODE_STRING RemainingString, DWORD dwFlags);
NTSTATUS RtlUnicodeStringCchCopyStringNEx(PUNICODE_STRING DestinationString, PCWSTR pszSrc,
                                          size_t most, PUNICODE_STRING RemainingString,
                                          DWORD dwFlags);
NTSTATUS RtlUnicodeStringCbCopyStringNEx(PUNICODE_STRING DestinationString, PCWSTR pszSrc,
                                         size_t most, PUNICODE_STRING RemainingString,
                                         DWORD dwFlags);

NTSTATUS RtlUnicodeStringCat(PUNICODE_STRING DestinationString, PCUNICODE_STRING SourceString);
NTSTATUS RtlUnicodeStringCchCatN(PUNICODE_STRING DestinationString, PCUNICODE_STRING SourceString,
                                 size_t most);
NTSTATUS RtlUnicodeStringCbCatN(PUNICODE_STRING DestinationString, PCUNICODE_STRING SourceString,
                                size_t most);
NTSTATUS RtlUnicodeStringCatEx(PUNICODE_STRING DestinationString, PCUNICODE_STRING SourceString,
                               PUNICODE_STRING RemainingString, DWORD dwFlags);
NTSTATUS RtlUnicodeStringCchCatNEx(PUNICODE_STRING DestinationString, PCUNICODE_STRING SourceString,
                                   size_t most, PUNICODE_STRING RemainingString, DWORD dwFlags);
NTSTATUS RtlUnicodeStringCbCatNEx(PUNICODE_STRING DestinationString, PCUNICODE_STRING SourceString,
                                  size_t most, PUNICODE_STRING RemainingString, DWORD dwFlags);

NTSTATUS RtlUnicodeStringCatString(PUNICODE_STRING DestinationString, PCWSTR pszSrc);
NTSTATUS RtlUnicodeStringCchCatStringN(PUNICODE_STRING DestinationString, PCWSTR pszSrc,
                                       size_t most);
NTSTATUS RtlUnicodeStringCbCatStringN(PUNICODE_STRING DestinationString, PCWSTR pszSrc,
                                      size_t most);
NTSTATUS RtlUnicodeStringCatStringEx(PUNICODE_STRING DestinationString, PCWSTR pszSrc,
                                     PUNICODE_STRING RemainingString, DWORD dwFlags);
NTSTATUS RtlUnicodeStringCchCatStringNEx(PUNICODE_STRING DestinationString, PCWSTR pszSrc,
                                         size_t most, PUNICODE_STRING RemainingString,
                                         DWORD dwFlags);
NTSTATUS RtlUnicodeStringCbCatStringNEx(PUNICODE_STRING DestinationString, PCWSTR pszSrc,
                                        size_t most, PUNICODE_STRING RemainingString,
                                        DWORD dwFlags);

NTSTATUS RtlUnicodeStringPrintf(PUNICODE_STRING DestinationString, PCWSTR pszFormat, ...);
NTSTATUS RtlUnicodeStringPrintfEx(PUNICODE_STRING DestinationString,
                                  PUNICODE_STRING RemainingString, DWORD dwFlags, PCWSTR pszFormat,
                                  ...);
NTSTATUS RtlUnicodeStringVPrintf(PUNICODE_STRING DestinationString, PCWSTR pszFormat,
                                 va_list argList);
NTSTATUS RtlUnicodeStringVPrintfEx(PUNICODE_STRING DestinationString,
                                   PUNICODE_STRING RemainingString, DWORD dwFlags, PCWSTR pszFormat,
                                   va_list argList);

PINION_END_DECLS
