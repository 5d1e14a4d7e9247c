/* MmAllocatePagesForMdl and its forms. */
#include "ke/call.h"
#include "machine/machine.h"
#include "mm/mdl_state.h"
#include "mm/pool.h"
#include "verify/fault.h"
#include "verify/fill.h"
#include "verify/sanitizer.h"

enum {
    MOST_PAGES = MAXULONG / PAGE_SIZE,
    LARGE_PAGE_SIZE = 512 * PAGE_SIZE,
    KNOWN_FLAGS = 2 * MM_ALLOCATE_AND_HOT_REMOVE - 1,
};

struct page_request {
    PHYSICAL_ADDRESS low;
    PHYSICAL_ADDRESS high;
    uint64_t skip;
    size_t length;
    MEMORY_CACHING_TYPE cache;
    ULONG node;
    ULONG flags;
};

static void discard_pages(struct ledger_row *row)
{
    LOCKED(&memory_lock);
    span_free(((struct mdl_pages *)row)->span);
}

const struct ledger_kind pages_kind = {
    .name = "page allocation",
    .release = "MmFreePagesFromMdl",
    .unknown_rule = RULE_PAGES_BAD_FREE,
    .stale_rule = RULE_PAGES_BAD_FREE,
    .discard = discard_pages,
};

const struct ledger_kind page_mdl_kind = {
    .name = "MDL",
    .release = "ExFreePool",
    .is_memory = true,
    .stale_rule = RULE_POOL_DOUBLE_FREE,
    .leak_rule = RULE_POOL_LEAK,
    .describe = mdl_describe,
    .discard = pool_discard,
};

static bool wants_chunks(const struct page_request *request)
{
    return request->flags & MM_ALLOCATE_REQUIRE_CONTIGUOUS_CHUNKS;
}

static const char *mistake_in(const struct page_request *request)
{
    if (request->length == 0)
        return "TotalBytes of zero";
    if (request->flags & ~KNOWN_FLAGS)
        return "an unknown flag";
    if (request->skip % PAGE_SIZE)
        return "SkipBytes that are no multiple of PAGE_SIZE";
    if (wants_chunks(request) && request->skip &&
        (__builtin_popcountl(request->skip) != 1 || request->length % request->skip))
        return "a chunk size that is no power of two, or does not divide TotalBytes";
    if (request->flags & MM_ALLOCATE_FAST_LARGE_PAGES &&
        (!wants_chunks(request) || !request->skip || request->skip % LARGE_PAGE_SIZE))
        return "MM_ALLOCATE_FAST_LARGE_PAGES without contiguous chunks of whole large pages";
    if (request->flags & MM_ALLOCATE_AND_HOT_REMOVE && request->flags & MM_ALLOCATE_FULLY_REQUIRED)
        return "MM_ALLOCATE_AND_HOT_REMOVE with MM_ALLOCATE_FULLY_REQUIRED";
    return NULL;
}

static bool read_request(const struct page_request *request, struct frame_placement *placement)
{
    const char *mistake = mistake_in(request);

    if (request->flags & MM_ALLOCATE_AND_HOT_REMOVE && current_thread.irql <= DISPATCH_LEVEL)
        require_irql_at_most(PASSIVE_LEVEL, RULE_PAGES_IRQL);
    if (mistake)
        report(RULE_BAD_ARGUMENT, "%s got %s", current_routine(), mistake);
    if (mistake || !placement_on_node(placement, request->node) ||
        !placement_between(placement, request->low, request->high))
        return false;
    placement->node_is_binding = request->flags & MM_ALLOCATE_FROM_LOCAL_NODE_ONLY;
    placement->contiguous = wants_chunks(request);
    placement->alignment = wants_chunks(request) ? request->skip : 0;
    return true;
}

/* A result is a multiple of this many pages. */
static size_t unit_of(const struct page_request *request)
{
    size_t all = BYTES_TO_PAGES(request->length);

    if (!wants_chunks(request))
        return 1;
    return request->skip ? request->skip / PAGE_SIZE : all;
}

static size_t take_chunks(const struct frame_placement *placement, size_t unit, size_t count,
                          uint64_t *frames)
{
    size_t taken = 0;

    while (taken < count && frames_take_run(placement, unit, frames + taken))
        taken += unit;
    return taken;
}

static size_t take_from_ranges(struct frame_placement range, uint64_t skip, size_t count,
                               uint64_t *frames)
{
    size_t taken = frames_take_scattered(&range, count, frames);

    /* Ranges that touch are one range, which saves trying millions of them. */
    if (skip && skip - 1 <= range.highest - range.lowest) {
        range.highest = UINT64_MAX;
        return taken + frames_take_scattered(&range, count - taken, frames + taken);
    }
    while (skip && taken < count && !__builtin_add_overflow(range.highest, skip, &range.highest) &&
           (range.lowest += skip) < frames_end() * PAGE_SIZE)
        taken += frames_take_scattered(&range, count - taken, frames + taken);
    return taken;
}

/* How many pages to try for, after the limits and any injected failure. */
static size_t pages_to_try(const struct page_request *request,
                           const struct frame_placement *placement)
{
    size_t all = BYTES_TO_PAGES(request->length);
    size_t unit = unit_of(request);
    bool may_be_short = all > unit && !(request->flags & MM_ALLOCATE_FULLY_REQUIRED);
    size_t count = min(min(all, MOST_PAGES), frames_ordinary_free()) / unit * unit;

    switch (fault_choose(PINION_FAULT_FAIL | (may_be_short ? PINION_FAULT_SHORT : 0))) {
    case PINION_FAULT_FAIL:
        return 0;
    case PINION_FAULT_SHORT:
        return min(count, all / unit / 2 * unit);
    default:
        if (count < all)
            report_no_room("pages", request->length, placement);
        return count;
    }
}

