#include "rdma/verbs/path.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <utlist.h>

#include "rdma/host_address.h"
#include "rdma/verbs/ports.h"
#include "rdma/verbs/read_limits.h"
#include "rdma/verbs/transfer.h"

enum {
    MOST_RETRIES = 6, /* to rxe, 7 means for ever */
    RETRY_FOR_EVER = 7,
    REJECTED_BY_CONSUMER = 28 /* InfiniBand's other reasons bring none of a consumer's data */
};

static struct verbs_card *card_for(const struct verbs_path *path)
{
    return card_of(path->connection->nic);
}

struct verbs_queues *queues_of(const struct rdma_qp *qp)
{
    return ((struct verbs_path *)qp->connection->link_state)->queues;
}

/* The kernel keeps no event for a request that has had no answer. Its accept fails instead. */
static void tell_twin(struct verbs_path *path)
{
    if (path->twin && path->twin->connection->state != CONNECTION_OFFERED)
        path->twin->expects_event = true;
}

static void attach(struct verbs_path *path, struct rdma_connection *connection)
{
    path->connection = connection;
    path->is_to_self = device_has_ip(connection->nic->settings, &connection->peer.ip);
    connection->link_state = path;
    DL_APPEND(card_for(path)->paths, path);
}

NTSTATUS verbs_connect(struct rdma_connection *connection, const struct rdma_connect_params *params)
{
    struct verbs_card *card = card_of(connection->nic);
    union host_address peer = address_to_host(&connection->peer);

    if (!card->limits.loopback && device_has_ip(&card->limits, &connection->peer.ip))
        return STATUS_CONNECTION_REFUSED;

    struct verbs_path *path = calloc(1, sizeof *path);
    if (!path)
        return STATUS_INSUFFICIENT_RESOURCES;
    attach(path, connection);
    path->expects_event = path->is_to_self;
    path->request.length = params->length;
    if (params->length)
        memcpy(path->request.bytes, params->data, params->length);
    if ((path->id = port_take(card, &connection->local, true)) &&
        !core.rdma_resolve_addr(path->id, NULL, &peer.any, (int)card->limits.connect_timeout_ms)) {
        path->id->context = path;
        return STATUS_PENDING;
    }

    NTSTATUS status = status_of_error(errno);
    verbs_hang_up(connection);
    return status;
}

static bool open_queues(struct verbs_path *path)
{
    struct rdma_qp *qp = path->connection->qp;

    return qp->state == QP_NEW && (path->queues = queues_open(qp, path->id));
}

static struct rdma_conn_param parameters_for(const struct verbs_path *path, const void *data,
                                             size_t length)
{
    return (struct rdma_conn_param){
        .private_data = length ? data : NULL,
        .private_data_len = (uint8_t)length,
        .responder_resources = (uint8_t)path->connection->reads.inbound,
        .initiator_depth = (uint8_t)path->connection->reads.outbound,
        .retry_count = MOST_RETRIES,
        .rnr_retry_count = RETRY_FOR_EVER,
        .srq = path->queues->receives->srq != NULL,
        .qp_num = path->queues->pair->qp_num,
    };
}

static bool send_request(struct verbs_path *path)
{
    if (!open_queues(path))
        return false;

    struct rdma_conn_param request =
        parameters_for(path, path->request.bytes, path->request.length);
    return core.rdma_connect(path->id, &request) == 0;
}

static bool send_reply(struct verbs_path *path, const struct rdma_connect_params *params)
{
    if (!open_queues(path) || !queues_start(path->queues, path->id))
        return false;

    struct rdma_conn_param reply = parameters_for(path, params->data, params->length);
    return core.rdma_accept(path->id, &reply) == 0;
}

void verbs_accept(struct rdma_connection *connection, const struct rdma_connect_params *params)
{
    tell_twin(connection->link_state);
    if (!send_reply(connection->link_state, params))
        connection_abort(connection, STATUS_CONNECTION_ABORTED);
}

void verbs_reject(struct rdma_connection *connection, const struct rdma_connect_params *params)
{
    struct verbs_path *path = connection->link_state;

    core.rdma_reject(path->id, params->data, (uint8_t)params->length);
}

