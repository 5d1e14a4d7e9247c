/* The host's ports behind endpoints. */
#pragma once

#include "rdma/iwarp/engine.h"

/* One address of an endpoint. The first is its `link_state`. */
struct iwarp_port {
    struct iwarp_watch watch; /* listening, or only holding the address */
    struct rdma_endpoint *endpoint;
    struct rdma_address address;
    struct rdma_timer pause;
    struct iwarp_port *sibling;
    struct iwarp_port *prev, *next;
};

NTSTATUS iwarp_bind(struct rdma_endpoint *endpoint);
void iwarp_unbind(struct rdma_endpoint *endpoint);
