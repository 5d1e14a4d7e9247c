#include "machine/history.h"

#include "verify/verify.h"

enum {
    RANGES_KEPT = 16384
};

static struct history_range ranges[RANGES_KEPT];
static size_t added;

void history_add(const struct history_range *range)
{
    if (verifying())
        ranges[added++ % RANGES_KEPT] = *range;
}

/* Grows `range` by a frame, after adding it to the history if the frame does not continue it. */
static void extend(struct history_range *range, uint64_t frame)
{
    if (range->start + range->length != frame * PAGE_SIZE) {
        if (range->length) {
            history_add(range);
            range->before = 0;
        }
        range->start = frame * PAGE_SIZE;
        range->length = 0;
    }
    range->length += PAGE_SIZE;
}

void history_add_hold(const struct page_hold *hold)
{
    if (!verifying() || !hold->count)
        return;

    struct history_range range = {.what = hold->what,
                                  .began_at = hold->taken_at,
                                  .ended_at = stack_here(),
                                  .before = hold->offset};
    /* Further ranges would only push the first ones out again. */
    for (size_t i = 0, full = added + RANGES_KEPT - 1; i < hold->count && added < full; i++)
        extend(&range, hold_page(hold, i)->frame);
    range.after = BYTE_OFFSET(-(hold->offset + hold->length));
    history_add(&range);
}

void history_add_span(const struct page_span *span)
{
    if (!verifying())
        return;

    struct history_range range = {
        .what = span->what, .began_at = span->allocated_at, .ended_at = stack_here()};
    for (size_t i = 0; i < span->count; i++)
        extend(&range, span->pages[i].frame);
    range.after = BYTE_OFFSET(-span->length);
    history_add(&range);
}

const struct history_range *history_find(const struct device_domain *domain, uint64_t address)
{
    for (size_t age = 1; age <= added && age <= RANGES_KEPT; age++) {
        const struct history_range *range = &ranges[(added - age) % RANGES_KEPT];

        if (range->domain == domain && address - range->start < range->length)
            return range;
    }
    return NULL;
}

void history_clear(void)
{
    added = 0;
}
