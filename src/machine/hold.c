#include "machine/hold.h"

#include <stdlib.h>
#include <sys/param.h>
#include <utlist.h>

#include "machine/borrowed.h"
#include "machine/device.h"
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

/* A hold on one run of a span lists no pages, so that gigabytes cost it no memory. */
static inline bool make_room(struct page_hold *hold, size_t offset, size_t length, bool is_one_run)
{
    size_t count = pages_spanned(offset, length);
    size_t list_size = is_one_run ? 0 : count * sizeof *hold->list;
    size_t links_size = verifying() && count > 1 ? count * sizeof *hold->links : 0;
    char *storage = list_size + links_size ? allocate_lists(list_size + links_size) : NULL;

    if (!storage && list_size + links_size)
        return false;
    hold->storage = storage;
    hold->list = list_size ? (void *)storage : NULL;
    hold->links = links_size    ? (void *)(storage + list_size)
                  : verifying() ? &hold->only_link
                                : NULL;
    hold->offset = BYTE_OFFSET(offset);
    hold->length = length;
    hold->count = 0;
    hold->view = NULL;
    hold->taken_at = stack_here();
    return true;
}

/* A span counts its own holds, so its pages are visited only to be locked or to list holders. */
static inline bool marks_pages(const struct page_hold *hold, const struct machine_page *first)
{
    return hold->kind == HOLD_LOCK || hold->links || !first->span;
}

static inline void mark_run(struct page_hold *hold, struct machine_page *first, size_t count,
                            uint64_t *frames)
{
    struct hold_link *link = hold->links ? hold->links + hold->count : NULL;
    uint32_t locks = hold->kind == HOLD_LOCK;

    for (struct machine_page *page = first; page < first + count; page++) {
        prefetch_pages_after(page);
        page->holds++;
        page->locks += locks;
        if (frames)
            *frames++ = page->frame;
        if (link) {
            link->hold = hold;
            DL_APPEND(page->holders, link);
            link++;
        }
    }
    if (locks)
        pages_changed(first, count);
}

/* Appends `count` pages of one span, or one that is borrowed. */
static inline void take_run(struct page_hold *hold, struct machine_page *first, size_t count,
                            uint64_t *frames)
{
    if (marks_pages(hold, first))
        mark_run(hold, first, count, frames ? frames + hold->count : NULL);
    for (size_t i = 0; hold->list && i < count; i++)
        hold->list[hold->count + i] = first + i;
    if (first->span)
        first->span->holds += count;
    if (hold->count == 0)
        hold->first = first;
    hold->count += count;
}

static inline void drop_run(const struct page_hold *hold, size_t index, size_t count)
{
    struct machine_page *first = hold_page(hold, index);
    struct machine_page *end = marks_pages(hold, first) ? first + count : first;
    struct hold_link *link = hold->links ? hold->links + index : NULL;
    uint32_t locks = hold->kind == HOLD_LOCK;

    for (struct machine_page *page = first; page < end; page++) {
        prefetch_pages_after(page);
        page->holds--;
        page->locks -= locks;
        if (link) {
            DL_DELETE(page->holders, link);
            link++;
        }
    }
    if (locks || hold->kind == HOLD_DEVICE)
        pages_changed(first, count);
    if (!first->span)
        borrowed_page_settle(first);
    else if ((first->span->holds -= count) == 0)
        span_release_if_freed(first->span);
}

static inline void drop_pages(const struct page_hold *hold, size_t count)
{
    size_t run = hold->list ? 1 : count;

    for (size_t i = 0; i < count; i += run)
        drop_run(hold, i, run);
}

static inline void drop_all(struct page_hold *hold)
{
    drop_pages(hold, hold->count);
    if (hold->storage)
        free(hold->storage);
    hold->storage = hold->list = NULL;
    hold->links = NULL;
    hold->view = NULL;
    hold->offset = hold->length = hold->count = 0;
}

bool hold_addresses(struct page_hold *hold, const void *address, size_t length, uint64_t *frames)
{
    size_t count = pages_spanned((uintptr_t)address, length);
    const char *start = PAGE_ALIGN(address);
    struct machine_location location = locate(start);

    if (!make_room(hold, (uintptr_t)address, length, count <= location_pages(location)))
        return false;
    while (hold->count < count) {
        struct machine_page *page = location.ours ? location.page : borrow_page(start);

        if (!page) {
            drop_all(hold);
            return false;
        }

        size_t run = MIN(count - hold->count, location_pages(location));
        take_run(hold, page, run, frames);
        start += run * PAGE_SIZE;
        if (hold->count < count)
            location = locate(start);
    }
    return true;
}

/* How many of the frames label pages that follow the first one's in its span. At least one. */
static inline size_t frames_in_run(const uint64_t *frames, size_t count)
{
    struct machine_page *const *labels = frame_labels.pages;
    const struct machine_page *first = labels[*frames];
    size_t most = MIN(pages_from(first), count);
    size_t run = 1;

    while (run < most && labels[frames[run]] == first + run)
        run++;
    return run;
}

bool hold_frames(struct page_hold *hold, const uint64_t *frames, size_t offset, size_t length)
{
    size_t count = pages_spanned(offset, length);

    frames += offset / PAGE_SIZE;

    size_t run = count > 1 ? frames_in_run(frames, count) : count;
    if (!make_room(hold, offset, length, run == count))
        return false;
    for (; hold->count < count; run = 1)
        take_run(hold, frame_labels.pages[frames[hold->count]], run, NULL);
    return true;
}

void hold_release(struct page_hold *hold)
{
    if (hold->kind == HOLD_LOCK) {
        holds_check_unlock(hold, hold->count);
        history_add_hold(hold);
    }
    drop_all(hold);
}

void hold_advance(struct page_hold *hold, size_t length)
{
    size_t passed = (hold->offset + length) / PAGE_SIZE;

    if (hold->kind == HOLD_LOCK)
        holds_check_unlock(hold, passed);
    drop_pages(hold, passed);
    hold->first = hold_page(hold, passed);
    hold->count -= passed;
    if (hold->list)
        hold->list += passed;
    if (hold->links)
        hold->links += passed;
    hold->offset = BYTE_OFFSET(hold->offset + length);
    hold->length -= length;
}

bool hold_has_borrowed(const struct page_hold *hold)
{
    for (size_t i = 0; i < hold->count; i++) {
        if (!hold_page(hold, i)->span)
            return true;
    }
    return false;
}

struct page_part hold_part(const struct hold_link *link)
{
    const struct page_hold *hold = link->hold;
    size_t before = (size_t)(link - hold->links) * PAGE_SIZE;

    return (struct page_part){before ? 0 : hold->offset,
                              MIN(hold->offset + hold->length - before, PAGE_SIZE)};
}

char *hold_bytes(const struct page_hold *hold, size_t offset, size_t most, size_t *run)
{
    size_t index = (hold->offset + offset) / PAGE_SIZE;
    size_t within = BYTE_OFFSET(hold->offset + offset);
    size_t adjacent = hold->list ? PAGE_SIZE - within : SIZE_MAX;
    char *start = hold_page(hold, index)->bus + within;

    most = MIN(most, hold->length - offset);
    while (adjacent < most && hold->list[++index]->bus == start + adjacent)
        adjacent += PAGE_SIZE;
    *run = MIN(adjacent, most);
    return start;
}
