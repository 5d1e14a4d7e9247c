#include "machine/frame_table.h"

#include <sys/mman.h>

#include "machine/machine.h"
#include "machine/page.h"

struct frame_labels frame_labels;
static bool *removed;
static uint64_t removed_start, removed_end;

bool frames_start(void)
{
    zones_start();
    removed_start = UINT64_MAX;
    removed_end = 0;
    frame_labels = (struct frame_labels){sparse_array(frames_end() * sizeof(struct machine_page *)),
                                         frames_end()};
    removed = sparse_array(frames_end());
    return frame_labels.pages && removed;
}

void frames_stop(void)
{
    if (frame_labels.pages)
        munmap(frame_labels.pages, frames_end() * sizeof(struct machine_page *));
    if (removed)
        munmap(removed, frames_end());
    frame_labels = (struct frame_labels){0};
    removed = NULL;
}

static bool is_removed(uint64_t frame)
{
    return frame >= removed_start && frame < removed_end && removed[frame];
}

bool frame_is_free(uint64_t frame)
{
    return !frame_labels.pages[frame] && !is_system_frame(frame);
}

void frame_take(struct ram_zone *zone, uint64_t frame)
{
    frame_labels.pages[frame] = NO_PAGE;
    zone->used++;
    --*zone->allowance;
}

void frame_label(uint64_t frame, struct machine_page *page)
{
    frame_labels.pages[frame] = page;
    page->frame = frame;
}

void frame_give_back(uint64_t frame)
{
    struct ram_zone *zone = zone_of(frame);

    if (is_removed(frame)) {
        frame_labels.pages[frame] = NO_PAGE;
        return;
    }
    frame_labels.pages[frame] = NULL;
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

int frame_node(uint64_t frame)
{
    const struct ram_zone *zone = zone_of(frame);

    return zone && !is_removed(frame) ? (int)zone->node : -1;
}

static uint64_t end_of_stretch(const struct ram_zone *zone)
{
    while (zone + 1 < zones + zone_count && zone[1].start == zone->end &&
           zone[1].node == zone->node)
        zone++;
    return zone->end;
}

bool frames_next_range(uint64_t *start, uint64_t *end)
{
    for (const struct ram_zone *zone = zones; zone < zones + zone_count; zone++) {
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
