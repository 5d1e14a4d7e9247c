/*
 * The `local` link joins the engines of one process, whatever their addresses. It opens no socket,
 * and its engines share one lock, so a transfer is a copy from one region to the other.
 */
#pragma once

#include "rdma/connection.h"
#include "rdma/qp.h"

/* A connection's `link_state`. */
struct local_wire_end {
    struct rdma_connection *connection;
    struct local_wire_end *peer; /* NULL once that has hung up */

    struct rdma_timer timer; /* for the next turn of this end's requests */
    uint64_t gives_up_at;    /* while a send waits for a receive; otherwise 0 */
    bool may_retry;          /* that receive has come */
    bool has_paused;
    pthread_t poster;
    struct local_wire_end *prev, *next;
};

NTSTATUS local_bind(struct rdma_endpoint *endpoint);
void local_unbind(struct rdma_endpoint *endpoint);
void local_ports_stop(void);

/* What is bound where a connection from `from` to `to` would arrive, or the reason for nothing. */
NTSTATUS local_route(const struct rdma_nic *from, const struct rdma_address *to,
                     struct rdma_endpoint **found);

void local_transmit(struct rdma_qp *qp);
bool local_write_at_once(struct rdma_qp *qp, const NDK_SGE *source, uint64_t address,
                         uint32_t token);
void local_receive_posted(struct rdma_qp *qp);
void local_flush(struct rdma_qp *qp);
void local_poll(struct rdma_nic *nic);

/* Drops whatever an end was waiting to do. */
void local_stand_down(struct local_wire_end *end);
void local_transfers_stop(void);
