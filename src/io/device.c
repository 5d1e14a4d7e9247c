#include "io/device.h"

#include "io/pnp.h"
#include "io/text.h"

static struct node nodes[SETTINGS_MAX_DEVICES];

static bool create_pdo(struct driver *bus_driver, struct device *device)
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
    nodes[device->index] = (struct node){device, device_object_from(pdo)};
    nodes[device->index].pdo->row.leak_reported = true; /* it is the machine's */
    nodes[device->index].pdo->is_stopped = true;
    return true;
}

bool pdos_start(void)
{
    struct driver *bus_driver = driver_create("pci");
    struct device *device;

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

PDEVICE_OBJECT pdo_of(const struct device *device)
{
    return &nodes[device->index].pdo->object;
}

struct node *node_at(size_t index)
{
    return device_at(index) ? &nodes[index] : NULL;
}

struct device *device_of(const DEVICE_OBJECT *pdo)
{
    for (size_t i = 0; node_at(i); i++) {
        if (&nodes[i].pdo->object == pdo)
            return nodes[i].device;
    }
    return NULL;
}

static void report_no_pdo(const DEVICE_OBJECT *object)
{
    const struct device_object *own = device_object_find(object);

    if (own)
        report_about(RULE_BAD_POINTER, &own->row,
                     "%s needs the physical device object that AddDevice got, but got one that a "
                     "driver created",
                     current_routine());
    else
        report(RULE_BAD_POINTER, "%s needs a physical device object, but got %s", current_routine(),
               object ? "something else" : "NULL");
}

struct device *device_require(const DEVICE_OBJECT *pdo)
{
    struct device *device = device_of(pdo);

    if (!device)
        report_no_pdo(pdo);
    return device;
}

struct node *node_require(const DEVICE_OBJECT *pdo)
{
    const struct device *device = device_require(pdo);

    return device ? &nodes[device->index] : NULL;
}

NTSTATUS IoGetDeviceNumaNode(PDEVICE_OBJECT Pdo, PUSHORT NodeNumber)
{
    KERNEL_CALL(APC_LEVEL);
    const struct device *device = device_require(Pdo);

    if (!device || !REQUIRE_POINTER(NodeNumber))
        return STATUS_INVALID_PARAMETER;
    *NodeNumber = (USHORT)device->settings->node;
    return STATUS_SUCCESS;
}
