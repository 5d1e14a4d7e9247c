/*
 * Routines that the kernel exports and the WDK does not declare. Drivers declare them, each with
 * types of its own, so no other header includes this one.
 */
#pragma once

#include <wdk/types.h>

PINION_BEGIN_DECLS

NTSTATUS ZwYieldExecution(void);

#define PINION_SYSTEM_HANDLES 0x40 /* SystemExtendedHandleInformation */

struct pinion_system_handles {
    ULONG_PTR count;
    ULONG_PTR reserved;
    struct pinion_system_handle {
        PVOID object;
        HANDLE process_id;
        HANDLE value;
        ACCESS_MASK access;
        ULONG unused[3];
    } handles[];
};

/* Any class but the one above gives STATUS_INVALID_INFO_CLASS, and a note that says so. */
NTSTATUS ZwQuerySystemInformation(ULONG SystemInformationClass, PVOID SystemInformation,
                                  ULONG SystemInformationLength, PULONG ReturnLength);

PINION_END_DECLS
