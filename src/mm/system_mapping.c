/* An MDL's mapping in system space: making and ending it. The routines are in map_calls.c. */
#include "ke/call.h"
#include "ke/exception.h"
#include "machine/machine.h"
#include "mm/block.h"
#include "mm/mdl_state.h"
#include "verify/sanitizer.h"

static size_t mapped_pages;

bool mapping_space_take(size_t pages, ULONG priority)
{
    uint64_t total = machine_settings->mapping_space / PAGE_SIZE;

    if (!priority_allows(priority, pages, total - mapped_pages, total)) {
        report_refusal("%s found mapping space too short for %zu pages at priority %u",
                       current_routine(), pages, priority);
        return false;
    }
    mapped_pages += pages;
    return true;
}

void mapping_space_give_back(size_t pages)
{
    mapped_pages -= pages;
}

static void discard_mapping(struct ledger_row *row)
{
    struct mdl_system_mapping *mapping = (struct mdl_system_mapping *)row;

    LOCKED(&memory_lock);
    if (mapping->view)
        view_unmap(mapping->view);
    hold_release(&mapping->hold);
    mapping_space_give_back(mapping->charged_pages);
}

/* The addresses stay reserved until now, so that a late access faults and can be explained. */
static void forget_mapping(struct ledger_row *row)
{
    view_unreserve(&((struct mdl_system_mapping *)row)->own_view);
}

const struct ledger_kind mapping_kind = {
    .name = "system mapping",
    .release = "MmUnmapLockedPages",
    .opened = "mapped",
    .closed = "unmapped",
    .discard = discard_mapping,
    .forget = forget_mapping,
    .forget_lock = &memory_lock,
};

bool require_mappable(const MDL *mdl)
{
    if (!mdl_require(mdl))
        return false;
    if (!mdl_has_system_address(mdl))
        return mdl_require_pinned(mdl, RULE_MDL_NOT_PINNED);

    const struct ledger_row *earlier = ledger_find(&mapping_kind, mdl);
    report_with_note(RULE_MAP_TWICE, earlier ? earlier->opened_at : NULL, "mapped here",
                     "%s got an MDL that %s", current_routine(),
                     mdl->MdlFlags & MDL_SOURCE_IS_NONPAGED_POOL ? "is built for nonpaged pool"
                                                                 : "is mapped already");
    return false;
}

char *borrowed_address(const struct page_hold *hold, const void *wanted)
{
    size_t run;
    char *address = hold_bytes(hold, 0, hold->length, &run);

    if (!hold->first->span && run == hold->length &&
        (!wanted || PAGE_ALIGN(wanted) == PAGE_ALIGN(address)))
        return address;
    report_limit("%s cannot give heap, stack or global memory a second address; take the buffer "
                 "from pinion_user_alloc or from pool",
                 current_routine());
    return NULL;
}

char *second_address(struct page_hold *hold, struct page_view *view, ULONG protection,
                     bool read_locked)
{
    view->read_locked = read_locked && rule_enabled(RULE_WRITE_TO_READ_LOCKED);
    traps_arm();
    if ((view->base || view_reserve(view, hold->count, 0)) && view_map(view, hold, protection))
        return view->base + hold->offset;
    report_limit("%s found the host out of mappings or addresses", current_routine());
    return NULL;
}

void settle_cache_type(const struct page_hold *hold, MEMORY_CACHING_TYPE cache)
{
    for (size_t i = 0; i < hold->count; i++) {
        if (hold_page(hold, i)->cache == MmNotMapped)
            hold_page(hold, i)->cache = (int8_t)cache;
    }
}

/* A driver may shorten a locked MDL for a while, so all that it locked stays open. */
static void fence_off_rest(const struct mdl_system_mapping *mapping, const MDL *mdl)
{
    const struct mdl_lock *lock = ledger_find(&lock_kind, mdl);
    const struct page_hold *hold = &mapping->hold;
    size_t start = hold->offset;
    size_t end = start + hold->length;

    /* Pages that were allocated for the MDL are the driver's, whole. */
    if (ledger_find(&pages_kind, mdl))
        return;
    if (lock) {
        start = min(start, lock->hold.offset);
        end = max(end, lock->hold.offset + lock->hold.length);
    }
    poison(mapping->view->base, start);
    if (end < hold->count * PAGE_SIZE)
        poison(mapping->view->base + end, hold->count * PAGE_SIZE - end);
}

static bool give_address(struct mdl_system_mapping *mapping, const MDL *mdl, ULONG protection,
                         struct page_view *reserved)
{
    mapping->is_reserved = reserved;
    mapping->hold = (struct page_hold){.kind = HOLD_VIEW, .what = "system mapping"};
    if (!mdl_hold(&mapping->hold, mdl, 0, mdl->ByteCount))
        return false;
    if (hold_has_borrowed(&mapping->hold)) {
        mapping->address = borrowed_address(&mapping->hold, reserved ? reserved->base : NULL);
    } else {
        mapping->view = reserved ? reserved : &mapping->own_view;
        mapping->address =
            second_address(&mapping->hold, mapping->view, protection, mdl_is_read_locked(mdl));
        if (mapping->address)
            fence_off_rest(mapping, mdl);
    }
    return mapping->address;
}

struct mdl_system_mapping *system_mapping_make(PMDL mdl, ULONG protection,
                                               MEMORY_CACHING_TYPE cache,
                                               struct page_view *reserved)
{
    struct mdl_system_mapping *mapping = ledger_new(&mapping_kind, sizeof *mapping);

    if (!mapping)
        return NULL;
    if (!give_address(mapping, mdl, protection, reserved) ||
        !ledger_open(&mapping->row, mdl, mdl->ByteCount)) {
        discard_mapping(&mapping->row);
        forget_mapping(&mapping->row);
        free(mapping);
        return NULL;
    }
    /* Unlocking or freeing the pages removes the mapping, so their leak is the one to report. */
    mapping->row.leak_reported = ledger_find(&lock_kind, mdl) || ledger_find(&pages_kind, mdl);
    settle_cache_type(&mapping->hold, cache);
    mdl->MappedSystemVa = mapping->address;
    mdl->MdlFlags |= MDL_MAPPED_TO_SYSTEM_VA;
    if (mdl->MdlFlags & MDL_PARTIAL)
        mdl->MdlFlags |= MDL_PARTIAL_HAS_BEEN_MAPPED;
    return mapping;
}

void system_mapping_end(PMDL mdl)
{
    struct mdl_system_mapping *mapping = ledger_find(&mapping_kind, mdl);

    if (!mapping)
        return;
    if (mapping->view)
        traps_arm();
    discard_mapping(&mapping->row);
    ledger_close(&mapping->row);
    mdl->MdlFlags &= ~(MDL_MAPPED_TO_SYSTEM_VA | MDL_PARTIAL_HAS_BEEN_MAPPED);
}
