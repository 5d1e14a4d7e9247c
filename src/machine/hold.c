#include "machine/hold.h"

#include <stdlib.h>
#include <sys/param.h>
#include <utlist.h>

#include "machine/borrowed.h"
#include "machine/history.h"
#include "machine/page_walk.h"
#include "machine/span.h"
#include "machine/view.h"
#include "verify/verify.h"

/* For a hold on gigabytes, faulting these lists in page by page would cost more than the rest. */
static void *allocate_lists(size_t size)
{
    if (size < HUGE_PAGE / 2)
        return malloc(size);
    size = roundup(size, HUGE_PAGE);

    void *lists = aligned_alloc(HUGE_PAGE, size);
    if (lists)
        prefer_huge_pages(lists, size);
    return lists;
}

static inline bool make_room(struct hold *hold, size_t offset, size_t length)
{
    size_t count = pages_spanned(offset, length);
    size_t per_page = sizeof *hold->pages + (verifying() ? sizeof *hold->links : 0);

    hold->storage = count <= 1 ? &hold->only : allocate_lists(count * per_page);
    hold->pages = hold->storage;
    hold->links = hold->storage && verifying() ? (void *)(hold->pages + count) : NULL;
    hold->offset = BYTE_OFFSET(offset);
    hold->length = length;
    hold->count = 0;
    hold->view = NULL;
    hold->taken_at = stack_here();
    return hold->storage;
}

/* What the loops need of a hold. As a copy, it need not be reloaded after a store to a page. */
struct lists {
    struct hold *hold;
    struct page **pages;
    struct hold_link *links;
    uint32_t locks; /* that it adds to each page */
};

static inline struct lists lists_of(struct hold *hold)
{
    return (struct lists){hold, hold->pages, hold->links, hold->kind == HOLD_LOCK};
}

/* True if the page had no hold before. */
static inline bool take_page(struct lists lists, size_t index, struct page *page)
{
    prefetch_pages_after(page);
    page->locks += lists.locks;
    lists.pages[index] = page;
    if (lists.links) {
        struct hold_link *link = &lists.links[index];

        link->hold = lists.hold;
        DL_APPEND(page->holders, link);
    }
    return page->holds++ == 0;
}

/* Appends `count` pages of one span, or one that is borrowed. */
static void take_run(struct hold *hold, struct page *first, size_t count, uint64_t *frames)
{
    struct lists lists = lists_of(hold);
    size_t newly_held = 0;
    size_t index = hold->count;

    for (struct page *page = first; page < first + count; page++, index++) {
        newly_held += take_page(lists, index, page);
        if (frames)
            frames[index] = page->frame;
    }
    hold->count = index;
    if (first->span)
        first->span->held_pages += newly_held;
}

static inline void drop_page(struct lists lists, size_t index)
{
    struct page *page = lists.pages[index];

    prefetch_pages_after(page);
    if (lists.links)
        DL_DELETE(page->holders, &lists.links[index]);
    page->locks -= lists.locks;
    if (--page->holds)
        return;
    if (!page->span)
        borrowed_page_settle(page);
    else if (--page->span->held_pages == 0)
        span_release_if_freed(page->span);
}

static inline void drop_pages(struct hold *hold, size_t count)
{
    struct lists lists = lists_of(hold);

    for (size_t i = 0; i < count; i++)
        drop_page(lists, i);
}

static inline void drop_all(struct hold *hold)
{
    drop_pages(hold, hold->count);
    if (hold->storage != &hold->only)
        free(hold->storage);
    hold->storage = hold->pages = NULL;
    hold->links = NULL;
    hold->view = NULL;
    hold->offset = hold->length = hold->count = 0;
}

bool hold_addresses(struct hold *hold, const void *address, size_t length, uint64_t *frames)
{
    size_t count = pages_spanned((uintptr_t)address, length);

    if (!make_room(hold, (uintptr_t)address, length))
        return false;
    while (hold->count < count) {
        const char *start = (const char *)PAGE_ALIGN(address) + hold->count * PAGE_SIZE;
        struct location location = locate(start);
        struct page *page = location.ours ? location.page : borrow_page(start);

        if (!page) {
            drop_all(hold);
            return false;
        }
        take_run(hold, page, MIN(count - hold->count, location_pages(location)), frames);
    }
    return true;
}

bool hold_frames(struct hold *hold, const uint64_t *frames, size_t offset, size_t length)
{
    size_t count = pages_spanned(offset, length);

    if (!make_room(hold, offset, length))
        return false;

    struct lists lists = lists_of(hold);
    struct page *const *labels = frame_labels.pages;
    frames += offset / PAGE_SIZE;
    for (size_t i = 0; i < count; i++) {
        struct page *page = labels[frames[i]];

        if (take_page(lists, i, page) && page->span)
            page->span->held_pages++;
    }
    hold->count = count;
    return true;
}

void hold_release(struct hold *hold)
{
    if (!hold->storage)
        return;
    if (hold->kind == HOLD_LOCK) {
        holds_check_unlock(hold, hold->count);
        history_add_hold(hold);
    }
    drop_all(hold);
}

void hold_advance(struct hold *hold, size_t length)
{
    size_t passed = (hold->offset + length) / PAGE_SIZE;

    if (hold->kind == HOLD_LOCK)
        holds_check_unlock(hold, passed);
    drop_pages(hold, passed);
    hold->pages += passed;
    hold->count -= passed;
    if (hold->links)
        hold->links += passed;
    hold->offset = BYTE_OFFSET(hold->offset + length);
    hold->length -= length;
}

bool hold_has_borrowed(const struct hold *hold)
{
    for (size_t i = 0; i < hold->count; i++) {
        if (!hold->pages[i]->span)
            return true;
    }
    return false;
}

struct page_part hold_part(const struct hold_link *link)
{
    const struct hold *hold = link->hold;
    size_t before = (size_t)(link - hold->links) * PAGE_SIZE;

    return (struct page_part){before ? 0 : hold->offset,
                              MIN(hold->offset + hold->length - before, PAGE_SIZE)};
}

/* The first test suffices for owned pages, and spares a look at each. */
static bool follows_in_host(const struct page *page, const struct page *before)
{
    return page == before + 1 || page->bus == before->bus + PAGE_SIZE;
}

char *hold_bytes(const struct hold *hold, size_t offset, size_t most, size_t *run)
{
    struct page *const *page = &hold->pages[(hold->offset + offset) / PAGE_SIZE];
    size_t within = BYTE_OFFSET(hold->offset + offset);
    size_t adjacent = PAGE_SIZE - within;
    char *start = (*page)->bus + within;

    most = MIN(most, hold->length - offset);
    for (; adjacent < most && follows_in_host(page[1], page[0]); page++)
        adjacent += PAGE_SIZE;
    *run = MIN(adjacent, most);
    return start;
}
