/* Endpoints: the connection manager's identifiers that hold an address, or listen at it. */
#pragma once

#include "rdma/endpoint.h"
#include "rdma/verbs/card.h"

NTSTATUS verbs_bind(struct rdma_endpoint *endpoint);
void verbs_unbind(struct rdma_endpoint *endpoint);

/* An identifier at this address, which later ones may share; or NULL and errno. */
struct rdma_cm_id *port_take(struct verbs_card *card, const struct rdma_address *address,
                             bool may_share);

/* The endpoint that has this address, or NULL. */
struct rdma_endpoint *port_holder(const struct verbs_card *card,
                                  const struct rdma_address *address);
