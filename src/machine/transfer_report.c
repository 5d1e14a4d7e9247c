/*
 * Explaining a refused access. The line that plays the device is rarely the guilty one, so a
 * finding stands at the driver's line where that is known, and the access becomes a note.
 */
#include <inttypes.h>
#include <stdio.h>

#include "machine/frames.h"
#include "machine/history.h"
#include "machine/transfer.h"
#include "verify/ledger.h"

static void begin(struct finding *finding, const struct bus_transfer *transfer, enum rule rule,
                  const struct stack *guilty, const char *cause)
{
    finding_begin(finding, rule, "%s %s %zu bytes at 0x%" PRIx64 ", %s",
                  transfer->device->settings->name,
                  transfer->access == DEVICE_WRITES ? "writes" : "reads", transfer->length,
                  transfer->start, cause);
    finding_range(finding, SPACE_LOGICAL, transfer->start, transfer->length, "access");
    if (!guilty)
        return;
    if (finding->stack)
        finding_note(finding, finding->stack, "the device made the access here");
    finding->stack = guilty;
}

/* Where the memory at `offset` in a page came from. Small pool blocks share their page. */
static const struct stack *origin_of(const struct page *page, size_t offset)
{
    const struct span *span = page->span;

    if (!span)
        return page->holders ? page->holders->hold->taken_at : page->exposed_at;

    const struct ledger_row *row = ledger_memory_near(page_address(page) + offset, 0);
    return row ? row->opened_at : span->allocated_at;
}

static void explain_mapping(struct finding *finding, const struct bus_transfer *transfer,
                            enum refusal refusal)
{
    const struct mapping *mapping = transfer->mapping;
    char cause[160];

    if (refusal == REFUSED_DIRECTION)
        snprintf(cause, sizeof cause, "but may only %s this %s",
                 mapping->access == DEVICE_READS ? "read" : "write", mapping->hold.what);
    else
        snprintf(cause, sizeof cause, "outside the %zu bytes of this %s at 0x%" PRIx64,
                 mapping->hold.length, mapping->hold.what, mapping_address(mapping, 0, NULL));
    begin(finding, transfer, refusal == REFUSED_DIRECTION ? RULE_DMA_DIRECTION : RULE_DMA_OVERRUN,
          mapping->hold.taken_at, cause);
    mapping_add_ranges(finding, mapping);
}

static void explain_span_overrun(struct finding *finding, const struct bus_transfer *transfer,
                                 const struct span *span)
{
    char cause[160];

    snprintf(cause, sizeof cause, "past the %zu bytes of this %s", span->length, span->what);
    begin(finding, transfer, RULE_DMA_OVERRUN, span->allocated_at, cause);
}

static void explain_reach(struct finding *finding, const struct bus_transfer *transfer)
{
    const struct stack *origin = NULL;
    char cause[160];

    if (transfer->mapping)
        origin = transfer->mapping->hold.taken_at;
    else if (transfer->page)
        origin = origin_of(transfer->page, BYTE_OFFSET(transfer->address));
    snprintf(cause, sizeof cause, "but has only %" PRIu64 " address bits%s",
             transfer->device->settings->address_bits,
             origin ? ", and this memory lies beyond them" : "");
    begin(finding, transfer, RULE_DMA_OUT_OF_REACH, origin, cause);
}

static bool explain_release(struct finding *finding, const struct bus_transfer *transfer)
{
    const struct domain *domain = transfer->device->domain;
    const struct ended_range *ended =
        transfer->page ? history_find(NULL, transfer->page->frame * PAGE_SIZE)
                       : history_find(domain->translates ? domain : NULL, transfer->address);
    char cause[160];

    if (!ended)
        return false;
    snprintf(cause, sizeof cause, "after the %s there was released here", ended->what);
    begin(finding, transfer, RULE_DMA_AFTER_RELEASE, ended->ended_at, cause);
    finding_note(finding, ended->began_at, "the %s began here", ended->what);
    finding_range(finding, ended->domain ? SPACE_LOGICAL : SPACE_PHYSICAL, ended->start,
                  ended->length, ended->what);
    return true;
}

