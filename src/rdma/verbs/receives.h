/* Keeping an adapter's receive queue, a QP's own or a shared one, stocked from NDK's. */
#pragma once

#include "rdma/qp.h"
#include "rdma/verbs/card.h"

struct stock {
    struct receive_queue *queue; /* NULL once that has let go */
    struct ibv_srq *srq;
    struct ibv_qp *qp; /* if it is not shared */
    const struct qp *owner;
    uint32_t capacity;
    uint32_t room;
    struct request *next; /* the first receive that the adapter does not have */
    unsigned holders;
};

/* The stock for a QP that is about to be made on the adapter, or NULL. Release it after that QP. */
struct stock *stock_hold(struct qp *qp);
void stock_release(struct stock *stock);

/* Gives the adapter as many receives as it can take. */
void stock_fill(struct stock *stock);

/* The adapter will not use its receives any more. They stay in NDK's queue. */
void stock_withdraw(struct stock *stock);

/* Completes the receive that the adapter has used, and returns its status. */
NTSTATUS stock_deliver(struct stock *stock, struct qp *qp, const struct ibv_wc *result);

void verbs_receive_added(struct receive_queue *queue, struct request *receive);
void verbs_close_srq(struct receive_queue *queue);
