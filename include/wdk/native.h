/*
 * Routines that the kernel exports but the WDK does not declare. A driver declares them itself,
 * with types of its own, so no other header includes this one.
 */
#pragma once

#include <wdk/types.h>

PINION_BEGIN_DECLS

NTSTATUS ZwYieldExecution(void);

/* Only class 0x40, the open handles. Any other gives STATUS_INVALID_INFO_CLASS. */
NTSTATUS ZwQuerySystemInformation(ULONG SystemInformationClass, PVOID SystemInformation,
                                  ULONG SystemInformationLength, PULONG ReturnLength);

PINION_END_DECLS
