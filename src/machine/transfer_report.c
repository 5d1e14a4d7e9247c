/*
 * Explaining a refused access. The line that plays the device is rarely the guilty one, so a
 * finding stands at the driver's line where that is known, and the access becomes a note.
 */
#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>

#include "machine/frames.h"
#include "machine/history.h"
#include "machine/ranges.h"
#include "machine/transfer.h"
#include "machine/view.h"

enum {
    CAUSE_SIZE = 200,
    NEAR_MISS_PAGES = 16,
};

static void begin(struct finding *finding, const struct bus_transfer *transfer, enum rule rule,
                  const struct stack *guilty, const char *cause)
{
    char amount[32] = "";

    if (!transfer->refused)
        snprintf(amount, sizeof amount, " %zu bytes", transfer->length);
    finding_begin(finding, rule, "%s %s%s at 0x%" PRIx64 ", %s", transfer->device->settings->name,
                  transfer->access == DEVICE_WRITES ? "writes" : "reads", amount, transfer->start,
                  cause);
    finding_access(finding, SPACE_LOGICAL, transfer->start, transfer->length, "access");
    if (transfer->refused)
        finding->stack = transfer->refused->last_write;
    if (!guilty)
        return;
    if (finding->stack)
        finding_note(finding, finding->stack,
                     transfer->refused ? "the driver had last written to the device here"
                                       : "the device made the access here");
    finding->stack = guilty;
}

/* Where the memory at `offset` in a page came from. Small pool blocks share their page. */
static const struct stack *origin_of(const struct machine_page *page, size_t offset)
{
    const struct page_span *span = page->span;

    if (!span)
        return page->holders ? page->holders->hold->taken_at : page->exposed_at;

    const struct ledger_row *row = ledger_memory_near(page_address(page) + offset, 0);
    return row ? row->opened_at : span->allocated_at;
}

/* A mapping that has some of the page at `logical`, and where its bytes there end; or NULL. */
static const struct device_mapping *mapping_in_page(const struct machine_device *device,
                                                    uint64_t logical, uint64_t *end)
{
    const struct device_mapping *mapping = NULL;
    size_t index = 0;

    if (device->domain->translates) {
        mapping = domain_translate(device->domain, logical, &index);
    } else if (frame_page(logical / PAGE_SIZE)) {
        const struct hold_link *link = next_mapped(device, frame_page(logical / PAGE_SIZE),
                                                   (struct page_part){0, PAGE_SIZE}, NULL);

        mapping = link ? (const struct device_mapping *)link->hold : NULL;
        index = link ? (size_t)(link - link->hold->links) : 0;
    }
    if (mapping)
        *end = logical - BYTE_OFFSET(logical) +
               MIN(mapping->hold.offset + mapping->hold.length - index * PAGE_SIZE, PAGE_SIZE);
    return mapping;
}

/* Where the memory at a logical address lies in all three spaces, if there is any. */
static void add_ranges_at(struct finding *finding, const struct machine_device *device,
                          uint64_t logical)
{
    uint64_t end;
    const struct device_mapping *mapping = mapping_in_page(device, logical, &end);
    const struct machine_page *page =
        device->domain->translates ? NULL : frame_page(logical / PAGE_SIZE);

    if (mapping) {
        mapping_add_ranges(finding, mapping);
    } else if (page) {
        struct machine_extent extent = extent_at(page, BYTE_OFFSET(logical));

        extent_add_unmapped(finding, &extent);
    }
}

static uint64_t mapping_end(const struct device_mapping *mapping)
{
    return mapping_address(mapping, mapping->hold.length - 1, NULL) + 1;
}

static void explain_direction(struct finding *finding, const struct bus_transfer *transfer)
{
    const struct device_mapping *mapping = transfer->mapping;
    char cause[CAUSE_SIZE];

    snprintf(cause, sizeof cause, "but may only %s this %s",
             mapping->access == DEVICE_READS ? "read" : "write", mapping->hold.what);
    begin(finding, transfer, RULE_DMA_DIRECTION, mapping->hold.taken_at, cause);
    mapping_add_ranges(finding, mapping);
}

