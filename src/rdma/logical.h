/* Logical address mappings: the only logical addresses that an engine's requests may name. */
#pragma once

#include "base/hash.h"
#include "rdma/nic.h"

/* Without remapping, several mappings can give one page the same address. They then share this. */
struct rdma_logical_page {
    UT_hash_handle hh;
    uint64_t number;
    char *bus;
    struct rdma_logical_part *parts; /* NULL once it is unmapped */

    /* These keep the structure, though not the mapping. */
    uint32_t requests; /* counted only while verifying */
    uint32_t regions;
};

/* What one mapping covers of one page. */
struct rdma_logical_part {
    struct rdma_logical_page *page;
    uint16_t start;
    uint16_t end;
    struct rdma_logical_part *prev, *next;
};

struct rdma_logical_map {
    struct device_mapping mapping;
    struct rdma_logical_part *parts;
    size_t count;
};

/* Maps the pages that `map->mapping.hold` has taken. On failure, that hold is released. */
bool logical_map_open(struct rdma_nic *nic, struct rdma_logical_map *map);

/* False if a pending request still needed one of its pages. */
bool logical_map_close(struct rdma_nic *nic, struct rdma_logical_map *map);

/* The page of a mapped byte, and in *run how many mapped bytes it has from there on; or NULL. */
struct rdma_logical_page *logical_page_at(struct rdma_nic *nic, uint64_t address, size_t *run);

/* Frees the structure if nothing needs it. Call it after lowering one of its counts. */
void logical_page_settle(struct rdma_logical_page *page);
