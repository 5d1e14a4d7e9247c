/* What the plug-and-play manager knows of a device. */
#include <wdmguid.h>

#include "io/pnp/pnp.h"
#include "io/registry/registry.h"
#include "io/text.h"

struct answer {
    void *buffer;
    ULONG room;
    PULONG length;
};

static NTSTATUS give_bytes(struct answer to, const void *bytes, size_t length)
{
    *to.length = (ULONG)length;
    if (to.room < length)
        return STATUS_BUFFER_TOO_SMALL;
    if (!require_pointer(to.buffer, length, "PropertyBuffer"))
        return STATUS_INVALID_PARAMETER;
    memcpy(to.buffer, bytes, length);
    return STATUS_SUCCESS;
}

static NTSTATUS give_number(struct answer to, ULONG number)
{
    return give_bytes(to, &number, sizeof number);
}

/* A list of one string ends with a second terminator. */
static NTSTATUS give_text(struct answer to, const char *text, bool is_list)
{
    size_t size;
    PWCH wide = text ? wide_from_text(text, strlen(text) + is_list, &size) : NULL;
    NTSTATUS status =
        wide ? give_bytes(to, wide, size + sizeof *wide) : STATUS_INSUFFICIENT_RESOURCES;

    free(wide);
    return status;
}

static NTSTATUS give_hardware_id(struct answer to, const struct machine_device *device)
{
    PCI_COMMON_HEADER header;

    bus_move_config(device, false, PCI_WHICHSPACE_CONFIG, &header, 0, sizeof header);

    SCOPED_TEXT id = text_printf("PCI\\VEN_%04X&DEV_%04X&SUBSYS_%04X%04X&REV_%02X", header.VendorID,
                                 header.DeviceID, header.u.type0.SubSystemID,
                                 header.u.type0.SubVendorID, header.RevisionID);
    return give_text(to, id, true);
}

static NTSTATUS give_key_name(struct answer to, const struct machine_device *device)
{
    SCOPED_TEXT name = text_printf(DRIVER_KEY_NAME, device->index);

    return give_text(to, name, false);
}

NTSTATUS IoGetDeviceProperty(PDEVICE_OBJECT DeviceObject, DEVICE_REGISTRY_PROPERTY DeviceProperty,
                             ULONG BufferLength, PVOID PropertyBuffer, PULONG ResultLength)
{
    KERNEL_CALL(PASSIVE_LEVEL);
    const struct pnp_node *node = node_require(DeviceObject);
    struct answer to = {PropertyBuffer, BufferLength, ResultLength};

    if (!node || !REQUIRE_POINTER(ResultLength))
        return STATUS_INVALID_DEVICE_REQUEST;
    *ResultLength = 0;
    switch (DeviceProperty) {
    case DevicePropertyDeviceDescription:
        return give_text(to, node->device->settings->name, false);
    case DevicePropertyHardwareID:
        return give_hardware_id(to, node->device);
    case DevicePropertyDriverKeyName:
        return give_key_name(to, node->device);
    case DevicePropertyPhysicalDeviceObjectName:
        return give_text(to, node->pdo->name, false);
    case DevicePropertyEnumeratorName:
        return give_text(to, "PCI", false);
    case DevicePropertyBusTypeGuid:
        return give_bytes(to, &GUID_BUS_TYPE_PCI, sizeof(GUID));
    case DevicePropertyLegacyBusType:
        return give_number(to, PCIBus);
    case DevicePropertyBusNumber:
        return give_number(to, 0);
    case DevicePropertyAddress:
        return give_number(to, pci_address(node->device));
    default:
        return (unsigned)DeviceProperty <= DevicePropertyUINumber ? STATUS_OBJECT_NAME_NOT_FOUND
                                                                  : STATUS_INVALID_PARAMETER_2;
    }
}
