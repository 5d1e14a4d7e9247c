/* Owned bytes with a redzone after them: what pool, contiguous memory and common buffers are. */
#pragma once

#include "machine/span.h"
#include "verify/ledger.h"

/* What memory holds that nobody promised to clear. */
enum {
    UNINITIALISED_BYTE = 0xCD
};

struct block {
    struct span *span;
    char *address;
    size_t length;
};

struct block_request {
    const char *what;
    enum memory_kind kind;
    size_t length;
    struct placement placement;
    MEMORY_CACHING_TYPE cache;
    bool zeroed;
    bool executable;
};

/* These expect the memory lock. Page-aligned. False, with the refusal recorded, if there is no
 * room. */
bool block_allocate(struct block *block, const struct block_request *request);

/* Makes a block of `length` bytes at `offset` in a span that several share. */
void block_carve(struct block *block, struct span *span, size_t offset, size_t length, bool zeroed);

/* Reports an overrun, and whoever still holds the bytes, as faults against `row`. Then frees them.
 */
void block_free(struct block *block, const struct ledger_row *row);

/* Gives up one share of a span, and frees it with the last. */
void span_drop_user(struct span *span);
