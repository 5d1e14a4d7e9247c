/* The `verbs` link's engine: one port of a real adapter. docs/verbs.md describes the link. */
#pragma once

#include "rdma/nic.h"
#include "rdma/pieces.h"
#include "rdma/verbs/probe.h"

struct card {
    struct nic *nic;
    struct quick_lock lock;
    struct device_settings limits; /* the machine's, lowered to what the adapter has */
    struct abilities abilities;
    bool is_iwarp;

    struct rdma_event_channel *events;
    struct rdma_cm_id *bound; /* keeps the adapter open */
    struct ibv_comp_channel *completions;
    _Atomic bool is_gone; /* from the host */
    int doorbell;
    pthread_t thread;
    bool has_thread;

    struct port *ports;
    struct path *paths;
    struct loan *loans;
    struct card_region *granted; /* fast regions */
    struct queues *busiest; /* those last used, where a polling consumer's result is likeliest */
    uint64_t arrivals;
    struct pieces pieces;
};

static inline struct card *card_of(const struct nic *nic)
{
    return nic->link_state;
}

static inline struct ibv_context *context_of(const struct card *card)
{
    return card->bound->verbs;
}

/* Finds the adapter with the device's addresses. False, with cause and cure printed, if none. */
bool card_open(struct card *card);
void card_close(struct card *card);
