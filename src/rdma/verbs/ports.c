#include "rdma/verbs/ports.h"

#include <errno.h>
#include <stdlib.h>
#include <utlist.h>

#include "rdma/host_address.h"

struct port {
    struct rdma_endpoint *endpoint;
    struct rdma_address address;
    struct rdma_cm_id *id;
    struct port *prev, *next;
};

struct rdma_endpoint *port_holder(const struct verbs_card *card, const struct rdma_address *address)
{
    const struct port *port;

    DL_FOREACH (card->ports, port) {
        if (address_equal(&port->address, address))
            return port->endpoint;
    }
    return NULL;
}

static bool allow_sharing(struct rdma_cm_id *id)
{
    int on = 1;

    return !core.rdma_set_option(id, RDMA_OPTION_ID, RDMA_OPTION_ID_REUSEADDR, &on, sizeof on);
}

struct rdma_cm_id *port_take(struct verbs_card *card, const struct rdma_address *address,
                             bool may_share)
{
    union host_address host = address_to_host(address);
    struct rdma_cm_id *id;

    if (core.rdma_create_id(card->events, &id, NULL, RDMA_PS_TCP))
        return NULL;
    if ((!may_share || allow_sharing(id)) && !core.rdma_bind_addr(id, &host.any) &&
        allow_sharing(id))
        return id;

    int error = errno;
    core.rdma_destroy_id(id);
    errno = error;
    return NULL;
}

static int open_port(struct rdma_endpoint *endpoint, const struct rdma_address *address,
                     bool may_share)
{
    struct verbs_card *card = card_of(endpoint->nic);

    if (port_holder(card, address))
        return EADDRINUSE;

    struct port *port = malloc(sizeof *port);
    if (!port)
        return ENOMEM;
    *port = (struct port){endpoint, *address, port_take(card, address, may_share)};
    DL_APPEND(card->ports, port);
    if (!port->id ||
        (endpoint->admit && core.rdma_listen(port->id, (int)card->limits.listen_backlog)))
        return errno;
    return 0;
}

NTSTATUS verbs_bind(struct rdma_endpoint *endpoint)
{
    return host_bind(endpoint, open_port);
}

void verbs_unbind(struct rdma_endpoint *endpoint)
{
    struct verbs_card *card = card_of(endpoint->nic);
    struct port *port;
    struct port *following;

    DL_FOREACH_SAFE (card->ports, port, following) {
        if (port->endpoint != endpoint)
            continue;
        if (port->id)
            core.rdma_destroy_id(port->id);
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the list holds this port */
        DL_DELETE(card->ports, port);
        free(port);
    }
}
