/* The bus behind a device's registers, configuration space and interrupts. No call needs a lock. */
#pragma once

#include <pinion/model.h>

#include "machine/device.h"

enum {
    BUS_BARS = PCI_TYPE0_ADDRESSES,
    BUS_CONFIG_SIZE = 4096
};

struct bus_resources {
    struct bus_bar {
        uint64_t start;  /* a physical address that is not RAM */
        uint32_t length; /* 0: there is no such BAR */
    } bars[BUS_BARS];
    bool has_line;
    unsigned messages;
};

/* Hears that the line has changed, which counts as message 0, or that a message was sent. */
typedef void bus_interrupt_handler(const struct machine_device *device, unsigned message,
                                   bool asserted);

/* The caller has checked each range and alignment. */
struct bus {
    struct bus_resources (*resources)(const struct machine_device *device);
    void (*read_config)(const struct machine_device *device, uint32_t offset, void *to,
                        uint32_t length);
    void (*write_config)(const struct machine_device *device, uint32_t offset, const void *from,
                         uint32_t length);

    /* Puts whole pages of a BAR over the reserved ones at `at`, if they allow direct access. */
    bool (*map)(const struct machine_device *device, unsigned bar, uint32_t offset, size_t length,
                void *at);
    uint64_t (*read)(const struct machine_device *device, unsigned bar, uint32_t offset,
                     unsigned width);
    void (*write)(const struct machine_device *device, unsigned bar, uint32_t offset,
                  unsigned width, uint64_t value);

    /* A service routine has returned. The handler hears if that has lowered the line. */
    void (*line_served)(const struct machine_device *device);

    /* The device's mappings are about to go, though its driver may not have stopped it. */
    void (*stop_mastering)(const struct machine_device *device);

    void (*start)(const struct machine_device *device, bus_interrupt_handler *handler);
    void (*stop)(const struct machine_device *device);
};

/* Devices that a test models. Until it has a model, a device has no resources. */
extern const struct bus simulated_bus;

/* The host's own devices. */
extern const struct bus vfio_bus;

static inline const struct bus *bus_of(const struct machine_device *device)
{
    return is_real(device->settings) ? &vfio_bus : &simulated_bus;
}

/* Before the machine starts. It takes the real devices, as vfio_open says. */
bool buses_open(struct settings *settings, struct settings_error *error);

/* For the buses, one at a time: a physical address for a BAR, or 0 if there is no room. */
uint64_t bus_place_bar(uint32_t length, bool is_64_bit);

/* NULL, or what stands in the way. */
const char *simulated_attach(const struct machine_device *device, const struct pinion_model *model,
                             void *context);
void simulated_interrupt(const struct machine_device *device, unsigned message, bool asserted);
