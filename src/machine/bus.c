#include "machine/bus.h"

#include <string.h>
#include <sys/param.h>

enum window_kind {
    LOW_MEMORY,
    HIGH_MEMORY,
    PORTS,
    WINDOW_KINDS
};

static const struct window {
    uint64_t start;
    uint64_t end;
    uint64_t alignment;
} windows[] = {
    /* The hole below 4 GiB, short of where the interrupt controllers would be. */
    [LOW_MEMORY] = {0xC0000000, 0xFE000000, PAGE_SIZE},
    /* Above any RAM. */
    [HIGH_MEMORY] = {1ULL << 45, 1ULL << 46, PAGE_SIZE},
    /* With gaps, so that an access past the end of one BAR does not land in the next. */
    [PORTS] = {BUS_FIRST_PORT, BUS_PORTS, 512},
};

static uint64_t used[WINDOW_KINDS];

void bus_forget_bars(void)
{
    memset(used, 0, sizeof used);
}

bool bus_place_bar(struct bus_bar *bar)
{
    enum window_kind kind = bar->is_ports ? PORTS : bar->is_64_bit ? HIGH_MEMORY : LOW_MEMORY;
    const struct window *window = &windows[kind];
    uint64_t start = ALIGN_UP_BY(window->start + used[kind], MAX(bar->length, window->alignment));

    if (start > window->end || bar->length > window->end - start)
        return false;
    used[kind] = start + bar->length - window->start;
    bar->start = start;
    return true;
}

void bus_grant_interrupts(struct bus_resources *has, unsigned offered,
                          const struct device_settings *settings)
{
    has->messages = MIN(offered, settings->max_messages);
    has->has_line = has->has_pin && !has->messages;
}

bool bus_find_bar(uint64_t address, bool is_port, struct bar_location *found)
{
    for (size_t i = 0; (found->device = device_at(i)); i++) {
        struct bus_resources has = bus_of(found->device)->resources(found->device);

        for (found->bar = 0; found->bar < BUS_BARS; found->bar++) {
            const struct bus_bar *bar = &has.bars[found->bar];

            found->offset = address - bar->start;
            found->room = bar->length - found->offset;
            if (bar->is_ports == is_port && found->offset < bar->length)
                return true;
        }
    }
    return false;
}

uint8_t bus_find_capability(const struct machine_device *device, uint8_t id)
{
    const int most = 48; /* as many as fit, in case the list has a loop */
    PCI_CAPABILITIES_HEADER at = {0};
    USHORT status;

    device->bus->read_config(device, offsetof(PCI_COMMON_HEADER, Status), &status, sizeof status);
    if (status & PCI_STATUS_CAPABILITIES_LIST)
        device->bus->read_config(device, offsetof(PCI_COMMON_HEADER, u.type0.CapabilitiesPtr),
                                 &at.Next, 1);
    for (int seen = 0; at.Next && seen < most; seen++) {
        uint8_t offset = at.Next & 0xFC;

        device->bus->read_config(device, offset, &at, sizeof at);
        if (at.CapabilityID == id)
            return offset;
    }
    return 0;
}
