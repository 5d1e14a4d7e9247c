/* The link's table, and its connections. */
#include "rdma/local/local.h"

#include <stdlib.h>

#include "rdma/link.h"
#include "verify/verify.h"

static struct quick_lock local_lock;

/* Both ends are in this process, so tokens may follow from the seed, and a run can be replayed. */
static bool start(struct rdma_nic *nic)
{
    nic->lock = &local_lock;
    tokens_start(&nic->tokens, hash_mix(hash_mix(1, machine_settings->seed), nic->device->index));
    return true;
}

static void stop(struct rdma_nic *nic)
{
    (void)nic;
    local_ports_stop();
    local_transfers_stop();
}

static struct rdma_connection *peer_of(const struct rdma_connection *connection)
{
    const struct local_wire_end *end = connection->link_state;

    return end->peer ? end->peer->connection : NULL;
}

static NTSTATUS send_request(struct rdma_connection *connection,
                             const struct rdma_connect_params *params)
{
    struct rdma_endpoint *listener;
    NTSTATUS status = local_route(connection->nic, &connection->peer, &listener);

    if (!NT_SUCCESS(status))
        return status;

    struct local_wire_end *near = malloc(sizeof *near);
    struct local_wire_end *far = malloc(sizeof *far);
    struct rdma_connection *peer = NULL;
    if (near && far)
        peer = connection_hear_request(listener, &connection->peer, &connection->local, params);
    if (!peer) {
        status = near && far ? STATUS_CONNECTION_REFUSED : STATUS_INSUFFICIENT_RESOURCES;
        free(near);
        free(far);
        return status;
    }
    *near = (struct local_wire_end){connection, far};
    *far = (struct local_wire_end){peer, near};
    connection->link_state = near;
    peer->link_state = far;
    return STATUS_PENDING;
}

static void send_accept(struct rdma_connection *connection,
                        const struct rdma_connect_params *params)
{
    struct rdma_connection *peer = peer_of(connection);

    connection->qp->wired_to = peer->qp;
    peer->qp->wired_to = connection->qp;
    connection_hear_accept(peer, params);
}

/* Parts the two ends, so that what the peer then does is not heard here. */
static struct rdma_connection *part(struct rdma_connection *connection)
{
    struct local_wire_end *end = connection->link_state;
    struct rdma_connection *peer = peer_of(connection);

    if (peer)
        end->peer->peer = NULL;
    end->peer = NULL;
    return peer;
}

static void send_reject(struct rdma_connection *connection,
                        const struct rdma_connect_params *params)
{
    connection_hear_reject(part(connection), params);
}

static void send_confirm(struct rdma_connection *connection)
{
    connection_hear_confirm(peer_of(connection));
}

static void send_disconnect(struct rdma_connection *connection)
{
    connection_hear_disconnect(connection->peer_has_left ? part(connection) : peer_of(connection));
}

static void hang_up(struct rdma_connection *connection)
{
    struct rdma_connection *peer = part(connection);

    local_stand_down(connection->link_state);
    free(connection->link_state);
    connection->link_state = NULL;
    if (peer)
        connection_abort(peer, STATUS_CONNECTION_RESET);
}

const struct rdma_link local_link = {
    .technology = NdkUndefined,
    .start = start,
    .stop = stop,
    .bind = local_bind,
    .unbind = local_unbind,
    .connect = send_request,
    .accept = send_accept,
    .reject = send_reject,
    .confirm = send_confirm,
    .disconnect = send_disconnect,
    .hang_up = hang_up,
    .transmit = local_transmit,
    .write_at_once = local_write_at_once,
    .receive_posted = local_receive_posted,
    .flush = local_flush,
    .poll = local_poll,
    .await = local_poll,
};
