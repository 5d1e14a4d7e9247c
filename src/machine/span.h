/* Giving owned pages their frames, and taking them back. */
#pragma once

#include "machine/frames.h"
#include "machine/page.h"

/* Pages for `length` bytes, or NULL. Their contents are undefined unless `is_zero` is set. */
struct page_span *span_allocate(enum memory_kind kind, size_t length,
                                const struct frame_placement *placement, const char *what);

/* The same, over frames that the caller has taken. On failure they are given back. */
struct page_span *span_from_frames(enum memory_kind kind, const uint64_t *frames, size_t count,
                                   const char *what);

/* The driver's addresses end now; the memory and frames, when the last hold on them does. */
void span_free(struct page_span *span);

/* For holds: the last one has left the last held page of a span. */
void span_release_if_freed(struct page_span *span);
