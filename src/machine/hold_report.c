/* Naming whoever still needs memory as it is freed or unlocked. Judged by the byte, not the page.
 */
#include <sys/param.h>
#include <utlist.h>

#include "machine/hold.h"
#include "verify/call.h"
#include "verify/finding.h"

static bool overlap(struct page_part a, struct page_part b)
{
    return a.start < b.end && b.start < a.end;
}

static void report_holder(const struct page *page, const struct hold_link *link, const char *what,
                          const char *verb)
{
    const struct hold *holder = link->hold;
    struct page_part part = hold_part(link);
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
    finding_range(&finding, SPACE_PHYSICAL, page->frame * PAGE_SIZE + part.start,
                  part.end - part.start, holder->what);
    finding_submit(&finding);
}

void holds_check_free(const struct span *span, size_t offset, size_t length, const char *what)
{
    const struct hold_link *link;

    for (size_t at = offset, end = offset + length; span->held_pages && at < end;) {
        const struct page *page = &span->pages[at / PAGE_SIZE];
        struct page_part freed = {BYTE_OFFSET(at), MIN(BYTE_OFFSET(at) + end - at, PAGE_SIZE)};

        DL_FOREACH (page->holders, link) {
            if (link->hold->kind != HOLD_VIEW && overlap(hold_part(link), freed)) {
                report_holder(page, link, what, "frees");
                return;
            }
        }
        at += freed.end - freed.start;
    }
}

static bool has_other_lock(const struct page *page, const struct hold *ending,
                           struct page_part part)
{
    const struct hold_link *link;

    DL_FOREACH (page->holders, link) {
        if (link->hold != ending && link->hold->kind == HOLD_LOCK && overlap(hold_part(link), part))
            return true;
    }
    return false;
}

static bool relies_on(const struct page *page, const struct hold_link *user,
                      const struct hold_link *lock)
{
    return user->hold->kind != HOLD_LOCK && user->hold->kind != HOLD_VIEW &&
           overlap(hold_part(user), hold_part(lock)) &&
           !has_other_lock(page, lock->hold, hold_part(user));
}

void holds_check_unlock(const struct hold *lock, size_t count)
{
    const struct hold_link *link;

    for (size_t i = 0; lock->links && i < count; i++) {
        const struct page *page = lock->pages[i];

        if (page->holds == page->locks || page_is_nonpaged(page))
            continue;
        DL_FOREACH (page->holders, link) {
            if (relies_on(page, link, &lock->links[i])) {
                report_holder(page, link, "pages", "unlocks");
                return;
            }
        }
    }
}
