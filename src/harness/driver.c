/* The test plays the system that takes a driver through its life. */
#include <pinion.h>

#include "io/loader.h"
#include "io/pnp/pnp.h"
#include "ke/work/worker.h"

NTSTATUS pinion_load_driver(const char *name, PDRIVER_INITIALIZE entry, PDRIVER_OBJECT *driver)
{
    KERNEL_CALL(PASSIVE_LEVEL);
    struct io_driver *loaded;

    if (!REQUIRE_POINTER(name) || !require_pointer((void *)entry, 0, "entry") ||
        (driver && !REQUIRE_POINTER(driver)))
        return STATUS_INVALID_PARAMETER;

    NTSTATUS status = *name && !strchr(name, '\\') ? driver_load(name, entry, &loaded)
                                                   : STATUS_OBJECT_NAME_INVALID;
    if (driver)
        *driver = NT_SUCCESS(status) ? &loaded->object : NULL;
    return status;
}

static struct io_driver *require_loaded(const DRIVER_OBJECT *object)
{
    struct io_driver *driver = driver_require(object);

    if (!driver || driver_is_loaded(object))
        return driver;
    report(RULE_STALE_OBJECT, "%s got a driver that the test does not have loaded",
           current_routine());
    return NULL;
}

NTSTATUS pinion_unload_driver(PDRIVER_OBJECT driver)
{
    KERNEL_CALL(PASSIVE_LEVEL);
    struct io_driver *loaded = require_loaded(driver);

    return loaded ? driver_unload(loaded) : STATUS_INVALID_PARAMETER;
}

static NTSTATUS end_start(NTSTATUS status)
{
    ledger_device_is_starting = false;
    if (!NT_SUCCESS(status))
        drivers_check_removals();
    return status;
}

NTSTATUS pinion_add_device(PDRIVER_OBJECT driver, PDEVICE_OBJECT device)
{
    KERNEL_CALL(PASSIVE_LEVEL);
    struct io_driver *loaded = require_loaded(driver);
    struct pnp_node *node = node_require(device);

    ledger_device_is_starting = true;
    return end_start(loaded && node ? pnp_add(loaded, node) : STATUS_INVALID_PARAMETER);
}

static NTSTATUS change(NTSTATUS (*step)(struct pnp_node *), const DEVICE_OBJECT *device)
{
    struct pnp_node *node = node_require(device);

    return node ? step(node) : STATUS_INVALID_PARAMETER;
}

NTSTATUS pinion_start_device(PDEVICE_OBJECT device)
{
    KERNEL_CALL(PASSIVE_LEVEL);
    ledger_device_is_starting = true;
    return end_start(change(pnp_start, device));
}

NTSTATUS pinion_stop_device(PDEVICE_OBJECT device)
{
    KERNEL_CALL(PASSIVE_LEVEL);
    return change(pnp_stop, device);
}

NTSTATUS pinion_remove_device(PDEVICE_OBJECT device)
{
    KERNEL_CALL(PASSIVE_LEVEL);
    NTSTATUS status = change(pnp_remove, device);

    drivers_check_removals();
    return status;
}

NTSTATUS pinion_unplug_device(PDEVICE_OBJECT device)
{
    KERNEL_CALL(PASSIVE_LEVEL);
    return change(pnp_unplug, device);
}

PDEVICE_OBJECT pinion_child_device(PDEVICE_OBJECT device, size_t index)
{
    KERNEL_CALL(PASSIVE_LEVEL);
    work_drain(); /* for the relations that a driver has invalidated */
    LOCKED(&io_lock);
    const struct pnp_node *node = node_require(device);

    for (node = node ? node->children : NULL; node; node = node->next) {
        if (!node->is_missing && !index--)
            return &node->pdo->object;
    }
    return NULL;
}

NTSTATUS pinion_set_power(PDEVICE_OBJECT device, SYSTEM_POWER_STATE state)
{
    KERNEL_CALL(PASSIVE_LEVEL);
    struct pnp_node *node = node_require(device);

    return node ? power_set_system_state(node, state) : STATUS_INVALID_PARAMETER;
}
