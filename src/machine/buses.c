#include "machine/buses.h"

#include "host/qemu.h"
#include "machine/machine.h"
#include "machine/qemu/qemu.h"
#include "machine/simulated/simulated.h"
#include "machine/vfio/vfio.h"
#include "settings/qemu.h"

static size_t opened;

static const struct bus *bus_for(const struct device_settings *device)
{
    return is_real(device) ? &vfio_bus : device_is_in_qemu(device) ? &qemu_bus : &simulated_bus;
}

bool buses_open(struct settings *settings, struct settings_error *error)
{
    bus_forget_bars();
    while (opened < settings->device_count) {
        struct machine_device *device = device_at(opened);
        const struct device_settings *own = &settings->devices[opened];

        *device = (struct machine_device){.settings = own, .index = opened++, .bus = bus_for(own)};
        if (!device->bus->open(device, settings, error)) {
            buses_close();
            return false;
        }
    }
    return true;
}

bool buses_power_on(struct settings_error *error)
{
    for (size_t i = 0; i < opened; i++) {
        const struct machine_device *device = device_at(i);

        if (device->bus->power_on && !device->bus->power_on(device, error))
            return false;
    }
    return true;
}

void buses_make_way_for_model(struct machine_device *device, bus_interrupt_handler *handler)
{
    struct settings_error ignored; /* about a blank function, which the model replaces */

    if (device->bus != &qemu_bus || !qemu_is_automatic(device->settings))
        return;
    device->bus->stop(device);

    LOCKED(&memory_lock);
    device->bus->close(device);
    device->bus = &simulated_bus;
    device->iommu = device->own_domain->iommu = NULL;
    device->far_side = NULL;
    device->bus->open(device, NULL, &ignored);
    device->bus->start(device, handler);
}

void buses_close(void)
{
    while (opened) {
        const struct machine_device *device = device_at(--opened);

        device->bus->close(device);
    }
}
