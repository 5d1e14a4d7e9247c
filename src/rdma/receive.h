/* Receive queues, a QP's own or shared. */
#pragma once

#include "rdma/request.h"

struct rdma_receive_queue {
    struct rdma_pd *pd;
    uint32_t depth;
    uint32_t max_elements;
    uint32_t slots_used;
    struct rdma_request *posted;
    struct rdma_qp *starved; /* those with a message that found no receive */
    void *link_state;        /* set while an adapter wants its receives */

    /* The rest is for a shared queue. */
    void (*notify)(struct rdma_receive_queue *queue);
    uint32_t threshold;
    bool is_armed;
    NTSTATUS status; /* a failure is final */
};

/* What the receiver learns of a message. */
struct rdma_arrival {
    NTSTATUS status;
    size_t length;
    bool is_solicited;
    uint32_t invalidated; /* a token, or 0 */
};

/* Takes over the request. The queue must have a free slot. */
void receive_post(struct rdma_receive_queue *queue, struct rdma_request *request);

/* For links: the receive for the next message. After NULL, the link hears when there is one. */
struct rdma_request *receive_take(struct rdma_qp *qp);

/* For links: takes out the receive that an adapter has used. */
void receive_claim(struct rdma_qp *qp, struct rdma_request *receive);

/* Completes and frees it. A failure does not end the connection: the link does that. */
void receive_finish(struct rdma_qp *qp, struct rdma_request *receive,
                    const struct rdma_arrival *arrival);

/* Cancels the receives of a QP's own queue. Those of a shared one are left for the others. */
void receives_flush(struct rdma_qp *qp);

void srq_arm(struct rdma_receive_queue *queue, uint32_t threshold);

/* Kills the queue and its QPs. */
void srq_fail(struct rdma_receive_queue *queue, NTSTATUS status);
void srq_close(struct rdma_receive_queue *queue);
