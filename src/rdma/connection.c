#include "rdma/connection.h"

#include <string.h>
#include <sys/param.h>
#include <utlist.h>

#include "rdma/link.h"
#include "rdma/qp.h"

static void time_out(struct rdma_timer *timer)
{
    connection_abort(CONTAINING_RECORD(timer, struct rdma_connection, timeout), STATUS_IO_TIMEOUT);
}

static void enter(struct rdma_connection *connection, enum rdma_connection_state state)
{
    struct rdma_nic *nic = connection->nic;

    if (connection->state == CONNECTION_OFFERED)
        connection->endpoint->unanswered--;
    connection->state = state;
    if (state == CONNECTION_CONNECTING || state == CONNECTION_ACCEPTING ||
        state == CONNECTION_DISCONNECTING)
        timer_set(nic, &connection->timeout, nic->settings->connect_timeout_ms * MILLISECOND,
                  time_out);
    else
        timer_cancel(nic, &connection->timeout);
}

/* A QP that never carried anything is left as it was, and may try another connection. */
static void end(struct rdma_connection *connection)
{
    struct rdma_qp *qp = connection->qp;

    enter(connection, CONNECTION_ENDED);
    if (qp && qp->state != QP_NEW)
        qp_flush(qp);
    if (qp)
        qp->connection = NULL;
    connection->qp = NULL;
    connection->nic->link->hang_up(connection);
}

static void attach(struct rdma_connection *connection, struct rdma_qp *qp)
{
    connection->qp = qp;
    qp->connection = connection;
}

static void lower_reads(struct rdma_connection *connection, uint64_t inbound, uint64_t outbound)
{
    connection->reads.inbound = (uint32_t)MIN(connection->reads.inbound, inbound);
    connection->reads.outbound = (uint32_t)MIN(connection->reads.outbound, outbound);
}

static void start_reads(struct rdma_connection *connection)
{
    const struct device_settings *settings = connection->nic->settings;

    connection->reads = (struct rdma_read_limits){(uint32_t)settings->max_inbound_reads,
                                                  (uint32_t)settings->max_outbound_reads};
}

/* The parameters as they go out, with the read limits lowered to those already known. */
static struct rdma_connect_params settle(struct rdma_connection *connection,
                                         const struct rdma_connect_params *params)
{
    lower_reads(connection, params->reads.inbound, params->reads.outbound);
    return (struct rdma_connect_params){connection->reads, params->data, params->length};
}

static void hear(struct rdma_connection *connection, const struct rdma_connect_params *params)
{
    lower_reads(connection, params->reads.outbound, params->reads.inbound);
    connection->has_heard = true;
    connection->heard.length = MIN(params->length, sizeof connection->heard.bytes);
    if (params->length)
        memcpy(connection->heard.bytes, params->data, connection->heard.length);
}

static bool is_connected_to(const struct rdma_endpoint *endpoint, const struct rdma_address *peer)
{
    const struct rdma_connection *connection;

    DL_FOREACH (endpoint->connections, connection) {
        if (connection->state != CONNECTION_ENDED && address_equal(&connection->peer, peer))
            return true;
    }
    return false;
}

NTSTATUS connection_connect(struct rdma_connection *connection, struct rdma_qp *qp,
                            struct rdma_endpoint *from, const struct rdma_address *to,
                            const struct rdma_connect_params *params)
{
    if (from->address.ip.size != to->ip.size)
        return STATUS_INVALID_ADDRESS;
    if (is_connected_to(from, to))
        return STATUS_ADDRESS_ALREADY_EXISTS;
    connection->local = from->address;
    if (ip_is_wildcard(&from->address.ip))
        connection->local.ip = *device_first_ip(connection->nic->settings, to->ip.size);
    connection->peer = *to;
    start_reads(connection);

    const struct rdma_connect_params settled = settle(connection, params);
    NTSTATUS status = connection->nic->link->connect(connection, &settled);
    if (status != STATUS_PENDING)
        return status;
    connection->endpoint = from;
    DL_APPEND(from->connections, connection);
    attach(connection, qp);
    enter(connection, CONNECTION_CONNECTING);
    return STATUS_PENDING;
}

