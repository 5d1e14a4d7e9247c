/* The device tree: a node and a physical device object for each of the machine's devices. */
#include "io/pnp/pnp.h"
#include "io/text.h"

static struct pnp_node nodes[SETTINGS_MAX_DEVICES];

static bool create_pdo(struct io_driver *bus_driver, struct machine_device *device)
{
    SCOPED_TEXT text = text_printf("\\Device\\NTPNP_PCI%04zu", device->index);
    UNICODE_STRING name;
    PDEVICE_OBJECT pdo;

    if (!unicode_from_text(&name, text))
        return false;

    NTSTATUS status =
        IoCreateDevice(&bus_driver->object, 0, &name, FILE_DEVICE_UNKNOWN, 0, FALSE, &pdo);
    free(name.Buffer);
    if (!NT_SUCCESS(status))
        return false;
    pdo->Flags = DO_BUS_ENUMERATED_DEVICE | DO_DEVICE_HAS_NAME | DO_POWER_PAGABLE;
    nodes[device->index] = (struct pnp_node){device, device_object_from(pdo)};
    nodes[device->index].pdo->row.leak_reported = true; /* it is the machine's */
    nodes[device->index].pdo->is_stopped = true;
    pdo_set(device, pdo);
    return true;
}

bool pdos_start(void)
{
    struct io_driver *bus_driver = driver_create("pci");
    struct machine_device *device;

    memset(nodes, 0, sizeof nodes);
    if (!bus_driver)
        return false;
    bus_driver->object.MajorFunction[IRP_MJ_PNP] = bus_dispatch_pnp;
    bus_driver->object.MajorFunction[IRP_MJ_POWER] = bus_dispatch_power;
    for (size_t i = 0; (device = device_at(i)); i++) {
        if (!create_pdo(bus_driver, device))
            return false;
    }
    return true;
}

struct pnp_node *node_at(size_t index)
{
    return device_at(index) ? &nodes[index] : NULL;
}

struct pnp_node *node_require(const DEVICE_OBJECT *pdo)
{
    const struct machine_device *device = device_require(pdo);

    return device ? &nodes[device->index] : NULL;
}
