/* One end of a connection: its states, between a consumer's calls and what the link hears. */
#pragma once

#include "rdma/endpoint.h"

enum connection_state {
    CONNECTION_NEW,
    CONNECTION_CONNECTING, /* active: waits for an answer */
    CONNECTION_ANSWERED,   /* active: waits for its consumer to confirm */
    CONNECTION_OFFERED,    /* passive: waits for its consumer to answer */
    CONNECTION_ACCEPTING,  /* passive: waits for the confirmation */
    CONNECTION_ESTABLISHED,
    CONNECTION_DISCONNECTING,
    CONNECTION_ENDED
};

struct read_limits {
    uint32_t inbound;
    uint32_t outbound;
};

struct private_data {
    size_t length;
    uint8_t bytes[SETTINGS_MAX_PRIVATE_DATA];
};

/* What one side says to the other while connecting. */
struct greeting {
    struct read_limits reads;
    const void *data;
    size_t length;
};

struct connection;

/* These run under the engine's lock. */
struct connection_events {
    void (*offered)(struct connection *connection);
    void (*set_up)(struct connection *connection, NTSTATUS status); /* ends a connect or accept */
    void (*peer_left)(struct connection *connection, NTSTATUS reason);
    void (*disconnected)(struct connection *connection, NTSTATUS status);
};

/* Zero it, and set the first two members. */
struct connection {
    struct nic *nic;
    const struct connection_events *events;

    enum connection_state state;
    bool is_passive;
    bool peer_has_left;
    struct qp *qp;
    struct endpoint *endpoint;
    struct address local;
    struct address peer;
    struct read_limits reads;
    bool has_heard; /* the peer's limits and data */
    struct private_data heard;
    struct timer timeout;
    void *link_state;
    struct connection *prev, *next;
};

/* For consumers. Each needs the state that its name implies. Events follow STATUS_PENDING only. */
NTSTATUS connection_connect(struct connection *connection, struct qp *qp, struct endpoint *from,
                            const struct address *to, const struct greeting *greeting);
void connection_accept(struct connection *connection, struct qp *qp,
                       const struct greeting *greeting);
void connection_reject(struct connection *connection, const struct greeting *greeting);
void connection_confirm(struct connection *connection);
NTSTATUS connection_disconnect(struct connection *connection);

/* Ends it in any state, for both sides. What is pending completes with `status`. */
void connection_abort(struct connection *connection, NTSTATUS status);
void connection_close(struct connection *connection);

/* For links. A peer asks to connect: the new connection, or NULL to refuse it. */
struct connection *connection_hear_request(struct endpoint *listener, const struct address *local,
                                           const struct address *peer,
                                           const struct greeting *greeting);
void connection_hear_accept(struct connection *connection, const struct greeting *greeting);
void connection_hear_reject(struct connection *connection, const struct greeting *greeting);
void connection_hear_confirm(struct connection *connection);
void connection_hear_disconnect(struct connection *connection);
