/* Receive queues and VPorts, which own shared memory; and the filters that lead to them. */
#pragma once

#include <ndis.h>

#include "verify/ledger.h"

struct ndis_adapter;

/* At most one of the two is not 0. */
struct ndis_owner_id {
    NDIS_RECEIVE_QUEUE_ID queue;
    NDIS_NIC_SWITCH_VPORT_ID vport;
};

static inline bool is_default_owner(struct ndis_owner_id id)
{
    return !id.queue && !id.vport;
}

static inline bool is_same_owner(struct ndis_owner_id a, struct ndis_owner_id b)
{
    return a.queue == b.queue && a.vport == b.vport;
}

/* Each block of shared memory is on the account of one. */
struct ndis_memory_owner {
    struct ndis_owner_id id;
    bool is_inactive; /* a VPort that has not been activated */
    bool is_on_vf;
    bool is_indicated_alone; /* a queue whose frames share no indication with another's */
    bool is_closing;
    bool has_stopped_dma;
    struct ndis_block *blocks;
    struct ndis_memory_owner *next;
};

struct ndis_receive_filter {
    NDIS_RECEIVE_FILTER_ID id;
    struct ndis_owner_id owner;
    struct ndis_receive_filter *next;
};

struct ndis_owner_text {
    char text[32];
};

/* "receive queue 3" */
struct ndis_owner_text owner_text(struct ndis_owner_id id);

/* These expect the memory lock. The second wants one that can have memory, or makes a finding. */
struct ndis_memory_owner *owner_find(struct ndis_adapter *adapter, struct ndis_owner_id id);
struct ndis_memory_owner *owner_require(struct ndis_adapter *adapter, struct ndis_owner_id id);

/* A finding, once, if `what` happens to a queue that is being freed while its DMA still runs. */
void owner_require_stopped(struct ndis_memory_owner *owner, const struct stack *where,
                           const char *what);

void owners_forget(struct ndis_adapter *adapter);
