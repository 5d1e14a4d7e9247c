/* The first bytes of an MDL chain, as NdkRegisterMr and NdkBuildLAM take them. */
#pragma once

#include "machine/hold.h"
#include "ndk/object.h"
#include "rdma/region.h"

struct ndk_chain {
    const MDL *first;
    size_t length;
    size_t count;        /* of the MDLs that hold those bytes */
    bool is_read_locked; /* any of them */

    bool is_watched;
    uint64_t fingerprint;
    const char *routine;
    const struct stack *given_at;
};

/* Under the memory lock. False, and a finding, unless the bytes are pinned and contiguous. */
bool chain_require(struct ndk_chain *chain, const MDL *first, size_t length,
                   const struct rdma_nic *nic);

/* Pins the region, with one hold for each MDL. After a failure, revoking it undoes the rest. */
bool chain_pin(const struct ndk_chain *chain, struct rdma_region *region);

/* One hold for all. STATUS_INVALID_PARAMETER, and a finding, if one page lies in two frames. */
NTSTATUS chain_hold_pages(const struct ndk_chain *chain, struct page_hold *hold);

/* Remembers the chain as the request begins to pend. */
void chain_watch(struct ndk_chain *chain);

/* Reports a watched chain that has changed since. Takes the memory lock. */
void chain_check_unchanged(const struct ndk_chain *chain);
