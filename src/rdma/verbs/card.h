/* The `verbs` link's engine: one port of a real adapter. docs/verbs.md describes the link. */
#pragma once

#include "rdma/nic.h"
#include "rdma/pieces.h"
#include "rdma/verbs/probe.h"

struct verbs_card {
    struct rdma_nic *nic;
    struct quick_lock lock;
    struct device_settings limits; /* the machine's, lowered to what the adapter has */
    struct verbs_abilities abilities;
    bool is_iwarp;
    uint32_t vendor;

    struct rdma_event_channel *events;
    struct rdma_cm_id *bound; /* keeps the adapter open */
    struct ibv_comp_channel *completions;
    _Atomic bool is_gone; /* from the host */
    int doorbell;
    pthread_t thread;
    bool has_thread;

    struct port *ports;
    struct verbs_path *paths;
    struct verbs_transient_mr *transient_mrs;
    struct card_region *granted; /* fast regions */
    struct verbs_queues
        *busiest; /* those last used, where a polling consumer's result is likeliest */
    uint64_t arrivals;
    struct rdma_pieces pieces;
};

static inline struct verbs_card *card_of(const struct rdma_nic *nic)
{
    return nic->link_state;
}

static inline struct ibv_context *context_of(const struct verbs_card *card)
{
    return card->bound->verbs;
}

/* Finds the adapter with the device's addresses. False, with cause and cure printed, if none. */
bool card_open(struct verbs_card *card);
void card_close(struct verbs_card *card);
