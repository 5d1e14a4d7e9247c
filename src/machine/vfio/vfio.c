/* Taking real devices from the host, and giving them back. */
#include "machine/vfio/vfio.h"

#include <errno.h>
#include <linux/vfio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "host/pci.h"
#include "machine/host_nodes.h"
#include "machine/vfio/function.h"
#include "machine/vfio/iommu.h"
#include "verify/record.h"

static struct vfio_function functions[SETTINGS_MAX_DEVICES];

struct vfio_function *function_of(const struct machine_device *device)
{
    return &functions[device->index];
}

/* The first function in the group of this one. It opens their IOMMU, and closes it. */
static const struct vfio_function *leader_of(const struct vfio_function *function)
{
    int group = pci_group(function->settings->vfio);
    const struct vfio_function *other = functions;

    while (other < function && !(other->settings && pci_group(other->settings->vfio) == group))
        other++;
    return other;
}

static bool open_function(struct vfio_function *function, const struct device_settings *settings,
                          struct settings_error *error)
{
    *function =
        (struct vfio_function){settings, .file = -1, .decoding_lock = PTHREAD_RWLOCK_INITIALIZER};

    const struct vfio_function *leader = leader_of(function);
    function->leads = leader == function;
    if (!function->leads && !pci_check_binding(settings->vfio, error))
        return false;
    function->iommu = function->leads ? iommu_open(settings->vfio, error) : leader->iommu;
    if (!function->iommu)
        return false;
    function->file = ioctl(function->iommu->group, VFIO_GROUP_GET_DEVICE_FD, settings->vfio);
    if (function->file < 0)
        return settings_fail(error, settings->vfio, "VFIO cannot open it: %s; see `dmesg`",
                             strerror(errno));
    return registers_open(function, error) && events_open(function, error);
}

static void close_function(struct vfio_function *function)
{
    registers_close(function);
    if (function->file >= 0)
        close(function->file);
    events_close(function);
    if (function->leads && function->iommu)
        iommu_close(function->iommu);
    *function = (struct vfio_function){0};
}

static bool take_device(struct machine_device *taken, struct settings *settings,
                        struct settings_error *error)
{
    struct device_settings *device = &settings->devices[taken->index];

    if (getenv(NO_HARDWARE_VARIABLE))
        return settings_fail(error, device->vfio,
                             "the program names this real device itself, and `pinion check` would "
                             "run it many times; name the device with --machine instead");
    if (!open_function(function_of(taken), device, error) || !host_nodes_start(settings, error))
        return false;

    int node = pci_node(device->vfio);
    device->node = node >= 0 && (uint64_t)node < settings->nodes ? (uint64_t)node : 0;
    device->remapping = true;
    taken->iommu = &function_of(taken)->iommu->base;
    return true;
}

static void give_back(const struct machine_device *device)
{
    if (function_of(device)->settings)
        close_function(function_of(device));
    host_nodes_stop();
}

static struct bus_resources function_resources(const struct machine_device *device)
{
    return function_of(device)->resources;
}

const struct bus vfio_bus = {
    .is_external = true,
    .open = take_device,
    .close = give_back,
    .first_fit = iommu_first_fit,
    .map = iommu_map,
    .unmap = iommu_unmap,
    .resources = function_resources,
    .read_config = function_read_config,
    .write_config = function_write_config,
    .map_bar = function_map,
    .read = function_read,
    .write = function_write,
    .line_served = function_line_served,
    .stop_mastering = function_stop_mastering,
    .start = function_listen,
    .stop = function_stop_listening,
};
