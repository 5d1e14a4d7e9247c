/* The host's own addresses and ports, for the links that use them. */
#pragma once

#include <netinet/in.h>

#include "rdma/endpoint.h"

union host_address {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
};

union host_address address_to_host(const struct rdma_address *address);
struct rdma_address address_from_host(const union host_address *host);

/* For an error number from binding or connecting. */
NTSTATUS status_of_error(int error);

/* Adds one address to an endpoint, alone there unless `may_share`. Gives 0 or an error number. */
typedef int port_opener(struct rdma_endpoint *endpoint, const struct rdma_address *address,
                        bool may_share);

/* A link's `bind`. A wildcard is the device's own addresses, and no others. */
NTSTATUS host_bind(struct rdma_endpoint *endpoint, port_opener *open_port);