/* On iWARP the passive side has been told already. */
void verbs_confirm(struct rdma_connection *connection)
{
    struct verbs_path *path = connection->link_state;

    if (card_for(path)->is_iwarp)
        return;
    tell_twin(path);
    if (core.rdma_establish(path->id))
        connection_abort(connection, STATUS_CONNECTION_ABORTED);
}

static void leave(struct verbs_path *path)
{
    if (!path->has_left)
        tell_twin(path);
    if (!path->has_left && path->id)
        core.rdma_disconnect(path->id);
    path->has_left = true;
}

void path_leave_when_idle(struct verbs_path *path)
{
    const struct rdma_qp *qp = path->connection->qp;

    if (path->is_leaving && qp->requests == qp->held_back)
        leave(path);
}

void verbs_disconnect(struct rdma_connection *connection)
{
    struct verbs_path *path = connection->link_state;

    path->is_leaving = true;
    if (path->queues)
        transfers_advance(path->queues);
    else
        leave(path);
}

static void stop_queues(struct verbs_path *path)
{
    struct verbs_queues *queues = path->queues;

    path->queues = NULL;
    if (queues)
        queues_stop(queues);
}

void verbs_flush(struct rdma_qp *qp)
{
    struct verbs_path *path = qp->connection->link_state;

    stop_queues(path);
    if (path->is_leaving)
        leave(path);
}

/* Destroying the identifier rejects or ends whatever it has begun. */
void verbs_hang_up(struct rdma_connection *connection)
{
    struct verbs_path *path = connection->link_state;

    if (path->is_leaving)
        leave(path);
    else if (!path->has_left)
        tell_twin(path);
    if (path->id)
        core.rdma_destroy_id(path->id);
    stop_queues(path);
    if (path->twin)
        path->twin->twin = NULL;
    DL_DELETE(card_for(path)->paths, path);
    free(path);
    connection->link_state = NULL;
}

static void find_twin(struct verbs_card *card, struct verbs_path *passive)
{
    const struct rdma_connection *own = passive->connection;
    struct verbs_path *path;

    DL_FOREACH (card->paths, path) {
        if (path != passive && !path->twin && address_equal(&path->connection->local, &own->peer) &&
            address_equal(&path->connection->peer, &own->local)) {
            path->twin = passive;
            passive->twin = path;
            path->expects_event = false;
        }
    }
}

static void hear_request(struct verbs_card *card, struct rdma_cm_id *id,
                         const struct rdma_connect_params *params)
{
    const struct rdma_address local =
        address_from_host((union host_address *)rdma_get_local_addr(id));
    const struct rdma_address peer =
        address_from_host((union host_address *)rdma_get_peer_addr(id));
    struct rdma_endpoint *listener = port_holder(card, &local);
    struct verbs_path *path = listener ? calloc(1, sizeof *path) : NULL;
    struct rdma_connection *connection =
        path ? connection_hear_request(listener, &local, &peer, params) : NULL;

    if (!connection) {
        core.rdma_reject(id, NULL, 0);
        core.rdma_destroy_id(id);
        free(path);
        return;
    }
    id->context = path;
    path->id = id;
    attach(path, connection);
    if (path->is_to_self)
        find_twin(card, path);
}

/* An accept is padded to 196 bytes, which a consumer that goes by MaxCalleeData has no room for. */
static void trim_padding(const struct verbs_card *card, struct rdma_connect_params *params)
{
    const uint8_t *bytes = params->data;

    while (!card->is_iwarp && params->length > card->limits.max_callee_data &&
           bytes[params->length - 1] == 0)
        params->length--;
}

static void hear_reply(struct verbs_path *path, struct rdma_connect_params *params)
{
    struct rdma_connection *connection = path->connection;

    if (!path->queues) {
        connection_abort(connection, STATUS_CONNECTION_ABORTED);
        return;
    }
    trim_padding(card_for(path), params);
    connection_hear_accept(connection, params);
    if (!card_for(path)->is_iwarp && !queues_start(path->queues, path->id))
        connection_abort(connection, STATUS_CONNECTION_ABORTED);
}

