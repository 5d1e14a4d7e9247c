/* Connectors: their events, what they know of the peer, and their end. */
#include "ndk/connector.h"

#include "ndk/sockaddr.h"

static struct ndk_connector *connector_of(struct rdma_connection *connection)
{
    return CONTAINING_RECORD(connection, struct ndk_connector, connection);
}

static void call_connect_event(struct ndk_notice *notice, NTSTATUS status)
{
    struct ndk_endpoint *listener = notice->context;

    (void)status;
    if (listener->object.is_closing) {
        object_drop(notice->object);
        return;
    }

    DRIVER_CALLBACK("NDK connect event", listener->on_connect);
    listener->on_connect(listener->context, (NDK_CONNECTOR *)&notice->object->interface);
}

static void call_disconnect_event(struct ndk_notice *notice, NTSTATUS reason)
{
    const struct ndk_connector *connector = (struct ndk_connector *)notice->object;

    if (connector->on_disconnect) {
        DRIVER_CALLBACK("NDK disconnect event", connector->on_disconnect);
        connector->on_disconnect(notice->context);
    } else if (connector->on_disconnect_ex) {
        DRIVER_CALLBACK("NDK disconnect event", connector->on_disconnect_ex);
        connector->on_disconnect_ex(notice->context, (ULONG)reason);
    }
}

static void on_offered(struct rdma_connection *connection)
{
    connector_of(connection)->was_offered = true;
    notice_raise(&connector_of(connection)->offer, STATUS_SUCCESS);
}

static void on_set_up(struct rdma_connection *connection, NTSTATUS status)
{
    struct ndk_connector *connector = connector_of(connection);

    connector->is_connected = NT_SUCCESS(status) && connection->is_passive;
    connector->was_answered = NT_SUCCESS(status) && !connection->is_passive;
    /* A consumer whose accept has failed may still reject, as when it fails inline. */
    connector->was_offered = !NT_SUCCESS(status) && connection->is_passive;
    notice_raise(&connector->set_up, status);
}

static void on_peer_left(struct rdma_connection *connection, NTSTATUS reason)
{
    notice_raise(&connector_of(connection)->peer_left, reason);
}

static void on_disconnected(struct rdma_connection *connection, NTSTATUS status)
{
    notice_raise(&connector_of(connection)->disconnected, status);
}

static void prepare(struct ndk_connector *connector)
{
    static const struct rdma_connection_events events = {on_offered, on_set_up, on_peer_left,
                                                         on_disconnected};

    connector->connection.nic = connector->object.nic;
    connector->connection.events = &events;
    connector->peer_left = (struct ndk_notice){&connector->object, .call = call_disconnect_event};
}

struct rdma_connection *connector_admit(struct ndk_endpoint *listener)
{
    struct ndk_connector *connector = object_new(&connector_kind, &listener->object);

    if (!connector)
        return NULL;
    prepare(connector);
    connector->offer =
        (struct ndk_notice){&connector->object, .context = listener, .call = call_connect_event};
    /* The thread that is running now may be the peer's, and has nothing to do with it. */
    connector->object.row.routine = "this listener's connect event";
    connector->object.row.opened_at = listener->object.row.opened_at;
    return &connector->connection;
}

/* Some adapters cannot tell how much was sent, and report all that could have been. */
static ULONG private_data_size(const struct rdma_connection *connection)
{
    const struct device_settings *settings = connection->nic->settings;
    uint64_t room = connection->is_passive ? settings->max_caller_data : settings->max_callee_data;

    return (ULONG)max(connection->heard.length, settings->pad_private_data ? room : 0);
}

static NTSTATUS NdkGetConnectionData(NDK_CONNECTOR *pNdkConnector, ULONG *pInboundReadLimit,
                                     ULONG *pOutboundReadLimit, PVOID pPrivateData,
                                     ULONG *pPrivateDataLength)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    struct ndk_connector *connector = object_require(&connector_kind, pNdkConnector);

    if (!connector || !REQUIRE_POINTER(pPrivateDataLength) ||
        (pInboundReadLimit && !REQUIRE_POINTER(pInboundReadLimit)) ||
        (pOutboundReadLimit && !REQUIRE_POINTER(pOutboundReadLimit)) ||
        (*pPrivateDataLength &&
         !require_pointer(pPrivateData, *pPrivateDataLength, "pPrivateData")))
        return STATUS_INVALID_PARAMETER;

    LOCKED(connector->object.lock);
    const struct rdma_connection *connection = &connector->connection;
    ULONG size = private_data_size(connection);
    ULONG room = *pPrivateDataLength;

    if (!connection->has_heard)
        return STATUS_CONNECTION_INVALID;
    if (pInboundReadLimit)
        *pInboundReadLimit = connection->reads.inbound;
    if (pOutboundReadLimit)
        *pOutboundReadLimit = connection->reads.outbound;
    if (pPrivateData)
        memcpy(pPrivateData, connection->heard.bytes, min(room, size));
    *pPrivateDataLength = size;
    return pPrivateData && room < size ? STATUS_BUFFER_TOO_SMALL : STATUS_SUCCESS;
}

