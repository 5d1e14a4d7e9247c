/*
 * The adapter's QP and CQs for one connection. They are made as it is set up, since rdma_cm cannot
 * use a QP twice. NDK's own CQs, with their arming and moderation, stay in software above them.
 */
#pragma once

#include "rdma/connection.h"
#include "rdma/verbs/receives.h"

struct verbs_queues {
    struct verbs_card *card;
    struct rdma_qp *qp; /* NULL once they are stopped */
    struct ibv_qp *pair;
    struct ibv_cq *sent;
    struct ibv_cq *received;
    struct verbs_receives *receives;
    uint32_t send_room; /* other requests wait in NDK's queue */
    unsigned holders;
};

/* Held once, with the QP's receives posted; or NULL. */
struct verbs_queues *queues_open(struct rdma_qp *qp, struct rdma_cm_id *id);

/* Takes them on to the state in which they send, once both sides have greeted. */
bool queues_start(struct verbs_queues *queues, struct rdma_cm_id *id);

/* Delivers the messages that have come, and lets go of all other requests. Then releases them. */
void queues_stop(struct verbs_queues *queues);

struct verbs_queues *queues_hold(struct verbs_queues *queues);
void queues_release(struct verbs_queues *queues);

/* Whether the adapter has given the QP up. */
bool queues_have_failed(const struct verbs_queues *queues);

/* Posts a request that moves no bytes to an idle send queue, and waits for it. */
NTSTATUS queues_carry_out(struct verbs_queues *queues, struct ibv_send_wr *work);

/* Those of a QP that has a connection; NULL before they are made, or after a flush. */
struct verbs_queues *queues_of(const struct rdma_qp *qp);
