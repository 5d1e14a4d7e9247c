/*
 * A page of host memory with a frame number as its label. It is owned, as part of a span, or
 * borrowed from the program's heap, stack or globals.
 */
#pragma once

#include <wdk/page.h>

#include "verify/stack.h"

enum memory_kind {
    MEMORY_NONPAGED,
    MEMORY_PAGED,
    MEMORY_USER,
    MEMORY_KINDS
};

/* Owned pages that are adjacent in the host, whatever their frames. */
struct page_span {
    char *address; /* where the driver sees them */
    struct machine_page *pages;
    size_t count;
    size_t length; /* the bytes that may be touched */
    enum memory_kind kind;
    bool executable;
    bool cache_by_mapping; /* the first mapping decides the cache type */
    bool is_zero;          /* as it was created */
    bool was_filled;       /* with the pattern that stands for uninitialised bytes */
    bool was_probed;       /* by a driver, as an application's */
    bool is_pool;
    bool is_shared; /* by small blocks */
    bool freed;
    size_t holds; /* by the page; these keep a freed span's memory and frames */
    size_t users; /* blocks that share it */
    const char *what;
    const struct stack *allocated_at;

    unsigned generation; /* how many spans had these addresses before */
    unsigned size_class;
    struct page_span *prev, *next;
};

struct machine_page {
    char *bus; /* where devices and peers reach it: never poisoned or protected, if it is owned */
    uint64_t frame;
    struct page_span *span;         /* NULL if it is borrowed */
    struct hold_link *holders;      /* only while verifying */
    const struct stack *exposed_at; /* the last MmGetPhysicalAddress of it */
    uint32_t holds;                 /* all of them only if it is borrowed, or while verifying */
    uint32_t locks;
    int8_t cache;  /* MEMORY_CACHING_TYPE; MmNotMapped until something decides it */
    bool nonpaged; /* borrowed, and taken for nonpaged memory until shutdown */
};

static inline bool page_is_nonpaged(const struct machine_page *page)
{
    return page->span ? page->span->kind == MEMORY_NONPAGED && !page->span->freed : page->nonpaged;
}

/* The page's first address, where the program sees it. */
static inline char *page_address(const struct machine_page *page)
{
    return page->span ? page->span->address + (page - page->span->pages) * PAGE_SIZE : page->bus;
}

/* How many pages its span has from this one on; 1 if it is borrowed. */
static inline size_t pages_from(const struct machine_page *page)
{
    return page->span ? page->span->count - (size_t)(page - page->span->pages) : 1;
}

/* Whether a device may count on the page staying where it is. */
static inline bool page_is_resident(const struct machine_page *page)
{
    return page->locks || page_is_nonpaged(page);
}

/* How many whole pages lie at or below the address `highest`. */
static inline uint64_t pages_up_to(uint64_t highest)
{
    return highest / PAGE_SIZE + (BYTE_OFFSET(highest) == PAGE_SIZE - 1);
}

static inline size_t pages_spanned(size_t offset, size_t length)
{
    return (BYTE_OFFSET(offset) + length + PAGE_SIZE - 1) / PAGE_SIZE;
}
