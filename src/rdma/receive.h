/* Receive queues, a QP's own or shared. */
#pragma once

#include "rdma/request.h"

struct receive_queue {
    struct pd *pd;
    uint32_t depth;
    uint32_t max_elements;
    uint32_t slots_used;
    struct request *posted;
    struct qp *starved; /* those with a message that found no receive */
    void *link_state;   /* set while an adapter wants its receives */

    /* The rest is for a shared queue. */
    void (*notify)(struct receive_queue *queue);
    uint32_t threshold;
    bool is_armed;
    NTSTATUS status; /* a failure is final */
};

/* What the receiver learns of a message. */
struct arrival {
    NTSTATUS status;
    size_t length;
    bool is_solicited;
    uint32_t invalidated; /* a token, or 0 */
};

/* Takes over the request. The queue must have a free slot. */
void receive_post(struct receive_queue *queue, struct request *request);

/* For links: the receive for the next message. After NULL, the link hears when there is one. */
struct request *receive_take(struct qp *qp);

/* For links: takes out the receive that an adapter has used. */
void receive_claim(struct qp *qp, struct request *receive);

/* Completes and frees it. A failure does not end the connection: the link does that. */
void receive_finish(struct qp *qp, struct request *receive, const struct arrival *arrival);

/* Cancels the receives of a QP's own queue. Those of a shared one are left for the others. */
void receives_flush(struct qp *qp);

void srq_arm(struct receive_queue *queue, uint32_t threshold);

/* Kills the queue and its QPs. */
void srq_fail(struct receive_queue *queue, NTSTATUS status);
void srq_close(struct receive_queue *queue);
