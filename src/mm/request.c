/* What the allocators share in reading a request, and in explaining why it was not met. */
#include <inttypes.h>
#include <stdio.h>

#include "ke/call.h"
#include "mm/block.h"

void report_no_room(const char *what, size_t length, const struct frame_placement *placement)
{
    char bounds[64] = "";
    char node[32] = "";

    if (placement->lowest || placement->highest < frames_end() * PAGE_SIZE - 1)
        snprintf(bounds, sizeof bounds, " from 0x%" PRIx64 " to 0x%" PRIx64, placement->lowest,
                 placement->highest);
    if (placement->node_is_binding)
        snprintf(node, sizeof node, " on node %u", placement->node);
    report_refusal("%s found no %zu %sbytes%s%s for its %s", current_routine(), length,
                   placement->contiguous ? "contiguous " : "", bounds, node, what);
}

bool placement_on_node(struct frame_placement *placement, NODE_REQUIREMENT node)
{
    ULONG number = node & ~MM_ANY_NODE_OK;
    bool exists = number < machine_settings->nodes;

    *placement = ordinary_placement(exists && node != MM_ANY_NODE_OK ? number : current_node());
    placement->node_is_binding = !(node & MM_ANY_NODE_OK);
    if (exists || !placement->node_is_binding)
        return true;
    report(RULE_BAD_ARGUMENT, "%s got node %u, but the highest is %" PRIu64, current_routine(),
           number, machine_settings->nodes - 1);
    return false;
}

bool placement_between(struct frame_placement *placement, PHYSICAL_ADDRESS lowest,
                       PHYSICAL_ADDRESS highest)
{
    placement->lowest = (uint64_t)lowest.QuadPart;
    placement->highest = (uint64_t)highest.QuadPart;
    if (placement->lowest > placement->highest) {
        report(RULE_BAD_ARGUMENT,
               "%s got a lowest address, 0x%" PRIx64 ", above its highest, 0x%" PRIx64,
               current_routine(), placement->lowest, placement->highest);
        return false;
    }
    if (placement->highest < FOUR_GIB)
        report(RULE_LOW_MEMORY_REQUEST, "%s asks for memory at or below 0x%" PRIx64,
               current_routine(), placement->highest);
    return true;
}

bool require_cache_type(MEMORY_CACHING_TYPE cache)
{
    if (cache >= MmNonCached && cache < MmMaximumCacheType)
        return true;
    report(RULE_BAD_ARGUMENT, "%s got %d, which is no cache type", current_routine(), cache);
    return false;
}

bool priority_allows(unsigned priority, uint64_t wanted, uint64_t available, uint64_t total)
{
    uint64_t kept_back = priority >= HighPagePriority     ? 0
                         : priority >= NormalPagePriority ? total / 32
                                                          : total / 8;

    return wanted <= available && available - wanted >= kept_back;
}
