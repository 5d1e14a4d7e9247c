/* The tables are static, so that a run which counts visits has the addresses of one that does not.
 */
#include "scheduler/sites.h"

#include <dlfcn.h>

#include "base/hash.h"

enum {
    MOST_SITES = UINT16_MAX / 2,
    SLOTS = UINT16_MAX + 1
};

struct scheduler_site *sites;

static struct scheduler_site store[MOST_SITES + 1];
static uint16_t slots[SLOTS]; /* indexes into the store, from 1 */
static uint16_t site_count;

static uint32_t id_of(const void *pc)
{
    struct dl_find_object module = {0};

    _dl_find_object((void *)pc, &module);
    return (uint32_t)hash_mix(1, (uintptr_t)pc - (uintptr_t)module.dlfo_map_start);
}

struct scheduler_site *site_visit(const void *pc)
{
    size_t slot = hash_mix(0, (uintptr_t)pc) % SLOTS;

    while (slots[slot] && store[slots[slot]].pc != pc)
        slot = (slot + 1) % SLOTS;
    if (!slots[slot]) {
        if (site_count == MOST_SITES)
            return NULL;
        slots[slot] = ++site_count;
        store[site_count] = (struct scheduler_site){pc, id_of(pc), .next = sites};
        sites = &store[site_count];
    }
    store[slots[slot]].visits++;
    return &store[slots[slot]];
}
