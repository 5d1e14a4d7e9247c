#include "host/pci.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/vfio.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define CONTAINER_FILE "/dev/vfio/vfio"

struct path {
    char text[PATH_MAX];
};

static struct path attribute(const char *address, const char *name)
{
    struct path path;

    snprintf(path.text, sizeof path.text, PCI_DEVICES "/%s/%s", address, name);
    return path;
}

/* The name of what one of the device's links leads to; empty if it has no such link. */
static const char *link_name(const char *address, const char *link, struct path *target)
{
    ssize_t length = readlink(attribute(address, link).text, target->text, sizeof target->text - 1);

    target->text[length > 0 ? length : 0] = '\0';
    return basename(target->text);
}

int pci_group(const char *address)
{
    struct path target;
    const char *number = link_name(address, "iommu_group", &target);

    return *number ? atoi(number) : -1;
}

int pci_node(const char *address)
{
    FILE *file = fopen(attribute(address, "numa_node").text, "re");
    char number[16];

    if (!file)
        return -1;

    int node = fgets(number, sizeof number, file) ? atoi(number) : -1;
    fclose(file);
    return node;
}

/* A maker's variant of vfio-pci has a name such as mlx5_vfio_pci. */
static bool is_vfio(const char *driver)
{
    return strstr(driver, "vfio");
}

bool pci_is_bound_to_vfio(const char *address)
{
    struct path target;

    return is_vfio(link_name(address, "driver", &target));
}

#define BIND_COMMANDS "modprobe vfio-pci; cd " PCI_DEVICES "/%s; echo vfio-pci >driver_override; "
#define PROBE_COMMAND "echo %s >/sys/bus/pci/drivers_probe"

bool pci_check_binding(const char *address, struct settings_error *error)
{
    struct path target;
    const char *driver = link_name(address, "driver", &target);

    if (access(attribute(address, "").text, F_OK) != 0)
        return settings_fail(error, address,
                             "the host has no such PCI device; take the address from `lspci -D`");
    if (pci_group(address) < 0)
        return settings_fail(error, address, "it is not behind an IOMMU; " IOMMU_CURE);
    if (!*driver)
        return settings_fail(
            error, address,
            "it is not bound to vfio-pci; as root, run `" BIND_COMMANDS PROBE_COMMAND "`", address,
            address);
    return is_vfio(driver) ||
           settings_fail(
               error, address,
               "the host's driver %s has it, and Pinion takes no device away. If the host "
               "can do without it, then as root, run `" BIND_COMMANDS
               "echo %s >driver/unbind; " PROBE_COMMAND "`",
               driver, address, address, address);
}

static int open_file(const char *address, const char *path, struct settings_error *error)
{
    int file = open(path, O_RDWR | O_CLOEXEC);

    if (file >= 0)
        return file;
    if (errno == EACCES)
        settings_fail(error, address, "this user may not open %s; as root, run `chown %u %s`", path,
                      geteuid(), path);
    else if (errno == EBUSY)
        settings_fail(error, address,
                      "another process is using its IOMMU group; `fuser -v %s` names it, so end "
                      "that one first",
                      path);
    else if (errno == ENOENT || errno == EPERM)
        settings_fail(error, address,
                      "cannot open %s: %s; run `modprobe vfio-pci` as root, and if this is a "
                      "container, pass that file into it",
                      path, strerror(errno));
    else
        settings_fail(error, address, "cannot open %s: %s", path, strerror(errno));
    return -1;
}

int pci_open_container(const char *address, struct settings_error *error)
{
    int container = open_file(address, CONTAINER_FILE, error);

    if (container < 0 || (ioctl(container, VFIO_GET_API_VERSION) == VFIO_API_VERSION &&
                          ioctl(container, VFIO_CHECK_EXTENSION, VFIO_TYPE1v2_IOMMU) > 0))
        return container;
    close(container);
    settings_fail(
        error, address,
        "the kernel's VFIO has no type 1 IOMMU; as root, run `modprobe vfio_iommu_type1`");
    return -1;
}

/* The kernel lets a group go to VFIO although these drivers stay, since they do no DMA. */
static bool may_stay(const char *driver)
{
    return !*driver || is_vfio(driver) || strcmp(driver, "pci-stub") == 0 ||
           strcmp(driver, "pcieport") == 0;
}

static void blame_neighbour(const char *address, struct settings_error *error)
{
    DIR *members = opendir(attribute(address, "iommu_group/devices").text);
    const struct dirent *member;
    struct path target;

    settings_fail(error, address,
                  "the host uses another device of its IOMMU group; unbind the others in %s",
                  attribute(address, "iommu_group/devices").text);
    if (!members)
        return;
    while ((member = readdir(members))) {
        const char *other = member->d_name;
        const char *driver = link_name(other, "driver", &target);

        if (!may_stay(driver))
            settings_fail(error, address,
                          "it shares its IOMMU group with %s, which the host's driver %s has. If "
                          "the host can do without that one, then as root, run `echo %s >%s`",
                          other, driver, other, attribute(other, "driver/unbind").text);
    }
    closedir(members);
}

int pci_open_group(const char *address, struct settings_error *error)
{
    struct vfio_group_status status = {.argsz = sizeof status};
    char path[32];

    if (!pci_check_binding(address, error))
        return -1;
    snprintf(path, sizeof path, "/dev/vfio/%d", pci_group(address));

    int group = open_file(address, path, error);
    if (group < 0 || (ioctl(group, VFIO_GROUP_GET_STATUS, &status) == 0 &&
                      status.flags & VFIO_GROUP_FLAGS_VIABLE))
        return group;
    close(group);
    blame_neighbour(address, error);
    return -1;
}

bool pci_is_ready(const char *address, struct settings_error *error)
{
    int file = pci_open_group(address, error);

    if (file >= 0) {
        close(file);
        file = pci_open_container(address, error);
    }
    if (file >= 0)
        close(file);
    return file >= 0;
}
