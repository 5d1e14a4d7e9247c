#include "machine/ranges.h"

#include <sys/param.h>

static uint64_t virtual_address(const struct machine_page *page)
{
    return (uintptr_t)page_address(page);
}

static uint64_t physical_address(const struct machine_page *page)
{
    return page->frame * PAGE_SIZE;
}

static uint64_t held_part(const struct page_hold *hold, size_t offset, size_t *run,
                          uint64_t (*address_of)(const struct machine_page *page))
{
    size_t index = (hold->offset + offset) / PAGE_SIZE;
    size_t within = BYTE_OFFSET(hold->offset + offset);
    uint64_t first = address_of(hold_page(hold, index));
    size_t adjacent = 1;

    while (index + adjacent < hold->count &&
           address_of(hold_page(hold, index + adjacent)) == first + adjacent * PAGE_SIZE)
        adjacent++;
    *run = MIN(adjacent * PAGE_SIZE - within, hold->length - offset);
    return first + within;
}

static uint64_t virtual_part(const void *hold, size_t offset, size_t *run)
{
    return held_part(hold, offset, run, virtual_address);
}

static uint64_t physical_part(const void *hold, size_t offset, size_t *run)
{
    return held_part(hold, offset, run, physical_address);
}

void hold_add_ranges(struct finding *finding, const struct page_hold *hold)
{
    finding_scattered(finding, SPACE_VIRTUAL, hold->length, hold->what, virtual_part, hold);
    finding_scattered(finding, SPACE_PHYSICAL, hold->length, hold->what, physical_part, hold);
}

struct machine_extent span_extent(const struct page_span *span, const void *address, size_t length,
                                  const char *what)
{
    return (struct machine_extent){span->pages, (uintptr_t)address - (uintptr_t)span->address,
                                   length, what};
}

bool extent_of_row(struct machine_extent *extent, const struct page_span *span,
                   const struct ledger_row *row)
{
    if (!span)
        return false;

    size_t size = span->count * PAGE_SIZE;
    *extent = span_extent(span, row->key.address, row->length, row->key.kind->name);
    return extent->offset < size && extent->length <= size - extent->offset;
}

struct machine_extent extent_at(const struct machine_page *page, size_t offset)
{
    const struct page_span *span = page->span;
    struct machine_extent own;

    if (!span)
        return (struct machine_extent){page, 0, PAGE_SIZE, "page"};

    const struct ledger_row *row = ledger_memory_near(page_address(page) + offset, 0);
    if (row && row->live && extent_of_row(&own, span, row))
        return own;
    return span_extent(span, span->address, span->length, span->what);
}

static uint64_t extent_part(const void *object, size_t offset, size_t *run)
{
    const struct machine_extent *extent = object;
    const struct machine_page *page = &extent->first[(extent->offset + offset) / PAGE_SIZE];
    size_t within = BYTE_OFFSET(extent->offset + offset);
    size_t left = extent->length - offset;
    size_t adjacent = 1;

    while (adjacent * PAGE_SIZE - within < left && page[adjacent].frame == page->frame + adjacent)
        adjacent++;
    *run = MIN(adjacent * PAGE_SIZE - within, left);
    return physical_address(page) + within;
}

void extent_add_ranges(struct finding *finding, const struct machine_extent *extent)
{
    finding_range(finding, SPACE_VIRTUAL, virtual_address(extent->first) + extent->offset,
                  extent->length, extent->what);
    finding_scattered(finding, SPACE_PHYSICAL, extent->length, extent->what, extent_part, extent);
}

void extent_add_unmapped(struct finding *finding, const struct machine_extent *extent)
{
    finding_scattered(finding, SPACE_LOGICAL, extent->length, extent->what, extent_part, extent);
    extent_add_ranges(finding, extent);
}
