#include "machine/gate.h"

enum {
    COMMAND = offsetof(PCI_COMMON_HEADER, Command)
};

/* A stop does not cut the device off: it ran until now, so a late access is the driver's fault. */
void gate_enable(struct machine_device *device, bool enable)
{
    USHORT command = enable ? PCI_ENABLE_MEMORY_SPACE | PCI_ENABLE_BUS_MASTER : 0;

    if (enable)
        device->is_cut_off = false;
    device->bus->write_config(device, COMMAND, &command, sizeof command);
}

void gate_write_config(struct machine_device *device, uint32_t offset, const void *from,
                       uint32_t length)
{
    if (COMMAND - offset < length)
        device->is_cut_off = !(((const UCHAR *)from)[COMMAND - offset] & PCI_ENABLE_BUS_MASTER);
    device->bus->write_config(device, offset, from, length);
}

bool gate_allows_dma(const struct machine_device *device)
{
    if (!device->is_cut_off)
        return true;
    report_refusal("%s cannot reach memory: the driver has cleared its bus-master bit",
                   device->settings->name);
    return false;
}
