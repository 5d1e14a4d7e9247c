/* A second address for owned pages, with rights of its own; and what lies at any address. */
#pragma once

#include <bsd/sys/tree.h>

#include "machine/hold.h"

struct page_view {
    char *base;
    size_t capacity;        /* pages reserved */
    size_t guard;           /* bytes reserved on each side of them */
    struct page_hold *hold; /* what is mapped, or NULL */
    size_t first;           /* the reserved page where the hold's first page is */
    ULONG protection;       /* PAGE_READWRITE and the like */
    bool read_locked;       /* writing is a finding, though Windows lets it through */
    bool is_user;
    const struct stack *mapped_at;
    const struct stack *unmapped_at;
    RB_ENTRY(page_view) by_address;
};

/* Reserves addresses between two inaccessible pages. `alignment` is 0 or a power of two. */
bool view_reserve(struct page_view *view, size_t pages, size_t alignment);

/* Reserves the pages at `base` and no more. A user view that has been unmapped makes way. */
bool view_reserve_at(struct page_view *view, char *base, size_t pages);
void view_unreserve(struct page_view *view);

/* Shows the hold's pages, which must all be owned, from the base on. The hold must outlive that. */
bool view_map(struct page_view *view, struct page_hold *hold, ULONG protection);
bool view_protect(struct page_view *view, ULONG protection);

/* Makes the first `pages` mapped pages inaccessible, after the hold has advanced past them. */
void view_advance(struct page_view *view, size_t pages);
void view_unmap(struct page_view *view);

/* What lies at an address. For borrowed memory, `ours` is false and the rest is empty. */
struct machine_location {
    bool ours;
    bool is_user;
    struct page_view *view;    /* NULL for the memory's first address */
    struct machine_page *page; /* NULL if nothing is there now */
};

struct machine_location locate(const void *address);

/* How many pages, from the located one on, are sure to follow it in one span. At least 1. */
static inline size_t location_pages(struct machine_location location)
{
    return location.page && !location.view ? pages_from(location.page) : 1;
}
