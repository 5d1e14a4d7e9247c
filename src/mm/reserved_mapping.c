/* System addresses that are reserved ahead, so that mapping into them cannot run short. */
#include "ke/call.h"
#include "machine/machine.h"
#include "mm/mdl_state.h"
#include "mm/pool.h"
#include "verify/fault.h"

struct reservation {
    struct ledger_row row;
    struct page_view view;
    ULONG tag;
};

static void discard_reservation(struct ledger_row *row)
{
    LOCKED(&memory_lock);
    mapping_space_give_back(BYTES_TO_PAGES(row->length));
}

static void forget_reservation(struct ledger_row *row)
{
    view_unreserve(&((struct reservation *)row)->view);
}

static const struct ledger_kind reservation_kind = {
    .name = "reserved range",
    .release = "MmFreeMappingAddress",
    .opened = "reserved",
    .is_memory = true,
    .unknown_rule = RULE_RESERVED_MAPPING_MISUSE,
    .discard = discard_reservation,
    .forget = forget_reservation,
    .forget_lock = &memory_lock,
};

static PVOID reserve(SIZE_T length, ULONG tag, ULONG flags)
{
    size_t pages = BYTES_TO_PAGES(length);
    bool divisible = flags & MM_MAPPING_ADDRESS_DIVISIBLE;

    if (length == 0 || tag == 0 || flags & ~MM_MAPPING_ADDRESS_DIVISIBLE ||
        (divisible && __builtin_popcountl(pages) != 1)) {
        report(RULE_BAD_ARGUMENT,
               "%s needs a size, a tag and known flags, but got %zu, 0x%X and 0x%X",
               current_routine(), length, tag, flags);
        return NULL;
    }

    LOCKED(&memory_lock);
    if (length > INTPTR_MAX / 2 || fault_injected() || !mapping_space_take(pages, HighPagePriority))
        return NULL;

    struct reservation *reservation = ledger_new(&reservation_kind, sizeof *reservation);
    if (reservation && view_reserve(&reservation->view, pages, divisible ? pages * PAGE_SIZE : 0)) {
        reservation->tag = tag;
        if (ledger_open(&reservation->row, reservation->view.base, length))
            return reservation->view.base;
        view_unreserve(&reservation->view);
    }
    free(reservation);
    mapping_space_give_back(pages);
    return NULL;
}

PVOID MmAllocateMappingAddress(SIZE_T NumberOfBytes, ULONG PoolTag)
{
    KERNEL_CALL(APC_LEVEL);
    return reserve(NumberOfBytes, PoolTag, 0);
}

PVOID MmAllocateMappingAddressEx(SIZE_T NumberOfBytes, ULONG PoolTag, ULONG Flags)
{
    KERNEL_CALL(APC_LEVEL);
    return reserve(NumberOfBytes, PoolTag, Flags);
}

static struct reservation *require_reservation(PVOID address, ULONG tag)
{
    struct reservation *reservation = ledger_require(&reservation_kind, address);

    if (!reservation || reservation->tag == tag)
        return reservation;
    report_about(RULE_RESERVED_MAPPING_MISUSE, &reservation->row,
                 "%s got tag '%s', but the range was reserved with '%s'", current_routine(),
                 tag_text(tag).text, tag_text(reservation->tag).text);
    return NULL;
}

static bool require_empty(const struct reservation *reservation)
{
    if (reservation->view.hold)
        report_with_note(RULE_RESERVED_MAPPING_MISUSE, reservation->view.mapped_at, "mapped here",
                         "%s got a reserved range that still has an MDL mapped", current_routine());
    return !reservation->view.hold;
}

VOID MmFreeMappingAddress(PVOID BaseAddress, ULONG PoolTag)
{
    KERNEL_CALL(APC_LEVEL);
    LOCKED(&memory_lock);
    struct reservation *reservation = require_reservation(BaseAddress, PoolTag);

    if (!reservation || !require_empty(reservation))
        return;
    discard_reservation(&reservation->row);
    ledger_close(&reservation->row);
}

PVOID MmMapLockedPagesWithReservedMapping(PVOID MappingAddress, ULONG PoolTag,
                                          PMDL MemoryDescriptorList, MEMORY_CACHING_TYPE CacheType)
{
    PMDL mdl = MemoryDescriptorList;

    KERNEL_CALL_RULED(DISPATCH_LEVEL, RULE_MAP_IRQL);
    LOCKED(&memory_lock);
    struct reservation *reservation = require_reservation(MappingAddress, PoolTag);

    if (!reservation || !require_empty(reservation) || !require_cache_type(CacheType) ||
        !require_mappable(mdl))
        return NULL;
    /* The documentation promises NULL for this, so it is no finding. */
    if (mdl->ByteCount == 0 || mdl_page_count(mdl) > reservation->view.capacity) {
        report_refusal("%s cannot fit %zu pages into a range of %zu", current_routine(),
                       mdl_page_count(mdl), reservation->view.capacity);
        return NULL;
    }

    struct mdl_system_mapping *mapping =
        system_mapping_make(mdl, PAGE_READWRITE, CacheType, &reservation->view);
    if (!mapping)
        return NULL;
    /* Unlike the result, and unlike any other mapping, this field goes without the offset. */
    mdl->MappedSystemVa = reservation->view.base;
    return mapping->address;
}

VOID MmUnmapReservedMapping(PVOID BaseAddress, ULONG PoolTag, PMDL MemoryDescriptorList)
{
    KERNEL_CALL_RULED(DISPATCH_LEVEL, RULE_UNMAP_IRQL);
    LOCKED(&memory_lock);
    struct reservation *reservation = require_reservation(PAGE_ALIGN(BaseAddress), PoolTag);

    if (!reservation || !mdl_require(MemoryDescriptorList))
        return;

    const struct mdl_system_mapping *mapping = ledger_find(&mapping_kind, MemoryDescriptorList);
    if (mapping && mapping->view == &reservation->view)
        system_mapping_end(MemoryDescriptorList);
    else
        report_about(RULE_RESERVED_MAPPING_MISUSE, &reservation->row,
                     "%s got an MDL that is not mapped in this range", current_routine());
}
