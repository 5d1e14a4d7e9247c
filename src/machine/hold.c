#include "machine/hold.h"

#include <stdlib.h>
#include <sys/param.h>
#include <utlist.h>

#include "machine/borrowed.h"
#include "machine/history.h"
#include "machine/span.h"
#include "machine/view.h"
#include "verify/verify.h"

static bool make_room(struct hold *hold, size_t offset, size_t length)
{
    size_t count = pages_spanned(offset, length);
    size_t per_page = sizeof *hold->pages + (verifying() ? sizeof *hold->links : 0);

    hold->storage = malloc(MAX(count, 1) * per_page);
    hold->pages = hold->storage;
    hold->links = hold->storage && verifying() ? (void *)(hold->pages + count) : NULL;
    hold->offset = BYTE_OFFSET(offset);
    hold->length = length;
    hold->count = 0;
    hold->taken_at = stack_here();
    return hold->storage;
}

static void add_page(struct hold *hold, struct page *page)
{
    if (page->holds++ == 0 && page->span)
        page->span->held_pages++;
    page->locks += hold->kind == HOLD_LOCK;
    if (hold->links) {
        struct hold_link *link = &hold->links[hold->count];

        link->hold = hold;
        DL_APPEND(page->holders, link);
    }
    hold->pages[hold->count++] = page;
}

static void drop_pages(struct hold *hold, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct page *page = hold->pages[i];

        if (hold->links)
            DL_DELETE(page->holders, &hold->links[i]);
        page->locks -= hold->kind == HOLD_LOCK;
        if (--page->holds)
            continue;
        if (page->span)
            span_page_let_go(page->span);
        else
            borrowed_page_settle(page);
    }
    hold->pages += count;
    hold->count -= count;
    if (hold->links)
        hold->links += count;
}

static void drop_all(struct hold *hold)
{
    drop_pages(hold, hold->count);
    free(hold->storage);
    *hold = (struct hold){.kind = hold->kind, .what = hold->what, .taken_at = hold->taken_at};
}

bool hold_addresses(struct hold *hold, const void *address, size_t length)
{
    if (!make_room(hold, (uintptr_t)address, length))
        return false;
    for (size_t i = 0, count = pages_spanned(hold->offset, length); i < count; i++) {
        const char *start = (const char *)PAGE_ALIGN(address) + i * PAGE_SIZE;
        struct location location = locate(start);
        struct page *page = location.ours ? location.page : borrow_page(start);

        if (!page) {
            drop_all(hold);
            return false;
        }
        add_page(hold, page);
    }
    return true;
}

bool hold_frames(struct hold *hold, const uint64_t *frames, size_t offset, size_t length)
{
    if (!make_room(hold, offset, length))
        return false;
    for (size_t i = 0, count = pages_spanned(offset, length); i < count; i++)
        add_page(hold, frame_page(frames[offset / PAGE_SIZE + i]));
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

char *hold_bytes(const struct hold *hold, size_t offset, size_t most, size_t *run)
{
    size_t index = (hold->offset + offset) / PAGE_SIZE;
    size_t within = BYTE_OFFSET(hold->offset + offset);
    char *start = hold->pages[index]->bus + within;

    most = MIN(most, hold->length - offset);
    *run = PAGE_SIZE - within;
    while (*run < most && hold->pages[++index]->bus == start + *run)
        *run += PAGE_SIZE;
    *run = MIN(*run, most);
    return start;
}
