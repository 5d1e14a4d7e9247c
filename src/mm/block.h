/* Owned bytes with a redzone after them: what pool, contiguous memory and common buffers are. */
#pragma once

#include "machine/span.h"
#include "verify/ledger.h"

struct mm_block {
    struct page_span *span;
    char *address;
    size_t length;
    size_t redzone;
    unsigned generation; /* the span's */
};

struct mm_block_request {
    const char *what;
    enum memory_kind kind;
    size_t length;
    struct frame_placement placement;
    MEMORY_CACHING_TYPE cache;
    bool zeroed;
    bool executable;
};

/* Set while the driver gets absurd lengths. Filling such a block would exhaust the host. */
extern _Atomic bool blocks_refuse_huge;

/* These expect the memory lock. Page-aligned. False, with the refusal recorded, if there is no
 * room. */
bool block_allocate(struct mm_block *block, const struct mm_block_request *request);

/* Makes a block of `length` bytes, and `redzone` more, at `offset` in a span that several share. */
void block_carve(struct mm_block *block, struct page_span *span, size_t offset, size_t length,
                 size_t redzone, bool zeroed);

/* Frees the bytes, after reporting an overrun, and whoever still holds them, against `row`. */
void block_free(struct mm_block *block, const struct ledger_row *row);

/* Gives up one share of a span, and frees it with the last. */
void span_drop_user(struct page_span *span);

/* Records that the machine has no room for `length` bytes so placed. */
void report_no_room(const char *what, size_t length, const struct frame_placement *placement);

/* Anywhere, by a node as Windows names one. False, and a finding, if a binding one is absent. */
bool placement_on_node(struct frame_placement *placement, NODE_REQUIREMENT node);

/* Sets the bounds. False, and a finding, if they are the wrong way round. */
bool placement_between(struct frame_placement *placement, PHYSICAL_ADDRESS lowest,
                       PHYSICAL_ADDRESS highest);

/* False, and a finding, if `cache` is no cache type. */
bool require_cache_type(MEMORY_CACHING_TYPE cache);

/* Whether a request of this EX_POOL_PRIORITY or MM_PAGE_PRIORITY may leave so little free. */
bool priority_allows(unsigned priority, uint64_t wanted, uint64_t available, uint64_t total);
