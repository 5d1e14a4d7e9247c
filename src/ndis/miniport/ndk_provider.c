#include "ndis/miniport/ndk_provider.h"

#include <stdlib.h>

#include "ke/object/process.h"
#include "ndis/adapter.h"
#include "ndis/header.h"
#include "verify/fault.h"

/* A miniport may answer several opens with one NDK_ADAPTER. */
struct opened_adapter {
    struct ledger_row row;
    struct ndis_adapter *adapter; /* NULL once that has given up waiting */
    unsigned opens;
};

static const struct ledger_kind opened_kind = {
    .name = "miniport's NDK adapter",
    .release = "WskCloseNdkAdapter",
    .opened = "opened",
    .closed = "closed",
};

struct ndis_adapter *ndk_provider_on(const struct machine_device *device)
{
    struct ndis_adapter *adapter = ndis_adapter_on(device);

    return adapter && adapter->driver && adapter->driver->ndk.OpenNDKAdapterHandler ? adapter
                                                                                    : NULL;
}

static bool admit_open(struct ndis_adapter *adapter)
{
    LOCKED(&memory_lock);
    if (!adapter_is_up(adapter) || !adapter->ndk_enabled) {
        report_refusal("the miniport of %s has %s", adapter->device->settings->name,
                       adapter->attributes.has_ndk ? "NDK disabled" : "set no NDK attributes");
        return false;
    }
    adapter->ndk_adapters++;
    return true;
}

static NDIS_STATUS call_open(struct ndis_adapter *adapter, NDK_VERSION version,
                             NDK_ADAPTER **opened)
{
    OPEN_NDK_ADAPTER_HANDLER handler = adapter->driver->ndk.OpenNDKAdapterHandler;
    NDIS_OPEN_NDK_ADAPTER_PARAMETERS parameters = {version, NDIS_DEFAULT_SWITCH_ID,
                                                   NDIS_DEFAULT_VPORT_ID};
    MINIPORT_ROUTINE(adapter, "OpenNDKAdapterHandler", handler);
    NDIS_STATUS status = handler(context_of(adapter), &parameters, opened);

    if (status != NDIS_STATUS_SUCCESS || (*opened && is_live_memory(*opened, sizeof **opened)))
        return status;
    report_handler(RULE_NDIS_BAD_PROVIDER, handler,
                   "OpenNDKAdapterHandler succeeded, but gave %p for the adapter", (void *)*opened);
    return NDIS_STATUS_FAILURE;
}

static void record_open(struct ndis_adapter *adapter, const NDK_ADAPTER *handle)
{
    LOCKED(&memory_lock);
    struct opened_adapter *opened = ledger_find(&opened_kind, handle);

    if (!opened && !((opened = ledger_new(&opened_kind, sizeof *opened)) &&
                     ledger_open(&opened->row, handle, 0)))
        stop_exhausted("an NDK adapter");
    opened->adapter = adapter;
    opened->opens++;
}

NTSTATUS ndk_provider_open(struct ndis_adapter *adapter, NDK_VERSION version, NDK_ADAPTER **opened)
{
    NDK_ADAPTER *handle = NULL;

    if (!admit_open(adapter))
        return NDIS_STATUS_ADAPTER_NOT_READY;

    NDIS_STATUS status =
        fault_injected() ? NDIS_STATUS_RESOURCES : call_open(adapter, version, &handle);
    if (status != NDIS_STATUS_SUCCESS) {
        count_down(&adapter->ndk_adapters);
        return status;
    }
    record_open(adapter, handle);
    *opened = handle;
    return STATUS_SUCCESS;
}

static struct ndis_adapter *record_close(const NDK_ADAPTER *handle)
{
    LOCKED(&memory_lock);
    struct opened_adapter *opened = ledger_require(&opened_kind, handle);

    if (opened && --opened->opens == 0)
        ledger_close(&opened->row);
    return opened ? opened->adapter : NULL;
}

static void call_close(struct ndis_adapter *adapter, NDK_ADAPTER *handle)
{
    MINIPORT_ROUTINE(adapter, "CloseNDKAdapterHandler",
                     adapter->driver->ndk.CloseNDKAdapterHandler);
    adapter->driver->ndk.CloseNDKAdapterHandler(context_of(adapter), handle);
}

bool ndk_provider_close(NDK_ADAPTER *handle)
{
    if (!ledger_find(&opened_kind, handle) && !ledger_find_closed(&opened_kind, handle))
        return false;

    struct ndis_adapter *adapter = record_close(handle);
    if (adapter) {
        call_close(adapter, handle);
        count_down(&adapter->ndk_adapters);
    }
    return true;
}

static void abandon(struct ledger_row *row, void *adapter)
{
    struct opened_adapter *opened = (struct opened_adapter *)row;

    if (row->key.kind != &opened_kind || opened->adapter != adapter)
        return;
    report_about(RULE_NDK_ENDLESS_CLOSE, row,
                 "disabling NDK would wait for ever: a consumer has had no WskCloseNdkAdapter");
    row->leak_reported = true;
    opened->adapter->ndk_adapters -= opened->opens;
    opened->adapter = NULL;
}

void ndk_provider_disable(struct ndis_adapter *adapter)
{
    {
        LOCKED(&memory_lock);
        adapter->ndk_enabled = false;
    }
    if (await_zero(&adapter->ndk_adapters, "NDK adapters to be closed"))
        return;

    LOCKED(&memory_lock);
    ledger_each(abandon, adapter);
}

NDIS_STATUS NdisMNetPnPEvent(NDIS_HANDLE MiniportAdapterHandle,
                             PNET_PNP_EVENT_NOTIFICATION NetPnPEventNotification)
{
    static const struct ndis_versioned_type type = {
        "NET_PNP_EVENT_NOTIFICATION",
        NDIS_OBJECT_TYPE_DEFAULT,
        {0, NDIS_SIZEOF_NET_PNP_EVENT_NOTIFICATION_REVISION_1,
         NDIS_SIZEOF_NET_PNP_EVENT_NOTIFICATION_REVISION_2},
    };

    KERNEL_CALL(PASSIVE_LEVEL);
    struct ndis_adapter *adapter = ndis_adapter_require_active(MiniportAdapterHandle);

    if (!adapter || !header_require(NetPnPEventNotification, &type))
        return NDIS_STATUS_INVALID_PARAMETER;

    NET_PNP_EVENT_CODE event = NetPnPEventNotification->NetPnPEvent.NetEvent;
    if (event != NetEventNDKEnable && event != NetEventNDKDisable) {
        report_limit("%s takes only the NDK events here, and not event %d", current_routine(),
                     event);
        return NDIS_STATUS_NOT_SUPPORTED;
    }
    if (!adapter->attributes.has_ndk) {
        report(RULE_NDIS_MISSING_ATTRIBUTES,
               "%s got an NDK event, but MiniportInitializeEx set no NDK attributes",
               current_routine());
        return NDIS_STATUS_NOT_SUPPORTED;
    }
    if (event == NetEventNDKDisable) {
        ndk_provider_disable(adapter);
        return NDIS_STATUS_SUCCESS;
    }

    LOCKED(&memory_lock);
    adapter->ndk_enabled = true;
    return NDIS_STATUS_SUCCESS;
}
