/* Device interfaces: symbolic links that an application finds by their class. */
#include <utlist.h>

#include "io/names.h"
#include "io/pnp/pnp.h"
#include "io/text.h"
#include "verify/fault.h"

#define INTERFACE_TAG '  pP'

struct device_interface {
    struct ledger_row row;
    GUID class;
    bool enabled;
    struct device_interface *next;
    char name[];
};

/* A registration outlasts its driver, as on Windows. */
static const struct ledger_kind interface_kind = {.name = "device interface"};

static struct device_interface *find_named(const char *name, struct pnp_node **owner)
{
    struct device_interface *interface;

    for (size_t i = 0; (*owner = node_at(i)); i++) {
        LL_FOREACH((*owner)->interfaces, interface)
        {
            if (strcasecmp(interface->name, name) == 0)
                return interface;
        }
    }
    return NULL;
}

static bool add_interface(struct pnp_node *node, const GUID *class, const char *name)
{
    struct pnp_node *owner;

    LOCKED(&io_lock);
    if (find_named(name, &owner))
        return true;

    size_t size = strlen(name) + 1;
    struct device_interface *interface = ledger_new(&interface_kind, sizeof *interface + size);
    if (!interface || !ledger_open(&interface->row, interface, 0)) {
        free(interface);
        return false;
    }
    interface->class = *class;
    memcpy(interface->name, name, size);
    LL_APPEND(node->interfaces, interface);
    return true;
}

static char *link_name(const struct pnp_node *node, const GUID *class, const char *reference)
{
    const UCHAR *tail = class->Data4;

    return text_printf("\\??\\PCI#%s#{%08x-%04x-%04x-%02x%02x-%02x%02x%02x%02x%02x%02x}%s%s",
                       node->device->settings->name, class->Data1, class->Data2, class->Data3,
                       tail[0], tail[1], tail[2], tail[3], tail[4], tail[5], tail[6], tail[7],
                       *reference ? "\\" : "", reference);
}

static bool copy_to_pool(PUNICODE_STRING to, const char *text)
{
    UNICODE_STRING made;

    if (!unicode_from_text(&made, text))
        return false;
    *to = made;
    to->Buffer = ExAllocatePoolWithTag(PagedPool, made.MaximumLength, INTERFACE_TAG);
    if (to->Buffer)
        memcpy(to->Buffer, made.Buffer, made.MaximumLength);
    free(made.Buffer);
    return to->Buffer;
}

NTSTATUS IoRegisterDeviceInterface(PDEVICE_OBJECT PhysicalDeviceObject,
                                   const GUID *InterfaceClassGuid, PUNICODE_STRING ReferenceString,
                                   PUNICODE_STRING SymbolicLinkName)
{
    KERNEL_CALL(PASSIVE_LEVEL);
    struct pnp_node *node = node_require(PhysicalDeviceObject);
    SCOPED_TEXT reference = text_from_optional(ReferenceString);

    if (!node || !REQUIRE_POINTER(InterfaceClassGuid) || !REQUIRE_POINTER(SymbolicLinkName) ||
        (reference && strpbrk(reference, "/\\")))
        return STATUS_INVALID_DEVICE_REQUEST;

    SCOPED_TEXT name = reference ? link_name(node, InterfaceClassGuid, reference) : NULL;
    if (name && !fault_injected() && add_interface(node, InterfaceClassGuid, name) &&
        copy_to_pool(SymbolicLinkName, name))
        return STATUS_SUCCESS;
    *SymbolicLinkName = (UNICODE_STRING){0};
    return STATUS_INSUFFICIENT_RESOURCES;
}

static NTSTATUS enable(const struct pnp_node *node, struct device_interface *interface)
{
    SCOPED_TEXT target = text_printf("%s%s", node->pdo->name, strchr(interface->name, '}') + 1);
    NTSTATUS status =
        target ? name_add(interface->name, NULL, target) : STATUS_INSUFFICIENT_RESOURCES;

    interface->enabled = NT_SUCCESS(status);
    return status;
}

static NTSTATUS disable(struct device_interface *interface)
{
    if (!interface->enabled)
        return STATUS_OBJECT_NAME_NOT_FOUND;
    name_remove(interface->name);
    interface->enabled = false;
    return STATUS_SUCCESS;
}

NTSTATUS IoSetDeviceInterfaceState(PUNICODE_STRING SymbolicLinkName, BOOLEAN Enable)
{
    KERNEL_CALL(PASSIVE_LEVEL);
    SCOPED_TEXT name = text_from_unicode(SymbolicLinkName);
    struct pnp_node *node;

    LOCKED(&io_lock);
    struct device_interface *interface = name ? find_named(name, &node) : NULL;
    if (!interface)
        return STATUS_OBJECT_NAME_NOT_FOUND;
    if (!Enable)
        return disable(interface);
    return interface->enabled ? STATUS_OBJECT_NAME_EXISTS : enable(node, interface);
}

char *interface_find(const GUID *interface_class)
{
    const struct device_interface *interface;
    const struct pnp_node *node;

    LOCKED(&io_lock);
    for (size_t i = 0; (node = node_at(i)); i++) {
        LL_FOREACH(node->interfaces, interface)
        {
            if (interface->enabled && IsEqualGUID(&interface->class, interface_class))
                return strdup(interface->name);
        }
    }
    return NULL;
}

void interfaces_disable(struct pnp_node *node)
{
    struct device_interface *interface;

    LOCKED(&io_lock);
    LL_FOREACH(node->interfaces, interface)
    disable(interface);
}
