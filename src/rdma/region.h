/* Protection domains, and the regions and windows in them: ranges of bytes behind a token. */
#pragma once

#include "rdma/logical.h"

enum rdma_right {
    RIGHT_LOCAL_READ = 0,
    RIGHT_LOCAL_WRITE = 1,
    RIGHT_REMOTE_READ = 2,
    RIGHT_REMOTE_WRITE = 4,
    RIGHT_READ_SINK = 8,
    RIGHTS_REMOTE = RIGHT_REMOTE_READ | RIGHT_REMOTE_WRITE
};

enum rdma_region_kind {
    REGION_PINNED,    /* over holds of its own */
    REGION_FAST,      /* over logical pages, under one token for life */
    REGION_WINDOW,    /* over part of another region */
    REGION_PRIVILEGED /* stands for all logical pages */
};

/* Bytes that are adjacent in the host. It reaches to the next run's offset, or the region's end. */
struct rdma_run {
    size_t offset;
    char *bytes;
};

/* What a token admits. */
struct rdma_grant {
    uint64_t base; /* the number of the first byte; never a pointer */
    size_t length;
    unsigned rights;
    const struct stack *made_at;
};

/* Zero it, and set the first three members. */
struct rdma_region {
    enum rdma_region_kind kind;
    struct rdma_pd *pd;
    struct rdma_anchor *anchor;

    void *link_state;
    uint32_t token;
    bool is_valid;
    bool allows_remote; /* fast */
    struct rdma_grant grant;
    const struct stack *revoked_at;

    struct rdma_run *runs;
    size_t run_count;
    struct rdma_run first_run; /* `runs`, while there is only one */

    struct page_hold *holds; /* pinned */
    size_t hold_count;
    struct page_hold only_hold; /* `holds`, if there is only one */

    struct rdma_logical_page **pages; /* fast */
    size_t page_count;
    uint64_t pages_lost; /* the engine's count, when all of these were last seen mapped */

    struct rdma_region *parent; /* window */
    size_t windows;
};

struct rdma_pd {
    struct rdma_nic *nic;
    void *link_state;
    struct rdma_region privileged;
};

/* False if the host is out of memory. */
bool pd_open(struct rdma_pd *pd, struct rdma_nic *nic);
void pd_close(struct rdma_pd *pd);

/*
 * A new token that leads to the region. It admits nothing before it is the region's own and that is
 * granted. A pinned region must have its memory and `grant` already.
 */
NTSTATUS region_name(struct rdma_region *region, uint32_t *token);

/* Room for `count` holds, or NULL. Each that the caller takes, it counts in `hold_count`. */
struct page_hold *region_make_holds(struct rdma_region *region, size_t count);

/* Lays the region over its holds. False if the host is out of memory. */
bool region_pin(struct rdma_region *region);

/* Makes a region that has its token and its memory valid. */
void region_grant(struct rdma_region *region, const struct rdma_grant *grant);

/*
 * Puts a fast region over logical pages, from `offset` into the first. STATUS_ACCESS_VIOLATION,
 * with the address in *unmapped, if no mapping covers some byte.
 */
NTSTATUS region_map(struct rdma_region *region, const PHYSICAL_ADDRESS *pages, size_t offset,
                    size_t length, uint64_t *unmapped);

/* Opens a window on `parent`, under a token that has been issued for it. */
void region_bind(struct rdma_region *window, struct rdma_region *parent, uint32_t token,
                 const struct rdma_grant *grant);

/* Ends all access and lets go of the memory. Only a fast region keeps its token. */
void region_revoke(struct rdma_region *region, const struct stack *where);
void region_close(struct rdma_region *region, const struct stack *where);

/* Whether the mappings under a fast region are all still there. */
bool region_is_mapped(struct rdma_region *region);

static inline bool grant_covers(const struct rdma_grant *grant, uint64_t address, size_t length)
{
    return address >= grant->base && length <= grant->length &&
           address - grant->base <= grant->length - length;
}

/* Whether a peer, or a request, may end the region's access. */
static inline bool region_can_be_invalidated(const struct rdma_region *region)
{
    return region->is_valid && !region->windows &&
           (region->kind == REGION_FAST || region->kind == REGION_WINDOW);
}