static bool explain_physical(struct finding *finding, const struct bus_transfer *transfer)
{
    const struct page *page = frame_page(transfer->address / PAGE_SIZE);

    if (!transfer->device->domain->translates || !page)
        return false;

    const struct stack *origin = origin_of(page, BYTE_OFFSET(transfer->address));
    begin(finding, transfer, RULE_DMA_PHYSICAL, page->exposed_at ? page->exposed_at : origin,
          "a physical address; under remapping it needs a logical one");
    if (page->exposed_at && origin)
        finding_note(finding, origin, "the memory came from here");
    finding_range(finding, SPACE_PHYSICAL, page->frame * PAGE_SIZE, PAGE_SIZE, "page");
    return true;
}

/* What the device would have reached with the upper half of the address, if it can be told. */
static const struct stack *origin_at(struct domain *domain, uint64_t logical)
{
    const struct page *page = frame_page(logical / PAGE_SIZE);
    size_t index;

    if (!domain->translates)
        return page && page_is_resident(page) ? origin_of(page, BYTE_OFFSET(logical)) : NULL;

    const struct mapping *mapping = domain_translate(domain, logical, &index);
    return mapping ? mapping->hold.taken_at : NULL;
}

static bool explain_truncation(struct finding *finding, const struct bus_transfer *transfer)
{
    /* A translating domain starts its high addresses just above RAM. */
    uint64_t end = frames_end() * PAGE_SIZE + 64 * FOUR_GIB;
    char cause[160];

    for (uint64_t whole = transfer->address + FOUR_GIB; transfer->address < FOUR_GIB && whole < end;
         whole += FOUR_GIB) {
        const struct stack *origin = origin_at(transfer->device->domain, whole);

        if (!origin)
            continue;
        snprintf(cause, sizeof cause, "which is this memory's address 0x%" PRIx64 " cut to 32 bits",
                 whole);
        begin(finding, transfer, RULE_DMA_TRUNCATED, origin, cause);
        finding_range(finding, SPACE_LOGICAL, whole, transfer->length, "the whole address");
        return true;
    }
    return false;
}

/* The access began well, and ran off the end of a page into one that is not the buffer's next. */
static void explain_run_off(struct finding *finding, const struct bus_transfer *transfer)
{
    char cause[160];

    snprintf(cause, sizeof cause, "but the contiguous part of this memory ends at 0x%" PRIx64,
             transfer->address);
    begin(finding, transfer, RULE_DMA_UNMAPPED,
          origin_at(transfer->device->domain, transfer->start), cause);
}

static void explain_miss(struct finding *finding, const struct bus_transfer *transfer)
{
    if (!transfer->page && transfer->address != transfer->start)
        explain_run_off(finding, transfer);
    else if (explain_release(finding, transfer))
        return;
    else if (transfer->page)
        begin(finding, transfer, RULE_DMA_UNMAPPED, transfer->page->exposed_at,
              "in a page that is neither nonpaged nor locked");
    else if (!explain_physical(finding, transfer) && !explain_truncation(finding, transfer))
        begin(finding, transfer, RULE_DMA_UNMAPPED, NULL,
              transfer->device->domain->translates ? "where it has no mapping"
                                                   : "where no memory is allocated");
}

void transfer_report(const struct bus_transfer *transfer, enum refusal refusal)
{
    struct finding finding;

    if (refusal == REFUSED_OUT_OF_REACH)
        explain_reach(&finding, transfer);
    else if (refusal == REFUSED_UNMAPPED || refusal == REFUSED_NOT_RESIDENT)
        explain_miss(&finding, transfer);
    else if (transfer->mapping)
        explain_mapping(&finding, transfer, refusal);
    else
        explain_span_overrun(&finding, transfer, transfer->page->span);
    finding_submit(&finding);
}
