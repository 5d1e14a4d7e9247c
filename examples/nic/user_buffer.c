#include "user_buffer.h"

NTSTATUS LockUserBuffer(PVOID UserBuffer, ULONG Length, PMDL *Mdl)
{
    *Mdl = IoAllocateMdl(UserBuffer, Length, FALSE, FALSE, NULL);
    if (*Mdl == NULL)
        return STATUS_INSUFFICIENT_RESOURCES;

    __try {
        MmProbeAndLockPages(*Mdl, UserMode, IoModifyAccess);
    } __except (EXCEPTION_EXECUTE_HANDLER) {
        IoFreeMdl(*Mdl);
        *Mdl = NULL;
        return GetExceptionCode();
    }
    return STATUS_SUCCESS;
}

VOID UnlockUserBuffer(PMDL Mdl)
{
    MmUnlockPages(Mdl);
    IoFreeMdl(Mdl);
}
