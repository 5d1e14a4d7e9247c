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

static bool create_srq(struct verbs_receives *receives)
{
    const struct rdma_receive_queue *queue = receives->queue;
    struct ibv_srq_init_attr size = {.attr = {receives->capacity, MAX(queue->max_elements, 1)}};

    if (!(receives->srq = core.ibv_create_srq(queue->pd->link_state, &size)))
        refuse_resource(card_of(queue->pd->nic), "a shared receive queue");
    return receives->srq;
}

static struct verbs_receives *open_receives(struct rdma_qp *qp)
{
    struct rdma_receive_queue *queue = qp->receives;
    struct verbs_receives *receives = malloc(sizeof *receives);
    bool is_shared = queue != &qp->own_receives;
    uint32_t capacity = MAX(queue->depth, 1);

    if (!receives)
        return NULL;
    *receives = (struct verbs_receives){queue,
                                        .owner = is_shared ? NULL : qp,
                                        .capacity = capacity,
                                        .room = capacity,
                                        .next = queue->posted,
                                        .holders = 1};
    if (is_shared && !create_srq(receives)) {
        free(receives);
        return NULL;
    }
    return receives;
}

struct verbs_receives *receives_hold(struct rdma_qp *qp)
{
    struct rdma_receive_queue *queue = qp->receives;

    if (!queue->link_state && !(queue->link_state = open_receives(qp)))
        return NULL;

    struct verbs_receives *receives = queue->link_state;
    receives->holders++;
    return receives;
}

void receives_release(struct verbs_receives *receives)
{
    if (--receives->holders)
        return;
    if (receives->srq)
        core.ibv_destroy_srq(receives->srq);
    free(receives);
}

void receives_withdraw(struct verbs_receives *receives)
{
    struct rdma_request *receive;

    DL_FOREACH (receives->queue->posted, receive)
        elements_release(receive);
    receives->queue->link_state = NULL;
    receives->queue = NULL;
    receives->next = NULL;
    receives_release(receives);
}

/* False if the receive has to wait. */
static bool hand_over(struct verbs_receives *receives, struct rdma_request *receive)
{
    struct ibv_sge list[SETTINGS_MAX_SGE];
    struct ibv_recv_wr work = {(uintptr_t)receive, .sg_list = list};
    struct ibv_recv_wr *refused;

    if (!elements_translate(receives->queue->pd, receive, list, &work.num_sge)) {
        elements_release(receive);
        /* Its fast registration may be among the requests that have not had their turn. */
        if (receives->owner && receives->owner->unstarted)
            return false;
        /* A bad receive fails when a message comes for it, so the adapter gets a bad one too. */
        list[0] = (struct ibv_sge){0, (uint32_t)receive->length, 0};
        work.num_sge = 1;
    }
    if ((receives->srq ? ibv_post_srq_recv(receives->srq, &work, &refused)
                       : ibv_post_recv(receives->qp, &work, &refused)) == 0)
        return true;
    elements_release(receive);
    return false;
}

void receives_fill(struct verbs_receives *receives)
{
    for (; receives->next && receives->room && hand_over(receives, receives->next);
         receives->room--)
        receives->next = receives->next->next;
}

void verbs_receive_added(struct rdma_receive_queue *queue, struct rdma_request *receive)
{
    struct verbs_receives *receives = queue->link_state;

    if (!receives->next)
        receives->next = receive;
    receives_fill(receives);
}

void verbs_close_srq(struct rdma_receive_queue *queue)
{
    receives_withdraw(queue->link_state);
}

static NTSTATUS failure_of(struct rdma_qp *qp, const struct rdma_request *receive,
                           enum ibv_wc_status status)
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

NTSTATUS receives_deliver(struct verbs_receives *receives, struct rdma_qp *qp,
                          const struct ibv_wc *result)
{
    struct rdma_request *receive = (struct rdma_request *)result->wr_id;
    struct rdma_arrival arrival = {0};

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
    receives->room++;
    return arrival.status;
}
