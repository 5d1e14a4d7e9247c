#include <stdlib.h>

#include "ke/call.h"

ULONG RtlRandomEx(PULONG Seed)
{
    KERNEL_CALL(HIGH_LEVEL);
    return REQUIRE_POINTER(Seed) ? (ULONG)rand_r(Seed) % MAXLONG : 0;
}

NTSTATUS ExUuidCreate(UUID *Uuid)
{
    KERNEL_CALL(PASSIVE_LEVEL);
    static LONG created;

    if (!REQUIRE_POINTER(Uuid))
        return STATUS_INVALID_PARAMETER;

    ULONG serial = (ULONG)InterlockedIncrement(&created);
    ULONG state = (ULONG)machine_settings->seed + serial;
    for (size_t i = 0; i < sizeof *Uuid; i++)
        ((UCHAR *)Uuid)[i] = (UCHAR)rand_r(&state);

    /* The serial keeps them distinct. The rest marks version 4 of RFC 4122. */
    Uuid->Data1 = serial;
    Uuid->Data3 = (Uuid->Data3 & 0x0FFF) | 0x4000;
    Uuid->Data4[0] = (Uuid->Data4[0] & 0x3F) | 0x80;
    return STATUS_SUCCESS;
}
