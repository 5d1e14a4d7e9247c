/* The routines that map an MDL into system or user space, protect that mapping and remove it. */
#include "ke/call.h"
#include "ke/exception.h"
#include "machine/machine.h"
#include "mm/block.h"
#include "mm/io_space.h"
#include "mm/mdl_state.h"
#include "mm/user_mapping.h"
#include "verify/fault.h"

#define MAPPING_FLAGS (MdlMappingNoWrite | MdlMappingNoExecute | MdlMappingWithGuardPtes)

static ULONG protection_for(ULONG priority)
{
    if (priority & MdlMappingNoExecute)
        return priority & MdlMappingNoWrite ? PAGE_READONLY : PAGE_READWRITE;
    report(RULE_EXECUTABLE_MAPPING, "%s makes an executable mapping", current_routine());
    return priority & MdlMappingNoWrite ? PAGE_EXECUTE_READ : PAGE_EXECUTE_READWRITE;
}

static bool require_bytes(const MDL *mdl)
{
    if (mdl->ByteCount == 0)
        report(RULE_BAD_ARGUMENT, "%s got an MDL of zero bytes", current_routine());
    return mdl->ByteCount != 0;
}

static PVOID map_to_system(PMDL mdl, MEMORY_CACHING_TYPE cache, ULONG priority, bool may_fail)
{
    require_irql_at_most(DISPATCH_LEVEL, RULE_MAP_IRQL);

    LOCKED(&memory_lock);
    if (!mdl_require(mdl))
        return NULL;
    if (mdl_is_io_space(mdl) && !mdl_has_system_address(mdl))
        return io_space_map(mdl, KernelMode);
    if (!require_mappable(mdl) || !require_bytes(mdl))
        return NULL;

    size_t pages = mdl_page_count(mdl);
    if ((may_fail && fault_injected()) || !mapping_space_take(pages, priority & ~MAPPING_FLAGS))
        return NULL;

    struct mdl_system_mapping *mapping =
        system_mapping_make(mdl, protection_for(priority), cache, NULL);
    if (!mapping) {
        mapping_space_give_back(pages);
        return NULL;
    }
    mapping->charged_pages = pages;
    return mapping->address;
}

static PVOID system_address(PMDL mdl, ULONG priority, bool may_fail)
{
    LOCKED(&memory_lock);
    if (!mdl_require(mdl))
        return NULL;
    if (!mdl_has_system_address(mdl))
        return map_to_system(mdl, MmCached, priority, may_fail);
    /* A partial MDL's address is good only for as long as its source stays locked. */
    if ((mdl->MdlFlags & (MDL_PARTIAL | MDL_SOURCE_IS_NONPAGED_POOL)) == MDL_PARTIAL &&
        !mdl_require_pinned(mdl, RULE_MDL_NOT_PINNED))
        return NULL;
    return mdl->MappedSystemVa;
}

PVOID MmGetSystemAddressForMdlSafe(PMDL Mdl, ULONG Priority)
{
    KERNEL_CALL(HIGH_LEVEL);
    return system_address(Mdl, Priority, true);
}

PVOID MmGetSystemAddressForMdl(PMDL Mdl)
{
    KERNEL_CALL(HIGH_LEVEL);
    report(RULE_MAP_OBSOLETE, "%s stops the system when it fails", current_routine());
    return system_address(Mdl, HighPagePriority, false);
}

static PVOID try_map_to_user(PMDL mdl, MEMORY_CACHING_TYPE cache, PVOID requested, ULONG priority)
{
    LOCKED(&memory_lock);
    if (!mdl_require(mdl))
        return NULL;
    if (mdl_is_io_space(mdl))
        return io_space_map(mdl, UserMode);
    if (!mdl_require_pinned(mdl, RULE_MDL_NOT_PINNED) || !require_bytes(mdl) || fault_injected())
        return NULL;
    return user_mapping_make(mdl, requested,
                             priority & MdlMappingNoWrite ? PAGE_READONLY : PAGE_READWRITE, cache);
}

static PVOID map_to_user(PMDL mdl, MEMORY_CACHING_TYPE cache, PVOID requested, ULONG priority)
{
    require_irql_at_most(APC_LEVEL, RULE_MAP_USER_IRQL);

    PVOID address = try_map_to_user(mdl, cache, requested, priority);
    if (!address)
        raise_status(STATUS_INSUFFICIENT_RESOURCES, "the user mapping failed");
    return address;
}

PVOID MmMapLockedPages(PMDL MemoryDescriptorList, KPROCESSOR_MODE AccessMode)
{
    KERNEL_CALL(HIGH_LEVEL);
    if (AccessMode != KernelMode)
        return map_to_user(MemoryDescriptorList, MmCached, NULL, NormalPagePriority);
    report(RULE_MAP_OBSOLETE, "%s stops the system when it fails", current_routine());
    return map_to_system(MemoryDescriptorList, MmCached, HighPagePriority, false);
}

