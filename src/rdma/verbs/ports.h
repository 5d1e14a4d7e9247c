/* Endpoints: the connection manager's identifiers that hold an address, or listen at it. */
#pragma once

#include "rdma/endpoint.h"
#include "rdma/verbs/card.h"

NTSTATUS verbs_bind(struct endpoint *endpoint);
void verbs_unbind(struct endpoint *endpoint);

/* An identifier at this address, which later ones may share; or NULL and errno. */
struct rdma_cm_id *port_take(struct card *card, const struct address *address, bool may_share);

/* The endpoint that has this address, or NULL. */
struct endpoint *port_holder(const struct card *card, const struct address *address);
