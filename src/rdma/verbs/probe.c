#include "rdma/verbs/probe.h"

#include <poll.h>
#include <string.h>
#include <wdk/page.h>

#include "rdma/timer.h"

enum {
    TIMEOUT_MS = 5000,
    MOST_INLINE_TRIED = 1024,
    ADAPTERS_REMEMBERED = 16,
    ALL_ACCESS = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_WRITE
};

/* One connection, since a trial that fails takes its connection with it. */
struct loop {
    struct rdma_event_channel *events;
    struct rdma_cm_id *listener, *near, *far;
    struct ibv_pd *pd;
    struct ibv_cq *cq;
    struct ibv_mr *source_mr, *sink_mr;
    struct ibv_mw *window;
    char source, sink;
};

static struct ibv_qp_init_attr small_qp(const struct loop *loop, uint32_t inline_size)
{
    return (struct ibv_qp_init_attr){.send_cq = loop->cq,
                                     .recv_cq = loop->cq,
                                     .cap = {1, 1, 1, 1, inline_size},
                                     .qp_type = IBV_QPT_RC};
}

/* The identifier of the next event, or NULL if that is not of this type. */
static struct rdma_cm_id *expect(struct loop *loop, enum rdma_cm_event_type type)
{
    struct rdma_cm_event *event;

    if (poll(&(struct pollfd){loop->events->fd, POLLIN}, 1, TIMEOUT_MS) != 1 ||
        core.rdma_get_cm_event(loop->events, &event))
        return NULL;

    struct rdma_cm_id *id = event->event == type ? event->id : NULL;
    core.rdma_ack_cm_event(event);
    return id;
}

static bool add_qp(struct loop *loop, struct rdma_cm_id *id)
{
    struct ibv_qp_init_attr attributes = small_qp(loop, 0);

    return id && core.rdma_create_qp(id, loop->pd, &attributes) == 0;
}

static bool loop_connect(struct loop *loop, const struct rdma_cm_id *bound)
{
    struct rdma_conn_param one_read = {
        .responder_resources = 1, .initiator_depth = 1, .retry_count = 6};
    struct sockaddr_storage any_port = bound->route.addr.src_storage;

    ((struct sockaddr_in *)&any_port)->sin_port = 0; /* it is at the same place for IPv6 */
    return (loop->events = core.rdma_create_event_channel()) &&
           !core.rdma_create_id(loop->events, &loop->listener, NULL, RDMA_PS_TCP) &&
           !core.rdma_create_id(loop->events, &loop->near, NULL, RDMA_PS_TCP) &&
           !core.rdma_bind_addr(loop->listener, (struct sockaddr *)&any_port) &&
           !core.rdma_listen(loop->listener, 1) &&
           !core.rdma_resolve_addr(loop->near, (struct sockaddr *)&any_port,
                                   rdma_get_local_addr(loop->listener), TIMEOUT_MS) &&
           expect(loop, RDMA_CM_EVENT_ADDR_RESOLVED) &&
           !core.rdma_resolve_route(loop->near, TIMEOUT_MS) &&
           add_qp(loop, expect(loop, RDMA_CM_EVENT_ROUTE_RESOLVED)) &&
           !core.rdma_connect(loop->near, &one_read) &&
           add_qp(loop, loop->far = expect(loop, RDMA_CM_EVENT_CONNECT_REQUEST)) &&
           !core.rdma_accept(loop->far, &one_read) && expect(loop, RDMA_CM_EVENT_ESTABLISHED) &&
           expect(loop, RDMA_CM_EVENT_ESTABLISHED);
}

static void close_end(struct rdma_cm_id *id)
{
    if (id && id->qp)
        core.rdma_destroy_qp(id);
    if (id)
        core.rdma_destroy_id(id);
}

static void loop_close(struct loop *loop)
{
    if (loop->window)
        ibv_dealloc_mw(loop->window);
    close_end(loop->near);
    close_end(loop->far);
    close_end(loop->listener);
    if (loop->source_mr)
        core.ibv_dereg_mr(loop->source_mr);
    if (loop->sink_mr)
        core.ibv_dereg_mr(loop->sink_mr);
    if (loop->cq)
        core.ibv_destroy_cq(loop->cq);
    if (loop->pd)
        core.ibv_dealloc_pd(loop->pd);
    if (loop->events)
        core.rdma_destroy_event_channel(loop->events);
}

