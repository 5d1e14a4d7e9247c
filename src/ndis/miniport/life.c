/* Initialising and halting an adapter. */
#include "ndis/miniport/life.h"

#include "machine/bus.h"
#include "ndis/miniport/ndk_provider.h"
#include "ndis/miniport/owner_requests.h"
#include "ndis/miniport/request.h"
#include "ndis/queues/shared_memory.h"

static NDIS_STATUS call_initialize(struct ndis_adapter *adapter)
{
    const struct machine_device *device = adapter->device;
    NDIS_PORT_AUTHENTICATION_PARAMETERS authentication = {
        {NDIS_OBJECT_TYPE_DEFAULT, 1, sizeof authentication},
        NdisPortControlStateUncontrolled,
        NdisPortControlStateUncontrolled,
        NdisPortAuthorized,
        NdisPortAuthorized,
    };
    NDIS_PCI_DEVICE_CUSTOM_PROPERTIES pci = {
        {NDIS_OBJECT_TYPE_DEFAULT, 2, sizeof pci},
        .MaxInterruptMessages = bus_of(device)->resources(device).messages,
    };
    NDIS_MINIPORT_INIT_PARAMETERS parameters = {
        {NDIS_OBJECT_TYPE_MINIPORT_INIT_PARAMETERS, 1, sizeof parameters},
        .AllocatedResources =
            adapter->resources ? &adapter->resources->List[0].PartialResourceList : NULL,
        .MiniportAddDeviceContext = adapter->add_device_context,
        .IfIndex = (NET_IFINDEX)device->settings->interface,
        .NetLuid = luid_of(device),
        .DefaultPortAuthStates = &authentication,
        .PciDeviceCustomProperties = &pci,
    };
    MINIPORT_ROUTINE(adapter, "MiniportInitializeEx", handlers_of(adapter)->InitializeHandlerEx);

    return handlers_of(adapter)->InitializeHandlerEx(adapter, adapter->driver->context,
                                                     &parameters);
}

static void report_leftovers(struct ndis_adapter *adapter)
{
    LOCKED(&memory_lock);
    adapter->state = ADAPTER_HALTED;
    if (adapter->dma)
        ledger_report_leaks_of(adapter->dma);
    adapter->dma = NULL;
    adapter->interrupt = NULL;
    adapter->ndk_enabled = false;
    blocks_disown(&adapter->default_queue);
    ledger_report_leaks_of(adapter);
}

static void call_halt(struct ndis_adapter *adapter, NDIS_HALT_ACTION action)
{
    MINIPORT_ROUTINE(adapter, "MiniportHaltEx", handlers_of(adapter)->HaltHandlerEx);
    handlers_of(adapter)->HaltHandlerEx(context_of(adapter), action);
}

static void halt(struct ndis_adapter *adapter, NDIS_HALT_ACTION action)
{
    await_zero(&adapter->allocations_pending, "shared memory to be delivered");
    await_zero(&adapter->returns_running, "lists to be returned");
    adapter->state = ADAPTER_HALTING;
    if (adapter->attributes.registration.Header.Type) /* or else there is no context to give */
        call_halt(adapter, action);
    report_leftovers(adapter);
}

static NDIS_STATUS initialise(struct ndis_adapter *adapter)
{
    adapter->attributes = (struct ndis_adapter_attributes){0};
    adapter->state = ADAPTER_INITIALISING;

    NDIS_STATUS status = call_initialize(adapter);
    if (status != NDIS_STATUS_SUCCESS) {
        report_leftovers(adapter);
        return NT_SUCCESS(status) ? NDIS_STATUS_FAILURE : status;
    }
    if (!adapter->attributes.general.Header.Type) {
        report_handler(RULE_NDIS_MISSING_ATTRIBUTES, handlers_of(adapter)->InitializeHandlerEx,
                       "MiniportInitializeEx succeeded without setting the general attributes");
        halt(adapter, NdisHaltDeviceInitializationFailed);
        return NDIS_STATUS_FAILURE;
    }
    adapter->state = ADAPTER_PAUSED;
    return NDIS_STATUS_SUCCESS;
}

void adapter_notify(struct ndis_adapter *adapter, NDIS_DEVICE_PNP_EVENT event, void *buffer,
                    ULONG length)
{
    MINIPORT_DEVICE_PNP_EVENT_NOTIFY *handler = handlers_of(adapter)->DevicePnPEventNotifyHandler;
    NET_DEVICE_PNP_EVENT notice = {{NDIS_OBJECT_TYPE_DEFAULT, 1, sizeof notice},
                                   NDIS_DEFAULT_PORT_NUMBER,
                                   event,
                                   buffer,
                                   length};

    if (!adapter_is_up(adapter))
        return;

    MINIPORT_ROUTINE(adapter, "MiniportDevicePnPEventNotify", handler);
    handler(context_of(adapter), &notice);
}

static void create_switch(struct ndis_adapter *adapter)
{
    NDIS_NIC_SWITCH_PARAMETERS parameters = {
        {NDIS_OBJECT_TYPE_DEFAULT, NDIS_NIC_SWITCH_PARAMETERS_REVISION_1,
         NDIS_SIZEOF_NIC_SWITCH_PARAMETERS_REVISION_1},
        .SwitchType = NdisNicSwitchTypeExternal,
    };

    if (request_method(adapter, OID_NIC_SWITCH_CREATE_SWITCH, &parameters, sizeof parameters) ==
        NDIS_STATUS_SUCCESS)
        return;
    adapter->attributes.is_sriov = false;
    adapter->attributes.vports = 0;
}

static void delete_switch(struct ndis_adapter *adapter)
{
    NDIS_NIC_SWITCH_DELETE_SWITCH_PARAMETERS parameters = {
        {NDIS_OBJECT_TYPE_DEFAULT, 1, sizeof parameters}};

    request_set(adapter, OID_NIC_SWITCH_DELETE_SWITCH, &parameters, sizeof parameters);
}

NDIS_STATUS adapter_start(struct ndis_adapter *adapter)
{
    NDIS_POWER_PROFILE profile = NdisPowerProfileAcOnLine;
    NDIS_STATUS status = initialise(adapter);

    if (status != NDIS_STATUS_SUCCESS)
        return status;
    adapter_notify(adapter, NdisDevicePnPEventPowerProfileChanged, &profile, sizeof profile);
    if (adapter->attributes.is_sriov)
        create_switch(adapter);
    adapter_restart(adapter);
    request_packet_filter(adapter, adapter->attributes.general.SupportedPacketFilters &
                                       (NDIS_PACKET_TYPE_DIRECTED | NDIS_PACKET_TYPE_MULTICAST |
                                        NDIS_PACKET_TYPE_BROADCAST));
    return NDIS_STATUS_SUCCESS;
}

void adapter_stop(struct ndis_adapter *adapter, NDIS_HALT_ACTION action)
{
    if (!adapter_is_up(adapter))
        return;
    if (adapter->upper)
        adapter->upper->events->unbind(adapter->upper);
    ndk_provider_disable(adapter);
    owners_close(adapter);
    if (!adapter->is_asleep)
        request_packet_filter(adapter, 0);
    adapter_pause(adapter, NDIS_PAUSE_MINIPORT_DEVICE_REMOVE);
    if (adapter->attributes.is_sriov)
        delete_switch(adapter);
    halt(adapter, action);
}
