/* Naming whoever still needs memory as it is freed or unlocked, by the byte and not the page. */
#include <sys/param.h>
#include <utlist.h>

#include "machine/domain.h"
#include "machine/hold.h"
#include "machine/page_walk.h"
#include "machine/ranges.h"
#include "verify/call.h"
#include "verify/finding.h"

static bool overlap(struct page_part a, struct page_part b)
{
    return a.start < b.end && b.start < a.end;
}

/* A buffer that bounces is held for a device, but not shown to it. */
static bool is_open_mapping(const struct page_hold *hold)
{
    return hold->kind == HOLD_DEVICE && ((const struct device_mapping *)hold)->domain;
}

static void report_holder(const struct page_hold *holder, const char *what, const char *verb)
{
    struct finding finding;

    if (holder->kind == HOLD_LOCK) {
        finding_begin(&finding, RULE_FREED_WHILE_LOCKED, "%s %s %s that an MDL still has locked",
                      current_routine(), verb, what);
        finding_note(&finding, holder->taken_at, "locked here");
    } else {
        finding_begin(&finding,
                      holder->kind == HOLD_APPLICATION ? RULE_FREED_WHILE_USER_MAPPED
                                                       : RULE_RELEASED_IN_USE,
                      "%s %s %s under a live %s of %zu bytes", current_routine(), verb, what,
                      holder->what, holder->length);
        finding_note(&finding, holder->taken_at, "the %s was made here", holder->what);
    }
    if (is_open_mapping(holder))
        mapping_add_ranges(&finding, (const struct device_mapping *)holder);
    else
        hold_add_ranges(&finding, holder);
    finding_submit(&finding);
}

void holds_check_free(const struct page_span *span, size_t offset, size_t length, const char *what)
{
    const struct hold_link *link;

    for (size_t at = offset, end = offset + length; span->holds && at < end;) {
        const struct machine_page *page = &span->pages[at / PAGE_SIZE];
        struct page_part freed = {BYTE_OFFSET(at), MIN(BYTE_OFFSET(at) + end - at, PAGE_SIZE)};

        DL_FOREACH (page->holders, link) {
            if (link->hold->kind != HOLD_VIEW && overlap(hold_part(link), freed)) {
                report_holder(link->hold, what, "frees");
                return;
            }
        }
        at += freed.end - freed.start;
    }
}

static bool has_other_lock(const struct machine_page *page, const struct page_hold *ending,
                           struct page_part part)
{
    const struct hold_link *link;

    DL_FOREACH (page->holders, link) {
        if (link->hold != ending && link->hold->kind == HOLD_LOCK && overlap(hold_part(link), part))
            return true;
    }
    return false;
}

static bool relies_on(const struct machine_page *page, const struct hold_link *user,
                      const struct hold_link *lock)
{
    return user->hold->kind != HOLD_LOCK && user->hold->kind != HOLD_VIEW &&
           overlap(hold_part(user), hold_part(lock)) &&
           !has_other_lock(page, lock->hold, hold_part(user));
}

static bool is_alone_in_span(const struct page_hold *hold)
{
    return hold->count > 1 && !hold->list && hold->first->span->holds == hold->count;
}

void holds_check_unlock(const struct page_hold *lock, size_t count)
{
    const struct hold_link *link;

    if (!lock->links || is_alone_in_span(lock))
        return;
    for (size_t i = 0; i < count; i++) {
        const struct machine_page *page = hold_page(lock, i);

        prefetch_pages_after(page);
        if (page->holds == page->locks || page_is_nonpaged(page))
            continue;
        DL_FOREACH (page->holders, link) {
            if (relies_on(page, link, &lock->links[i])) {
                report_holder(link->hold, "pages", "unlocks");
                return;
            }
        }
    }
}
