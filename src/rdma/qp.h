/*
 * Queue pairs. Requests start in the order of their posts and have their results in that order,
 * though a link may finish them in any. The first failure ends the connection.
 */
#pragma once

#include "rdma/access.h"
#include "rdma/cq.h"
#include "rdma/receive.h"

enum rdma_qp_state {
    QP_NEW,
    QP_CONNECTED,
    QP_DISCONNECTING, /* it finishes what it has, and serves the peer, but takes no more */
    QP_FLUSHED
};

/* Zero it, and set the members down to `own_receives`. */
struct rdma_qp {
    struct rdma_nic *nic;
    struct rdma_pd *pd;
    PVOID context;
    struct rdma_cq *initiator_cq;
    struct rdma_cq *receive_cq;
    uint32_t depth;
    uint32_t max_elements;
    uint32_t max_inline;
    struct rdma_receive_queue *receives; /* `own_receives`, or a shared queue */
    struct rdma_receive_queue own_receives;

    enum rdma_qp_state state;
    struct rdma_connection *connection;
    struct rdma_qp *wired_to; /* the other end, on a link that has both in this process */
    struct rdma_pass as_source, as_target; /* of writes that need no request */

    uint32_t slots_used;
    struct rdma_request *requests;  /* all that have no result yet */
    struct rdma_request *unstarted; /* the first of them that has not been started */
    struct rdma_request *held_back; /* the first of a chain that was posted with DEFER */
    uint32_t reads_in_flight;
    bool is_failing; /* a request has failed, and waits for those before it */
    bool was_warned_of_sink;

    pthread_t receive_poster; /* the latest thread to post a receive since it connected, or 0 */
    bool is_starved;
    struct rdma_qp *prev_starved, *next_starved;
    struct rdma_qp *prev, *next;
};

void qp_open(struct rdma_qp *qp);
void qp_close(struct rdma_qp *qp);

static inline bool qp_takes_requests(const struct rdma_qp *qp)
{
    return qp->state == QP_CONNECTED && NT_SUCCESS(qp->initiator_cq->status) &&
           NT_SUCCESS(qp->receive_cq->status);
}

/* Takes over an initiator request. The QP must take requests, and have a free slot. */
void qp_post(struct rdma_qp *qp, struct rdma_request *request);

/* Has the effect of posting such a write, but makes no request. False if it needs one after all. */
bool qp_write_at_once(struct rdma_qp *qp, const NDK_SGE *source, uint64_t address, uint32_t token,
                      PVOID context, ULONG flags);

/* Lets a chain that was held back go ahead. */
void qp_release_held(struct rdma_qp *qp);

/* Cancels all requests, for good. */
void qp_flush(struct rdma_qp *qp);

/* The same, and aborts the connection. */
void qp_fail(struct rdma_qp *qp, NTSTATUS status);

/* For links: the send, read or write that may start now, or NULL. qp_start takes it. */
struct rdma_request *qp_peek(struct rdma_qp *qp);
void qp_start(struct rdma_qp *qp, struct rdma_request *request);

/* For links: gives a started request its status. This may free it, and flush the QP. */
void qp_finish(struct rdma_qp *qp, struct rdma_request *request, NTSTATUS status);
