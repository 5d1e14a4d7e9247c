#include "rdma/verbs/queues.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>
#include <utlist.h>

#include "rdma/verbs/elements.h"
#include "rdma/verbs/registration.h"

/*
 * mlx5 bounds a send queue in bytes, and its max_qp_wr holds for the smallest requests only. With
 * room for a read's 30 elements, it refuses a tenth of that depth.
 */
enum {
    DEEPEST_SEND_QUEUE = 256
};

enum {
    MOST_RETRIES = 6,
    RETRY_FOR_EVER = 7,
    LONGEST_PAUSE_CODE = 31,
    PATIENT_PAUSE_CODE = 14, /* 1.28 ms */
    ACK_TIMEOUT_CODE = 16    /* 4.096 µs × 2^16: a quarter of a second for each try */
};

static struct ibv_cq *create_cq(struct verbs_queues *queues, uint32_t depth)
{
    const struct verbs_card *card = queues->card;
    struct ibv_cq *cq =
        core.ibv_create_cq(context_of(card), (int)depth, queues, card->completions, 0);

    if (cq)
        ibv_req_notify_cq(cq, 0);
    return cq;
}

static bool create(struct verbs_queues *queues)
{
    const struct rdma_qp *qp = queues->qp;
    struct verbs_receives *receives = queues->receives;
    struct ibv_qp_init_attr attributes = {
        .send_cq = queues->sent = create_cq(queues, queues->send_room),
        .recv_cq = queues->received = create_cq(queues, receives->capacity),
        .srq = receives->srq,
        /* NDK lets a read have more elements than the QP was made for. */
        .cap = {.max_send_wr = queues->send_room,
                .max_send_sge = (uint32_t)MAX(qp->max_elements, queues->card->limits.max_read_sge),
                .max_inline_data = qp->max_inline},
        .qp_type = IBV_QPT_RC,
        .sq_sig_all = true,
    };

    if (!receives->srq) {
        attributes.cap.max_recv_wr = receives->capacity;
        attributes.cap.max_recv_sge = MAX(qp->receives->max_elements, 1);
    }
    return queues->sent && queues->received &&
           (queues->pair = core.ibv_create_qp(qp->pd->link_state, &attributes));
}

/* InfiniBand's table of pauses, in microseconds: 20, 30, 40, 60, 80, 120 and so on from code 2. */
static uint64_t pause_of(uint8_t code)
{
    return (code % 2 ? 15ULL : 10ULL) << code / 2;
}

/* A send finds no receive a few times, with a pause between them that its receiver chooses. */
static void set_rnr_retry(struct ibv_qp_attr *attributes, uint64_t milliseconds)
{
    uint64_t pause = milliseconds * 1000 / MOST_RETRIES;
    bool is_endless = pause > 2 * pause_of(LONGEST_PAUSE_CODE);
    uint8_t code = is_endless ? PATIENT_PAUSE_CODE : 2;

    while (!is_endless && code < LONGEST_PAUSE_CODE && pause_of(code) < pause)
        code++;
    attributes->min_rnr_timer = code;
    attributes->rnr_retry = is_endless ? RETRY_FOR_EVER : MOST_RETRIES;
}

/* The connection manager knows the path and the peer, and says which attributes count. */
static bool enter(struct verbs_queues *queues, struct rdma_cm_id *id, enum ibv_qp_state state)
{
    const struct rdma_read_limits *reads = &queues->qp->connection->reads;
    struct ibv_qp_attr attributes = {.qp_state = state};
    int mask;

    if (core.rdma_init_qp_attr(id, &attributes, &mask))
        return false;
    attributes.max_dest_rd_atomic = (uint8_t)reads->inbound;
    attributes.max_rd_atomic = (uint8_t)reads->outbound;
    attributes.timeout = ACK_TIMEOUT_CODE;
    set_rnr_retry(&attributes, queues->card->limits.receive_timeout_ms);
    return (errno = core.ibv_modify_qp(queues->pair, &attributes, mask)) == 0;
}

