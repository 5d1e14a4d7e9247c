#include "rdma/verbs/card.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "rdma/host_address.h"
#include "verify/finding.h"

/* What rdma_cm leaves of each message's private data. The least that a callee has is a reject's. */
enum {
    INFINIBAND_CALLER_DATA = 56,
    INFINIBAND_CALLEE_DATA = 148,
    IWARP_PRIVATE_DATA = UINT8_MAX
};

/* mlx5 binds no window over more, and no query tells that. */
static const uint64_t largest_window = 1ULL << 31;

static bool is_forbidden(void)
{
    return access("/dev/infiniband/rdma_cm", R_OK | W_OK) && errno == EACCES;
}

/* rdma-core gives ENODEV whether it finds no adapter or may open none. */
static void refuse_channel(const struct verbs_card *card)
{
    const char *name = card->limits.name;
    int error = errno;

    if (is_forbidden())
        report_limit("%s may not open /dev/infiniband; give this user read and write access to the "
                     "files there",
                     name);
    else if (error == ENODEV || error == ENOENT)
        report_limit("%s finds no RDMA adapter; load its driver and rdma_ucm, and install "
                     "ibverbs-providers, or make one with `rdma link add`",
                     name);
    else
        report_limit("%s cannot open the RDMA connection manager: %s", name, strerror(error));
}

/* An identifier on the adapter that has this address, or NULL. */
static struct rdma_cm_id *bind_to(struct verbs_card *card, const struct ip_address *ip)
{
    union host_address host = address_to_host(&(struct rdma_address){*ip});
    struct rdma_cm_id *id;

    if (core.rdma_create_id(card->events, &id, NULL, RDMA_PS_TCP))
        return NULL;
    if (core.rdma_bind_addr(id, &host.any) == 0 && id->verbs &&
        (!card->bound || (id->verbs == context_of(card) && id->port_num == card->bound->port_num)))
        return id;
    core.rdma_destroy_id(id);
    return NULL;
}

static bool find_adapter(struct verbs_card *card)
{
    const struct ip_addresses *addresses = &card->limits.address;

    for (const struct ip_address *ip = addresses->items; ip < addresses->items + addresses->count;
         ip++) {
        struct rdma_cm_id *id = bind_to(card, ip);
        char text[INET6_ADDRSTRLEN];

        if (!id) {
            report_limit(
                "%s has the address %s, which is not that of %s; set its `address` to that "
                "of an interface that `rdma link` names",
                card->limits.name,
                inet_ntop(ip->size == sizeof(struct in_addr) ? AF_INET : AF_INET6, ip->bytes, text,
                          sizeof text),
                card->bound ? "the same RDMA port as its first" : "an RDMA adapter");
            return false;
        }
        if (card->bound)
            core.rdma_destroy_id(id);
        else
            card->bound = id;
    }
    if (!card->bound)
        report_limit("%s needs an `address`, by which it finds its RDMA adapter",
                     card->limits.name);
    return card->bound;
}

static void lower(uint64_t *limit, uint64_t most)
{
    *limit = MIN(*limit, most);
}

static void lower_limits(struct verbs_card *card, const struct ibv_device_attr *device,
                         const struct ibv_port_attr *port)
{
    struct device_settings *limits = &card->limits;
    uint64_t depth = MIN(device->max_qp_wr, device->max_cqe);

    lower(&limits->max_registration_size, device->max_mr_size);
    lower(&limits->max_window_size,
          card->abilities.has_windows ? MIN(device->max_mr_size, largest_window) : 0);
    lower(&limits->max_initiator_sge, device->max_sge);
    lower(&limits->max_receive_sge,
          device->max_srq ? MIN(device->max_sge, device->max_srq_sge) : device->max_sge);
    lower(&limits->max_read_sge, MIN(device->max_sge, device->max_sge_rd));
    lower(&limits->max_transfer_length, port->max_msg_sz);
    lower(&limits->max_inline_data, card->abilities.max_inline);
    lower(&limits->max_inbound_reads, MIN(device->max_qp_rd_atom, UINT8_MAX - 1));
    lower(&limits->max_outbound_reads, MIN(device->max_qp_init_rd_atom, UINT8_MAX - 1));
    lower(&limits->max_initiator_depth, depth);
    lower(&limits->max_receive_depth, depth);
    lower(&limits->max_srq_depth, device->max_srq ? MIN(device->max_srq_wr, device->max_cqe) : 0);
    lower(&limits->max_caller_data, card->is_iwarp ? IWARP_PRIVATE_DATA : INFINIBAND_CALLER_DATA);
    lower(&limits->max_callee_data, card->is_iwarp ? IWARP_PRIVATE_DATA : INFINIBAND_CALLEE_DATA);

    limits->loopback &= card->abilities.connects_to_itself;
    limits->read_sink_required |= card->is_iwarp; /* RFC 5040: a read's answer is a tagged write */
    limits->read_invalidate = false;              /* user space has no such request */
    limits->in_order_dma = false;                 /* and few adapters promise this */
}

static NDK_RDMA_TECHNOLOGY technology_of(const struct verbs_card *card,
                                         const struct ibv_port_attr *port)
{
    if (card->is_iwarp)
        return NdkiWarp;
    /* The connection manager prefers version 2 wherever a port has it. */
    return port->link_layer == IBV_LINK_LAYER_ETHERNET ? NdkRoCEv2 : NdkInfiniBand;
}

static bool stop_blocking(int fd)
{
    return fcntl(fd, F_SETFL, O_NONBLOCK) == 0;
}

bool card_open(struct verbs_card *card)
{
    struct ibv_device_attr device;
    struct ibv_port_attr port = {0};

    if (!(card->events = core.rdma_create_event_channel())) {
        refuse_channel(card);
        return false;
    }
    if (!find_adapter(card))
        return false;
    if ((errno = core.ibv_query_device(context_of(card), &device)) ||
        (errno = core.ibv_query_port(context_of(card), card->bound->port_num, (void *)&port)) ||
        !(card->completions = core.ibv_create_comp_channel(context_of(card))) ||
        !stop_blocking(card->completions->fd) || !stop_blocking(card->events->fd)) {
        report_limit("%s cannot open its RDMA adapter: %s", card->limits.name, strerror(errno));
        return false;
    }
    card->is_iwarp = context_of(card)->device->transport_type == IBV_TRANSPORT_IWARP;
    card->vendor = device.vendor_id;
    card->abilities = probe_adapter(card->bound);
    card->nic->technology = technology_of(card, &port);
    lower_limits(card, &device, &port);
    return true;
}

void card_close(struct verbs_card *card)
{
    if (card->completions)
        core.ibv_destroy_comp_channel(card->completions);
    if (card->bound)
        core.rdma_destroy_id(card->bound);
    if (card->events)
        core.rdma_destroy_event_channel(card->events);
    pieces_free(&card->pieces);
}
