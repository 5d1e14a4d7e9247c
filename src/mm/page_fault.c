/* What a fault means in memory that Pinion owns. */
#include "mm/mm.h"

#include <sys/mman.h>

#include "ke/call.h"
#include "ke/exception.h"
#include "ke/object/process.h"
#include "machine/arena.h"
#include "machine/machine.h"
#include "machine/view.h"
#include "mm/pool.h"
#include "mm/user_watch.h"
#include "verify/sanitizer.h"

static unsigned threads_hiding;

/* As Driver Verifier does, make paged pool fault while a thread is at DISPATCH_LEVEL. */
static void hide_paged_pool(bool raised)
{
    if (raised ? !arena_has_paged() || !rule_enabled(RULE_PAGED_POOL_TOUCHED)
               : !current_thread.hides_paged_pool)
        return;
    current_thread.hides_paged_pool = raised;

    LOCKED(&memory_lock);
    threads_hiding += raised ? 1 : -1U;
    if (raised)
        traps_arm();
    if (raised || threads_hiding == 0)
        arena_protect_paged(raised);
}

static void on_dispatch_level(bool raised)
{
    hide_paged_pool(raised);
    user_watch_irql(raised);
}

static void show_page(void *address)
{
    if (mprotect(PAGE_ALIGN(address), PAGE_SIZE, PROT_READ | PROT_WRITE) != 0)
        arena_protect_paged(false);
}

static enum trap_outcome judge_paged_pool(const struct machine_page *page, void *address,
                                          bool is_write, const void *pc)
{
    struct finding finding;

    show_page(address);
    if (current_thread.irql < DISPATCH_LEVEL || !page || page_is_resident(page))
        return TRAP_RESOLVED;
    finding_begin(&finding, RULE_PAGED_POOL_TOUCHED, "paged pool is %s at IRQL %d",
                  is_write ? "written" : "read", current_thread.irql);
    finding.stack = stack_of_fault(pc);
    finding_access(&finding, SPACE_VIRTUAL, (uintptr_t)address, 1, "first byte touched");
    ledger_explain_address(&finding, address);
    finding_submit(&finding);
    return TRAP_RESOLVED;
}

static enum trap_outcome judge_view(struct machine_location location, void *address, bool is_write,
                                    const void *pc)
{
    struct page_view *view = location.view;
    const char *access = is_write ? "write" : "read";
    bool survivable = location.page && view->read_locked &&
                      view->protection & (PAGE_READWRITE | PAGE_EXECUTE_READWRITE);
    struct finding finding;

    if (survivable)
        finding_begin(&finding, RULE_WRITE_TO_READ_LOCKED,
                      "write at %p, to a buffer that was locked with IoReadAccess", address);
    else if (location.page)
        finding_begin(&finding, RULE_PROTECTED_MAPPING,
                      "%s at %p, in a mapping with protection 0x%X", access, address,
                      view->protection);
    else
        finding_begin(&finding, RULE_CRASH, "%s at %p, %s", access, address,
                      view->hold ? "outside the pages of a mapping"
                                 : "where nothing is mapped now");
    finding.stack = stack_of_fault(pc);
    finding_access(&finding, SPACE_VIRTUAL, (uintptr_t)address, 1, "first byte touched");
    if (view->hold)
        finding_range(&finding, SPACE_VIRTUAL,
                      (uintptr_t)view->base + view->first * PAGE_SIZE + view->hold->offset,
                      view->hold->length, "mapping");
    if (view->mapped_at)
        finding_note(&finding, view->mapped_at, "mapped here");
    if (!view->hold && view->unmapped_at)
        finding_note(&finding, view->unmapped_at, "unmapped here");
    if (!view->hold)
        ledger_explain_address(&finding, address);
    if (!survivable) {
        finding_submit_fatal(&finding);
        return TRAP_REPORTED;
    }
    finding_submit(&finding);
    view->read_locked = false;
    return view_protect(view, view->protection) ? TRAP_RESOLVED : TRAP_REPORTED;
}

static enum trap_outcome judge_fault(void *address, bool is_write, const void *pc)
{
    LOCKED(&memory_lock);
    struct machine_location location = locate(address);

    /* A jump through a bad pointer, or into memory that the host will never execute. */
    if (address == pc)
        return TRAP_KERNEL_ADDRESS;
    if (!location.ours)
        return (intptr_t)address < 0 || is_on_own_stack(address) ? TRAP_KERNEL_ADDRESS
                                                                 : TRAP_USER_ADDRESS;
    if (location.is_user)
        return location.page && !location.view && user_watch_judge(address, is_write, pc)
                   ? TRAP_RESOLVED
                   : TRAP_USER_ADDRESS;
    if (location.view)
        return judge_view(location, address, is_write, pc);
    if (arena_kind_at(address) == MEMORY_PAGED)
        return judge_paged_pool(location.page, address, is_write, pc);
    return TRAP_KERNEL_ADDRESS;
}

static const void *first_address_of(const void *address)
{
    LOCKED(&memory_lock);
    const struct machine_page *page = locate(address).page;

    return page ? page_address(page) + BYTE_OFFSET(address) : address;
}

void mm_start(void)
{
    threads_hiding = 0;
    user_watch_start();
    process_set_end_hook(locks_check_process_end);
    trace_entry_hook = kernel_stack_check;
    irql_set_hook(on_dispatch_level);
    sanitizer_set_translator(first_address_of);
    traps_start(judge_fault);
}

void mm_stop(void)
{
    traps_stop();
    irql_set_hook(NULL);
    trace_entry_hook = NULL;
    heap_watch_stop();
    user_memory_stop();
    pool_stop();
}
