#include "machine/borrowed.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "base/hash.h"
#include "machine/frames.h"

struct borrowed_page {
    struct machine_page page; /* keyed by its `bus`, which is the program's own address */
    UT_hash_handle hh;
};

static struct borrowed_page *borrowed;

struct machine_page *borrowed_page_at(const void *address)
{
    char *start = PAGE_ALIGN(address);
    struct borrowed_page *entry;

    HASH_FIND(hh, borrowed, &start, sizeof start, entry);
    return entry ? &entry->page : NULL;
}

static void remove_entry(struct borrowed_page *entry)
{
    if (HASH_ADDED(entry))
        HASH_DEL(borrowed, entry);
    frame_give_back(entry->page.frame);
    free(entry);
}

struct machine_page *borrow_page(const void *address)
{
    struct frame_placement anywhere = ordinary_placement(0);
    struct machine_page *page = borrowed_page_at(address);
    uint64_t frame;

    if (page)
        return page;

    struct borrowed_page *entry = malloc(sizeof *entry);
    if (!entry || !frames_take_scattered(&anywhere, 1, &frame)) {
        free(entry);
        return NULL;
    }
    entry->page = (struct machine_page){.bus = PAGE_ALIGN(address), .cache = MmCached};
    frame_label(frame, &entry->page);
    HASH_ADD(hh, borrowed, page.bus, sizeof entry->page.bus, entry);
    if (HASH_ADDED(entry))
        return &entry->page;
    remove_entry(entry);
    return NULL;
}

void borrowed_page_settle(struct machine_page *page)
{
    if (!page->holds && !page->nonpaged)
        remove_entry((struct borrowed_page *)page);
}

/* This advice faults the pages in as an access would, but fails where the access would crash. */
bool host_allows(const void *address, size_t length, bool write)
{
    uintptr_t end;

    if (__builtin_add_overflow((uintptr_t)address, length, &end) || end > INTPTR_MAX)
        return false;
    return madvise(PAGE_ALIGN(address), pages_spanned((uintptr_t)address, length) * PAGE_SIZE,
                   write ? MADV_POPULATE_WRITE : MADV_POPULATE_READ) == 0;
}

void borrowed_stop(void)
{
    HASH_FREE_ALL(borrowed);
}