static NTSTATUS export_address(NDK_CONNECTOR *handle, bool of_peer, SOCKADDR *address,
                               ULONG *length)
{
    struct ndk_connector *connector = object_require(&connector_kind, handle);

    if (!connector)
        return STATUS_INVALID_PARAMETER;

    LOCKED(connector->object.lock);
    const struct rdma_connection *connection = &connector->connection;
    if (connection->state == CONNECTION_NEW)
        return STATUS_CONNECTION_INVALID;
    return address_export(of_peer ? &connection->peer : &connection->local, address, length);
}

static NTSTATUS NdkGetLocalAddress(NDK_CONNECTOR *pNdkConnector, PSOCKADDR pAddress,
                                   ULONG *pAddressLength)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    return export_address(pNdkConnector, false, pAddress, pAddressLength);
}

static NTSTATUS NdkGetPeerAddress(NDK_CONNECTOR *pNdkConnector, PSOCKADDR pAddress,
                                  ULONG *pAddressLength)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    return export_address(pNdkConnector, true, pAddress, pAddressLength);
}

static NTSTATUS begin_disconnect(struct ndk_connector *connector,
                                 const struct ndk_operation *operation)
{
    LOCKED(connector->object.lock);
    if (!connector->is_connected)
        return STATUS_CONNECTION_INVALID;
    connector->is_connected = false;
    if (connector->connection.state == CONNECTION_ENDED)
        return STATUS_CONNECTION_ABORTED;
    connector->disconnected = completion_notice(operation);
    return connection_disconnect(&connector->connection);
}

static NTSTATUS NdkDisconnect(NDK_CONNECTOR *pNdkConnector,
                              NDK_FN_REQUEST_COMPLETION RequestCompletion, PVOID RequestContext)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    struct ndk_connector *connector = object_require(&connector_kind, pNdkConnector);

    if (!connector || !REQUIRE_ROUTINE(RequestCompletion))
        return STATUS_INVALID_PARAMETER;

    struct ndk_operation operation = {&connector->object, RequestCompletion, RequestContext};
    operation.status = begin_disconnect(connector, &operation);
    return complete_unless_pending(&operation);
}

static void stop_connector(struct ndk_object *object)
{
    connection_close(&((struct ndk_connector *)object)->connection);
}

static void destroy_connector(struct ndk_object *object)
{
    endpoint_close(&((struct ndk_connector *)object)->own_endpoint);
}

CLOSE_SLOT(NdkCloseConnector, connector_kind)

static const NDK_CONNECTOR_DISPATCH connector_dispatch = {
    NdkCloseConnector,  NdkQueryExtension, NdkConnect,    NdkConnectWithSharedEndpoint,
    NdkCompleteConnect, NdkAccept,         NdkReject,     NdkGetConnectionData,
    NdkGetLocalAddress, NdkGetPeerAddress, NdkDisconnect, NdkCompleteConnectEx,
    NdkAcceptEx,
};

const struct ndk_object_kind connector_kind = {
    OBJECT_LEDGER("connector", "NdkCloseConnector"),
    .type = NdkObjectTypeConnector,
    .size = sizeof(struct ndk_connector),
    .dispatch = &connector_dispatch,
    .stop = stop_connector,
    .destroy = destroy_connector,
};

NTSTATUS NdkCreateConnector(NDK_ADAPTER *pNdkAdapter, NDK_FN_CREATE_COMPLETION CreateCompletion,
                            PVOID RequestContext, NDK_CONNECTOR **ppNdkConnector)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    struct ndk_creation creation = {object_require(&adapter_kind, pNdkAdapter), CreateCompletion,
                                    RequestContext, ppNdkConnector};

    if (!creation_is_valid(&creation))
        return STATUS_INVALID_PARAMETER;

    struct ndk_connector *connector = creation_begin(&creation, &connector_kind);
    if (connector)
        prepare(connector);
    return creation_end(&creation);
}
