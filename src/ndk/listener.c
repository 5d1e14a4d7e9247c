/* Listeners and shared endpoints: the objects that hold an address for several connections. */
#include "ndk/kinds.h"
#include "ndk/sockaddr.h"

struct listening {
    struct ndk_operation operation;
    struct rdma_address address;
};

static struct rdma_connection *admit(struct rdma_endpoint *endpoint)
{
    struct ndk_endpoint *listener = CONTAINING_RECORD(endpoint, struct ndk_endpoint, endpoint);

    return listener->is_paused || listener->object.is_closing ? NULL : connector_admit(listener);
}

static NTSTATUS finish_listening(struct ndk_operation *operation)
{
    struct ndk_endpoint *listener = (struct ndk_endpoint *)operation->object;

    if (!NT_SUCCESS(operation->status))
        return operation->status;
    if (listener->endpoint.nic)
        return STATUS_INVALID_DEVICE_STATE;
    listener->endpoint.admit = admit;
    return endpoint_open(&listener->endpoint, listener->object.nic,
                         &((struct listening *)operation)->address);
}

static NTSTATUS NdkListen(NDK_LISTENER *pNdkListener, const SOCKADDR *pAddress, ULONG AddressLength,
                          NDK_FN_REQUEST_COMPLETION RequestCompletion, PVOID RequestContext)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    struct listening listening = {
        {object_require(&listener_kind, pNdkListener), RequestCompletion, RequestContext,
         .finish = finish_listening},
    };

    if (!listening.operation.object || !REQUIRE_ROUTINE(RequestCompletion))
        return STATUS_INVALID_PARAMETER;

    NTSTATUS status = address_import(&listening.address, pAddress, AddressLength, "pAddress");
    if (!NT_SUCCESS(status))
        return status;
    operation_may_proceed(&listening.operation);
    return operation_complete(&listening.operation, sizeof listening);
}

static VOID NdkControlConnectEvents(NDK_LISTENER *pNdkListener, BOOLEAN Pause)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    struct ndk_endpoint *listener = object_require(&listener_kind, pNdkListener);

    if (listener) {
        LOCKED(listener->object.lock);
        listener->is_paused = Pause;
    }
}

static NTSTATUS export_address(struct ndk_endpoint *holder, SOCKADDR *address, ULONG *length)
{
    if (!holder)
        return STATUS_INVALID_PARAMETER;

    LOCKED(holder->object.lock);
    return address_export(holder->endpoint.nic ? &holder->endpoint.address : NULL, address, length);
}

static NTSTATUS NdkGetListenerLocalAddress(NDK_LISTENER *pNdkListener, PSOCKADDR pAddress,
                                           ULONG *pAddressLength)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    return export_address(object_require(&listener_kind, pNdkListener), pAddress, pAddressLength);
}

static NTSTATUS NdkGetSharedEndpointLocalAddress(NDK_SHARED_ENDPOINT *pNdkSharedEndpoint,
                                                 PSOCKADDR pAddress, ULONG *pAddressLength)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    return export_address(object_require(&shared_endpoint_kind, pNdkSharedEndpoint), pAddress,
                          pAddressLength);
}

static void destroy_endpoint(struct ndk_object *object)
{
    endpoint_close(&((struct ndk_endpoint *)object)->endpoint);
}

CLOSE_SLOT(NdkCloseListener, listener_kind)
CLOSE_SLOT(NdkCloseSharedEndpoint, shared_endpoint_kind)

static const NDK_LISTENER_DISPATCH listener_dispatch = {
    NdkCloseListener,           NdkQueryExtension,       NdkListen,
    NdkGetListenerLocalAddress, NdkControlConnectEvents,
};

static const NDK_SHARED_ENDPOINT_DISPATCH shared_endpoint_dispatch = {
    NdkCloseSharedEndpoint,
    NdkQueryExtension,
    NdkGetSharedEndpointLocalAddress,
};

const struct ndk_object_kind listener_kind = {
    OBJECT_LEDGER("listener", "NdkCloseListener"),
    .type = NdkObjectTypeListener,
    .size = sizeof(struct ndk_endpoint),
    .dispatch = &listener_dispatch,
    .destroy = destroy_endpoint,
};

const struct ndk_object_kind shared_endpoint_kind = {
    OBJECT_LEDGER("shared endpoint", "NdkCloseSharedEndpoint"),
    .type = NdkObjectTypeSharedEndpoint,
    .size = sizeof(struct ndk_endpoint),
    .dispatch = &shared_endpoint_dispatch,
    .destroy = destroy_endpoint,
};

NTSTATUS NdkCreateListener(NDK_ADAPTER *pNdkAdapter, NDK_FN_CONNECT_EVENT_CALLBACK ConnectEvent,
                           PVOID ConnectEventContext, NDK_FN_CREATE_COMPLETION CreateCompletion,
                           PVOID RequestContext, NDK_LISTENER **ppNdkListener)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    struct ndk_creation creation = {object_require(&adapter_kind, pNdkAdapter), CreateCompletion,
                                    RequestContext, ppNdkListener};

    if (!creation_is_valid(&creation) || !REQUIRE_ROUTINE(ConnectEvent))
        return STATUS_INVALID_PARAMETER;

    struct ndk_endpoint *listener = creation_begin(&creation, &listener_kind);
    if (listener) {
        listener->on_connect = ConnectEvent;
        listener->context = ConnectEventContext;
    }
    return creation_end(&creation);
}

NTSTATUS NdkCreateSharedEndpoint(NDK_ADAPTER *pNdkAdapter, const SOCKADDR *pAddress,
                                 ULONG AddressLength, NDK_FN_CREATE_COMPLETION CreateCompletion,
                                 PVOID RequestContext, NDK_SHARED_ENDPOINT **ppNdkSharedEndpoint)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    struct ndk_creation creation = {object_require(&adapter_kind, pNdkAdapter), CreateCompletion,
                                    RequestContext, ppNdkSharedEndpoint};
    struct rdma_address address;

    if (!creation_is_valid(&creation))
        return STATUS_INVALID_PARAMETER;

    NTSTATUS status = address_import(&address, pAddress, AddressLength, "pAddress");
    if (!NT_SUCCESS(status))
        return status;

    struct ndk_endpoint *shared = creation_begin(&creation, &shared_endpoint_kind);
    if (shared) {
        LOCKED(shared->object.lock);
        creation.operation.status = endpoint_open(&shared->endpoint, shared->object.nic, &address);
    }
    return creation_end(&creation);
}
