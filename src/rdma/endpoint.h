/* Addresses, and the endpoints that hold them for listeners and connections. */
#pragma once

#include "rdma/nic.h"

enum {
    FIRST_DYNAMIC_PORT = 49152,
    DYNAMIC_PORTS = 16384
};

struct rdma_address {
    struct ip_address ip; /* unused bytes are 0 */
    uint16_t port;        /* in host byte order */
};

/* Zero it before endpoint_open. */
struct rdma_endpoint {
    struct rdma_nic *nic; /* NULL unless it is open */
    struct rdma_address address;
    void *link_state;
    struct rdma_connection *connections; /* those that it has made */

    /* Set while it listens. It gives a zeroed connection with its `events` set, or NULL. */
    struct rdma_connection *(*admit)(struct rdma_endpoint *endpoint);
    size_t unanswered; /* admitted, and neither accepted nor rejected */
};

bool ip_equal(const struct ip_address *a, const struct ip_address *b);
bool ip_is_wildcard(const struct ip_address *ip);
bool device_has_ip(const struct device_settings *device, const struct ip_address *ip);

/* The device's first address of this size, or NULL. */
const struct ip_address *device_first_ip(const struct device_settings *device, size_t size);

static inline bool address_equal(const struct rdma_address *a, const struct rdma_address *b)
{
    return a->port == b->port && ip_equal(&a->ip, &b->ip);
}

/* The address is one of the device's, or a wildcard for all of a family. Port 0 picks a port. */
NTSTATUS endpoint_open(struct rdma_endpoint *endpoint, struct rdma_nic *nic,
                       const struct rdma_address *address);

/* Safe on one that is not open. */
void endpoint_close(struct rdma_endpoint *endpoint);
