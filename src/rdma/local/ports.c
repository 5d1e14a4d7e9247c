/* Who is bound to which address, and which device an address leads to. */
#include <stdlib.h>

#include "rdma/local/local.h"
#include "verify/verify.h"

/* An endpoint's `link_state`. */
struct port {
    UT_hash_handle hh;
    struct port_key {
        uint8_t ip[16];
        uint16_t ip_size;
        uint16_t number;
        uint32_t device;
    } key;
    struct rdma_endpoint *endpoint;
};

static struct port *ports;
static unsigned ports_tried;

static struct port_key key_of(size_t device, const struct ip_address *ip, uint16_t number)
{
    struct port_key key = {.ip_size = ip->size, .number = number, .device = (uint32_t)device};

    memcpy(key.ip, ip->bytes, ip->size);
    return key;
}

static struct rdma_endpoint *bound_exactly(size_t device, const struct ip_address *ip,
                                           uint16_t number)
{
    struct port_key key = key_of(device, ip, number);
    struct port *port;

    HASH_FIND(hh, ports, &key, sizeof key, port);
    return port ? port->endpoint : NULL;
}

static struct rdma_endpoint *bound_at(size_t device, const struct ip_address *ip, uint16_t number)
{
    struct rdma_endpoint *endpoint = bound_exactly(device, ip, number);

    return endpoint ? endpoint
                    : bound_exactly(device, &(struct ip_address){.size = ip->size}, number);
}

static bool is_busy(const struct rdma_nic *nic, const struct ip_address *ip, uint16_t number)
{
    const struct ip_addresses *own = &nic->settings->address;

    if (!ip_is_wildcard(ip))
        return bound_at(nic->device->index, ip, number);
    for (size_t i = 0; i < own->count; i++) {
        if (own->items[i].size == ip->size && bound_at(nic->device->index, &own->items[i], number))
            return true;
    }
    return false;
}

static uint16_t free_port(const struct rdma_nic *nic, const struct ip_address *ip)
{
    for (size_t i = 0; i < DYNAMIC_PORTS; i++) {
        uint16_t number = (uint16_t)(FIRST_DYNAMIC_PORT + ports_tried++ % DYNAMIC_PORTS);

        if (!is_busy(nic, ip, number))
            return number;
    }
    return 0;
}

NTSTATUS local_bind(struct rdma_endpoint *endpoint)
{
    struct rdma_address *address = &endpoint->address;

    if (address->port && is_busy(endpoint->nic, &address->ip, address->port))
        return STATUS_SHARING_VIOLATION;
    if (!address->port && !(address->port = free_port(endpoint->nic, &address->ip)))
        return STATUS_TOO_MANY_ADDRESSES;

    struct port *port = calloc(1, sizeof *port);
    if (!port)
        return STATUS_INSUFFICIENT_RESOURCES;
    port->key = key_of(endpoint->nic->device->index, &address->ip, address->port);
    port->endpoint = endpoint;
    HASH_ADD(hh, ports, key, sizeof port->key, port);
    if (!HASH_ADDED(port)) {
        free(port);
        return STATUS_INSUFFICIENT_RESOURCES;
    }
    endpoint->link_state = port;
    return STATUS_SUCCESS;
}

void local_unbind(struct rdma_endpoint *endpoint)
{
    struct port *port = endpoint->link_state;

    HASH_DEL(ports, port);
    free(port);
}

void local_ports_stop(void)
{
    ports_tried = 0;
}

/* Devices have no netmask, so a network is what is usual: a /24, or a /64. */
static bool is_on_network_of(const struct device_settings *device, const struct ip_address *ip)
{
    for (size_t i = 0; i < device->address.count; i++) {
        const struct ip_address *own = &device->address.items[i];

        if (own->size == ip->size && memcmp(own->bytes, ip->bytes, ip->size == 4 ? 3 : 8) == 0)
            return true;
    }
    return false;
}

NTSTATUS local_route(const struct rdma_nic *from, const struct rdma_address *to,
                     struct rdma_endpoint **found)
{
    NTSTATUS status = is_on_network_of(from->settings, &to->ip) ? STATUS_HOST_UNREACHABLE
                                                                : STATUS_NETWORK_UNREACHABLE;

    for (size_t i = 0; i < machine_settings->device_count; i++) {
        const struct device_settings *device = &machine_settings->devices[i];

        if (!device->interface || device->link != LINK_LOCAL || !device_has_ip(device, &to->ip) ||
            (i == from->device->index && !device->loopback))
            continue;
        if ((*found = bound_at(i, &to->ip, to->port)))
            return STATUS_SUCCESS;
        status = STATUS_CONNECTION_REFUSED;
    }
    return status;
}
