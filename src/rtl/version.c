/* The version is that of the headers which tests/abi holds Pinion to. */
#include "ke/call.h"

enum {
    DDI_VERSION = 0x0A00000C,
    WDM_VERSION = 0x0600,
    CONDITION_BITS = 3,
    CONDITION_MASK = (1 << CONDITION_BITS) - 1
};

static const RTL_OSVERSIONINFOEXW running = {
    .dwMajorVersion = 10,
    .dwBuildNumber = 22621,
    .dwPlatformId = VER_PLATFORM_WIN32_NT,
    .wProductType = VER_NT_WORKSTATION,
};

NTSTATUS RtlGetVersion(PRTL_OSVERSIONINFOW lpVersionInformation)
{
    LIBRARY_CALL();
    if (!REQUIRE_POINTER(lpVersionInformation))
        return STATUS_INVALID_PARAMETER;

    ULONG stated = lpVersionInformation->dwOSVersionInfoSize;
    size_t size = stated == sizeof running ? stated : sizeof *lpVersionInformation;
    if (!require_pointer(lpVersionInformation, size, "lpVersionInformation"))
        return STATUS_INVALID_PARAMETER;
    RtlCopyMemory(lpVersionInformation, &running, size);
    lpVersionInformation->dwOSVersionInfoSize = stated;
    return STATUS_SUCCESS;
}

BOOLEAN RtlIsNtDdiVersionAvailable(ULONG Version)
{
    return Version <= DDI_VERSION;
}

BOOLEAN IoIsWdmVersionAvailable(UCHAR MajorVersion, UCHAR MinorVersion)
{
    return (MajorVersion << 8 | MinorVersion) <= WDM_VERSION;
}

BOOLEAN PsGetVersion(PULONG MajorVersion, PULONG MinorVersion, PULONG BuildNumber,
                     PUNICODE_STRING CSDVersion)
{
    if (MajorVersion)
        *MajorVersion = running.dwMajorVersion;
    if (MinorVersion)
        *MinorVersion = running.dwMinorVersion;
    if (BuildNumber)
        *BuildNumber = running.dwBuildNumber;
    if (CSDVersion)
        CSDVersion->Length = 0;
    return FALSE;
}

static unsigned shift_of(ULONG type)
{
    return (unsigned)RtlFindMostSignificantBit(type) * CONDITION_BITS;
}

ULONGLONG VerSetConditionMask(ULONGLONG ConditionMask, ULONG TypeMask, UCHAR Condition)
{
    if ((UCHAR)TypeMask == 0)
        return ConditionMask;
    return ConditionMask | (ULONGLONG)(Condition & CONDITION_MASK) << shift_of((UCHAR)TypeMask);
}

struct field {
    ULONG type;
    ULONG actual, asked;
};

/* The fields are the digits of one number, and a condition other than "equal" is for all of it. */
static NTSTATUS verify_fields(const struct field *fields, size_t count, ULONG types,
                              ULONGLONG conditions)
{
    unsigned condition = VER_EQUAL;
    int order = 0;

    for (const struct field *field = fields; field < fields + count && order == 0; field++) {
        if (!(types & field->type))
            continue;
        if (condition == VER_EQUAL)
            condition = conditions >> shift_of(field->type) & CONDITION_MASK;
        order = (field->actual > field->asked) - (field->actual < field->asked);
    }
    if (condition < VER_EQUAL || condition > VER_LESS_EQUAL)
        return STATUS_INVALID_PARAMETER;

    const bool holds[] = {[VER_EQUAL] = order == 0,
                          [VER_GREATER] = order > 0,
                          [VER_GREATER_EQUAL] = order >= 0,
                          [VER_LESS] = order < 0,
                          [VER_LESS_EQUAL] = order <= 0};
    return holds[condition] ? STATUS_SUCCESS : STATUS_REVISION_MISMATCH;
}

NTSTATUS RtlVerifyVersionInfo(PRTL_OSVERSIONINFOEXW VersionInfo, ULONG TypeMask,
                              ULONGLONG ConditionMask)
{
    enum {
        VERSION_FIELDS = 4
    };

    LIBRARY_CALL();
    if (!REQUIRE_POINTER(VersionInfo) || !TypeMask)
        return STATUS_INVALID_PARAMETER;

    const struct field fields[] = {
        {VER_MAJORVERSION, running.dwMajorVersion, VersionInfo->dwMajorVersion},
        {VER_MINORVERSION, running.dwMinorVersion, VersionInfo->dwMinorVersion},
        {VER_SERVICEPACKMAJOR, running.wServicePackMajor, VersionInfo->wServicePackMajor},
        {VER_SERVICEPACKMINOR, running.wServicePackMinor, VersionInfo->wServicePackMinor},
        {VER_BUILDNUMBER, running.dwBuildNumber, VersionInfo->dwBuildNumber},
        {VER_PLATFORMID, running.dwPlatformId, VersionInfo->dwPlatformId},
        {VER_PRODUCT_TYPE, running.wProductType, VersionInfo->wProductType},
    };
    NTSTATUS status = verify_fields(fields, VERSION_FIELDS, TypeMask, ConditionMask);
    for (size_t i = VERSION_FIELDS; i < RTL_NUMBER_OF(fields) && NT_SUCCESS(status); i++)
        status = verify_fields(&fields[i], 1, TypeMask, ConditionMask);
    return status;
}
