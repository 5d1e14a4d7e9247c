/*
 * Connections, through rdma_cm. The QP is not the manager's own, so the manager waits for the
 * consumer to confirm a connection, and a disconnect leaves the QP able to serve its peer.
 */
#pragma once

#include "rdma/verbs/queues.h"

struct verbs_path {
    struct rdma_connection *connection;
    struct rdma_cm_id *id;
    struct verbs_queues *queues;
    struct rdma_private_data request; /* kept until the route is known */
    bool is_leaving;
    bool has_left;

    /* For connections within one engine. */
    bool is_to_self;
    bool expects_event;
    struct verbs_path *twin;

    struct verbs_path *prev, *next;
};

NTSTATUS verbs_connect(struct rdma_connection *connection,
                       const struct rdma_connect_params *params);
void verbs_accept(struct rdma_connection *connection, const struct rdma_connect_params *params);
void verbs_reject(struct rdma_connection *connection, const struct rdma_connect_params *params);
void verbs_confirm(struct rdma_connection *connection);
void verbs_disconnect(struct rdma_connection *connection);
void verbs_hang_up(struct rdma_connection *connection);
void verbs_flush(struct rdma_qp *qp);

/* Carries out a disconnect that has waited for the QP's last requests, if those are done. */
void path_leave_when_idle(struct verbs_path *path);

/* A message has come. That confirms a connection, since it can overtake the manager's own word. */
void path_hear_message(struct verbs_path *path);

/* Handles each event that the manager has. */
void paths_advance(struct verbs_card *card);
