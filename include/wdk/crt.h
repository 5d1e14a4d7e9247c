/* The kernel's part of Microsoft's C library, where the host's lacks it or differs. */
#pragma once

#include <stdarg.h>
#include <wdk/types.h>

#ifdef PINION_DRIVER_SOURCE
#include <ctype.h>
#include <string.h>
#endif

/* A C++ test keeps the host's wide routines, which its library's headers refer to. */
#if __SIZEOF_WCHAR_T__ == 2 && (defined(PINION_DRIVER_SOURCE) || !defined(__cplusplus))
#include <wchar.h> /* now, since the names below would spoil it */
#define wcslen  pinion_wcslen
#define wcsnlen pinion_wcsnlen
#define wcscmp  pinion_wcscmp
#define wcsncmp pinion_wcsncmp
#define wcscpy  pinion_wcscpy
#define wcsncpy pinion_wcsncpy
#define wcscat  pinion_wcscat
#define wcsncat pinion_wcsncat
#define wcschr  pinion_wcschr
#define wcsrchr pinion_wcsrchr
#define wcsstr  pinion_wcsstr
#define wcsspn  pinion_wcsspn
#define wcscspn pinion_wcscspn
#endif

/* A test keeps the host's formats. */
#ifdef PINION_DRIVER_SOURCE
#define sprintf   pinion_sprintf
#define vsprintf  pinion_vsprintf
#define snprintf  pinion_snprintf
#define vsnprintf pinion_vsnprintf
#define swprintf  _swprintf
#define vswprintf _vswprintf
#endif

/* As the host's stdio.h has it, which may declare those four again. */
#ifdef __cplusplus
#define PINION_NOEXCEPT noexcept
#else
#define PINION_NOEXCEPT
#endif

PINION_BEGIN_DECLS

/* The routines of ISO C, for 16-bit characters. */
size_t pinion_wcslen(PCWSTR text);
size_t pinion_wcsnlen(PCWSTR text, size_t most);
int pinion_wcscmp(PCWSTR a, PCWSTR b);
int pinion_wcsncmp(PCWSTR a, PCWSTR b, size_t most);
PWSTR pinion_wcscpy(PWSTR to, PCWSTR from);
PWSTR pinion_wcsncpy(PWSTR to, PCWSTR from, size_t count);
PWSTR pinion_wcscat(PWSTR to, PCWSTR from);
PWSTR pinion_wcsncat(PWSTR to, PCWSTR from, size_t most);
PWSTR pinion_wcschr(PCWSTR text, WCHAR letter);
PWSTR pinion_wcsrchr(PCWSTR text, WCHAR letter);
PWSTR pinion_wcsstr(PCWSTR text, PCWSTR part);
size_t pinion_wcsspn(PCWSTR text, PCWSTR letters);
size_t pinion_wcscspn(PCWSTR text, PCWSTR letters);

/* These ignore case. */
int _stricmp(PCSTR a, PCSTR b);
int _strnicmp(PCSTR a, PCSTR b, size_t most);
int _wcsicmp(PCWSTR a, PCWSTR b);
int _wcsnicmp(PCWSTR a, PCWSTR b, size_t most);

/* Those of ISO C, with DbgPrint's conversions. */
int pinion_sprintf(PSTR to, PCSTR format, ...) PINION_NOEXCEPT;
int pinion_vsprintf(PSTR to, PCSTR format, va_list arguments) PINION_NOEXCEPT;
int pinion_snprintf(PSTR to, size_t size, PCSTR format, ...) PINION_NOEXCEPT;
int pinion_vsnprintf(PSTR to, size_t size, PCSTR format, va_list arguments) PINION_NOEXCEPT;
int _swprintf(PWSTR to, PCWSTR format, ...);
int _vswprintf(PWSTR to, PCWSTR format, va_list arguments);

/* A result that fills the buffer gets no terminator. One that does not fit gives -1. */
int _snprintf(PSTR to, size_t size, PCSTR format, ...);
int _vsnprintf(PSTR to, size_t size, PCSTR format, va_list arguments);
int _snwprintf(PWSTR to, size_t size, PCWSTR format, ...);
int _vsnwprintf(PWSTR to, size_t size, PCWSTR format, va_list arguments);

/*
 * A result that does not fit leaves the buffer empty, and gives -1 or ERANGE (34). But with a
 * `most` that is _TRUNCATE, or less than `size`, the printing routines keep what fits.
 */
#define _TRUNCATE ((size_t)-1)
int sprintf_s(PSTR to, size_t size, PCSTR format, ...);
int vsprintf_s(PSTR to, size_t size, PCSTR format, va_list arguments);
int swprintf_s(PWSTR to, size_t size, PCWSTR format, ...);
int vswprintf_s(PWSTR to, size_t size, PCWSTR format, va_list arguments);
int _snprintf_s(PSTR to, size_t size, size_t most, PCSTR format, ...);
int _vsnprintf_s(PSTR to, size_t size, size_t most, PCSTR format, va_list arguments);
int _snwprintf_s(PWSTR to, size_t size, size_t most, PCWSTR format, ...);
int _vsnwprintf_s(PWSTR to, size_t size, size_t most, PCWSTR format, va_list arguments);
int strcpy_s(PSTR to, size_t size, PCSTR from);
int strcat_s(PSTR to, size_t size, PCSTR from);
int wcscpy_s(PWSTR to, size_t size, PCWSTR from);
int wcscat_s(PWSTR to, size_t size, PCWSTR from);

/* With a `most` of _TRUNCATE these keep what fits, and give STRUNCATE if that is not all. */
#define STRUNCATE 80
int strncpy_s(PSTR to, size_t size, PCSTR from, size_t most);
int wcsncpy_s(PWSTR to, size_t size, PCWSTR from, size_t most);

/* 0 for NULL. */
size_t strnlen_s(PCSTR text, size_t most);
size_t wcsnlen_s(PCWSTR text, size_t most);

/* If the bytes do not fit, it zeroes the buffer and gives ERANGE. */
int memcpy_s(void *to, size_t size, const void *from, size_t count);

ULONG64 _strtoui64(PCSTR text, PSTR *end, int base);
LONG64 _strtoi64(PCSTR text, PSTR *end, int base);

/* With DbgPrint's sizes. Each buffer for %c, %s or %[ is followed by its count of characters. */
int sscanf_s(PCSTR text, PCSTR format, ...);
int swscanf_s(PCWSTR text, PCWSTR format, ...);

PINION_END_DECLS
