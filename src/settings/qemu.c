#include "settings/qemu.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

/* The virtio ids are those of version 1.0. A legacy device would go round the IOMMU. */
static const struct qemu_model models[] = {
    {"virtio-net-pci", 0x1AF4, 0x1041, QEMU_NETWORK, ""},
    {"virtio-serial-pci", 0x1AF4, 0x1043, QEMU_SERIAL_PORTS, ""},
    {"virtio-rng-pci", 0x1AF4, 0x1044, QEMU_NOTHING, ""},
    {"ivshmem-plain", 0x1AF4, 0x1110, QEMU_MEMORY, ""},
    {"e1000", 0x8086, 0x100E, QEMU_NETWORK, ""},
    {"e1000-82544gc", 0x8086, 0x100C, QEMU_NETWORK, ""},
    {"e1000-82545em", 0x8086, 0x100F, QEMU_NETWORK, ""},
    {"e1000e", 0x8086, 0x10D3, QEMU_NETWORK, ""},
    {"i82557b", 0x8086, 0x1229, QEMU_NETWORK, ""},
    {"i82559er", 0x8086, 0x1209, QEMU_NETWORK, ""},
    {"i82801", 0x8086, 0x2449, QEMU_NETWORK, ""},
    {"rtl8139", 0x10EC, 0x8139, QEMU_NETWORK, ""},
    {"ne2k_pci", 0x10EC, 0x8029, QEMU_NETWORK, ""},
    {"pcnet", 0x1022, 0x2000, QEMU_NETWORK, ""},
    {"tulip", 0x1011, 0x0019, QEMU_NETWORK, ""},
    {"vmxnet3", 0x15AD, 0x07B0, QEMU_NETWORK, ""},
    {"pci-serial", 0x1B36, 0x0002, QEMU_SERIAL_LINE, ""},
    {"nvme", 0x1B36, 0x0010, QEMU_DISK, ",serial=pinion"},
    /* Left alone, it cuts addresses to 28 bits in silence. `address_bits` makes that a finding. */
    {"edu", 0x1234, 0x11E8, QEMU_NOTHING, ",dma_mask=0xffffffffffffffff"},
    {NULL},
};

const struct qemu_model *qemu_model_for(const struct pci_id *id)
{
    for (const struct qemu_model *model = models; model->name; model++) {
        if (model->vendor == id->vendor && model->device == id->device)
            return model;
    }
    return NULL;
}

bool qemu_is_automatic(const struct device_settings *device)
{
    return strcmp(device->qemu, "auto") == 0;
}

/* QEMU also knows virtio-net-pci as virtio-net. */
static bool is_named(const struct qemu_model *model, const char *name)
{
    size_t length = strlen(name);

    return strncmp(model->name, name, length) == 0 &&
           (!model->name[length] || strcmp(model->name + length, "-pci") == 0);
}

struct qemu_model qemu_model_of(const struct device_settings *device)
{
    const struct qemu_model *model = qemu_model_for(&device->pci_id);

    if (is_real(device) || strcmp(device->qemu, "off") == 0)
        return (struct qemu_model){0};
    if (qemu_is_automatic(device))
        return model ? *model : (struct qemu_model){0};
    for (model = models; model->name; model++) {
        if (is_named(model, device->qemu))
            return *model;
    }
    return (struct qemu_model){device->qemu, .properties = ""};
}

static bool is_name(const char *text)
{
    size_t length = 0;

    while (isalnum((unsigned char)text[length]) ||
           (length && text[length] && strchr("-_.", text[length])))
        length++;
    return length && length < SETTINGS_NAME_SIZE && !text[length] && strcmp(text, "help") != 0;
}

bool parse_qemu_model(const char *text, char name[SETTINGS_NAME_SIZE])
{
    snprintf(name, SETTINGS_NAME_SIZE, "%s",
             strcasecmp(text, "auto") == 0  ? "auto"
             : strcasecmp(text, "off") == 0 ? "off"
                                            : text);
    return is_name(text);
}

bool qemu_add_property(struct device_settings *device, const char *name, const char *value,
                       const char *origin, struct settings_error *error)
{
    static const char *const reserved[] = {
        "driver", "bus", "addr", "iommu_platform", "disable-legacy", "disable-modern", NULL};
    char *list = device->qemu_properties;
    size_t used = strlen(list);

    if (!is_name(name))
        return settings_fail(error, origin, "'%.200s' is no name for a property of QEMU's", name);
    for (const char *const *own = reserved; *own; own++) {
        if (strcasecmp(name, *own) == 0)
            return settings_fail(
                error, origin,
                "qemu.%s is Pinion's to set, so that the device stays behind the IOMMU", name);
    }
    if (used + strlen(name) + 2 * strlen(value) + sizeof ",=" > SETTINGS_PROPERTIES_SIZE)
        return settings_fail(error, origin,
                             "the properties of a QEMU device have at most %d characters in all",
                             SETTINGS_PROPERTIES_SIZE / 2);

    char *end = list + used + sprintf(list + used, ",%s=", name);
    for (; *value; value++) {
        if (*value == ',')
            *end++ = ','; /* QEMU reads two as one that is part of the value */
        *end++ = *value;
    }
    *end = '\0';
    return true;
}

bool qemu_check_model(const struct device_settings *device, struct settings_error *error)
{
    /* These take physical addresses as data, or have the host do their accesses. */
    static const char *const unsafe[] = {
        "virtio-balloon", "virtio-mem", "virtio-pmem", "virtio-iommu", "pvscsi",
        "vhost-",         "vfio-",      "x-pci-proxy", "xen",          NULL};

    if (is_real(device) && !qemu_is_automatic(device) && strcmp(device->qemu, "off") != 0)
        return settings_fail(error, "machine", "%s has both vfio and qemu; set one to off",
                             device->name);
    for (const char *const *start = unsafe; *start; start++) {
        if (strncmp(device->qemu, *start, strlen(*start)) == 0)
            return settings_fail(
                error, "machine",
                "%s cannot be QEMU's %s, which would reach memory without the IOMMU", device->name,
                device->qemu);
    }
    return true;
}
