#include "machine/hold.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <utlist.h>

#include "machine/borrowed.h"
#include "machine/history.h"
#include "machine/span.h"
#include "machine/view.h"
#include "verify/verify.h"

enum {
    HUGE_PAGE = 2 << 20
};

/* For a hold on gigabytes, faulting these lists in page by page would cost more than the rest. */
static void *allocate_lists(size_t size)
{
    if (size < HUGE_PAGE / 2)
        return malloc(size);
    size = roundup(size, HUGE_PAGE);

    void *lists = aligned_alloc(HUGE_PAGE, size);
    if (lists)
        madvise(lists, size, MADV_HUGEPAGE);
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

/* The callers count in a variable of their own, which a store to a page cannot alias. */
static inline void take_page(struct hold *hold, size_t index, struct page *page)
{
    if (page->holds++ == 0 && page->span)
        page->span->held_pages++;
    page->locks += hold->kind == HOLD_LOCK;
    hold->pages[index] = page;
    if (hold->links) {
        struct hold_link *link = &hold->links[index];

        link->hold = hold;
        DL_APPEND(page->holders, link);
    }
}

static inline void drop_page(struct page *page, struct hold_link *link, bool is_lock)
{
    if (link)
        DL_DELETE(page->holders, link);
    page->locks -= is_lock;
    if (--page->holds)
        return;
    if (!page->span)
        borrowed_page_settle(page);
    else if (--page->span->held_pages == 0)
        span_release_if_freed(page->span);
}

static inline void drop_pages(const struct hold *hold, size_t count)
{
    struct page *const *pages = hold->pages;
    struct hold_link *links = hold->links;
    bool is_lock = hold->kind == HOLD_LOCK;

    for (size_t i = 0; i < count; i++)
        drop_page(pages[i], links ? &links[i] : NULL, is_lock);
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
        size_t end = MIN(count, hold->count + location_pages(location));

        if (!page) {
            drop_all(hold);
            return false;
        }
        for (size_t i = hold->count; i < end; i++, page++) {
            take_page(hold, i, page);
            if (frames)
                frames[i] = page->frame;
        }
        hold->count = end;
    }
    return true;
}

bool hold_frames(struct hold *hold, const uint64_t *frames, size_t offset, size_t length)
{
    size_t count = pages_spanned(offset, length);

    if (!make_room(hold, offset, length))
        return false;
    for (size_t i = 0; i < count; i++)
        take_page(hold, i, frame_labels.pages[frames[offset / PAGE_SIZE + i]]);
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
