#include "rdma/logical.h"

#include <stdlib.h>
#include <sys/param.h>
#include <utlist.h>

#include "machine/machine.h"
#include "rdma/offload.h"

static struct rdma_logical_page *find_page(struct rdma_nic *nic, uint64_t number)
{
    struct rdma_logical_page *page;

    HASH_FIND(hh, nic->logical_pages, &number, sizeof number, page);
    return page;
}

static struct rdma_logical_page *add_page(struct rdma_nic *nic, uint64_t number, char *bus)
{
    struct rdma_logical_page *page = calloc(1, sizeof *page);

    if (!page)
        return NULL;
    page->number = number;
    page->bus = bus;
    HASH_ADD(hh, nic->logical_pages, number, sizeof number, page);
    if (HASH_ADDED(page))
        return page;
    free(page);
    return NULL;
}

static bool add_parts(struct rdma_nic *nic, struct rdma_logical_map *map)
{
    const struct page_hold *hold = &map->mapping.hold;

    map->parts = calloc(hold->count, sizeof *map->parts);
    for (size_t offset = 0; map->parts && offset < hold->length; map->count++) {
        uint64_t address = mapping_address(&map->mapping, offset, NULL);
        size_t start = BYTE_OFFSET(address);
        size_t length = MIN(PAGE_SIZE - start, hold->length - offset);
        struct rdma_logical_page *page = find_page(nic, address / PAGE_SIZE);
        struct rdma_logical_part *part = &map->parts[map->count];

        if (!page && !(page = add_page(nic, address / PAGE_SIZE, hold_page(hold, map->count)->bus)))
            return false;
        *part = (struct rdma_logical_part){page, (uint16_t)start, (uint16_t)(start + length)};
        DL_APPEND(page->parts, part);
        offset += length;
    }
    return map->parts;
}

bool logical_map_open(struct rdma_nic *nic, struct rdma_logical_map *map)
{
    const struct domain_limits limits = {
        .highest = UINT64_MAX >> (64 - nic->settings->address_bits),
        .scattered = true,
    };

    LOCKED(&memory_lock);
    if (mapping_open(&map->mapping, nic->device->domain, DEVICE_READS_AND_WRITES, &limits) &&
        add_parts(nic, map))
        return true;
    logical_map_close(nic, map);
    return false;
}

bool logical_map_close(struct rdma_nic *nic, struct rdma_logical_map *map)
{
    uint64_t pages_lost = nic->pages_lost;
    bool was_idle = true;

    for (size_t i = 0; i < map->count; i++) {
        struct rdma_logical_page *page = map->parts[i].page;

        DL_DELETE(page->parts, &map->parts[i]);
        if (page->parts)
            continue;
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the table holds this page */
        HASH_DEL(nic->logical_pages, page);
        was_idle &= page->requests == 0;
        nic->pages_lost += page->regions != 0;
        logical_page_settle(page);
    }
    free(map->parts);
    map->parts = NULL;
    map->count = 0;
    if (nic->offload && nic->pages_lost != pages_lost)
        nic->offload->lose_pages(nic);

    LOCKED(&memory_lock);
    mapping_close(&map->mapping);
    return was_idle;
}

struct rdma_logical_page *logical_page_at(struct rdma_nic *nic, uint64_t address, size_t *run)
{
    struct rdma_logical_page *page = find_page(nic, address / PAGE_SIZE);
    size_t start = BYTE_OFFSET(address);
    const struct rdma_logical_part *part;

    if (!page)
        return NULL;
    DL_FOREACH (page->parts, part) {
        if (part->start <= start && start < part->end) {
            *run = part->end - start;
            return page;
        }
    }
    return NULL;
}

void logical_page_settle(struct rdma_logical_page *page)
{
    if (!page->parts && !page->requests && !page->regions)
        free(page);
}
