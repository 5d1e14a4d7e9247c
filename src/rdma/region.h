/* Protection domains, and the regions and windows in them: ranges of bytes behind a token. */
#pragma once

#include "rdma/logical.h"

enum right {
    RIGHT_LOCAL_READ = 0,
    RIGHT_LOCAL_WRITE = 1,
    RIGHT_REMOTE_READ = 2,
    RIGHT_REMOTE_WRITE = 4,
    RIGHT_READ_SINK = 8,
    RIGHTS_REMOTE = RIGHT_REMOTE_READ | RIGHT_REMOTE_WRITE
};

enum region_kind {
    REGION_PINNED,    /* over holds of its own */
    REGION_FAST,      /* over logical pages, under one token for life */
    REGION_WINDOW,    /* over part of another region */
    REGION_PRIVILEGED /* stands for all logical pages */
};

/* Bytes that are adjacent in the host. It reaches to the next run's offset, or the region's end. */
struct run {
    size_t offset;
    char *bytes;
};

/* What a token admits. */
struct grant {
    uint64_t base; /* the number of the first byte; never a pointer */
    size_t length;
    unsigned rights;
    const struct stack *made_at;
};

/* Zero it, and set the first three members. */
struct region {
    enum region_kind kind;
    struct pd *pd;
    struct anchor *anchor;

    void *link_state;
    uint32_t token;
    bool is_valid;
    bool allows_remote; /* fast */
    struct grant grant;
    const struct stack *revoked_at;

    struct run *runs;
    size_t run_count;
    struct run first_run; /* `runs`, while there is only one */

    struct hold *holds; /* pinned */
    size_t hold_count;
    struct hold only_hold; /* `holds`, if there is only one */

    struct logical_page **pages; /* fast */
    size_t page_count;
    uint64_t pages_lost; /* the engine's count, when all of these were last seen mapped */

    struct region *parent; /* window */
    size_t windows;
};

struct pd {
    struct nic *nic;
    void *link_state;
    struct region privileged;
};

/* False if the host is out of memory. */
bool pd_open(struct pd *pd, struct nic *nic);
void pd_close(struct pd *pd);

/*
 * A new token that leads to the region. It admits nothing before it is the region's own and that is
 * granted. A pinned region must have its memory and `grant` already.
 */
NTSTATUS region_name(struct region *region, uint32_t *token);

/* Room for `count` holds, or NULL. Each that the caller takes, it counts in `hold_count`. */
struct hold *region_make_holds(struct region *region, size_t count);

/* Lays the region over its holds. False if the host is out of memory. */
bool region_pin(struct region *region);

/* Makes a region that has its token and its memory valid. */
void region_grant(struct region *region, const struct grant *grant);

/*
 * Puts a fast region over logical pages, from `offset` into the first. STATUS_ACCESS_VIOLATION,
 * with the address in *unmapped, if no mapping covers some byte.
 */
NTSTATUS region_map(struct region *region, const PHYSICAL_ADDRESS *pages, size_t offset,
                    size_t length, uint64_t *unmapped);

/* Opens a window on `parent`, under a token that has been issued for it. */
void region_bind(struct region *window, struct region *parent, uint32_t token,
                 const struct grant *grant);

/* Ends all access and lets go of the memory. Only a fast region keeps its token. */
void region_revoke(struct region *region, const struct stack *where);
void region_close(struct region *region, const struct stack *where);

/* Whether the mappings under a fast region are all still there. */
bool region_is_mapped(struct region *region);

static inline bool grant_covers(const struct grant *grant, uint64_t address, size_t length)
{
    return address >= grant->base && length <= grant->length &&
           address - grant->base <= grant->length - length;
}

/* Whether a peer, or a request, may end the region's access. */
static inline bool region_can_be_invalidated(const struct region *region)
{
    return region->is_valid && !region->windows &&
           (region->kind == REGION_FAST || region->kind == REGION_WINDOW);
}
