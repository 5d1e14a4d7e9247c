/* The calls that set a connection up. */
#include "ndk/connector.h"
#include "ndk/sockaddr.h"

/* One of those calls. Each sets the members that it has. */
struct step {
    struct ndk_operation operation; /* its object is the connector, or NULL for a bad handle */
    NDK_QP *qp_handle;
    struct rdma_connect_params params;
    NDK_FN_DISCONNECT_EVENT_CALLBACK on_disconnect;
    NDK_FN_DISCONNECT_EVENT_CALLBACK_EX on_disconnect_ex;
    PVOID disconnect_context;

    struct ndk_qp *qp;
    struct ndk_endpoint *shared;
    struct rdma_address source;
    struct rdma_address destination;
};

static struct ndk_connector *connector_in(const struct step *step)
{
    return (struct ndk_connector *)step->operation.object;
}

static bool is_valid_data(const struct rdma_connect_params *params, uint64_t limit)
{
    return is_within_limit(params->length, limit, "PrivateDataLength") &&
           (!params->length || require_pointer(params->data, params->length, "pPrivateData"));
}

/* Checks the arguments that connecting and accepting share, and finds the QP. */
static bool is_valid_step(struct step *step, bool is_caller)
{
    const struct ndk_object *connector = step->operation.object;

    if (!connector || !require_routine(step->operation.routine, "RequestCompletion") ||
        !(step->qp = object_require_beside(&qp_kind, step->qp_handle, connector)))
        return false;

    const struct device_settings *limits = connector->nic->settings;
    return is_valid_data(&step->params,
                         is_caller ? limits->max_caller_data : limits->max_callee_data);
}

static NTSTATUS refuse_reuse(const struct ndk_object *object, bool is_in_use)
{
    report_about(RULE_NDK_CONNECTION_STATE, &object->row, "%s got a %s that %s", current_routine(),
                 object->row.key.kind->name,
                 is_in_use ? "has a connection already" : "is spent, and cannot be used again");
    return is_in_use ? STATUS_CONNECTION_ACTIVE : STATUS_CONNECTION_INVALID;
}

static NTSTATUS check_qp_is_new(const struct ndk_qp *qp)
{
    if (qp->qp.connection || qp->qp.state != QP_NEW)
        return refuse_reuse(&qp->object, qp->qp.connection);
    return STATUS_SUCCESS;
}

static NTSTATUS start_connecting(struct step *step)
{
    struct ndk_connector *connector = connector_in(step);
    struct rdma_endpoint *from = step->shared ? &step->shared->endpoint : &connector->own_endpoint;
    NTSTATUS status =
        step->shared ? STATUS_SUCCESS : endpoint_open(from, connector->object.nic, &step->source);

    if (NT_SUCCESS(status))
        status = connection_connect(&connector->connection, &step->qp->qp, from, &step->destination,
                                    &step->params);
    if (status != STATUS_PENDING) {
        report_refusal("%s failed with status 0x%08X", current_routine(), status);
        endpoint_close(&connector->own_endpoint);
        return status;
    }
    connector->set_up = completion_notice(&step->operation);
    object_depend(&connector->object, &step->qp->object);
    if (step->shared)
        object_depend(&connector->object, &step->shared->object);
    return STATUS_PENDING;
}

/* Each `begin` refuses a misuse by its result, or else leaves the outcome in the operation. */
static NTSTATUS begin_connect(struct step *step)
{
    enum rdma_connection_state state = connector_in(step)->connection.state;
    NTSTATUS status = state == CONNECTION_NEW
                          ? check_qp_is_new(step->qp)
                          : refuse_reuse(step->operation.object, state != CONNECTION_ENDED);

    if (NT_SUCCESS(status) && operation_may_proceed(&step->operation))
        step->operation.status = start_connecting(step);
    return status;
}

static NTSTATUS take_step(struct step *step, NTSTATUS (*begin)(struct step *step))
{
    struct quick_lock *lock = step->operation.object->lock;

    quick_take(lock);
    NTSTATUS status = begin(step);
    quick_release(lock);
    return NT_SUCCESS(status) ? complete_unless_pending(&step->operation) : status;
}

