#include "mm/block.h"

#include <string.h>

#include "machine/hold.h"
#include "mm/lookaside.h"
#include "verify/fill.h"
#include "verify/sanitizer.h"
#include "verify/verify.h"

enum {
    REDZONE_BYTE = 0xFD,
    HUGE_BLOCK = 64 << 20
};

_Atomic bool blocks_refuse_huge;

static size_t offset_in_span(const struct mm_block *block)
{
    return (size_t)(block->address - block->span->address);
}

static char *bus_address(const struct mm_block *block)
{
    return block->span->pages->bus + offset_in_span(block);
}

void block_carve(struct mm_block *block, struct page_span *span, size_t offset, size_t length,
                 size_t redzone, bool zeroed)
{
    *block = (struct mm_block){span, span->address + offset, length, verifying() ? redzone : 0,
                               span->generation};
    span->users++;
    span->was_filled |= !zeroed && verifying();
    if (zeroed ? !span->is_zero : verifying())
        memset(bus_address(block), zeroed ? 0 : fill_byte(), length);
    memset(bus_address(block) + length, REDZONE_BYTE, block->redzone);
    if (span->kind != MEMORY_USER)
        unpoison(block->address, length);
}

bool block_allocate(struct mm_block *block, const struct mm_block_request *request)
{
    struct page_span *span =
        blocks_refuse_huge && request->length > HUGE_BLOCK
            ? NULL
            : span_allocate(request->kind, request->length, &request->placement, request->what);

    if (!span) {
        report_no_room(request->what, request->length, &request->placement);
        return false;
    }
    span->executable = request->executable;
    for (size_t i = 0; i < span->count; i++)
        span->pages[i].cache = (int8_t)request->cache;
    block_carve(block, span, 0, request->length, span->count * PAGE_SIZE - request->length,
                request->zeroed);
    return true;
}

static void report_overrun(const struct mm_block *block, const struct ledger_row *row,
                           size_t offset)
{
    enum rule rule = row->key.kind->overrun_rule;
    struct finding finding;
    char what[128];

    finding_begin(&finding, rule != RULE_NONE ? rule : RULE_POOL_OVERRUN,
                  "the %s has been overrun: byte %zu was written",
                  ledger_describe(row, what, sizeof what), offset);
    finding_access(&finding, SPACE_VIRTUAL, (uintptr_t)block->address + offset, 1,
                   "first stray write");
    ledger_add_notes(&finding, row);
    finding_submit(&finding);
}

/* This catches what the sanitizer cannot: a program built without it, and a device's writes. */
static void check_redzone(const struct mm_block *block, const struct ledger_row *row)
{
    const unsigned char *redzone = (unsigned char *)bus_address(block) + block->length;

    for (size_t i = 0; i < block->redzone; i++) {
        if (redzone[i] == REDZONE_BYTE)
            continue;
        report_overrun(block, row, block->length + i);
        return;
    }
}

void block_free(struct mm_block *block, const struct ledger_row *row)
{
    check_redzone(block, row);
    lookasides_check_freed(block->address, block->length);
    holds_check_free(block->span, offset_in_span(block), block->length, block->span->what);
    if (block->span->users > 1)
        poison(block->address, ALIGN_UP_BY(block->length, MEMORY_ALLOCATION_ALIGNMENT));
    span_drop_user(block->span);
}

void span_drop_user(struct page_span *span)
{
    if (--span->users == 0)
        span_free(span);
}
