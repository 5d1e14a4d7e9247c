/* MDLs for the floors above. Drivers build their own, so each is judged by fields and frames. */
#pragma once

#include <wdm.h>

#include "machine/hold.h"
#include "verify/finding.h"

static inline size_t mdl_page_count(const MDL *mdl)
{
    return pages_spanned(mdl->ByteOffset, mdl->ByteCount);
}

static inline const PFN_NUMBER *mdl_frames(const MDL *mdl)
{
    return (const PFN_NUMBER *)(mdl + 1);
}

/* Whether the driver has an address for the MDL's bytes, in MappedSystemVa. */
static inline bool mdl_has_system_address(const MDL *mdl)
{
    return mdl->MdlFlags & (MDL_MAPPED_TO_SYSTEM_VA | MDL_SOURCE_IS_NONPAGED_POOL);
}

/* All of these take the memory lock. Hold it around them to make several into one step. */

/* What IoAllocateMdl does, with no checks and no injected failure. IoFreeMdl frees it. */
PMDL mdl_allocate(const void *address, ULONG length);

/* False, and a finding, if `mdl` is NULL, freed, or no MDL at all. Call it before the others. */
bool mdl_require(const MDL *mdl);

/* Whether the MDL and its frame numbers can still be read. It makes no finding. */
bool mdl_is_live(const MDL *mdl);

/* Whether the flags claim pinned pages, and those of this range of bytes are resident. */
bool mdl_is_pinned(const MDL *mdl, size_t offset, size_t length);

/* The same for all of the MDL, with a finding under `rule` that says why not. */
bool mdl_require_pinned(const MDL *mdl, enum rule rule);

/* Adds the bytes that a readable MDL describes to a finding, with their frames if it has any. */
void mdl_add_ranges(struct finding *finding, const MDL *mdl);

/* Locks a fresh MDL. It returns what MmProbeAndLockPages would raise, and sets `cause` to why. */
NTSTATUS mdl_lock(PMDL mdl, KPROCESSOR_MODE mode, bool write, const char **cause);

/* Whether MmProbeAndLockPages has the MDL locked with IoReadAccess. */
bool mdl_is_read_locked(const MDL *mdl);

/* Takes `hold`, whose kind and name are set, on a pinned range. False if the host has no memory. */
bool mdl_hold(struct page_hold *hold, const MDL *mdl, size_t offset, size_t length);
