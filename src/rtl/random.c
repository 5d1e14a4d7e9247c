#include <bcrypt.h>
#include <stdlib.h>

#include "ke/call.h"

ULONG RtlRandomEx(PULONG Seed)
{
    KERNEL_CALL(APC_LEVEL);
    return REQUIRE_POINTER(Seed) ? (ULONG)rand_r(Seed) % MAXLONG : 0;
}

/* Returns a number that no other call gets. */
static ULONG fill_from_seed(UCHAR *bytes, size_t count)
{
    static LONG calls;
    ULONG serial = (ULONG)InterlockedIncrement(&calls);
    ULONG state = (ULONG)machine_settings->seed + serial;

    for (size_t i = 0; i < count; i++)
        bytes[i] = (UCHAR)rand_r(&state);
    return serial;
}

NTSTATUS BCryptGenRandom(BCRYPT_ALG_HANDLE hAlgorithm, PUCHAR pbBuffer, ULONG cbBuffer,
                         ULONG dwFlags)
{
    KERNEL_CALL(PASSIVE_LEVEL);
    if (hAlgorithm || !(dwFlags & BCRYPT_USE_SYSTEM_PREFERRED_RNG))
        return STATUS_INVALID_HANDLE;
    if (cbBuffer && !require_pointer(pbBuffer, cbBuffer, "pbBuffer"))
        return STATUS_INVALID_PARAMETER;
    fill_from_seed(pbBuffer, cbBuffer);
    return STATUS_SUCCESS;
}

NTSTATUS ExUuidCreate(UUID *Uuid)
{
    KERNEL_CALL(PASSIVE_LEVEL);
    if (!REQUIRE_POINTER(Uuid))
        return STATUS_INVALID_PARAMETER;

    ULONG serial = fill_from_seed((UCHAR *)Uuid, sizeof *Uuid);

    /* The serial keeps them distinct. The rest marks version 4 of RFC 4122. */
    Uuid->Data1 = serial;
    Uuid->Data3 = (Uuid->Data3 & 0x0FFF) | 0x4000;
    Uuid->Data4[0] = (Uuid->Data4[0] & 0x3F) | 0x80;
    return STATUS_SUCCESS;
}
