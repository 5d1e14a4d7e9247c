#include "machine/device.h"

#include <strings.h>

#include "verify/verify.h"

static struct device devices[SETTINGS_MAX_DEVICES];

void devices_start(void)
{
    for (size_t i = 0; i < machine_settings->device_count; i++) {
        devices[i] = (struct device){
            .settings = &machine_settings->devices[i],
            .index = i,
            .domain = &devices[i].own_domain,
            .own_domain.translates = machine_settings->devices[i].remapping,
        };
    }
}

struct device *device_at(size_t index)
{
    return index < machine_settings->device_count ? &devices[index] : NULL;
}

struct device *device_named(const char *name)
{
    struct device *device;

    for (size_t i = 0; (device = device_at(i)); i++) {
        if (strcasecmp(device->settings->name, name) == 0)
            break;
    }
    return device;
}
