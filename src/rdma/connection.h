/* One end of a connection: its states, between a consumer's calls and what the link hears. */
#pragma once

#include "rdma/endpoint.h"

enum rdma_connection_state {
    CONNECTION_NEW,
    CONNECTION_CONNECTING, /* active: waits for an answer */
    CONNECTION_ANSWERED,   /* active: waits for its consumer to confirm */
    CONNECTION_OFFERED,    /* passive: waits for its consumer to answer */
    CONNECTION_ACCEPTING,  /* passive: waits for the confirmation */
    CONNECTION_ESTABLISHED,
    CONNECTION_DISCONNECTING,
    CONNECTION_ENDED
};

struct rdma_read_limits {
    uint32_t inbound;
    uint32_t outbound;
};

struct rdma_private_data {
    size_t length;
    uint8_t bytes[SETTINGS_MAX_PRIVATE_DATA];
};

/* What one side says to the other while connecting. */
struct rdma_connect_params {
    struct rdma_read_limits reads;
    const void *data;
    size_t length;
};

struct rdma_connection;

/* These run under the engine's lock. */
struct rdma_connection_events {
    void (*offered)(struct rdma_connection *connection);
    void (*set_up)(struct rdma_connection *connection,
                   NTSTATUS status); /* ends a connect or accept */
    void (*peer_left)(struct rdma_connection *connection, NTSTATUS reason);
    void (*disconnected)(struct rdma_connection *connection, NTSTATUS status);
};

/* Zero it, and set the first two members. */
struct rdma_connection {
    struct rdma_nic *nic;
    const struct rdma_connection_events *events;

    enum rdma_connection_state state;
    bool is_passive;
    bool peer_has_left;
    struct rdma_qp *qp;
    struct rdma_endpoint *endpoint;
    struct rdma_address local;
    struct rdma_address peer;
    struct rdma_read_limits reads;
    bool has_heard; /* the peer's limits and data */
    struct rdma_private_data heard;
    struct rdma_timer timeout;
    void *link_state;
    struct rdma_connection *prev, *next;
};

/* For consumers. Each needs the state that its name implies. Events follow STATUS_PENDING only. */
NTSTATUS connection_connect(struct rdma_connection *connection, struct rdma_qp *qp,
                            struct rdma_endpoint *from, const struct rdma_address *to,
                            const struct rdma_connect_params *params);
void connection_accept(struct rdma_connection *connection, struct rdma_qp *qp,
                       const struct rdma_connect_params *params);
void connection_reject(struct rdma_connection *connection,
                       const struct rdma_connect_params *params);
void connection_confirm(struct rdma_connection *connection);
NTSTATUS connection_disconnect(struct rdma_connection *connection);

/* Ends it in any state, for both sides. What is pending completes with `status`. */
void connection_abort(struct rdma_connection *connection, NTSTATUS status);
void connection_close(struct rdma_connection *connection);

/* For links. A peer asks to connect: the new connection, or NULL to refuse it. */
struct rdma_connection *connection_hear_request(struct rdma_endpoint *listener,
                                                const struct rdma_address *local,
                                                const struct rdma_address *peer,
                                                const struct rdma_connect_params *params);
void connection_hear_accept(struct rdma_connection *connection,
                            const struct rdma_connect_params *params);
void connection_hear_reject(struct rdma_connection *connection,
                            const struct rdma_connect_params *params);
void connection_hear_confirm(struct rdma_connection *connection);
void connection_hear_disconnect(struct rdma_connection *connection);
