/* An adapter follows the system to sleep, back to work, and off. */
#include "ndis/miniport/life.h"
#include "ndis/miniport/request.h"
#include "ndis/queues/shared_memory.h"

static bool request_power(struct ndis_adapter *adapter, NDIS_DEVICE_POWER_STATE state)
{
    return request_set(adapter, OID_PNP_SET_POWER, &state, sizeof state) == NDIS_STATUS_SUCCESS;
}

static void fall_asleep(struct ndis_adapter *adapter)
{
    if (!adapter_is_up(adapter) || adapter->is_asleep)
        return;
    adapter->resumes_running = adapter->state == ADAPTER_RUNNING;
    if (adapter->attributes.manages_power ||
        has_attribute(adapter, NDIS_MINIPORT_ATTRIBUTES_NO_HALT_ON_SUSPEND)) {
        if (!has_attribute(adapter, NDIS_MINIPORT_ATTRIBUTES_NO_PAUSE_ON_SUSPEND))
            adapter_pause(adapter, NDIS_PAUSE_LOW_POWER);
        adapter->is_powered_down = request_power(adapter, NdisDeviceStateD3);
    } else {
        adapter_stop(adapter, NdisHaltDevicePoweredDown);
    }
    adapter->is_asleep = true;
}

static void wake_up(struct ndis_adapter *adapter)
{
    if (!adapter->is_asleep)
        return;
    adapter->is_asleep = false;
    if (adapter->state == ADAPTER_HALTED) {
        adapter_start(adapter);
        return;
    }
    /* A miniport that failed to power down is still in D0, and need not expect to be told so. */
    if (adapter->is_powered_down)
        request_power(adapter, NdisDeviceStateD0);
    if (adapter->resumes_running)
        adapter_restart(adapter);
}

static void call_shutdown(struct ndis_adapter *adapter)
{
    MINIPORT_ROUTINE(adapter, "MiniportShutdownEx", handlers_of(adapter)->ShutdownHandlerEx);
    handlers_of(adapter)->ShutdownHandlerEx(context_of(adapter), NdisShutdownPowerOff);
}

/* No halt and no unload follow a shutdown, so nothing that the miniport has is a leak. */
static void shut_down(struct ndis_adapter *adapter)
{
    if (!adapter_is_up(adapter))
        return;
    adapter->state = ADAPTER_SHUTTING_DOWN;
    call_shutdown(adapter);
    adapter->state = ADAPTER_SHUT_DOWN;
    adapter->driver->object->DriverUnload = NULL;

    LOCKED(&memory_lock);
    blocks_excuse_providers(adapter);
    if (adapter->dma)
        ledger_excuse_leaks_of(adapter->dma);
    ledger_excuse_leaks_of(adapter);
}

void adapter_set_power(struct ndis_adapter *adapter, SYSTEM_POWER_STATE state)
{
    if (state == PowerSystemWorking)
        wake_up(adapter);
    else if (state == PowerSystemShutdown)
        shut_down(adapter);
    else
        fall_asleep(adapter);
}
