#include "steady/chores.h"

enum {
    STAMP_STEP = 256
};

void stamp(void *buffer, size_t length, unsigned seed)
{
    for (size_t at = 0; at < length; at += STAMP_STEP)
        ((UCHAR *)buffer)[at] = (UCHAR)(seed + at / STAMP_STEP);
}

bool has_stamp(const void *buffer, size_t length, unsigned seed)
{
    for (size_t at = 0; at < length; at += STAMP_STEP) {
        if (((const UCHAR *)buffer)[at] != (UCHAR)(seed + at / STAMP_STEP))
            return false;
    }
    return true;
}

static bool try_to_lock(PMDL mdl)
{
    __try {
        MmProbeAndLockPages(mdl, UserMode, IoWriteAccess);
    } __except (EXCEPTION_EXECUTE_HANDLER) {
        EXPECT(GetExceptionCode() == NO_RESOURCES);
    }
    return mdl->MdlFlags & MDL_PAGES_LOCKED;
}

PMDL lock_user_memory(size_t length)
{
    void *buffer = pinion_user_alloc(length);
    PMDL mdl = buffer ? IoAllocateMdl(buffer, (ULONG)length, FALSE, FALSE, NULL) : NULL;

    if (mdl && try_to_lock(mdl))
        return mdl;
    if (mdl)
        IoFreeMdl(mdl);
    if (buffer)
        pinion_user_free(buffer);
    return NULL;
}

void free_user_memory(PMDL mdl)
{
    void *buffer = MmGetMdlVirtualAddress(mdl);

    MmUnlockPages(mdl);
    IoFreeMdl(mdl);
    EXPECT(pinion_user_free(buffer));
}

void await(void *object)
{
    LARGE_INTEGER minute = {.QuadPart = -60LL * 10 * 1000 * 1000};

    EXPECT(KeWaitForSingleObject(object, Executive, KernelMode, FALSE, &minute) == STATUS_SUCCESS);
}
