/* The host's ports behind endpoints. */
#pragma once

#include "rdma/iwarp/engine.h"

/* One address of an endpoint. The first is its `link_state`. */
struct port {
    struct watch watch; /* listening, or only holding the address */
    struct endpoint *endpoint;
    struct address address;
    struct timer pause;
    struct port *sibling;
    struct port *prev, *next;
};

NTSTATUS iwarp_bind(struct endpoint *endpoint);
void iwarp_unbind(struct endpoint *endpoint);
