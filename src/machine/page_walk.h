/* Going through gigabytes page by page, which waits mostly for the host's caches and TLB. */
#pragma once

#include <sys/mman.h>

#include "machine/page.h"

enum {
    HUGE_PAGE = 2 << 20,
    PAGES_AHEAD = 64
};

/* For a loop that will probably go on to the following pages of a span. */
static inline void prefetch_pages_after(const struct machine_page *page)
{
    __builtin_prefetch((const void *)((uintptr_t)page + PAGES_AHEAD * sizeof *page));
}

/* Asks the host for huge pages under as much of a dense array as they can cover. */
static inline void prefer_huge_pages(void *array, size_t size)
{
    uintptr_t start = ALIGN_UP_BY(array, HUGE_PAGE);
    uintptr_t end = ALIGN_DOWN_BY((uintptr_t)array + size, HUGE_PAGE);

    if (start < end)
        madvise((void *)start, end - start, MADV_HUGEPAGE);
}
