#include "dma/range.h"

#include "ke/call.h"
#include "mm/mdl.h"

enum {
    LONGEST_CHAIN = 1 << 20
};

bool range_require_chain(const struct dma_range *range, size_t *bytes)
{
    size_t end = range->offset + min(range->length, SIZE_MAX - range->offset);
    const MDL *mdl = range->mdl;

    *bytes = 0;
    for (size_t count = 0; count < LONGEST_CHAIN; count++, mdl = mdl->Next) {
        if (!mdl_require(mdl))
            return false;
        *bytes += mdl->ByteCount;
        if (*bytes >= end || !mdl->Next)
            return true;
    }
    report(RULE_BAD_ARGUMENT, "%s got a chain of MDLs that does not end", current_routine());
    return false;
}

static void submit_with_ranges(struct finding *finding, const struct dma_range *range, size_t bytes)
{
    uintptr_t start = (uintptr_t)MmGetMdlVirtualAddress(range->mdl);

    if (bytes != range->mdl->ByteCount)
        finding_range(finding, SPACE_VIRTUAL, start, bytes, "chain, as if adjacent");
    mdl_add_ranges(finding, range->mdl);
    finding_access(finding, SPACE_VIRTUAL, start + range->offset, range->length, "transfer");
    finding_submit(finding);
}

bool range_from_address(struct dma_range *range, const MDL *mdl, const void *current_va,
                        size_t length)
{
    struct finding finding;

    if (!mdl_require(mdl))
        return false;

    const void *start = MmGetMdlVirtualAddress(mdl);
    *range = (struct dma_range){mdl, (uintptr_t)current_va - (uintptr_t)start, length};
    /* An empty MDL may head a chain. */
    if (range->offset < mdl->ByteCount || range->offset == 0)
        return true;

    bool is_system_address =
        mdl_has_system_address(mdl) &&
        (uintptr_t)current_va - (uintptr_t)mdl->MappedSystemVa < mdl->ByteCount;
    finding_begin(&finding, RULE_DMA_OUTSIDE_MDL,
                  "CurrentVa %p lies %s the MDL, which describes %u bytes at %p%s", current_va,
                  (uintptr_t)current_va < (uintptr_t)start ? "before" : "after", mdl->ByteCount,
                  start, is_system_address ? "; it counts from the system address instead" : "");
    submit_with_ranges(&finding, range, mdl->ByteCount);
    return false;
}

bool range_require(const struct dma_range *range)
{
    struct finding finding;
    size_t bytes;

    if (!range_require_chain(range, &bytes))
        return false;
    if (range->offset <= bytes && range->length <= bytes - range->offset)
        return true;
    finding_begin(&finding, RULE_DMA_BUFFER_TOO_SHORT,
                  "%s got %zu bytes at offset %zu, but the buffer has only %zu", current_routine(),
                  range->length, range->offset, bytes);
    submit_with_ranges(&finding, range, bytes);
    return false;
}

bool range_take_part(struct dma_range *rest, struct dma_range *part)
{
    if (rest->length == 0)
        return false;
    while (rest->offset >= rest->mdl->ByteCount) {
        rest->offset -= rest->mdl->ByteCount;
        rest->mdl = rest->mdl->Next;
    }
    *part = *rest;
    part->length = min(rest->length, rest->mdl->ByteCount - rest->offset);
    rest->offset += part->length;
    rest->length -= part->length;
    return true;
}

/* What is unwise in a part, but does not stop the transfer. */
static void advise_on(const struct dma_range *part, enum device_access access)
{
    if (access == DEVICE_WRITES && mdl_is_read_locked(part->mdl))
        report(RULE_DMA_READ_LOCKED,
               "the device is to write a buffer that was locked with IoReadAccess");
    if (!mdl_has_system_address(part->mdl))
        report(RULE_DMA_NO_SYSTEM_ADDRESS, "the buffer is not mapped into system space");
    if ((range_first_address(part) | part->length) % SYSTEM_CACHE_ALIGNMENT_SIZE)
        report(RULE_DMA_UNALIGNED,
               "the transfer of %zu bytes at page offset %u shares a cache line", part->length,
               BYTE_OFFSET(range_first_address(part)));
}

bool range_require_bytes(const struct dma_range *range)
{
    if (range->length == 0)
        report(RULE_DMA_ZERO_LENGTH, "%s got a length of 0", current_routine());
    return range->length != 0;
}

bool range_require_mappable(const struct dma_range *range, enum device_access access)
{
    if (!range_require_bytes(range))
        return false;
    for (struct dma_range rest = *range, part; range_take_part(&rest, &part);) {
        if (!mdl_is_pinned(part.mdl, part.offset, part.length))
            return mdl_require_pinned(part.mdl, RULE_DMA_NOT_LOCKED);
        advise_on(&part, access);
    }
    return true;
}

uint64_t range_first_address(const struct dma_range *part)
{
    size_t position = part->mdl->ByteOffset + part->offset;

    return mdl_frames(part->mdl)[position / PAGE_SIZE] * PAGE_SIZE + BYTE_OFFSET(position);
}

size_t range_first_run(const struct dma_range *part)
{
    size_t position = part->mdl->ByteOffset + part->offset;
    const PFN_NUMBER *frame = &mdl_frames(part->mdl)[position / PAGE_SIZE];
    size_t run = PAGE_SIZE - BYTE_OFFSET(position);

    for (; run < part->length && frame[1] == frame[0] + 1; frame++)
        run += PAGE_SIZE;
    return min(run, part->length);
}

/* As range_take_part, for the bytes that are also physically adjacent. */
static bool take_run(struct dma_range *rest, struct dma_range *run)
{
    if (!range_take_part(rest, run))
        return false;

    size_t beyond = run->length - range_first_run(run);
    run->length -= beyond;
    rest->offset -= beyond;
    rest->length += beyond;
    return true;
}

bool range_must_bounce(const struct dma_range *range, const struct dma_adapter *adapter)
{
    bool needs_one_range = !adapter->traits.scatter_gather;
    struct dma_range rest = *range;
    struct dma_range run;

    /* Remapping can move and join whole pages, but cannot close the gaps between MDLs. */
    if (adapter->device->domain->translates)
        return needs_one_range && range_take_part(&rest, &run) && rest.length;
    while (take_run(&rest, &run)) {
        if ((needs_one_range && rest.length) ||
            range_first_address(&run) + run.length - 1 > adapter_reach(adapter))
            return true;
    }
    return false;
}

struct dma_range_cost range_measure_within(const struct dma_range *range,
                                           const struct dma_adapter *adapter, ULONG registers,
                                           ULONG elements)
{
    bool gathers = adapter->traits.scatter_gather;
    bool element_per_page =
        gathers && (adapter->device->domain->translates || range_must_bounce(range, adapter));
    struct dma_range_cost cost = {0};

    if (element_per_page)
        registers = min(registers, elements);
    for (struct dma_range rest = *range, run;
         cost.registers < registers && take_run(&rest, &run);) {
        size_t start = BYTE_OFFSET(range_first_address(&run));
        size_t length = min(run.length, (size_t)(registers - cost.registers) * PAGE_SIZE - start);

        cost.length += length;
        cost.registers += (ULONG)pages_spanned(start, length);
        cost.elements = element_per_page ? cost.registers : gathers ? cost.elements + 1 : 1;
        if (gathers && cost.elements == elements)
            break;
    }
    return cost;
}
