/* A user mapping is known by its address, since one MDL can have many, and they can outlast it. */
#include "mm/user_mapping.h"

#include <string.h>

#include "ke/call.h"
#include "ke/object/process.h"
#include "machine/machine.h"
#include "mm/block.h"
#include "mm/mdl_state.h"
#include "verify/fill.h"

enum {
    UNCLEARED_RUN = 64 /* so much of the fill pattern in a row is no coincidence */
};

struct user_mapping {
    struct ledger_row row;
    struct page_hold hold;
    struct page_view view; /* not reserved for borrowed memory */
    const MDL *mdl;
    const struct ke_process *process;
    size_t repeats; /* borrowed memory has the same address each time that it is mapped */
};

static void discard_user_mapping(struct ledger_row *row)
{
    struct user_mapping *mapping = (struct user_mapping *)row;

    LOCKED(&memory_lock);
    view_unmap(&mapping->view);
    hold_release(&mapping->hold);
}

static void forget_user_mapping(struct ledger_row *row)
{
    view_unreserve(&((struct user_mapping *)row)->view);
}

static const struct ledger_kind user_mapping_kind = {
    .name = "user mapping",
    .release = "MmUnmapLockedPages",
    .opened = "mapped",
    .closed = "unmapped",
    .is_memory = true,
    .null_rule = RULE_UNMAP_BAD_USER_ADDRESS,
    .unknown_rule = RULE_UNMAP_BAD_USER_ADDRESS,
    .stale_rule = RULE_UNMAP_BAD_USER_ADDRESS,
    .discard = discard_user_mapping,
    .forget = forget_user_mapping,
    .forget_lock = &memory_lock,
};

static bool shows_other_pool(const struct machine_page *page)
{
    const struct page_span *span = page->span;

    return span->is_pool &&
           (span->is_shared || (size_t)(page - span->pages + 1) * PAGE_SIZE > span->length);
}

static bool is_uncleared(const struct machine_page *page)
{
    char pattern[UNCLEARED_RUN];

    memset(pattern, fill_byte(), sizeof pattern);
    return page->span->was_filled && memmem(page->bus, PAGE_SIZE, pattern, sizeof pattern);
}

static void check_exposure(const struct page_hold *hold, const void *buffer)
{
    struct finding finding;

    for (size_t i = 0; verifying() && i < hold->count; i++) {
        if (shows_other_pool(hold_page(hold, i)))
            finding_begin(&finding, RULE_USER_MAPPING_PARTIAL_PAGE,
                          "%s shows an application a page of pool that the block does not fill",
                          current_routine());
        else if (is_uncleared(hold_page(hold, i)))
            finding_begin(&finding, RULE_USER_MAPPING_UNCLEARED,
                          "%s shows an application uninitialised memory, in page %zu",
                          current_routine(), i);
        else
            continue;
        if (!buffer || !ledger_explain_address(&finding, buffer))
            finding_note(&finding, hold_page(hold, i)->span->allocated_at, "allocated here");
        finding_submit(&finding);
        return;
    }
}

static char *place(struct user_mapping *mapping, void *requested, ULONG protection)
{
    struct page_hold *hold = &mapping->hold;

    if (hold_has_borrowed(hold))
        return borrowed_address(hold, requested);
    mapping->view.is_user = true;
    if (requested && !view_reserve_at(&mapping->view, PAGE_ALIGN(requested), hold->count)) {
        report_refusal("%s found the addresses at %p in use", current_routine(), requested);
        return NULL;
    }
    return second_address(hold, &mapping->view, protection, false);
}

static void abandon(struct user_mapping *mapping)
{
    discard_user_mapping(&mapping->row);
    forget_user_mapping(&mapping->row);
    free(mapping);
}

void *user_mapping_make(const MDL *mdl, void *requested, ULONG protection,
                        MEMORY_CACHING_TYPE cache)
{
    struct user_mapping *mapping = ledger_new(&user_mapping_kind, sizeof *mapping);
    char *address = NULL;

    if (!mapping)
        return NULL;
    mapping->hold = (struct page_hold){.kind = HOLD_APPLICATION, .what = "user mapping"};
    mapping->mdl = mdl;
    mapping->process = this_process();
    if (mdl_hold(&mapping->hold, mdl, 0, mdl->ByteCount))
        address = place(mapping, requested, protection);

    struct user_mapping *same = ledger_find(&user_mapping_kind, address);
    if (same) {
        same->repeats++;
        abandon(mapping);
        return address;
    }
    if (!address || !ledger_open(&mapping->row, address, mdl->ByteCount)) {
        abandon(mapping);
        return NULL;
    }
    settle_cache_type(&mapping->hold, cache);
    if (mapping->view.base)
        check_exposure(&mapping->hold, MmGetMdlVirtualAddress(mdl));
    return address;
}

static struct user_mapping *find_mapping(const void *address)
{
    struct page_view *view = locate(address).view;

    if (view && view->is_user && view->hold && view->base == PAGE_ALIGN(address))
        return CONTAINING_RECORD(view, struct user_mapping, view);
    return ledger_find(&user_mapping_kind, address);
}

/* Borrowed memory has one address for both kinds of mapping, so the call has to tell them apart. */
static bool means_system_mapping(const struct user_mapping *user, const void *address,
                                 const MDL *mdl)
{
    const struct mdl_system_mapping *system = ledger_find(&mapping_kind, mdl);

    return system && system->address == address &&
           (!user || user->mdl != mdl || user->process != this_process() ||
            current_thread.irql > APC_LEVEL);
}

static bool describes_same_pages(const MDL *mdl, const struct user_mapping *mapping)
{
    if (!mapping->view.base)
        return true;
    return mdl_page_count(mdl) == mapping->hold.count &&
           (mdl == mapping->mdl || *mdl_frames(mdl) == mapping->hold.first->frame);
}

static void unmap(struct user_mapping *mapping, const MDL *mdl)
{
    require_irql_at_most(APC_LEVEL, RULE_UNMAP_USER_IRQL);
    if (!describes_same_pages(mdl, mapping)) {
        report_about(RULE_UNMAP_BAD_USER_ADDRESS, &mapping->row,
                     "%s got an MDL of other pages than are mapped at that address",
                     current_routine());
        return;
    }
    if (mapping->repeats) {
        mapping->repeats--;
        return;
    }
    if (mapping->process != this_process())
        report_about(RULE_WRONG_PROCESS, &mapping->row,
                     "%s is called in process %zu, but the mapping belongs to process %zu",
                     current_routine(), (size_t)this_process()->id, (size_t)mapping->process->id);
    discard_user_mapping(&mapping->row);
    ledger_close(&mapping->row);
}

bool user_mapping_end(const void *address, const MDL *mdl)
{
    struct user_mapping *mapping = find_mapping(address);

    if (means_system_mapping(mapping, address, mdl))
        return false;
    if (mapping)
        unmap(mapping, mdl);
    else if (locate(address).is_user || ledger_find_closed(&user_mapping_kind, address))
        ledger_require(&user_mapping_kind, address);
    else
        return false;
    return true;
}
