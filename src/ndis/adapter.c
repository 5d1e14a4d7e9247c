#include "ndis/adapter.h"

#include <stdlib.h>

#include "io/device.h"
#include "ndis/dma.h"
#include "ndis/receive.h"
#include "ndis/status.h"

/* By device. A bare adapter lasts until shutdown, and a miniport's hides it. */
static struct ndis_adapter *bare_adapters[SETTINGS_MAX_DEVICES];
static struct ndis_adapter *hosted_adapters[SETTINGS_MAX_DEVICES];

static struct ndis_adapter **slot_of(const struct ndis_adapter *adapter)
{
    return &(adapter->driver ? hosted_adapters : bare_adapters)[adapter->device->index];
}

static void discard_adapter(struct ledger_row *row)
{
    *slot_of((struct ndis_adapter *)row) = NULL;
}

static void forget_adapter(struct ledger_row *row)
{
    struct ndis_adapter *adapter = (struct ndis_adapter *)row;

    owners_forget(adapter);
    received_forget(adapter);
    statuses_forget(adapter);
    free(adapter->raw_resources);
    free(adapter->resources);
}

const struct ledger_kind ndis_adapter_kind = {
    .name = "NDIS adapter",
    .opened = "created",
    .closed = "removed",
    .discard = discard_adapter,
    .forget = forget_adapter,
};

struct ndis_adapter *ndis_adapter_create(struct device *device, struct miniport_driver *driver)
{
    LOCKED(&memory_lock);
    struct ndis_adapter *adapter = ledger_new(&ndis_adapter_kind, sizeof *adapter);

    if (!adapter)
        return NULL;
    adapter->device = device;
    adapter->driver = driver;
    if (!*slot_of(adapter) && (adapter->binding = binding_open(adapter))) {
        if (ledger_open(&adapter->client.row, adapter, 0))
            return *slot_of(adapter) = adapter;
        ledger_close(&adapter->binding->client.row);
    }
    free(adapter);
    return NULL;
}

void ndis_adapter_end(struct ndis_adapter *adapter)
{
    LOCKED(&memory_lock);
    *slot_of(adapter) = NULL;
    deferred_cancel(&adapter->return_later);
    ledger_close(&adapter->binding->client.row);
    ledger_close(&adapter->client.row);
}

struct ndis_adapter *ndis_adapter_on(const struct device *device)
{
    LOCKED(&memory_lock);
    return hosted_adapters[device->index] ? hosted_adapters[device->index]
                                          : bare_adapters[device->index];
}

struct ndis_adapter *ndis_adapter_next(const struct ndis_adapter *previous)
{
    struct ndis_adapter *adapter = NULL;
    const struct device *device;

    for (size_t i = previous ? previous->device->index + 1 : 0; !adapter && (device = device_at(i));
         i++)
        adapter = ndis_adapter_on(device);
    return adapter;
}

struct ndis_adapter *ndis_adapter_for(struct device *device)
{
    static const NDIS_SG_DMA_DESCRIPTION dma = {.Flags = NDIS_SG_DMA_64_BIT_ADDRESS,
                                                .MaximumPhysicalMapping = 64 * 1024};

    LOCKED(&memory_lock);
    struct ndis_adapter *adapter = ndis_adapter_on(device);
    if (adapter || !(adapter = ndis_adapter_create(device, NULL)))
        return adapter;

    AS_PARTS(); /* no driver has it to deregister */
    if (!ndis_dma_open(adapter, &dma)) {
        ndis_adapter_end(adapter);
        return NULL;
    }
    adapter->fdo = pdo_of(device);
    adapter->state = ADAPTER_RUNNING;
    adapter->attributes = (struct adapter_attributes){
        .registration.AttributeFlags = NDIS_MINIPORT_ATTRIBUTES_BUS_MASTER,
        .queues = (ULONG)device->settings->queues,
        .vports = (ULONG)device->settings->vports,
        .is_sriov = device->settings->vports > 0,
    };
    return adapter;
}

struct ndis_adapter *ndis_adapter_require(NDIS_HANDLE handle)
{
    return ledger_require(&ndis_adapter_kind, handle);
}

struct ndis_adapter *ndis_adapter_require_active(NDIS_HANDLE handle)
{
    struct ndis_adapter *adapter = ndis_adapter_require(handle);

    if (!adapter || adapter->state != ADAPTER_HALTED)
        return adapter;
    report_wrong_state(adapter);
    return NULL;
}

static const char *state_name(const struct ndis_adapter *adapter)
{
    static const char *const names[] = {"halted",     "initialising",  "paused",
                                        "restarting", "running",       "pausing",
                                        "halting",    "shutting down", "shut down"};

    return names[adapter->state];
}

void report_wrong_state(const struct ndis_adapter *adapter)
{
    report(RULE_NDIS_WRONG_STATE, "%s was called while the adapter is %s", current_routine(),
           state_name(adapter));
}

void expect_initialising(const struct ndis_adapter *adapter)
{
    if (adapter->driver && adapter->state != ADAPTER_INITIALISING)
        report(RULE_NDIS_WRONG_CONTEXT, "%s belongs in MiniportInitializeEx, but the adapter is %s",
               current_routine(), state_name(adapter));
}
