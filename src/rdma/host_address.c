#include "rdma/host_address.h"

#include <errno.h>
#include <string.h>
#include <sys/random.h>

#include "rdma/link.h"
#include "verify/finding.h"

union host_address address_to_host(const struct rdma_address *address)
{
    union host_address host = {.v6 = {0}};

    if (address->ip.size == sizeof host.v4.sin_addr) {
        host.v4 = (struct sockaddr_in){AF_INET, htons(address->port)};
        memcpy(&host.v4.sin_addr, address->ip.bytes, sizeof host.v4.sin_addr);
    } else {
        host.v6 = (struct sockaddr_in6){AF_INET6, htons(address->port)};
        memcpy(&host.v6.sin6_addr, address->ip.bytes, sizeof host.v6.sin6_addr);
    }
    return host;
}

struct rdma_address address_from_host(const union host_address *host)
{
    bool is_v4 = host->any.sa_family == AF_INET;
    struct rdma_address address = {{is_v4 ? sizeof host->v4.sin_addr : sizeof host->v6.sin6_addr},
                                   ntohs(host->v4.sin_port)};

    memcpy(address.ip.bytes, is_v4 ? (const void *)&host->v4.sin_addr : &host->v6.sin6_addr,
           address.ip.size);
    return address;
}

NTSTATUS status_of_error(int error)
{
    switch (error) {
    case EADDRINUSE:
        return STATUS_SHARING_VIOLATION;
    case EADDRNOTAVAIL:
    case EAFNOSUPPORT:
    case EINVAL:
        return STATUS_INVALID_ADDRESS;
    case EACCES:
    case EPERM:
        return STATUS_ACCESS_DENIED;
    case ECONNREFUSED:
    case ECONNRESET:
    case EPIPE:
        return STATUS_CONNECTION_REFUSED;
    case ENETUNREACH:
        return STATUS_NETWORK_UNREACHABLE;
    case EHOSTUNREACH:
        return STATUS_HOST_UNREACHABLE;
    case ETIMEDOUT:
        return STATUS_IO_TIMEOUT;
    default:
        return STATUS_INSUFFICIENT_RESOURCES;
    }
}

static int open_ports(struct rdma_endpoint *endpoint, port_opener *open_port, uint16_t number,
                      bool may_share)
{
    const struct ip_addresses *own = &endpoint->nic->settings->address;
    const struct ip_address *wanted = &endpoint->address.ip;
    int error = 0;

    for (const struct ip_address *ip = own->items; !error && ip < own->items + own->count; ip++) {
        if (ip_is_wildcard(wanted) ? ip->size == wanted->size : ip_equal(ip, wanted))
            error = open_port(endpoint, &(struct rdma_address){*ip, number}, may_share);
    }
    if (error)
        endpoint->nic->link->unbind(endpoint);
    else
        endpoint->address.port = number;
    return error;
}

/* Linux's own range is not Windows'. Ports that ended connections still occupy come last. */
static int open_any_port(struct rdma_endpoint *endpoint, port_opener *open_port)
{
    uint16_t first = 0;
    int error = getrandom(&first, sizeof first, 0) < 0 ? errno : EADDRINUSE;

    for (unsigned i = 0; error == EADDRINUSE && i < 2 * DYNAMIC_PORTS; i++)
        error = open_ports(endpoint, open_port, FIRST_DYNAMIC_PORT + (first + i) % DYNAMIC_PORTS,
                           i >= DYNAMIC_PORTS);
    return error;
}

NTSTATUS host_bind(struct rdma_endpoint *endpoint, port_opener *open_port)
{
    uint16_t number = endpoint->address.port;
    int error =
        number ? open_ports(endpoint, open_port, number, true) : open_any_port(endpoint, open_port);

    if (!error)
        return STATUS_SUCCESS;
    report_refusal("the host would not bind an endpoint: %s", strerror(error));
    return !number && error == EADDRINUSE ? STATUS_TOO_MANY_ADDRESSES : status_of_error(error);
}
