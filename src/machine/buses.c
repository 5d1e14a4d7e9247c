#include "machine/buses.h"

#include "machine/simulated/simulated.h"
#include "machine/vfio/vfio.h"

static size_t opened;

static const struct bus *bus_for(const struct device_settings *device)
{
    return is_real(device) ? &vfio_bus : &simulated_bus;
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

void buses_close(void)
{
    while (opened) {
        const struct machine_device *device = device_at(--opened);

        device->bus->close(device);
    }
}
