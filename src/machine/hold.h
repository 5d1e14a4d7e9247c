/*
 * A hold keeps a range of bytes in its frames. Locked MDLs, mappings, common buffers and regions
 * are all holds, so whatever frees or unlocks memory can name whoever still needs it.
 */
#pragma once

#include "machine/page.h"

enum hold_kind {
    HOLD_LOCK,        /* makes pageable memory resident */
    HOLD_VIEW,        /* a mapping for the processor; it may outlast the lock */
    HOLD_APPLICATION, /* a user mapping, which may not */
    HOLD_DEVICE,      /* part of a `struct device_mapping` */
    HOLD_PEER,        /* a registered region */
};

struct hold_link {
    struct page_hold *hold;
    struct hold_link *prev, *next;
};

/* It must stay at one address while it is taken. */
struct page_hold {
    enum hold_kind kind;
    const char *what; /* "common buffer" */
    const struct stack *taken_at;
    size_t offset; /* into the first page */
    size_t length;
    size_t count;
    struct machine_page *first;
    struct machine_page **list;   /* of its pages; NULL if they follow `first` in one span */
    struct hold_link *links;      /* one for each page, while verifying */
    void *storage;                /* of the list and the links */
    const struct page_view *view; /* the one that shows its pages, if any */
    struct hold_link only_link;
};

static inline struct machine_page *hold_page(const struct page_hold *hold, size_t index)
{
    return hold->list ? hold->list[index] : hold->first + index;
}

/* A range of bytes within one page. */
struct page_part {
    size_t start;
    size_t end;
};

/*
 * These take the hold; `kind` and `what` must be set. False if the host or the machine is out of
 * memory. The addresses must be accessible, and the frames in use. `offset` counts from the first.
 * hold_addresses also lists the frames of a lock, unless `frames` is NULL.
 */
bool hold_addresses(struct page_hold *hold, const void *address, size_t length, uint64_t *frames);
bool hold_frames(struct page_hold *hold, const uint64_t *frames, size_t offset, size_t length);

/* Ending a lock that a device or peer still relies on is a finding. Safe on an empty hold. */
void hold_release(struct page_hold *hold);

/* Gives up the first `length` bytes, which must be fewer than all. */
void hold_advance(struct page_hold *hold, size_t length);

bool hold_has_borrowed(const struct page_hold *hold);

/* What a holder of a page holds of it. */
struct page_part hold_part(const struct hold_link *link);

static inline bool is_lock_on(const struct hold_link *link, size_t offset_in_page)
{
    struct page_part part = hold_part(link);

    return link->hold->kind == HOLD_LOCK && offset_in_page >= part.start &&
           offset_in_page < part.end;
}

/* Reports the first holder, other than a view, of any of these bytes as they are freed. */
void holds_check_free(const struct page_span *span, size_t offset, size_t length, const char *what);

/* Reports the first holder that relies on the lock for one of its first `count` pages. */
void holds_check_unlock(const struct page_hold *lock, size_t count);

/* The bus address of byte `offset`, and in *run how many bytes are adjacent to it in the host. */
char *hold_bytes(const struct page_hold *hold, size_t offset, size_t most, size_t *run);