/* Pages that got their cache type when they were allocated simply keep it. */
static void check_cache_agreement(const MDL *mdl, MEMORY_CACHING_TYPE cache)
{
    LOCKED(&memory_lock);
    const struct machine_page *page = frame_page(*mdl_frames(mdl));

    if (page->span && page->span->cache_by_mapping && page->cache != cache)
        report(RULE_CACHE_CONFLICT, "%s asks for cache type %d, but an earlier mapping chose %d",
               current_routine(), cache, page->cache);
}

PVOID MmMapLockedPagesSpecifyCache(PMDL MemoryDescriptorList, KPROCESSOR_MODE AccessMode,
                                   MEMORY_CACHING_TYPE CacheType, PVOID RequestedAddress,
                                   ULONG BugCheckOnFailure, ULONG Priority)
{
    KERNEL_CALL(HIGH_LEVEL);
    if (!require_cache_type(CacheType))
        return NULL;
    if (BugCheckOnFailure && AccessMode == KernelMode)
        report(RULE_MAP_BUGCHECK_ON_FAILURE, "%s got BugCheckOnFailure TRUE", current_routine());

    PVOID address =
        AccessMode == KernelMode
            ? map_to_system(MemoryDescriptorList, CacheType, Priority, !BugCheckOnFailure)
            : map_to_user(MemoryDescriptorList, CacheType, RequestedAddress, Priority);
    if (address && !mdl_is_io_space(MemoryDescriptorList))
        check_cache_agreement(MemoryDescriptorList, CacheType);
    return address;
}

static void report_not_mapped(const MDL *mdl)
{
    const struct ledger_row *ended = ledger_find_closed(&mapping_kind, mdl);

    if (mdl->MdlFlags & MDL_PARTIAL && mdl->MdlFlags & MDL_MAPPED_TO_SYSTEM_VA)
        report(RULE_UNMAP_PARTIAL, "%s got a partial MDL that shares its source's mapping",
               current_routine());
    else
        report_with_note(RULE_UNMAP_NOT_MAPPED, ended ? ended->closed_at : NULL, "unmapped here",
                         "%s got an MDL that has no system mapping to remove", current_routine());
}

VOID MmUnmapLockedPages(PVOID BaseAddress, PMDL MemoryDescriptorList)
{
    KERNEL_CALL(HIGH_LEVEL);
    LOCKED(&memory_lock);
    if (!mdl_require(MemoryDescriptorList) || io_space_unmap(BaseAddress, MemoryDescriptorList) ||
        user_mapping_end(BaseAddress, MemoryDescriptorList))
        return;
    require_irql_at_most(DISPATCH_LEVEL, RULE_UNMAP_IRQL);

    const struct mdl_system_mapping *mapping = ledger_find(&mapping_kind, MemoryDescriptorList);
    if (!mapping)
        report_not_mapped(MemoryDescriptorList);
    else if (mapping->is_reserved)
        report_about(RULE_RESERVED_MAPPING_MISUSE, &mapping->row,
                     "%s got a reserved mapping, which ends with MmUnmapReservedMapping",
                     current_routine());
    else if (PAGE_ALIGN(BaseAddress) != PAGE_ALIGN(mapping->address))
        report_about(RULE_UNMAP_NOT_MAPPED, &mapping->row, "%s got %p, but the MDL is mapped at %p",
                     current_routine(), BaseAddress, (void *)mapping->address);
    else
        system_mapping_end(MemoryDescriptorList);
}

static bool is_plain_protection(ULONG protection)
{
    return __builtin_popcount(protection) == 1 &&
           protection & (PAGE_NOACCESS | PAGE_READONLY | PAGE_READWRITE | PAGE_EXECUTE |
                         PAGE_EXECUTE_READ | PAGE_EXECUTE_READWRITE);
}

NTSTATUS MmProtectMdlSystemAddress(PMDL MemoryDescriptorList, ULONG NewProtect)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    LOCKED(&memory_lock);
    if (!mdl_require(MemoryDescriptorList))
        return STATUS_INVALID_PARAMETER;

    struct mdl_system_mapping *mapping = ledger_find(&mapping_kind, MemoryDescriptorList);
    if (!mapping)
        return STATUS_NOT_MAPPED_VIEW;
    if (!is_plain_protection(NewProtect))
        return STATUS_INVALID_PAGE_PROTECTION;
    if (NewProtect >= PAGE_EXECUTE)
        report(RULE_EXECUTABLE_PROTECTION, "%s makes a mapping executable", current_routine());
    if (!mapping->view)
        return STATUS_SUCCESS; /* borrowed memory has one address, whose rights are the program's */

    /* Asking for write access in so many words is how a driver writes to read-locked pages. */
    mapping->view->read_locked = false;
    traps_arm();
    return view_protect(mapping->view, NewProtect) ? STATUS_SUCCESS : STATUS_INSUFFICIENT_RESOURCES;
}
