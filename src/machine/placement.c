/* Choosing frames. Scattered ones fill a zone from its start, and runs from its end. */
#include <sys/param.h>

#include "base/hash.h"
#include "machine/frame_table.h"
#include "machine/page.h"
#include "verify/verify.h"

enum {
    QUICK_SEARCH_OBSTACLES = 32,
    MOST_FRAMES_RESTING = 65536
};

struct frame_range {
    uint64_t start;
    uint64_t end;
};

/* The frames from `start` to `end` that lie wholly within the placement's bounds. */
static struct frame_range clip(const struct frame_placement *placement, uint64_t start,
                               uint64_t end)
{
    uint64_t lowest = placement->lowest / PAGE_SIZE + (BYTE_OFFSET(placement->lowest) != 0);
    uint64_t limit = pages_up_to(placement->highest);

    start = MAX(start, lowest);
    return (struct frame_range){start, MAX(start, MIN(end, limit))};
}

static bool may_use(const struct frame_placement *placement, const struct ram_zone *zone)
{
    return !zone->is_reserve ||
           (placement->may_use_low_reserve && placement->highest < FOUR_GIB + PAGE_SIZE - 1);
}

/* The usable zones, best first: by distance from the node, and then by rank. Returns how many. */
static size_t rank_zones(const struct frame_placement *placement, struct ram_zone **ranked)
{
    unsigned reach = placement->node_is_binding ? 1 : (unsigned)machine_settings->nodes;
    size_t count = 0;

    for (unsigned distance = 0; distance < reach; distance++) {
        for (enum zone_rank rank = 0; rank < ZONE_RANKS; rank++) {
            for (struct ram_zone *zone = zones; zone < zones + zone_count; zone++) {
                bool at_distance = zone->node + distance == placement->node ||
                                   placement->node + distance == zone->node;

                if (at_distance && zone->rank == rank && may_use(placement, zone))
                    ranked[count++] = zone;
            }
        }
    }
    return count;
}

static uint64_t room_in(const struct ram_zone *zone)
{
    return MIN(zone->usable - zone->used, *zone->allowance);
}

/* How far a search wanders before it starts again. Further would sprinkle all of RAM with pages. */
static uint64_t wander_limit(const struct ram_zone *zone)
{
    return 4 * zone->used + MIN(MOST_FRAMES_RESTING, (zone->end - zone->start) / 8);
}

/* One or two, by the seed. A device that runs off the end of a page then meets a free frame. */
static uint64_t gap_after(uint64_t frame)
{
    return 1 + (hash_mix(hash_mix(0, machine_settings->seed), frame) >> 63);
}

static size_t scatter_in(struct ram_zone *zone, struct frame_range range, size_t count,
                         uint64_t *frames)
{
    uint64_t frame = zone->next_scattered;
    uint64_t misses = 0;
    size_t taken = 0;

    if (frame < range.start || frame - zone->start > wander_limit(zone))
        frame = range.start + 1 + hash_mix(0, machine_settings->seed) % 256;
    count = MIN(count, room_in(zone));
    for (; taken < count && misses < range.end - range.start; frame++) {
        if (frame >= range.end)
            frame = range.start;
        if (!frame_is_free(frame)) {
            misses++;
            continue;
        }
        frame_take(zone, frame);
        frames[taken++] = frame;
        frame += gap_after(frame);
        misses = 0;
    }
    if (taken)
        zone->next_scattered = frame;
    return taken;
}

size_t frames_take_scattered(const struct frame_placement *placement, size_t count,
                             uint64_t *frames)
{
    struct ram_zone *ranked[MOST_ZONES];
    size_t choices = rank_zones(placement, ranked);
    size_t taken = 0;

    for (size_t i = 0; i < choices && taken < count; i++) {
        struct frame_range range = clip(placement, ranked[i]->start, ranked[i]->end);

        taken += scatter_in(ranked[i], range, count - taken, frames + taken);
    }
    return taken;
}

/* The first frame of the highest free run that fits, or 0, which is never RAM. */
static uint64_t find_run(const struct frame_placement *placement, struct frame_range range,
                         size_t count)
{
    uint64_t alignment = MAX(placement->alignment / PAGE_SIZE, 1);
    uint64_t boundary = placement->boundary / PAGE_SIZE;
    uint64_t obstacles = 0;

    while (range.end >= range.start + count) {
        uint64_t first = ALIGN_DOWN_BY(range.end - count, alignment);
        uint64_t frame = first;

        if (first < range.start || (placement->quick && obstacles++ > QUICK_SEARCH_OBSTACLES))
            return 0;
        if (boundary && first / boundary != (first + count - 1) / boundary) {
            range.end = ALIGN_DOWN_BY(first + count - 1, boundary);
            continue;
        }
        while (frame < first + count && frame_is_free(frame))
            frame++;
        if (frame == first + count)
            return first;
        range.end = frame;
    }
    return 0;
}

static uint64_t find_run_in(struct ram_zone *zone, const struct frame_placement *placement,
                            size_t count)
{
    uint64_t first = 0;

    if (room_in(zone) < count)
        return 0;
    if (zone->end - zone->next_run_end <= wander_limit(zone))
        first = find_run(placement, clip(placement, zone->start, zone->next_run_end), count);
    if (!first)
        first = find_run(placement, clip(placement, zone->start, zone->end), count);
    if (first)
        zone->next_run_end = first - 1;
    return first;
}

/* Zones only order the search, so a run may cover several that are adjacent within a node. */
static uint64_t find_run_from(const struct ram_zone *zone, const struct frame_placement *placement,
                              size_t count)
{
    uint64_t start = zone->start;
    uint64_t end;

    if (*zone->allowance < count || !frames_next_range(&start, &end) || start >= zone->end ||
        end <= zone->end)
        return 0;
    return find_run(placement, clip(placement, start, end), count);
}

bool frames_take_run(const struct frame_placement *placement, size_t count, uint64_t *frames)
{
    struct ram_zone *ranked[MOST_ZONES];
    size_t choices = rank_zones(placement, ranked);
    uint64_t first = 0;

    if (count > longest_run)
        return false;
    for (size_t i = 0; i < choices && !first; i++) {
        first = find_run_in(ranked[i], placement, count);
        if (!first)
            first = find_run_from(ranked[i], placement, count);
    }
    for (size_t i = 0; first && i < count; i++) {
        frames[i] = first + i;
        frame_take(zone_of(frames[i]), frames[i]);
    }
    return first != 0;
}
