#include "settings/qemu.h"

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
