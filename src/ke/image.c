/* The sections of a driver's image. They are always resident, and an address is its own handle. */
#include "ke/call.h"

PVOID MmLockPagableDataSection(PVOID AddressWithinSection)
{
    KERNEL_CALL(APC_LEVEL);
    require_pointer(AddressWithinSection, 0, "AddressWithinSection");
    return AddressWithinSection;
}

VOID MmLockPagableSectionByHandle(PVOID ImageSectionHandle)
{
    KERNEL_CALL(APC_LEVEL);
    require_pointer(ImageSectionHandle, 0, "ImageSectionHandle");
}

VOID MmUnlockPagableImageSection(PVOID ImageSectionHandle)
{
    KERNEL_CALL(APC_LEVEL);
    require_pointer(ImageSectionHandle, 0, "ImageSectionHandle");
}

PVOID MmPageEntireDriver(PVOID AddressWithinSection)
{
    KERNEL_CALL(APC_LEVEL);
    return MmLockPagableDataSection(AddressWithinSection);
}

VOID MmResetDriverPaging(PVOID AddressWithinSection)
{
    KERNEL_CALL(APC_LEVEL);
    require_pointer(AddressWithinSection, 0, "AddressWithinSection");
}
