/* Adapters. */
#include <ndis.h>

#include "ndk/kinds.h"
#include "verify/fault.h"

enum {
    LARGE_REQUEST_BYTES = 64 * 1024
};

static pthread_mutex_t drain_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t drained = PTHREAD_COND_INITIALIZER;

static ULONG flags_of(const struct device_settings *settings)
{
    return (settings->in_order_dma ? NDK_ADAPTER_FLAG_IN_ORDER_DMA_SUPPORTED : 0) |
           (settings->read_sink_required ? 0 : NDK_ADAPTER_FLAG_RDMA_READ_SINK_NOT_REQUIRED) |
           (settings->cq_moderation ? NDK_ADAPTER_FLAG_CQ_INTERRUPT_MODERATION_SUPPORTED : 0) |
           (settings->multi_engine ? NDK_ADAPTER_FLAG_MULTI_ENGINE_SUPPORTED : 0) |
           (settings->read_invalidate ? NDK_ADAPTER_FLAG_RDMA_READ_LOCAL_INVALIDATE_SUPPORTED : 0) |
           (settings->cq_resize ? NDK_ADAPTER_FLAG_CQ_RESIZE_SUPPORTED : 0) |
           (settings->loopback ? NDK_ADAPTER_FLAG_LOOPBACK_CONNECTIONS_SUPPORTED : 0);
}

static NDK_ADAPTER_INFO info_of(const struct ndk_adapter *adapter)
{
    const struct device_settings *settings = adapter->object.nic->settings;

    return (NDK_ADAPTER_INFO){
        .Version = adapter->version,
        .MaxRegistrationSize = settings->max_registration_size,
        .MaxWindowSize = settings->max_window_size,
        .FRMRPageCount = (ULONG)settings->fast_register_pages,
        .MaxInitiatorRequestSge = (ULONG)settings->max_initiator_sge,
        .MaxReceiveRequestSge = (ULONG)settings->max_receive_sge,
        .MaxReadRequestSge = (ULONG)settings->max_read_sge,
        .MaxTransferLength = (ULONG)settings->max_transfer_length,
        .MaxInlineDataSize = (ULONG)settings->max_inline_data,
        .MaxInboundReadLimit = (ULONG)settings->max_inbound_reads,
        .MaxOutboundReadLimit = (ULONG)settings->max_outbound_reads,
        .MaxReceiveQueueDepth = (ULONG)settings->max_receive_depth,
        .MaxInitiatorQueueDepth = (ULONG)settings->max_initiator_depth,
        .MaxSrqDepth = (ULONG)settings->max_srq_depth,
        .MaxCqDepth = (ULONG)settings->max_cq_depth,
        .LargeRequestThreshold = LARGE_REQUEST_BYTES,
        .MaxCallerData = (ULONG)settings->max_caller_data,
        .MaxCalleeData = (ULONG)settings->max_callee_data,
        .AdapterFlags = flags_of(settings),
        .RdmaTechnology = adapter->object.nic->technology,
    };
}

static NTSTATUS NdkQueryAdapterInfo(NDK_ADAPTER *pNdkAdapter, NDK_ADAPTER_INFO *pInfo,
                                    ULONG *pBufferSize)
{
    KERNEL_CALL(PASSIVE_LEVEL);
    struct ndk_adapter *adapter = object_require(&adapter_kind, pNdkAdapter);

    if (!adapter || !REQUIRE_POINTER(pBufferSize))
        return STATUS_INVALID_PARAMETER;

    bool fits = *pBufferSize >= sizeof *pInfo;
    if (fits && !REQUIRE_POINTER(pInfo))
        return STATUS_INVALID_PARAMETER;
    *pBufferSize = sizeof *pInfo;
    if (!fits)
        return STATUS_BUFFER_TOO_SMALL;
    *pInfo = info_of(adapter);
    adapter->object.nic->was_queried = true;
    return STATUS_SUCCESS;
}