static NTSTATUS connect_to(struct step *step, const SOCKADDR *destination, ULONG length)
{
    NTSTATUS status = address_import(&step->destination, destination, length, "pDestAddress");

    return NT_SUCCESS(status) ? take_step(step, begin_connect) : status;
}

NTSTATUS NdkConnect(NDK_CONNECTOR *pNdkConnector, NDK_QP *pNdkQp, const SOCKADDR *pSrcAddress,
                    ULONG SrcAddressLength, const SOCKADDR *pDestAddress, ULONG DestAddressLength,
                    ULONG InboundReadLimit, ULONG OutboundReadLimit, const VOID *pPrivateData,
                    ULONG PrivateDataLength, NDK_FN_REQUEST_COMPLETION RequestCompletion,
                    PVOID RequestContext)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    struct step step = {
        {object_require(&connector_kind, pNdkConnector), RequestCompletion, RequestContext},
        pNdkQp,
        {{InboundReadLimit, OutboundReadLimit}, pPrivateData, PrivateDataLength},
    };

    if (!is_valid_step(&step, true))
        return STATUS_INVALID_PARAMETER;

    NTSTATUS status = address_import(&step.source, pSrcAddress, SrcAddressLength, "pSrcAddress");
    return NT_SUCCESS(status) ? connect_to(&step, pDestAddress, DestAddressLength) : status;
}

NTSTATUS NdkConnectWithSharedEndpoint(NDK_CONNECTOR *pNdkConnector, NDK_QP *pNdkQp,
                                      NDK_SHARED_ENDPOINT *pNdkSharedEndpoint,
                                      const SOCKADDR *pDestAddress, ULONG DestAddressLength,
                                      ULONG InboundReadLimit, ULONG OutboundReadLimit,
                                      const VOID *pPrivateData, ULONG PrivateDataLength,
                                      NDK_FN_REQUEST_COMPLETION RequestCompletion,
                                      PVOID RequestContext)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    struct step step = {
        {object_require(&connector_kind, pNdkConnector), RequestCompletion, RequestContext},
        pNdkQp,
        {{InboundReadLimit, OutboundReadLimit}, pPrivateData, PrivateDataLength},
    };

    if (!is_valid_step(&step, true) ||
        !(step.shared = object_require_beside(&shared_endpoint_kind, pNdkSharedEndpoint,
                                              step.operation.object)))
        return STATUS_INVALID_PARAMETER;
    return connect_to(&step, pDestAddress, DestAddressLength);
}

static void keep_disconnect_event(const struct step *step)
{
    struct ndk_connector *connector = connector_in(step);

    connector->on_disconnect = step->on_disconnect;
    connector->on_disconnect_ex = step->on_disconnect_ex;
    connector->peer_left.context = step->disconnect_context;
}

static NTSTATUS begin_complete_connect(struct step *step)
{
    struct ndk_connector *connector = connector_in(step);

    if (!connector->was_answered)
        return STATUS_CONNECTION_INVALID;
    if (connector->connection.state == CONNECTION_ENDED) {
        step->operation.status = STATUS_CONNECTION_ABORTED;
    } else if (operation_may_proceed(&step->operation)) {
        connector->was_answered = false;
        connector->is_connected = true;
        keep_disconnect_event(step);
        connection_confirm(&connector->connection);
    }
    return STATUS_SUCCESS;
}

static NTSTATUS complete_connect(struct step *step)
{
    if (!step->operation.object || !require_routine(step->operation.routine, "RequestCompletion"))
        return STATUS_INVALID_PARAMETER;
    return take_step(step, begin_complete_connect);
}

NTSTATUS NdkCompleteConnect(NDK_CONNECTOR *pNdkConnector,
                            NDK_FN_DISCONNECT_EVENT_CALLBACK DisconnectEvent,
                            PVOID DisconnectEventContext,
                            NDK_FN_REQUEST_COMPLETION RequestCompletion, PVOID RequestContext)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    return complete_connect(&(struct step){
        {object_require(&connector_kind, pNdkConnector), RequestCompletion, RequestContext},
        .on_disconnect = DisconnectEvent,
        .disconnect_context = DisconnectEventContext,
    });
}