struct verbs_queues *queues_open(struct rdma_qp *qp, struct rdma_cm_id *id)
{
    struct verbs_queues *queues = malloc(sizeof *queues);

    if (!queues)
        return NULL;
    *queues = (struct verbs_queues){card_of(qp->nic), qp, .receives = receives_hold(qp),
                                    .send_room = MIN(MAX(qp->depth, 1), DEEPEST_SEND_QUEUE),
                                    .holders = 1};
    if (!queues->receives) {
        free(queues);
        return NULL;
    }
    if (!create(queues) || !enter(queues, id, IBV_QPS_INIT)) {
        refuse_resource(queues->card, "a queue pair");
        queues_stop(queues);
        return NULL;
    }
    if (!queues->receives->srq)
        queues->receives->qp = queues->pair;
    receives_fill(queues->receives);
    return queues;
}

bool queues_start(struct verbs_queues *queues, struct rdma_cm_id *id)
{
    /* Only now does the manager give INIT the rights that a peer needs. */
    return enter(queues, id, IBV_QPS_INIT) && enter(queues, id, IBV_QPS_RTR) &&
           enter(queues, id, IBV_QPS_RTS);
}

/* A cancelled receive of the QP's own stays, since a QP that never connected keeps its receives. */
static void deliver_last_messages(struct verbs_queues *queues)
{
    for (struct ibv_wc result;
         queues->receives->queue && ibv_poll_cq(queues->received, 1, &result) > 0;) {
        if (result.status != IBV_WC_WR_FLUSH_ERR || queues->receives->srq)
            receives_deliver(queues->receives, queues->qp, &result);
    }
}

void queues_stop(struct verbs_queues *queues)
{
    struct rdma_request *request;

    if (queues->pair) {
        core.ibv_modify_qp(queues->pair, &(struct ibv_qp_attr){IBV_QPS_ERR}, IBV_QP_STATE);
        deliver_last_messages(queues);
    }
    DL_FOREACH (queues->qp->requests, request)
        elements_release(request);
    if (queues->receives->srq)
        receives_fill(queues->receives);
    else
        receives_withdraw(queues->receives);
    if (queues->card->busiest == queues)
        queues->card->busiest = NULL;
    queues->qp = NULL;
    queues_release(queues);
}

struct verbs_queues *queues_hold(struct verbs_queues *queues)
{
    queues->holders++;
    return queues;
}

void queues_release(struct verbs_queues *queues)
{
    if (--queues->holders)
        return;
    if (queues->pair)
        core.ibv_destroy_qp(queues->pair);
    if (queues->sent)
        core.ibv_destroy_cq(queues->sent);
    if (queues->received)
        core.ibv_destroy_cq(queues->received);
    receives_release(queues->receives);
    free(queues);
}

bool queues_have_failed(const struct verbs_queues *queues)
{
    struct ibv_qp_attr now;
    struct ibv_qp_init_attr as_made;

    return core.ibv_query_qp(queues->pair, &now, IBV_QP_STATE, &as_made) ||
           now.qp_state == IBV_QPS_ERR;
}

NTSTATUS queues_carry_out(struct verbs_queues *queues, struct ibv_send_wr *work)
{
    uint64_t deadline =
        monotonic_nanoseconds() + queues->card->limits.connect_timeout_ms * MILLISECOND;
    struct ibv_wc result = {.status = IBV_WC_GENERAL_ERR};
    struct ibv_send_wr *refused;

    work->send_flags = IBV_SEND_SIGNALED;
    if (ibv_post_send(queues->pair, work, &refused))
        return STATUS_INVALID_DEVICE_REQUEST;
    while (ibv_poll_cq(queues->sent, 1, &result) == 0) {
        if (monotonic_nanoseconds() > deadline)
            return STATUS_IO_TIMEOUT;
        thread_yield();
    }
    if (result.status == IBV_WC_SUCCESS)
        return STATUS_SUCCESS;
    return result.status == IBV_WC_WR_FLUSH_ERR ? STATUS_CANCELLED : STATUS_INVALID_DEVICE_REQUEST;
}