static void explain_overrun(struct finding *finding, const struct bus_transfer *transfer,
                            const struct device_mapping *mapping, enum rule rule)
{
    char cause[CAUSE_SIZE];

    snprintf(cause, sizeof cause,
             "outside the %zu bytes of this %s, which starts at 0x%" PRIx64
             " and ends at 0x%" PRIx64,
             mapping->hold.length, mapping->hold.what, mapping_address(mapping, 0, NULL),
             mapping_end(mapping));
    begin(finding, transfer, rule, mapping->hold.taken_at, cause);
    mapping_add_ranges(finding, mapping);
}

/* The nearest block may lie in another page, whose addresses for the device are not known here. */
static void add_block_ranges(struct finding *finding, const struct bus_transfer *transfer)
{
    const struct ledger_row *block = transfer->block;
    const char *what = block->key.kind->name;
    uintptr_t start = (uintptr_t)block->key.address;
    struct machine_extent extent;

    if (block->live && extent_of_row(&extent, transfer->page->span, block)) {
        extent_add_unmapped(finding, &extent);
    } else if (!block->live) {
        finding_ended(finding, SPACE_VIRTUAL, start, block->length, what);
        if (PAGE_ALIGN(start) == page_address(transfer->page))
            finding_ended(finding, SPACE_LOGICAL,
                          transfer->page->frame * PAGE_SIZE + BYTE_OFFSET(start),
                          MIN(block->length, PAGE_SIZE - BYTE_OFFSET(start)), what);
    }
}

static void explain_block(struct finding *finding, const struct bus_transfer *transfer)
{
    const struct ledger_row *block = transfer->block;
    const char *what = block->key.kind->name;
    char cause[CAUSE_SIZE];

    if (block->live) {
        snprintf(cause, sizeof cause, "outside the %zu bytes of this %s", block->length, what);
        begin(finding, transfer, RULE_DMA_OVERRUN, block->opened_at, cause);
    } else {
        snprintf(cause, sizeof cause, "after the %s there was released here", what);
        begin(finding, transfer, RULE_DMA_AFTER_RELEASE, block->closed_at, cause);
        finding_note(finding, block->opened_at, "the %s began here", what);
    }
    add_block_ranges(finding, transfer);
}

static void explain_span_overrun(struct finding *finding, const struct bus_transfer *transfer,
                                 const struct page_span *span)
{
    struct machine_extent whole = span_extent(span, span->address, span->length, span->what);
    char cause[CAUSE_SIZE];

    snprintf(cause, sizeof cause, "past the %zu bytes of this %s", span->length, span->what);
    begin(finding, transfer, RULE_DMA_OVERRUN, span->allocated_at, cause);
    extent_add_unmapped(finding, &whole);
}

static void explain_reach(struct finding *finding, const struct bus_transfer *transfer)
{
    const struct stack *origin = NULL;
    char cause[CAUSE_SIZE];

    if (transfer->mapping)
        origin = transfer->mapping->hold.taken_at;
    else if (transfer->page)
        origin = origin_of(transfer->page, BYTE_OFFSET(transfer->address));
    snprintf(cause, sizeof cause, "but has only %" PRIu64 " address bits%s",
             transfer->device->settings->address_bits,
             origin ? ", and this memory lies beyond them" : "");
    begin(finding, transfer, RULE_DMA_OUT_OF_REACH, origin, cause);
    if (transfer->mapping)
        mapping_add_ranges(finding, transfer->mapping);
    else
        add_ranges_at(finding, transfer->device, transfer->start);
}

