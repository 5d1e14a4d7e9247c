/* Checking and securing an application's addresses. All of this needs APC_LEVEL or below. */
#pragma once

#include <wdk/page.h>

PINION_BEGIN_DECLS

/*
 * These raise STATUS_DATATYPE_MISALIGNMENT, or STATUS_ACCESS_VIOLATION for a range that is not in
 * user space. Only ProbeForWrite looks at whether the memory is there. Length 0 checks nothing.
 */
VOID ProbeForRead(const volatile VOID *Address, SIZE_T Length, ULONG Alignment);
VOID ProbeForWrite(volatile VOID *Address, SIZE_T Length, ULONG Alignment);

#define MM_SECURE_EXCLUSIVE      0x1
#define MM_SECURE_NO_CHANGE      0x2
#define MM_SECURE_USER_MODE_ONLY 0x4
#define MM_SECURE_NO_INHERIT     0x8

/*
 * Makes pinion_user_free refuse the buffer, until it is unsecured or the process ends. ProbeMode is
 * PAGE_READONLY or PAGE_READWRITE. NULL if the range is not user memory with that access.
 */
HANDLE MmSecureVirtualMemory(PVOID Address, SIZE_T Size, ULONG ProbeMode);
HANDLE MmSecureVirtualMemoryEx(PVOID Address, SIZE_T Size, ULONG ProbeMode, ULONG Flags);

/* Only in the process that secured the range. */
VOID MmUnsecureVirtualMemory(HANDLE SecureHandle);

PINION_END_DECLS
