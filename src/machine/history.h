/* The device-visible ranges that ended most recently, to explain an access that comes too late. */
#pragma once

#include "machine/domain.h"

struct history_range {
    const struct device_domain *domain; /* NULL for physical addresses */
    uint64_t start;
    uint64_t length;
    const char *what;
    const struct stack *began_at;
    const struct stack *ended_at;
    uint16_t before, after; /* bytes of its first and last page that were not its own */
};

void history_add(const struct history_range *range);

/* Adds the physical ranges of a hold or a span that ends at the current call. */
void history_add_hold(const struct page_hold *hold);
void history_add_span(const struct page_span *span);

/* The latest range that held `address`, or NULL. */
const struct history_range *history_find(const struct device_domain *domain, uint64_t address);

void history_clear(void);
