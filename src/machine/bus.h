/* The bus behind a device's registers, configuration space, interrupts and DMA. */
#pragma once

#include <pinion/model.h>

#include "machine/device.h"

enum {
    BUS_BARS = PCI_TYPE0_ADDRESSES,
    BUS_CONFIG_SIZE = 4096,
    BUS_FIRST_PORT = 0xC000, /* that a BAR may get */
    BUS_PORTS = 0x10000,
    BUS_MAX_TABLE_SIZE = 2048
};

struct bus_resources {
    struct bus_bar {
        uint64_t start;  /* a port, or a physical address that is not RAM */
        uint64_t length; /* 0: there is no such BAR */
        bool is_ports;
        bool is_64_bit;
        bool is_prefetchable;
    } bars[BUS_BARS];
    bool has_line;
    unsigned messages;
    bool has_pin;        /* it could use a line in place of its messages */
    unsigned table_size; /* of its MSI-X table; 0 if it has none */
};

/*
 * Hears that the line has changed, which counts as message 0, or that a message was sent. With
 * MSI-X, `message` is the entry of the device's table.
 */
typedef void bus_interrupt_handler(const struct machine_device *device, unsigned message,
                                   bool asserted);

/* An IOMMU outside Pinion, which enforces a domain's mappings. A bus puts it in one of its own. */
struct bus_iommu {
    const struct bus *bus;
    bool enforces_write_only;
};

/* The caller has checked each range and alignment. No call needs a lock unless it says so. */
struct bus {
    bool is_external; /* its devices run outside this process, by the host's clock */

    /*
     * Takes a device before the machine starts, and writes what the host dictates into `settings`.
     * On failure `error` has the cause and the cure. Closing is safe after that too.
     */
    bool (*open)(struct machine_device *device, struct settings *settings,
                 struct settings_error *error);
    /* Optional: what must wait until the machine has its memory, though none is in use yet. */
    bool (*power_on)(const struct machine_device *device, struct settings_error *error);
    void (*close)(const struct machine_device *device);

    /*
     * Only for a bus whose `open` gives the device an IOMMU, and under the memory lock.
     * first_fit: the first logical page from `page` on where `count` pages may be mapped, or 0.
     * map: enters all pages of a mapping that has its place, or else none, with a message.
     * unmap: on return the device can reach none of them.
     * show_pages: takes the place of those without remapping. device_access_to has changed for
     * these.
     */
    uint64_t (*first_fit)(const struct bus_iommu *iommu, uint64_t page, uint64_t count);
    bool (*map)(struct bus_iommu *iommu, const struct device_mapping *mapping);
    void (*unmap)(struct bus_iommu *iommu, const struct device_mapping *mapping);
    void (*show_pages)(struct bus_iommu *iommu, const struct machine_page *first, size_t count);

    struct bus_resources (*resources)(const struct machine_device *device);
    void (*read_config)(const struct machine_device *device, uint32_t offset, void *to,
                        uint32_t length);
    void (*write_config)(const struct machine_device *device, uint32_t offset, const void *from,
                         uint32_t length);

    /* Puts whole pages of a BAR over the reserved ones at `at`, if they allow direct access. */
    bool (*map_bar)(const struct machine_device *device, unsigned bar, uint64_t offset,
                    size_t length, void *at);
    uint64_t (*read)(const struct machine_device *device, unsigned bar, uint64_t offset,
                     unsigned width);
    void (*write)(const struct machine_device *device, unsigned bar, uint64_t offset,
                  unsigned width, uint64_t value);

    /* A service routine has returned. The handler hears if that has lowered the line. */
    void (*line_served)(const struct machine_device *device);

    /* The device's mappings are about to go, though its driver may not have stopped it. */
    void (*stop_mastering)(const struct machine_device *device);

    /* Optional: puts the device as at the boot, but for its command register. False: it cannot. */
    bool (*reset)(const struct machine_device *device);

    void (*start)(const struct machine_device *device, bus_interrupt_handler *handler);
    void (*stop)(const struct machine_device *device);
};

static inline const struct bus *bus_of(const struct machine_device *device)
{
    return device->bus;
}

struct bar_location {
    const struct machine_device *device;
    unsigned bar;
    uint64_t offset;
    uint64_t room; /* bytes from there to the end of the BAR */
};

/* The BAR that has this physical address, or this port. */
bool bus_find_bar(uint64_t address, bool is_port, struct bar_location *found);

/* Where a capability is in the device's configuration space, or 0. */
uint8_t bus_find_capability(const struct machine_device *device, uint8_t id);

/* For the buses, one at a time: sets where a BAR starts. False if there is no room. */
bool bus_place_bar(struct bus_bar *bar);
void bus_forget_bars(void);

/* For the buses: gives a device as many messages as the machine allows, or else its line. */
void bus_grant_interrupts(struct bus_resources *has, unsigned offered,
                          const struct device_settings *settings);