/* An iWARP card may only now tell how many reads the peer can answer. */
static void hear_established(struct verbs_path *path, const struct rdma_connect_params *params)
{
    struct rdma_read_limits *reads = &path->connection->reads;

    if (card_for(path)->is_iwarp)
        reads->outbound = MIN(reads->outbound, params->reads.inbound);
    connection_hear_confirm(path->connection);
}

void path_hear_message(struct verbs_path *path)
{
    if (path->connection->state != CONNECTION_ACCEPTING)
        return;
    core.rdma_notify(path->id, IBV_EVENT_COMM_EST);
    connection_hear_confirm(path->connection);
}

/* The manager's message is the same for an abort. Only a QP that has failed here tells of one. */
static void hear_end(struct verbs_path *path)
{
    struct rdma_connection *connection = path->connection;
    bool is_up = connection->state == CONNECTION_ESTABLISHED ||
                 connection->state == CONNECTION_DISCONNECTING;

    if (path->queues)
        transfers_advance(path->queues);
    if (connection->state == CONNECTION_ENDED)
        return;
    if (!is_up || (path->queues && !card_for(path)->is_iwarp && queues_have_failed(path->queues)))
        connection_abort(connection, STATUS_CONNECTION_RESET);
    else
        connection_hear_disconnect(connection);
}

static void hear(struct verbs_path *path, const struct rdma_cm_event *event,
                 struct rdma_connect_params *params)
{
    struct rdma_connection *connection = path->connection;

    path->expects_event &=
        event->event == RDMA_CM_EVENT_ADDR_RESOLVED || event->event == RDMA_CM_EVENT_ROUTE_RESOLVED;
    switch (event->event) {
    case RDMA_CM_EVENT_ADDR_RESOLVED:
        if (core.rdma_resolve_route(path->id, (int)card_for(path)->limits.connect_timeout_ms))
            connection_abort(connection, STATUS_HOST_UNREACHABLE);
        break;
    case RDMA_CM_EVENT_ROUTE_RESOLVED:
        if (!send_request(path))
            connection_abort(connection, STATUS_CONNECTION_REFUSED);
        break;
    case RDMA_CM_EVENT_CONNECT_RESPONSE:
    case RDMA_CM_EVENT_ESTABLISHED:
        if (!connection->is_passive)
            hear_reply(path, params);
        else if (connection->state == CONNECTION_ACCEPTING)
            hear_established(path, params);
        break;
    case RDMA_CM_EVENT_REJECTED:
        if (!card_for(path)->is_iwarp && event->status != REJECTED_BY_CONSUMER)
            params->length = 0;
        connection_hear_reject(connection, params);
        break;
    case RDMA_CM_EVENT_DISCONNECTED:
        hear_end(path);
        break;
    case RDMA_CM_EVENT_ADDR_ERROR:
    case RDMA_CM_EVENT_ROUTE_ERROR:
    case RDMA_CM_EVENT_UNREACHABLE:
        connection_abort(connection, event->status == -ENETUNREACH ? STATUS_NETWORK_UNREACHABLE
                                                                   : STATUS_HOST_UNREACHABLE);
        break;
    case RDMA_CM_EVENT_CONNECT_ERROR:
    case RDMA_CM_EVENT_DEVICE_REMOVAL:
        connection_abort(connection, STATUS_CONNECTION_ABORTED);
        break;
    default:
        break;
    }
}

void paths_advance(struct verbs_card *card)
{
    for (struct rdma_cm_event *next; core.rdma_get_cm_event(card->events, &next) == 0;) {
        /* A copy, since destroying an identifier waits until its events are given back. */
        const struct rdma_cm_event event = *next;
        const struct rdma_conn_param *heard = &event.param.conn;
        uint8_t data[UINT8_MAX];
        const struct verbs_peer_reads reads = peer_reads_in(&event, card->is_iwarp, card->vendor);
        struct rdma_connect_params params = {{reads.inbound, reads.outbound},
                                             data,
                                             heard->private_data ? heard->private_data_len : 0};

        if (params.length)
            memcpy(data, heard->private_data, params.length);
        core.rdma_ack_cm_event(next);
        card->arrivals++;
        if (event.event == RDMA_CM_EVENT_CONNECT_REQUEST)
            hear_request(card, event.id, &params);
        else if (event.id->context)
            hear(event.id->context, &event, &params);
    }
}
