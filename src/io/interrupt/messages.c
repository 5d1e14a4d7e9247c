/* The MSI-X table is kept here, above the buses, which only say which entry has fired. */
#include "io/interrupt/messages.h"

#include "io/device.h"
#include "io/interrupt/interrupt.h"

struct table_entry {
    bool is_redirected;
    uint8_t message; /* if it is */
    bool is_masked;
    bool is_pending;
};

/* Taken before the lock of the vectors. */
static pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER;
static struct table_entry tables[SETTINGS_MAX_DEVICES][BUS_MAX_TABLE_SIZE];

void messages_reset(const struct machine_device *device)
{
    size_t count = bus_of(device)->resources(device).table_size;

    LOCKED(&table_lock);
    memset(tables[device->index], 0, count * sizeof **tables);
}

static void fire(const struct machine_device *device, unsigned index, unsigned granted)
{
    struct table_entry *entry = &tables[device->index][index];
    unsigned message = entry->is_redirected ? entry->message : index;

    entry->is_pending = entry->is_masked;
    if (!entry->is_masked)
        interrupt_signal(device, message < granted ? message : 0, true);
}

void messages_route(const struct machine_device *device, unsigned message, bool asserted)
{
    struct bus_resources has = device_resources(device);

    LOCKED(&table_lock);
    if (!has.messages)
        interrupt_signal(device, 0, asserted);
    else if (has.table_size)
        fire(device, message, has.messages);
    else
        interrupt_signal(device, message % has.messages, true);
}

NTSTATUS msi_x_set_entry(const struct machine_device *device, ULONG entry, ULONG message)
{
    struct bus_resources has = device_resources(device);

    if (entry >= has.table_size || message >= has.messages)
        return STATUS_INVALID_PARAMETER;

    LOCKED(&table_lock);
    tables[device->index][entry].is_redirected = true;
    tables[device->index][entry].message = (uint8_t)message;
    return STATUS_SUCCESS;
}

NTSTATUS msi_x_mask_entry(const struct machine_device *device, ULONG entry, bool mask)
{
    struct bus_resources has = device_resources(device);

    if (entry >= has.table_size || !has.messages)
        return STATUS_INVALID_PARAMETER;

    LOCKED(&table_lock);
    tables[device->index][entry].is_masked = mask;
    if (tables[device->index][entry].is_pending)
        fire(device, entry, has.messages);
    return STATUS_SUCCESS;
}
