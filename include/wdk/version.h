/* What the kernel is, and has. It says that it is Windows 11 22H2: 10.0, build 22621. */
#pragma once

#include <wdk/types.h>

PINION_BEGIN_DECLS

#define PINION_VERSION_FIELDS                                                                      \
    ULONG dwOSVersionInfoSize;                                                                     \
    ULONG dwMajorVersion;                                                                          \
    ULONG dwMinorVersion;                                                                          \
    ULONG dwBuildNumber;                                                                           \
    ULONG dwPlatformId;                                                                            \
    WCHAR szCSDVersion[128]

typedef struct _OSVERSIONINFOW {
    PINION_VERSION_FIELDS;
} OSVERSIONINFOW, *POSVERSIONINFOW, RTL_OSVERSIONINFOW, *PRTL_OSVERSIONINFOW;

typedef struct _OSVERSIONINFOEXW {
    PINION_VERSION_FIELDS;
    USHORT wServicePackMajor;
    USHORT wServicePackMinor;
    USHORT wSuiteMask;
    UCHAR wProductType;
    UCHAR wReserved;
} OSVERSIONINFOEXW, *POSVERSIONINFOEXW, RTL_OSVERSIONINFOEXW, *PRTL_OSVERSIONINFOEXW;

C_ASSERT(sizeof(OSVERSIONINFOW) == 276 && sizeof(OSVERSIONINFOEXW) == 284);

#define VER_PLATFORM_WIN32_NT 2

#define VER_NT_WORKSTATION       1
#define VER_NT_DOMAIN_CONTROLLER 2
#define VER_NT_SERVER            3

#define VER_MINORVERSION     0x01
#define VER_MAJORVERSION     0x02
#define VER_BUILDNUMBER      0x04
#define VER_PLATFORMID       0x08
#define VER_SERVICEPACKMINOR 0x10
#define VER_SERVICEPACKMAJOR 0x20
#define VER_PRODUCT_TYPE     0x80

#define VER_EQUAL         1
#define VER_GREATER       2
#define VER_GREATER_EQUAL 3
#define VER_LESS          4
#define VER_LESS_EQUAL    5

#define VER_SET_CONDITION(mask, type, condition)                                                   \
    ((mask) = VerSetConditionMask(mask, type, condition))
ULONGLONG VerSetConditionMask(ULONGLONG ConditionMask, ULONG TypeMask, UCHAR Condition);

/* Fills the longer structure if dwOSVersionInfoSize is that one's size. */
NTSTATUS RtlGetVersion(PRTL_OSVERSIONINFOW lpVersionInformation);

/* STATUS_SUCCESS or STATUS_REVISION_MISMATCH; STATUS_INVALID_PARAMETER for a missing condition. */
NTSTATUS RtlVerifyVersionInfo(PRTL_OSVERSIONINFOEXW VersionInfo, ULONG TypeMask,
                              ULONGLONG ConditionMask);
BOOLEAN RtlIsNtDdiVersionAvailable(ULONG Version);
BOOLEAN IoIsWdmVersionAvailable(UCHAR MajorVersion, UCHAR MinorVersion);

/* Each pointer may be NULL. Returns FALSE: the kernel is not a checked build. */
BOOLEAN PsGetVersion(PULONG MajorVersion, PULONG MinorVersion, PULONG BuildNumber,
                     PUNICODE_STRING CSDVersion);

/* NULL for a routine that Pinion lacks, or has only as a macro or in a header. */
PVOID MmGetSystemRoutineAddress(PUNICODE_STRING SystemRoutineName);

PINION_END_DECLS