static struct page_span *take_span(const struct page_request *request,
                                   const struct frame_placement *placement, size_t count,
                                   uint64_t *frames)
{
    size_t taken = wants_chunks(request)
                       ? take_chunks(placement, unit_of(request), count, frames)
                       : take_from_ranges(*placement, request->skip, count, frames);

    if (taken < count)
        report_no_room("pages", request->length, placement);
    if (request->flags & MM_ALLOCATE_FULLY_REQUIRED && taken < BYTES_TO_PAGES(request->length)) {
        while (taken)
            frame_give_back(frames[--taken]);
    }
    return taken ? span_from_frames(MEMORY_NONPAGED, frames, taken, "page allocation") : NULL;
}

static void prepare_pages(struct page_span *span, const struct page_request *request)
{
    bool zeroed = !(request->flags & MM_DONT_ZERO_ALLOCATION);

    if (zeroed ? !span->is_zero : verifying())
        memset(span->pages->bus, zeroed ? 0 : fill_byte(), span->length);
    span->was_filled = !zeroed && verifying();
    unpoison(span->address, span->length);
    span->cache_by_mapping = request->cache == MmNotMapped;
    for (size_t i = 0; i < span->count; i++) {
        span->pages[i].cache = (int8_t)request->cache;
        if (request->flags & MM_ALLOCATE_AND_HOT_REMOVE)
            frame_remove(span->pages[i].frame);
    }
}

static bool fill_mdl(PMDL mdl, const struct page_request *request,
                     const struct frame_placement *placement, size_t count)
{
    struct mdl_pages *pages = ledger_new(&pages_kind, sizeof *pages);
    struct page_span *span =
        pages ? take_span(request, placement, count, MmGetMdlPfnArray(mdl)) : NULL;

    if (!span || !ledger_open(&pages->row, mdl, min(span->length, request->length))) {
        if (span)
            span_free(span);
        free(pages);
        return false;
    }
    pages->span = span;
    prepare_pages(span, request);
    *mdl = (MDL){0};
    mdl_initialise(mdl, NULL, pages->row.length);
    mdl->MdlFlags = MDL_PAGES_LOCKED;
    return true;
}

static PMDL allocate_pages(const struct page_request *request)
{
    struct frame_placement placement;

    LOCKED(&memory_lock);
    size_t count = read_request(request, &placement) ? pages_to_try(request, &placement) : 0;
    struct pool_block *storage =
        count ? pool_allocate_nonpaged(&page_mdl_kind, MmSizeOfMdl(NULL, count * PAGE_SIZE)) : NULL;

    if (!storage)
        return NULL;
    if (fill_mdl((PMDL)storage->block.address, request, &placement, count))
        return (PMDL)storage->block.address;
    pool_free(storage);
    return NULL;
}

PMDL MmAllocatePagesForMdl(PHYSICAL_ADDRESS LowAddress, PHYSICAL_ADDRESS HighAddress,
                           PHYSICAL_ADDRESS SkipBytes, SIZE_T TotalBytes)
{
    KERNEL_CALL_RULED(DISPATCH_LEVEL, RULE_PAGES_IRQL);
    return allocate_pages(&(struct page_request){LowAddress, HighAddress,
                                                 (uint64_t)SkipBytes.QuadPart, TotalBytes,
                                                 MmNotMapped, MM_ANY_NODE_OK, 0});
}

PMDL MmAllocatePagesForMdlEx(PHYSICAL_ADDRESS LowAddress, PHYSICAL_ADDRESS HighAddress,
                             PHYSICAL_ADDRESS SkipBytes, SIZE_T TotalBytes,
                             MEMORY_CACHING_TYPE CacheType, ULONG Flags)
{
    KERNEL_CALL_RULED(DISPATCH_LEVEL, RULE_PAGES_IRQL);
    if (!require_cache_type(CacheType))
        return NULL;
    return allocate_pages(&(struct page_request){LowAddress, HighAddress,
                                                 (uint64_t)SkipBytes.QuadPart, TotalBytes,
                                                 CacheType, MM_ANY_NODE_OK, Flags});
}

PMDL MmAllocateNodePagesForMdlEx(PHYSICAL_ADDRESS LowAddress, PHYSICAL_ADDRESS HighAddress,
                                 PHYSICAL_ADDRESS SkipBytes, SIZE_T TotalBytes,
                                 MEMORY_CACHING_TYPE CacheType, ULONG IdealNode, ULONG Flags)
{
    KERNEL_CALL_RULED(DISPATCH_LEVEL, RULE_PAGES_IRQL);
    if (!require_cache_type(CacheType))
        return NULL;
    return allocate_pages(&(struct page_request){LowAddress, HighAddress,
                                                 (uint64_t)SkipBytes.QuadPart, TotalBytes,
                                                 CacheType, IdealNode, Flags});
}

VOID MmFreePagesFromMdl(PMDL MemoryDescriptorList)
{
    PMDL mdl = MemoryDescriptorList;

    KERNEL_CALL_RULED(DISPATCH_LEVEL, RULE_PAGES_IRQL);
    LOCKED(&memory_lock);
    struct mdl_pages *pages = mdl_require(mdl) ? ledger_require(&pages_kind, mdl) : NULL;

    if (!pages)
        return;
    system_mapping_end(mdl);
    holds_check_free(pages->span, 0, pages->span->length, "pages");
    span_free(pages->span);
    ledger_close(&pages->row);
    mdl->MdlFlags &= ~MDL_PAGES_LOCKED;
}
