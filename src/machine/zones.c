#include "machine/zones.h"

#include <sys/param.h>
#include <wdk/page.h>

#include "verify/verify.h"

#define FRAMES_IN_MIB(count) ((uint64_t)(count) << (20 - PAGE_SHIFT))

struct ram_zone zones[MOST_ZONES];
size_t zone_count;
uint64_t longest_run;

static uint64_t node_allowance[SETTINGS_MAX_NODES];
static uint64_t reserve_allowance;
static uint64_t ordinary_total;
static uint64_t frames_laid_out;

static uint64_t system_frames_below(uint64_t frame)
{
    return longest_run == UINT64_MAX ? 0 : frame / (longest_run + 1);
}

/* Adds RAM from `start` to `end`, as several zones if a node ends inside it. */
static void add_ram(uint64_t start, uint64_t end, enum zone_rank rank)
{
    uint64_t per_node = howmany(machine_settings->ram / PAGE_SIZE, machine_settings->nodes);

    while (start < end) {
        struct ram_zone *zone = &zones[zone_count++];

        *zone = (struct ram_zone){
            .start = start,
            .end = MIN(end, start + per_node - frames_laid_out % per_node),
            .node = (unsigned)(frames_laid_out / per_node),
            .rank = rank,
            .is_reserve = machine_settings->nolowmem && start < FOUR_GIB / PAGE_SIZE,
        };
        zone->usable =
            zone->end - start - (system_frames_below(zone->end) - system_frames_below(start));
        zone->allowance = zone->is_reserve ? &reserve_allowance : &node_allowance[zone->node];
        *zone->allowance += zone->usable;
        frames_laid_out += zone->end - start;
        start = zone->end;
    }
}

void zones_start(void)
{
    const struct settings *settings = machine_settings;
    uint64_t total = settings->ram / PAGE_SIZE;
    uint64_t low_start = FRAMES_IN_MIB(1);
    uint64_t low_end =
        MIN(FRAMES_IN_MIB(3072), low_start + (settings->nolowmem ? total / 2 : total));
    uint64_t end_of_24_bits = MIN(FRAMES_IN_MIB(16), low_end);
    uint64_t end_of_spare = MAX(end_of_24_bits, low_end / 3);

    longest_run = settings->longest_free_run == SETTING_UNLIMITED
                      ? UINT64_MAX
                      : settings->longest_free_run / PAGE_SIZE;
    zone_count = frames_laid_out = reserve_allowance = 0;
    for (size_t node = 0; node < SETTINGS_MAX_NODES; node++)
        node_allowance[node] = 0;

    add_ram(low_start, end_of_24_bits, ZONE_24_BIT);
    add_ram(end_of_24_bits, end_of_spare, ZONE_SPARE_LOW);
    add_ram(end_of_spare, low_end, ZONE_MAIN);
    add_ram(FOUR_GIB / PAGE_SIZE, FOUR_GIB / PAGE_SIZE + total - frames_laid_out, ZONE_MAIN);

    reserve_allowance = MIN(reserve_allowance, settings->low_reserve / PAGE_SIZE);
    node_allowance[0] = MIN(node_allowance[0], settings->first_node_free / PAGE_SIZE);
    ordinary_total = frames_ordinary_free();
}

struct ram_zone *zone_of(uint64_t frame)
{
    for (struct ram_zone *zone = zones; zone < zones + zone_count; zone++) {
        if (frame < zone->end)
            return frame >= zone->start ? zone : NULL;
    }
    return NULL;
}

uint64_t frames_end(void)
{
    return zones[zone_count - 1].end;
}

uint64_t frames_ordinary_total(void)
{
    return ordinary_total;
}

uint64_t frames_ordinary_free(void)
{
    uint64_t sum = 0;

    for (size_t node = 0; node < machine_settings->nodes; node++)
        sum += node_allowance[node];
    return sum;
}
