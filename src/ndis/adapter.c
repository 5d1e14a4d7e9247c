#include "ndis/adapter.h"

#include <stdlib.h>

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
    for (struct ndis_frame *frame; (frame = adapter->frames); free(frame))
        adapter->frames = frame->next;
    for (struct ndis_held_list *held; (held = adapter->held); free(held))
        adapter->held = held->next;
    for (struct ndis_status *status; (status = adapter->statuses); free(status))
        adapter->statuses = status->next;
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

struct ndis_adapter *ndis_adapter_create(struct machine_device *device,
                                         struct miniport_driver *driver)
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

struct ndis_adapter *ndis_adapter_on(const struct machine_device *device)
{
    LOCKED(&memory_lock);
    return hosted_adapters[device->index] ? hosted_adapters[device->index]
                                          : bare_adapters[device->index];
}

struct ndis_adapter *ndis_adapter_next(const struct ndis_adapter *previous)
{
    struct ndis_adapter *adapter = NULL;
    const struct machine_device *device;

    for (size_t i = previous ? previous->device->index + 1 : 0; !adapter && (device = device_at(i));
         i++)
        adapter = ndis_adapter_on(device);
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

struct ndis_binding *adapter_hold_upper(struct ndis_adapter *adapter)
{
    LOCKED(&memory_lock);
    adapter->upper_calls += adapter->upper != NULL;
    return adapter->upper;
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
