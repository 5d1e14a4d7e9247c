/*
 * Connections, through rdma_cm. The QP is not the manager's own, so the manager waits for the
 * consumer to confirm a connection, and a disconnect leaves the QP able to serve its peer.
 */
#pragma once

#include "rdma/verbs/queues.h"

struct path {
    struct connection *connection;
    struct rdma_cm_id *id;
    struct queues *queues;
    struct private_data request; /* kept until the route is known */
    bool is_leaving;
    bool has_left;

    /* For connections within one engine. */
    bool is_to_self;
    bool expects_event;
    struct path *twin;

    struct path *prev, *next;
};

NTSTATUS verbs_connect(struct connection *connection, const struct greeting *greeting);
void verbs_accept(struct connection *connection, const struct greeting *greeting);
void verbs_reject(struct connection *connection, const struct greeting *greeting);
void verbs_confirm(struct connection *connection);
void verbs_disconnect(struct connection *connection);
void verbs_hang_up(struct connection *connection);
void verbs_flush(struct qp *qp);

/* Carries out a disconnect that has waited for the QP's last requests, if those are done. */
void path_leave_when_idle(struct path *path);

/* A message has come. That confirms a connection, since it can overtake the manager's own word. */
void path_hear_message(struct path *path);

/* Handles each event that the manager has. */
void paths_advance(struct card *card);
