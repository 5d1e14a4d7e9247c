#include "machine/device.h"

#include <strings.h>

#include "machine/bus.h"
#include "verify/verify.h"

static struct machine_device devices[SETTINGS_MAX_DEVICES];
static struct device_domain domains[SETTINGS_MAX_DEVICES];

bool devices_watch_pages;

static bool watches_pages(const struct machine_device *device)
{
    return device->iommu && !device->domain->translates;
}

static struct device_domain *domain_for(size_t index)
{
    struct bus_iommu *iommu = devices[index].iommu;

    for (size_t other = 0; iommu && other < index; other++) {
        if (domains[other].iommu == iommu)
            return &domains[other];
    }
    domains[index].translates = machine_settings->devices[index].remapping;
    domains[index].iommu = iommu;
    return &domains[index];
}

void devices_show_pages(const struct machine_page *first, size_t count)
{
    for (size_t i = 0; i < machine_settings->device_count; i++) {
        if (watches_pages(&devices[i]))
            devices[i].bus->show_pages(devices[i].iommu, first, count);
    }
}

void devices_start(void)
{
    devices_watch_pages = false;
    for (size_t i = 0; i < machine_settings->device_count; i++) {
        domains[i] = (struct device_domain){0};
        devices[i].own_domain = devices[i].domain = domain_for(i);
        devices_watch_pages |= watches_pages(&devices[i]);
    }
}

struct machine_device *device_at(size_t index)
{
    return index < machine_settings->device_count ? &devices[index] : NULL;
}

struct machine_device *device_named(const char *name)
{
    struct machine_device *device;

    for (size_t i = 0; (device = device_at(i)); i++) {
        if (strcasecmp(device->settings->name, name) == 0)
            break;
    }
    return device;
}
