/* Posting the receives of an NDK queue, a QP's own or a shared one, to the adapter's queue. */
#pragma once

#include "rdma/qp.h"
#include "rdma/verbs/card.h"

struct verbs_receives {
    struct rdma_receive_queue *queue; /* NULL once that has let go */
    struct ibv_srq *srq;
    struct ibv_qp *qp; /* if it is not shared */
    const struct rdma_qp *owner;
    uint32_t capacity;
    uint32_t room;
    struct rdma_request *next; /* the first receive that the adapter does not have */
    unsigned holders;
};

/* The queue for a QP that is about to be made on the adapter, or NULL. Release it after that QP. */
struct verbs_receives *receives_hold(struct rdma_qp *qp);
void receives_release(struct verbs_receives *receives);

/* Gives the adapter as many receives as it can take. */
void receives_fill(struct verbs_receives *receives);

/* The adapter will not use its receives any more. They stay in NDK's queue. */
void receives_withdraw(struct verbs_receives *receives);

/* Completes the receive that the adapter has used, and returns its status. */
NTSTATUS receives_deliver(struct verbs_receives *receives, struct rdma_qp *qp,
                          const struct ibv_wc *result);

void verbs_receive_added(struct rdma_receive_queue *queue, struct rdma_request *receive);
void verbs_close_srq(struct rdma_receive_queue *queue);
