#include "rdma/verbs/receives.h"

#include <stdlib.h>
#include <sys/param.h>
#include <utlist.h>

#include "rdma/access.h"
#include "rdma/verbs/elements.h"
#include "rdma/verbs/regions.h"

/* rxe flags an invalidation with the kernel's number, which on a reliable QP means nothing else. */
enum {
    ANY_INVALIDATION_FLAG = IBV_WC_WITH_INV | 1 << 2
};

static bool create_srq(struct stock *stock)
{
    const struct receive_queue *queue = stock->queue;
    struct ibv_srq_init_attr size = {.attr = {stock->capacity, MAX(queue->max_elements, 1)}};

    if (!(stock->srq = core.ibv_create_srq(queue->pd->link_state, &size)))
        refuse_resource(card_of(queue->pd->nic), "a shared receive queue");
    return stock->srq;
}

static struct stock *open_stock(struct qp *qp)
{
    struct receive_queue *queue = qp->receives;
    struct stock *stock = malloc(sizeof *stock);
    bool is_shared = queue != &qp->own_receives;
    uint32_t capacity = MAX(queue->depth, 1);

    if (!stock)
        return NULL;
    *stock = (struct stock){queue,
                            .owner = is_shared ? NULL : qp,
                            .capacity = capacity,
                            .room = capacity,
                            .next = queue->posted,
                            .holders = 1};
    if (is_shared && !create_srq(stock)) {
        free(stock);
        return NULL;
    }
    return stock;
}

struct stock *stock_hold(struct qp *qp)
{
    struct receive_queue *queue = qp->receives;

    if (!queue->link_state && !(queue->link_state = open_stock(qp)))
        return NULL;

    struct stock *stock = queue->link_state;
    stock->holders++;
    return stock;
}

void stock_release(struct stock *stock)
{
    if (--stock->holders)
        return;
    if (stock->srq)
        core.ibv_destroy_srq(stock->srq);
    free(stock);
}

void stock_withdraw(struct stock *stock)
{
    struct request *receive;

    DL_FOREACH (stock->queue->posted, receive)
        elements_release(receive);
    stock->queue->link_state = NULL;
    stock->queue = NULL;
    stock->next = NULL;
    stock_release(stock);
}

/* False if the receive has to wait. */
static bool hand_over(struct stock *stock, struct request *receive)
{
    struct ibv_sge list[SETTINGS_MAX_SGE];
    struct ibv_recv_wr work = {(uintptr_t)receive, .sg_list = list};
    struct ibv_recv_wr *refused;

    if (!elements_translate(stock->queue->pd, receive, list, &work.num_sge)) {
        elements_release(receive);
        /* Its fast registration may be among the requests that have not had their turn. */
        if (stock->owner && stock->owner->unstarted)
            return false;
        /* A bad receive fails when a message comes for it, so the adapter gets a bad one too. */
        list[0] = (struct ibv_sge){0, (uint32_t)receive->length, 0};
        work.num_sge = 1;
    }
    if ((stock->srq ? ibv_post_srq_recv(stock->srq, &work, &refused)
                    : ibv_post_recv(stock->qp, &work, &refused)) == 0)
        return true;
    elements_release(receive);
    return false;
}

void stock_fill(struct stock *stock)
{
    for (; stock->next && stock->room && hand_over(stock, stock->next); stock->room--)
        stock->next = stock->next->next;
}

void verbs_receive_added(struct receive_queue *queue, struct request *receive)
{
    struct stock *stock = queue->link_state;

    if (!stock->next)
        stock->next = receive;
    stock_fill(stock);
}

void verbs_close_srq(struct receive_queue *queue)
{
    stock_withdraw(queue->link_state);
}

static NTSTATUS failure_of(struct qp *qp, const struct request *receive, enum ibv_wc_status status)
{
    if (status == IBV_WC_WR_FLUSH_ERR)
        return STATUS_CANCELLED;

    NTSTATUS own_fault = access_local_bytes(qp, receive, &card_of(qp->nic)->pieces);
    if (!NT_SUCCESS(own_fault))
        return own_fault;
    /* rxe says the second for a message that is too long. */
    if (status != IBV_WC_LOC_LEN_ERR && status != IBV_WC_LOC_QP_OP_ERR)
        return STATUS_INVALID_DEVICE_REQUEST;
    report_request(RULE_NDK_RECEIVE_TOO_SMALL, receive, NULL, NULL,
                   "holds %zu bytes, fewer than the peer sent", receive->length);
    return STATUS_BUFFER_OVERFLOW;
}

NTSTATUS stock_deliver(struct stock *stock, struct qp *qp, const struct ibv_wc *result)
{
    struct request *receive = (struct request *)result->wr_id;
    struct arrival arrival = {0};

    if (result->status == IBV_WC_SUCCESS) {
        arrival.length = result->byte_len;
        /* A result does not say whether it was, and a consumer that waits for one must not hang. */
        arrival.is_solicited = true;
        if (result->wc_flags & ANY_INVALIDATION_FLAG)
            verbs_hear_invalidation(qp->pd, arrival.invalidated = result->invalidated_rkey);
    } else {
        arrival.status = failure_of(qp, receive, result->status);
    }
    elements_release(receive);
    receive_claim(qp, receive);
    receive_finish(qp, receive, &arrival);
    stock->room++;
    return arrival.status;
}