NTSTATUS NdkCompleteConnectEx(NDK_CONNECTOR *pNdkConnector,
                              NDK_FN_DISCONNECT_EVENT_CALLBACK_EX DisconnectEvent,
                              PVOID DisconnectEventContext,
                              NDK_FN_REQUEST_COMPLETION RequestCompletion, PVOID RequestContext)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    return complete_connect(&(struct step){
        {object_require(&connector_kind, pNdkConnector), RequestCompletion, RequestContext},
        .on_disconnect_ex = DisconnectEvent,
        .disconnect_context = DisconnectEventContext,
    });
}

static NTSTATUS refuse_answer(const struct ndk_connector *connector)
{
    report_about(RULE_NDK_CONNECTION_STATE, &connector->object.row,
                 "%s got a connector that has no peer waiting for an answer", current_routine());
    return STATUS_CONNECTION_INVALID;
}

static NTSTATUS begin_accept(struct step *step)
{
    struct ndk_connector *connector = connector_in(step);
    NTSTATUS status = connector->was_offered ? check_qp_is_new(step->qp) : refuse_answer(connector);

    if (!NT_SUCCESS(status))
        return status;
    if (connector->connection.state == CONNECTION_ENDED) {
        step->operation.status = STATUS_CONNECTION_ABORTED;
    } else if (operation_may_proceed(&step->operation)) {
        step->operation.status = STATUS_PENDING;
        connector->was_offered = false;
        connector->set_up = completion_notice(&step->operation);
        keep_disconnect_event(step);
        object_depend(&connector->object, &step->qp->object);
        connection_accept(&connector->connection, &step->qp->qp, &step->params);
    }
    return STATUS_SUCCESS;
}

NTSTATUS NdkAccept(NDK_CONNECTOR *pNdkConnector, NDK_QP *pNdkQp, ULONG InboundReadLimit,
                   ULONG OutboundReadLimit, const VOID *pPrivateData, ULONG PrivateDataLength,
                   NDK_FN_DISCONNECT_EVENT_CALLBACK DisconnectEvent, PVOID DisconnectEventContext,
                   NDK_FN_REQUEST_COMPLETION RequestCompletion, PVOID RequestContext)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    struct step step = {
        {object_require(&connector_kind, pNdkConnector), RequestCompletion, RequestContext},
        pNdkQp,
        {{InboundReadLimit, OutboundReadLimit}, pPrivateData, PrivateDataLength},
        .on_disconnect = DisconnectEvent,
        .disconnect_context = DisconnectEventContext,
    };

    return is_valid_step(&step, false) ? take_step(&step, begin_accept) : STATUS_INVALID_PARAMETER;
}

NTSTATUS NdkAcceptEx(NDK_CONNECTOR *pNdkConnector, NDK_QP *pNdkQp, ULONG InboundReadLimit,
                     ULONG OutboundReadLimit, const VOID *pPrivateData, ULONG PrivateDataLength,
                     NDK_FN_DISCONNECT_EVENT_CALLBACK_EX DisconnectEvent,
                     PVOID DisconnectEventContext, NDK_FN_REQUEST_COMPLETION RequestCompletion,
                     PVOID RequestContext)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    struct step step = {
        {object_require(&connector_kind, pNdkConnector), RequestCompletion, RequestContext},
        pNdkQp,
        {{InboundReadLimit, OutboundReadLimit}, pPrivateData, PrivateDataLength},
        .on_disconnect_ex = DisconnectEvent,
        .disconnect_context = DisconnectEventContext,
    };

    return is_valid_step(&step, false) ? take_step(&step, begin_accept) : STATUS_INVALID_PARAMETER;
}

NTSTATUS NdkReject(NDK_CONNECTOR *pNdkConnector, const VOID *pPrivateData, ULONG PrivateDataLength)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    struct ndk_connector *connector = object_require(&connector_kind, pNdkConnector);
    const struct rdma_connect_params params = {.data = pPrivateData, .length = PrivateDataLength};

    if (!connector || !is_valid_data(&params, connector->object.nic->settings->max_callee_data))
        return STATUS_INVALID_PARAMETER;

    LOCKED(connector->object.lock);
    if (!connector->was_offered && !connector->was_answered)
        return refuse_answer(connector);
    connector->was_offered = connector->was_answered = false;
    if (connector->connection.state == CONNECTION_ENDED)
        return STATUS_CONNECTION_ABORTED;
    connection_reject(&connector->connection, &params);
    return STATUS_SUCCESS;
}
