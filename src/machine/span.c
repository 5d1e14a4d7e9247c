#include "machine/span.h"

#include <stdlib.h>

#include "machine/arena.h"
#include "machine/device.h"
#include "machine/history.h"
#include "machine/host_nodes.h"

enum {
    FEW_PAGES = 16
};

static void give_back_all(const uint64_t *frames, size_t count)
{
    for (size_t i = 0; i < count; i++)
        frame_give_back(frames[i]);
}

struct page_span *span_from_frames(enum memory_kind kind, const uint64_t *frames, size_t count,
                                   const char *what)
{
    struct page_span *span = arena_take(kind, count);

    if (!span) {
        give_back_all(frames, count);
        return NULL;
    }
    span->length = count * PAGE_SIZE;
    span->what = what;
    span->allocated_at = stack_here();
    for (size_t i = 0; i < count; i++) {
        span->pages[i].cache = MmCached;
        frame_label(frames[i], &span->pages[i]);
    }
    host_nodes_place(span);
    pages_changed(span->pages, count);
    return span;
}

static bool take_frames(const struct frame_placement *placement, size_t count, uint64_t *frames)
{
    if (placement->contiguous)
        return frames_take_run(placement, count, frames);
    if (!placement->may_use_low_reserve && count > frames_ordinary_free())
        return false;

    size_t taken = frames_take_scattered(placement, count, frames);
    if (taken < count)
        give_back_all(frames, taken);
    return taken == count;
}

struct page_span *span_allocate(enum memory_kind kind, size_t length,
                                const struct frame_placement *placement, const char *what)
{
    size_t count = BYTES_TO_PAGES(length);
    uint64_t few[FEW_PAGES];
    struct page_span *span = NULL;

    if (count == 0 || count > frames_end())
        return NULL;

    uint64_t *frames = count <= FEW_PAGES ? few : malloc(count * sizeof *frames);
    if (frames && take_frames(placement, count, frames))
        span = span_from_frames(kind, frames, count, what);
    if (span)
        span->length = length;
    if (frames != few)
        free(frames);
    return span;
}

void span_release_if_freed(struct page_span *span)
{
    if (!span->freed)
        return;
    for (size_t i = 0; i < span->count; i++)
        frame_give_back(span->pages[i].frame);
    arena_give_back(span);
}

void span_free(struct page_span *span)
{
    history_add_span(span);
    arena_close_addresses(span);
    pages_changed(span->pages, span->count);
    if (!span->holds)
        span_release_if_freed(span);
}
