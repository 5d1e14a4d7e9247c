/* Receive queues and VPorts, which own shared memory; and the filters that lead to them. */
#pragma once

#include <ndis.h>

#include "verify/ledger.h"

struct ndis_adapter;

/* At most one of the two is not 0. */
struct owner_id {
    NDIS_RECEIVE_QUEUE_ID queue;
    NDIS_NIC_SWITCH_VPORT_ID vport;
};

static inline bool is_default_owner(struct owner_id id)
{
    return !id.queue && !id.vport;
}

static inline bool is_same_owner(struct owner_id a, struct owner_id b)
{
    return a.queue == b.queue && a.vport == b.vport;
}

/* Each block of shared memory is on the account of one. */
struct memory_owner {
    struct owner_id id;
    bool is_inactive; /* a VPort that has not been activated */
    bool is_on_vf;
    bool is_indicated_alone; /* a queue whose frames share no indication with another's */
    bool is_closing;
    bool has_stopped_dma;
    struct ndis_block *blocks;
    struct memory_owner *next;
};

struct receive_filter {
    NDIS_RECEIVE_FILTER_ID id;
    struct owner_id owner;
    struct receive_filter *next;
};

struct owner_text {
    char text[32];
};

/* "receive queue 3" */
struct owner_text owner_text(struct owner_id id);

/* These expect the memory lock. The second wants one that can have memory, or makes a finding. */
struct memory_owner *owner_find(struct ndis_adapter *adapter, struct owner_id id);
struct memory_owner *owner_require(struct ndis_adapter *adapter, struct owner_id id);

/* A finding, once, if `what` happens to a queue that is being freed while its DMA still runs. */
void owner_require_stopped(struct memory_owner *owner, const struct stack *where, const char *what);

/* Checks all that a miniport must have done when, at `where`, it says that the owner is gone. */
void owner_check_closed(struct ndis_adapter *adapter, struct memory_owner *owner,
                        const struct stack *where);

/* Reports its leftovers, and frees it. */
void owner_end(struct ndis_adapter *adapter, struct memory_owner *owner);
void owners_forget(struct ndis_adapter *adapter);

/* These send requests, so hold no lock. The last clears every filter, and ends every owner. */
NDIS_STATUS owner_close(struct ndis_adapter *adapter, struct owner_id id);
void owners_close(struct ndis_adapter *adapter);

/* If `request` ends an owner, clears that owner's filters. Hold no lock. */
void filters_clear_before(struct ndis_adapter *adapter, const NDIS_OID_REQUEST *request);

/* The owner that the request is to end. False if it is no such request. */
bool request_closes(const NDIS_OID_REQUEST *request, struct owner_id *id);

/* What a request does to the owners. NDIS numbers what is new before the miniport sees it. */
struct owner_change {
    bool is_about_owners;
    struct memory_owner *created, *activated, *closing;
    struct receive_filter *set, *cleared, *moved;
    struct owner_id destination; /* of the filter that is moved */
};

/* If it succeeds, the change must be ended. Both take the memory lock. */
NDIS_STATUS owner_change_begin(struct owner_change *change, struct ndis_adapter *adapter,
                               PNDIS_OID_REQUEST request);
void owner_change_end(const struct owner_change *change, struct ndis_adapter *adapter,
                      bool succeeded);
