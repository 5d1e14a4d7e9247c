/* Paging a driver's own code and data. Nothing is paged out, so these check only their caller. */
#pragma once

#include <wdk/types.h>

PINION_BEGIN_DECLS

/* All of these need APC_LEVEL or below. */
PVOID MmLockPagableDataSection(PVOID AddressWithinSection);
#define MmLockPagableCodeSection(Address) MmLockPagableDataSection((PVOID)(Address))
VOID MmLockPagableSectionByHandle(PVOID ImageSectionHandle);
VOID MmUnlockPagableImageSection(PVOID ImageSectionHandle);
PVOID MmPageEntireDriver(PVOID AddressWithinSection);
VOID MmResetDriverPaging(PVOID AddressWithinSection);

/* Marks pageable code that is called only while its section is locked, and so at any IRQL. */
#define PAGED_CODE_LOCKED() ((void)0)

PINION_END_DECLS
