/* The layout of RAM: zones that each lie in one node, and on one side of the hole below 4 GiB. */
#pragma once

#include "machine/frames.h"
#include "settings/settings.h"

/* One node has four, and each further node splits one. */
enum {
    MOST_ZONES = 4 + SETTINGS_MAX_NODES
};

/* Allocations try the ranks in order, so that memory which few addresses can reach goes last. */
enum zone_rank {
    ZONE_MAIN,
    ZONE_SPARE_LOW,
    ZONE_24_BIT,
    ZONE_RANKS
};

struct ram_zone {
    uint64_t start; /* frames */
    uint64_t end;
    unsigned node;
    enum zone_rank rank;
    bool is_reserve; /* low memory under NOLOWMEM */
    uint64_t usable;
    uint64_t used;
    uint64_t *allowance; /* frames left to its node, or to the low reserve */

    /* Searches go on where the last one ended, so that a freed frame is not used again soon. */
    uint64_t next_scattered;
    uint64_t next_run_end;
};

extern struct ram_zone zones[MOST_ZONES];
extern size_t zone_count;

/* The most adjacent frames that can be free. */
extern uint64_t longest_run;

/* On a fragmented machine, the system keeps one frame after each longest run. */
static inline bool is_system_frame(uint64_t frame)
{
    return longest_run != UINT64_MAX && frame % (longest_run + 1) == longest_run;
}

/* NULL if the frame is not RAM. */
struct ram_zone *zone_of(uint64_t frame);

void zones_start(void);