static bool carries_out(struct loop *loop, struct rdma_cm_id *end, struct ibv_send_wr work)
{
    uint64_t deadline = monotonic_nanoseconds() + (uint64_t)TIMEOUT_MS * MILLISECOND;
    struct ibv_wc result = {.status = IBV_WC_GENERAL_ERR};
    struct ibv_send_wr *refused;

    work.send_flags = IBV_SEND_SIGNALED;
    if (ibv_post_send(end->qp, &work, &refused))
        return false;
    while (ibv_poll_cq(loop->cq, 1, &result) == 0 && monotonic_nanoseconds() < deadline)
        thread_yield();
    return result.status == IBV_WC_SUCCESS;
}

static bool register_source(struct loop *loop, uint64_t base, int access)
{
    return (loop->source_mr = core.ibv_reg_mr_iova(loop->pd, &loop->source, 1, base, access));
}

/* A read, since on iWARP a write completes whatever the peer makes of it. */
static bool can_read_source(struct loop *loop, uint64_t base, uint32_t key)
{
    uintptr_t sink = (uintptr_t)&loop->sink;

    loop->source = 1;
    return (loop->sink_mr = core.ibv_reg_mr_iova(loop->pd, &loop->sink, 1, sink, ALL_ACCESS)) &&
           carries_out(
               loop, loop->near,
               (struct ibv_send_wr){.sg_list = &(struct ibv_sge){sink, 1, loop->sink_mr->lkey},
                                    .num_sge = 1,
                                    .opcode = IBV_WR_RDMA_READ,
                                    .wr.rdma = {base, key}}) &&
           loop->sink == 1;
}

static bool try_iova(struct loop *loop)
{
    uint64_t base = PAGE_SIZE + BYTE_OFFSET(&loop->source);

    return register_source(loop, base, ALL_ACCESS) &&
           can_read_source(loop, base, loop->source_mr->rkey);
}

static bool try_windows(struct loop *loop)
{
    uint64_t base = (uintptr_t)&loop->source;

    if (!(loop->window = ibv_alloc_mw(loop->pd, IBV_MW_TYPE_2)) ||
        !register_source(loop, base, IBV_ACCESS_MW_BIND))
        return false;

    uint32_t key = loop->window->rkey;
    const struct ibv_send_wr bind = {
        .opcode = IBV_WR_BIND_MW,
        .bind_mw = {loop->window, key, {loop->source_mr, base, 1, IBV_ACCESS_REMOTE_READ}},
    };
    return carries_out(loop, loop->far, bind) &&
           carries_out(loop, loop->far,
                       (struct ibv_send_wr){.opcode = IBV_WR_LOCAL_INV, .invalidate_rkey = key}) &&
           carries_out(loop, loop->far, bind) && can_read_source(loop, base, key);
}

/* No query tells this limit. */
static uint32_t largest_inline(const struct loop *loop)
{
    for (uint32_t size = MOST_INLINE_TRIED; size; size /= 2) {
        struct ibv_qp_init_attr attributes = small_qp(loop, size);
        struct ibv_qp *qp = core.ibv_create_qp(loop->pd, &attributes);

        if (qp) {
            core.ibv_destroy_qp(qp);
            return size;
        }
    }
    return 0;
}

static bool succeeds(bool (*trial)(struct loop *loop), struct rdma_cm_id *bound,
                     struct verbs_abilities *abilities)
{
    struct loop loop = {
        .pd = core.ibv_alloc_pd(bound->verbs),
        .cq = core.ibv_create_cq(bound->verbs, 4, NULL, NULL, 0),
    };

    if (loop.pd && loop.cq) {
        abilities->max_inline = largest_inline(&loop);
        abilities->connects_to_itself = loop_connect(&loop, bound);
    }

    bool has_worked = abilities->connects_to_itself && trial(&loop);
    loop_close(&loop);
    return has_worked;
}

struct verbs_abilities probe_adapter(struct rdma_cm_id *bound)
{
    /* This needs no lock, since engines start one at a time. */
    static struct probed {
        uint64_t guid;
        struct verbs_abilities abilities;
    } known[ADAPTERS_REMEMBERED];
    static size_t count;
    struct verbs_abilities abilities = {0};
    struct ibv_device_attr device = {0};

    core.ibv_query_device(bound->verbs, &device);
    for (size_t i = 0; i < ADAPTERS_REMEMBERED; i++) {
        if (known[i].guid == device.node_guid && known[i].abilities.connects_to_itself)
            return known[i].abilities;
    }
    abilities.honours_iova = succeeds(try_iova, bound, &abilities);
    abilities.has_windows =
        abilities.connects_to_itself && succeeds(try_windows, bound, &abilities);
    known[count++ % ADAPTERS_REMEMBERED] = (struct probed){device.node_guid, abilities};
    return abilities;
}