static bool explain_release(struct finding *finding, const struct bus_transfer *transfer)
{
    const struct device_domain *domain = transfer->device->domain;
    const struct history_range *ended =
        transfer->page ? history_find(NULL, transfer->page->frame * PAGE_SIZE)
                       : history_find(domain->translates ? domain : NULL, transfer->address);
    char cause[CAUSE_SIZE];

    if (!ended)
        return false;
    snprintf(cause, sizeof cause, "after the %s there was released here", ended->what);
    begin(finding, transfer, RULE_DMA_AFTER_RELEASE, ended->ended_at, cause);
    finding_note(finding, ended->began_at, "the %s began here", ended->what);

    uint64_t start = ended->start + ended->before;
    uint64_t length = ended->length - ended->before - ended->after;
    if (!ended->domain)
        finding_ended(finding, SPACE_PHYSICAL, start, length, ended->what);
    if (ended->domain || !domain->translates)
        finding_ended(finding, SPACE_LOGICAL, start, length, ended->what);
    return true;
}

static bool explain_physical(struct finding *finding, const struct bus_transfer *transfer)
{
    const struct machine_page *page = frame_page(transfer->address / PAGE_SIZE);

    if (!transfer->device->domain->translates || !page)
        return false;

    const struct stack *origin = origin_of(page, BYTE_OFFSET(transfer->address));
    struct machine_extent extent = extent_at(page, BYTE_OFFSET(transfer->address));
    begin(finding, transfer, RULE_DMA_PHYSICAL, page->exposed_at ? page->exposed_at : origin,
          "a physical address; under remapping it needs a logical one");
    if (page->exposed_at && origin)
        finding_note(finding, origin, "the memory came from here");

    size_t offset = BYTE_OFFSET(transfer->address);
    const struct hold_link *mapped =
        next_mapped(transfer->device, page, (struct page_part){offset, offset + 1}, NULL);
    if (mapped)
        mapping_add_ranges(finding, (const struct device_mapping *)mapped->hold);
    else
        extent_add_ranges(finding, &extent);
    return true;
}

/* Where the driver came by what the device would reach at `logical`, if it can be told. */
static const struct stack *origin_at(const struct machine_device *device, uint64_t logical)
{
    uint64_t end;
    const struct device_mapping *mapping = mapping_in_page(device, logical, &end);
    const struct machine_page *page =
        device->domain->translates ? NULL : frame_page(logical / PAGE_SIZE);

    if (mapping)
        return mapping->hold.taken_at;
    if (!page || !page_is_resident(page))
        return NULL;
    /* The driver has no say in where an application's buffer lies. */
    if (page->span && page->span->kind == MEMORY_USER && (page->exposed_at || page->holders))
        return page->exposed_at ? page->exposed_at : page->holders->hold->taken_at;
    return origin_of(page, BYTE_OFFSET(logical));
}

static bool explain_truncation(struct finding *finding, const struct bus_transfer *transfer)
{
    /* A translating domain starts its high addresses just above RAM. */
    uint64_t end = frames_end() * PAGE_SIZE + 64 * FOUR_GIB;
    uint64_t low = (uint32_t)transfer->address;
    bool is_sign_extended = low != transfer->address;
    char cause[CAUSE_SIZE];

    if (is_sign_extended && (uint64_t)(int32_t)low != transfer->address)
        return false;
    for (uint64_t whole = is_sign_extended ? low : low + FOUR_GIB; whole < end; whole += FOUR_GIB) {
        const struct stack *origin = origin_at(transfer->device, whole);

        if (!origin)
            continue;
        snprintf(cause, sizeof cause, "which is this memory's address 0x%" PRIx64 " cut to %s",
                 whole, is_sign_extended ? "a signed 32-bit number" : "32 bits");
        begin(finding, transfer, RULE_DMA_TRUNCATED, origin, cause);
        add_ranges_at(finding, transfer->device, whole);
        return true;
    }
    return false;
}