struct rdma_connection *connection_hear_request(struct rdma_endpoint *listener,
                                                const struct rdma_address *local,
                                                const struct rdma_address *peer,
                                                const struct rdma_connect_params *params)
{
    if (!listener->admit || listener->unanswered >= listener->nic->settings->listen_backlog)
        return NULL;

    struct rdma_connection *connection = listener->admit(listener);
    if (!connection)
        return NULL;
    connection->is_passive = true;
    connection->endpoint = listener;
    connection->local = *local;
    connection->peer = *peer;
    start_reads(connection);
    hear(connection, params);
    listener->unanswered++;
    enter(connection, CONNECTION_OFFERED);
    connection->events->offered(connection);
    return connection;
}

void connection_accept(struct rdma_connection *connection, struct rdma_qp *qp,
                       const struct rdma_connect_params *params)
{
    const struct rdma_connect_params settled = settle(connection, params);

    attach(connection, qp);
    enter(connection, CONNECTION_ACCEPTING);
    connection->nic->link->accept(connection, &settled);
}

void connection_hear_accept(struct rdma_connection *connection,
                            const struct rdma_connect_params *params)
{
    hear(connection, params);
    enter(connection, CONNECTION_ANSWERED);
    connection->events->set_up(connection, STATUS_SUCCESS);
}

void connection_reject(struct rdma_connection *connection, const struct rdma_connect_params *params)
{
    connection->nic->link->reject(connection, params);
    end(connection);
}

void connection_hear_reject(struct rdma_connection *connection,
                            const struct rdma_connect_params *params)
{
    hear(connection, params);
    connection_abort(connection, connection->is_passive ? STATUS_CONNECTION_ABORTED
                                                        : STATUS_CONNECTION_REFUSED);
}

static void establish(struct rdma_connection *connection)
{
    enter(connection, CONNECTION_ESTABLISHED);
    if (connection->qp->state == QP_NEW)
        connection->qp->state = QP_CONNECTED;
}

void connection_confirm(struct rdma_connection *connection)
{
    establish(connection);
    connection->nic->link->confirm(connection);
}

void connection_hear_confirm(struct rdma_connection *connection)
{
    establish(connection);
    connection->events->set_up(connection, STATUS_SUCCESS);
}

NTSTATUS connection_disconnect(struct rdma_connection *connection)
{
    if (connection->qp->state == QP_CONNECTED)
        connection->qp->state = QP_DISCONNECTING;
    connection->nic->link->disconnect(connection);
    /* The link may have sent a last request, and that may have failed. */
    if (connection->state == CONNECTION_ENDED)
        return STATUS_CONNECTION_ABORTED;
    if (connection->peer_has_left) {
        end(connection);
        return STATUS_SUCCESS;
    }
    enter(connection, CONNECTION_DISCONNECTING);
    return STATUS_PENDING;
}

void connection_hear_disconnect(struct rdma_connection *connection)
{
    connection->peer_has_left = true;
    if (connection->state == CONNECTION_ESTABLISHED) {
        connection->events->peer_left(connection, STATUS_SUCCESS);
        return;
    }
    end(connection);
    connection->events->disconnected(connection, STATUS_SUCCESS);
}

void connection_abort(struct rdma_connection *connection, NTSTATUS status)
{
    enum rdma_connection_state state = connection->state;
    bool is_own_doing = status == STATUS_IO_TIMEOUT || status == STATUS_CANCELLED;
    bool is_unreachable = status == STATUS_HOST_UNREACHABLE || status == STATUS_NETWORK_UNREACHABLE;

    if (state == CONNECTION_NEW || state == CONNECTION_ENDED)
        return;
    end(connection);
    if (state == CONNECTION_CONNECTING)
        connection->events->set_up(
            connection, is_own_doing || is_unreachable ? status : STATUS_CONNECTION_REFUSED);
    else if (state == CONNECTION_ACCEPTING)
        connection->events->set_up(connection, is_own_doing ? status : STATUS_CONNECTION_ABORTED);
    else if (state == CONNECTION_DISCONNECTING)
        connection->events->disconnected(connection,
                                         is_own_doing ? status : STATUS_CONNECTION_ABORTED);
    else if (state == CONNECTION_ESTABLISHED && !connection->peer_has_left)
        connection->events->peer_left(connection, status);
}

void connection_close(struct rdma_connection *connection)
{
    connection_abort(connection, STATUS_CANCELLED);
    if (connection->endpoint && !connection->is_passive)
        DL_DELETE(connection->endpoint->connections, connection);
    connection->endpoint = NULL;
}
