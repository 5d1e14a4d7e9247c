#include "machine/frame_table.h"

#include <sys/mman.h>

#include "machine/machine.h"
#include "machine/page.h"

/* An entry for each frame up to the last. Sparse, so that RAM costs nothing until it is used. */
static struct page **labels;
static bool *removed;
static uint64_t removed_start, removed_end;

/* The label of a frame that is in use but has no page: just taken, or removed. */
static struct page no_page;

bool frames_start(void)
{
    zones_start();
    removed_start = UINT64_MAX;
    removed_end = 0;
    labels = sparse_array(frames_end() * sizeof *labels);
    removed = sparse_array(frames_end());
    return labels && removed;
}

void frames_stop(void)
{
    if (labels)
        munmap(labels, frames_end() * sizeof *labels);
    if (removed)
        munmap(removed, frames_end());
    labels = NULL;
    removed = NULL;
}

static bool is_removed(uint64_t frame)
{
    return frame >= removed_start && frame < removed_end && removed[frame];
}

bool frame_is_free(uint64_t frame)
{
    return !labels[frame] && !is_system_frame(frame);
}

void frame_take(struct zone *zone, uint64_t frame)
{
    labels[frame] = &no_page;
    zone->used++;
    --*zone->allowance;
}

void frame_label(uint64_t frame, struct page *page)
{
    labels[frame] = page;
    page->frame = frame;
}

void frame_give_back(uint64_t frame)
{
    struct zone *zone = zone_of(frame);

    if (is_removed(frame)) {
        labels[frame] = &no_page;
        return;
    }
    labels[frame] = NULL;
    zone->used--;
    ++*zone->allowance;
}

void frame_remove(uint64_t frame)
{
    removed[frame] = true;
    if (frame < removed_start)
        removed_start = frame;
    if (frame >= removed_end)
        removed_end = frame + 1;
}

struct page *frame_page(uint64_t frame)
{
    return frame < frames_end() && labels[frame] != &no_page ? labels[frame] : NULL;
}

int frame_node(uint64_t frame)
{
    const struct zone *zone = zone_of(frame);

    return zone && !is_removed(frame) ? (int)zone->node : -1;
}

static uint64_t end_of_stretch(const struct zone *zone)
{
    while (zone + 1 < zones + zone_count && zone[1].start == zone->end &&
           zone[1].node == zone->node)
        zone++;
    return zone->end;
}

bool frames_next_range(uint64_t *start, uint64_t *end)
{
    for (const struct zone *zone = zones; zone < zones + zone_count; zone++) {
        if (*start < zone->start)
            *start = zone->start;
        while (*start < zone->end && is_removed(*start))
            ++*start;
        if (*start >= zone->end)
            continue;

        *end = end_of_stretch(zone);
        for (uint64_t frame = *start > removed_start ? *start : removed_start;
             frame < *end && frame < removed_end; frame++) {
            if (removed[frame])
                *end = frame;
        }
        return true;
    }
    return false;
}
