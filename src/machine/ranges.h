/* Telling a finding where memory lies, for its picture. For a mapping, see mapping_add_ranges. */
#pragma once

#include "machine/hold.h"
#include "verify/ledger.h"

/* The held bytes, in virtual and in physical addresses. */
void hold_add_ranges(struct finding *finding, const struct page_hold *hold);

/* Bytes of one span, or of one borrowed page. */
struct machine_extent {
    const struct machine_page *first;
    size_t offset; /* from the start of that page */
    size_t length;
    const char *what;
};

struct machine_extent span_extent(const struct page_span *span, const void *address, size_t length,
                                  const char *what);

/* False unless all of the row's memory lies in `span`, which may be NULL. */
bool extent_of_row(struct machine_extent *extent, const struct page_span *span,
                   const struct ledger_row *row);

/* Slow. The allocation that has byte `offset` of `page`, or else the page. */
struct machine_extent extent_at(const struct machine_page *page, size_t offset);

/* Its virtual and physical addresses; and what they are to a device without remapping. */
void extent_add_ranges(struct finding *finding, const struct machine_extent *extent);
void extent_add_unmapped(struct finding *finding, const struct machine_extent *extent);