static const NDK_ADAPTER_DISPATCH adapter_dispatch = {
    NdkQueryExtension,  NdkQueryAdapterInfo, NdkCreateCq, NdkCreatePd,   NdkCreateSharedEndpoint,
    NdkCreateConnector, NdkCreateListener,   NdkBuildLAM, NdkReleaseLAM,
};

const struct ndk_object_kind adapter_kind = {
    OBJECT_LEDGER("NDK adapter", "WskCloseNdkAdapter"),
    .type = NdkObjectTypeAdapter,
    .size = sizeof(struct ndk_adapter),
    .dispatch = &adapter_dispatch,
};

static void announce_drained(struct rdma_anchor *anchor)
{
    LOCKED(&drain_lock);
    CONTAINING_RECORD(anchor, struct ndk_adapter, object.anchor)->is_drained = true;
    wake_all(&drained);
}

NTSTATUS adapter_open(struct machine_device *device, NDK_VERSION version, NDK_ADAPTER **handle)
{
    const NDK_VERSION highest = {version.Major, version.Major == 1 ? 2 : 1};

    if (version.Major < 1 || version.Major > 2 || version.Minor > highest.Minor) {
        report_refusal("%s got NDKPI version %u.%u; there are 1.0 to 1.2, 2.0 and 2.1",
                       current_routine(), version.Major, version.Minor);
        return NDIS_STATUS_BAD_VERSION;
    }

    struct rdma_nic *nic = fault_injected() ? NULL : nic_of(device);
    struct ndk_adapter *adapter = nic ? object_new_adapter(&adapter_kind, nic, highest) : NULL;
    if (!adapter)
        return STATUS_INSUFFICIENT_RESOURCES;
    adapter->object.anchor.on_last = announce_drained;
    *handle = (NDK_ADAPTER *)&adapter->object.interface;
    return STATUS_SUCCESS;
}

/* Another thread may yet close what is open, so this gives up only after a while. */
static bool await_drained(struct ndk_adapter *adapter)
{
    uint64_t patience = machine_settings->close_timeout_ms * MILLISECOND;
    uint64_t deadline = monotonic_nanoseconds() + patience;

    LOCKED(&drain_lock);
    while (!adapter->is_drained) {
        if (monotonic_nanoseconds() >= deadline) {
            if (adapter->open_objects)
                return false;
            deadline = NEVER;
        }
        wait_until(&drained, &drain_lock, deadline);
    }
    return true;
}

struct endless_close {
    const struct ndk_adapter *adapter;
    struct finding finding;
};

static void note_open_object(struct ledger_row *row, void *context)
{
    struct endless_close *endless = context;
    const struct ndk_object *object = (const struct ndk_object *)row;

    if (row->key.kind->discard == object_discard && object->adapter == endless->adapter &&
        !object->is_closing)
        finding_note(&endless->finding, row->opened_at, "this %s is open", row->key.kind->name);
}

static void report_endless_close(struct ndk_adapter *adapter)
{
    struct endless_close endless = {adapter};

    finding_begin(&endless.finding, RULE_NDK_ENDLESS_CLOSE,
                  "%s would wait for ever: %zu of the adapter's objects %s still open",
                  current_routine(), adapter->open_objects,
                  adapter->open_objects == 1 ? "is" : "are");
    ledger_each(note_open_object, &endless);
    finding_submit(&endless.finding);
}

void adapter_close(NDK_ADAPTER *handle)
{
    struct ndk_adapter *adapter = object_require(&adapter_kind, handle);

    if (!adapter || !object_begin_close(&adapter->object))
        return;
    anchor_release(&adapter->object.anchor);
    /*
     * The IRQL has been reported already. In a callback, the wait would be for that very callback.
     */
    if (current_thread.irql >= DISPATCH_LEVEL)
        return;
    deferred_wait_begin();
    bool is_drained = await_drained(adapter);
    deferred_wait_end();
    if (is_drained)
        object_end(&adapter->object);
    else
        report_endless_close(adapter);
}
