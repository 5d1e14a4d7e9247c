/* The device tree: the machine's devices, and below them the children that drivers report. */
#include <stdio.h>
#include <utlist.h>

#include "io/irp/file.h"
#include "io/pnp/notification.h"
#include "io/text.h"

static const struct ledger_kind node_kind = {.name = "device node"};

static struct pnp_node *roots;
static unsigned node_count;

static struct pnp_node *add_node(struct pnp_node **siblings, struct io_device_object *pdo)
{
    OWNED_BY(NULL);
    struct pnp_node *node = ledger_create(&node_kind, sizeof *node);

    if (!node)
        return NULL;
    node->pdo = pdo;
    node->number = node_count++;
    pdo->node = node;
    pdo->is_stopped = true;
    pdo->object.Flags |= DO_BUS_ENUMERATED_DEVICE;
    DL_APPEND(*siblings, node);
    return node;
}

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

    struct pnp_node *node = NT_SUCCESS(status) ? add_node(&roots, device_object_from(pdo)) : NULL;
    if (!node)
        return false;
    pdo->Flags = DO_BUS_ENUMERATED_DEVICE | DO_DEVICE_HAS_NAME | DO_POWER_PAGABLE;
    snprintf(node->instance, sizeof node->instance, "PCI\\%s", device->settings->name);
    node->device = node->pdo->function = device;
    node->pdo->row.leak_reported = true; /* it is the machine's */
    pdo_set(device, pdo);
    return true;
}

bool pdos_start(void)
{
    struct io_driver *bus_driver = driver_create("pci");
    struct machine_device *device;

    roots = NULL;
    node_count = 0;
    pnp_turns_start();
    notifications_start();
    file_set_end_hook(pnp_file_closed);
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

struct pnp_node *node_add_child(struct pnp_node *parent, struct io_device_object *pdo)
{
    LOCKED(&io_lock);
    struct pnp_node *child = add_node(&parent->children, pdo);

    if (!child)
        return NULL;
    snprintf(child->instance, sizeof child->instance, "UNKNOWN\\%u", child->number);
    child->parent = parent;
    pdo->function = parent->pdo->function;
    object_retain(pdo->header);
    return child;
}

void node_drop_child(struct pnp_node *child)
{
    LOCKED(&io_lock);
    DL_DELETE(child->parent->children, child);
    child->pdo->node = NULL;
    object_release(child->pdo->header);
    ledger_close(&child->row);
}

struct pnp_node *node_next_within(const struct pnp_node *node, const struct pnp_node *top)
{
    LOCKED(&io_lock);
    if (node->children)
        return node->children;
    while (node != top && !node->next)
        node = node->parent;
    return node == top ? NULL : node->next;
}

struct pnp_node *node_next(const struct pnp_node *node)
{
    return node ? node_next_within(node, NULL) : roots;
}

struct pnp_node *node_first_leaf(struct pnp_node *node)
{
    while (node->children)
        node = node->children;
    return node;
}

struct pnp_node *node_next_upwards(const struct pnp_node *node, const struct pnp_node *top)
{
    return node == top ? NULL : node->next ? node_first_leaf(node->next) : node->parent;
}

struct pnp_node *node_below(const DEVICE_OBJECT *object)
{
    LOCKED(&io_lock);
    const struct io_device_object *device = device_object_find(object);

    while (device && device->lower)
        device = device->lower;
    return device ? device->node : NULL;
}

struct pnp_node *node_require(const DEVICE_OBJECT *pdo)
{
    return device_require(pdo) ? device_object_from((PDEVICE_OBJECT)pdo)->node : NULL;
}