static bool explain_virtual(struct finding *finding, const struct bus_transfer *transfer)
{
    const struct machine_page *page = locate((const void *)transfer->address).page;

    if (!page)
        return false;

    struct machine_extent extent = extent_at(page, BYTE_OFFSET(transfer->address));
    begin(finding, transfer, RULE_DMA_UNMAPPED, origin_of(page, BYTE_OFFSET(transfer->address)),
          "which is this memory's virtual address; it needs a logical one");
    extent_add_ranges(finding, &extent);
    return true;
}

/* The address is a little past the end of a mapping, as that of a ring's next entry may be. */
static bool explain_near_miss(struct finding *finding, const struct bus_transfer *transfer)
{
    char cause[CAUSE_SIZE];

    for (uint64_t pages = 1; pages <= NEAR_MISS_PAGES; pages++) {
        uint64_t end;
        const struct device_mapping *mapping =
            mapping_in_page(transfer->device, transfer->address - pages * PAGE_SIZE, &end);

        if (!mapping)
            continue;
        snprintf(cause, sizeof cause,
                 "which is not mapped; nearest is this %s of %zu bytes, which stops at 0x%" PRIx64,
                 mapping->hold.what, mapping->hold.length, end);
        begin(finding, transfer, RULE_DMA_UNMAPPED, mapping->hold.taken_at, cause);
        mapping_add_ranges(finding, mapping);
        return true;
    }
    return false;
}

static void explain_run_off(struct finding *finding, const struct bus_transfer *transfer)
{
    uint64_t end;
    const struct device_mapping *mapping =
        mapping_in_page(transfer->device, transfer->address - 1, &end);
    char cause[CAUSE_SIZE];

    if (mapping && mapping_end(mapping) == transfer->address) {
        explain_overrun(finding, transfer, mapping, RULE_DMA_UNMAPPED);
        return;
    }
    snprintf(cause, sizeof cause, "but the contiguous part of this %s ends at 0x%" PRIx64,
             mapping ? mapping->hold.what : "memory", transfer->address);
    begin(finding, transfer, RULE_DMA_UNMAPPED, origin_at(transfer->device, transfer->start),
          cause);
    add_ranges_at(finding, transfer->device, transfer->address - 1);
}

/* The surest explanation is tried first. */
static void explain_miss(struct finding *finding, const struct bus_transfer *transfer)
{
    if (explain_release(finding, transfer) || explain_physical(finding, transfer) ||
        explain_truncation(finding, transfer) || explain_virtual(finding, transfer) ||
        explain_near_miss(finding, transfer))
        return;
    begin(finding, transfer, RULE_DMA_UNMAPPED, NULL,
          transfer->device->domain->translates ? "where it has no mapping"
                                               : "where no memory is allocated");
}

void transfer_report(const struct bus_transfer *transfer, enum bus_refusal refusal)
{
    struct finding finding;

    switch (refusal) {
    case REFUSED_OUT_OF_REACH:
        if (transfer->page || !explain_truncation(&finding, transfer))
            explain_reach(&finding, transfer);
        break;
    case REFUSED_NOT_RESIDENT:
        if (!explain_release(&finding, transfer))
            begin(&finding, transfer, RULE_DMA_UNMAPPED, transfer->page->exposed_at,
                  "in a page that is neither nonpaged nor locked");
        break;
    case REFUSED_NO_BLOCK:
        explain_block(&finding, transfer);
        break;
    case REFUSED_RUN_OFF:
        explain_run_off(&finding, transfer);
        break;
    case REFUSED_OVERRUN:
        if (transfer->mapping)
            explain_overrun(&finding, transfer, transfer->mapping, RULE_DMA_OVERRUN);
        else
            explain_span_overrun(&finding, transfer, transfer->page->span);
        break;
    case REFUSED_DIRECTION:
        explain_direction(&finding, transfer);
        break;
    case REFUSED_TOO_EARLY:
        begin(&finding, transfer, RULE_DMA_UNMAPPED, origin_at(transfer->device, transfer->start),
              "before this memory was open to it");
        break;
    default:
        explain_miss(&finding, transfer);
    }
    finding_submit(&finding);
}
