/* A real device's configuration space and BARs. */
#include <errno.h>
#include <inttypes.h>
#include <linux/pci_regs.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "machine/vfio/function.h"
#include "machine/vfio/info.h"

enum {
    MOST_CAPABILITIES = 48, /* as many as fit, in case the list has a loop */
    POWER_D3 = 3
};

/* The bytes of an access that lie inside the region. */
static size_t part_inside(const struct vfio_region *region, uint64_t offset, size_t length)
{
    return offset < region->size ? MIN(length, region->size - offset) : 0;
}

/* As on the bus, a read that nothing answers gives all ones, and such a write is dropped. */
static void read_region(const struct vfio_function *function, const struct vfio_region *region,
                        uint64_t offset, void *to, size_t length)
{
    ssize_t got = pread(function->file, to, part_inside(region, offset, length),
                        region->offset + (off_t)offset);

    memset((char *)to + MAX(got, 0), 0xFF, length - (size_t)MAX(got, 0));
}

static bool write_region(const struct vfio_function *function, const struct vfio_region *region,
                         uint64_t offset, const void *from, size_t length)
{
    return pwrite(function->file, from, part_inside(region, offset, length),
                  region->offset + (off_t)offset) == (ssize_t)length;
}

uint16_t config_word(const struct vfio_function *function, uint32_t offset)
{
    uint16_t word;

    read_region(function, &function->config, offset, &word, sizeof word);
    return word;
}

static bool is_powered_down(const struct vfio_function *function)
{
    bool has_list = config_word(function, PCI_STATUS) & PCI_STATUS_CAP_LIST;
    uint8_t at = has_list ? config_word(function, PCI_CAPABILITY_LIST) & 0xFC : 0;

    for (int seen = 0; at && seen < MOST_CAPABILITIES; seen++) {
        uint16_t id_and_next = config_word(function, at);

        if ((id_and_next & 0xFF) == PCI_CAP_ID_PM)
            return (config_word(function, at + PCI_PM_CTRL) & PCI_PM_CTRL_STATE_MASK) == POWER_D3;
        at = id_and_next >> 8 & 0xFC;
    }
    return false;
}

/* While a device does not answer to its BARs, the kernel makes their mappings raise SIGBUS. */
static void learn_decoding(struct vfio_function *function)
{
    function->decodes =
        config_word(function, PCI_COMMAND) & PCI_COMMAND_MEMORY && !is_powered_down(function);
}

void function_read_config(const struct machine_device *device, uint32_t offset, void *to,
                          uint32_t length)
{
    const struct vfio_function *function = function_of(device);

    read_region(function, &function->config, offset, to, length);
}

void function_write_config(const struct machine_device *device, uint32_t offset, const void *from,
                           uint32_t length)
{
    struct vfio_function *function = function_of(device);

    pthread_rwlock_wrlock(&function->decoding_lock);
    write_region(function, &function->config, offset, from, length);
    learn_decoding(function);
    pthread_rwlock_unlock(&function->decoding_lock);
}

void function_stop_mastering(const struct machine_device *device)
{
    uint16_t command = config_word(function_of(device), PCI_COMMAND) & ~PCI_COMMAND_MASTER;

    /* This reads the command back, so the writes that the device had sent before have landed. */
    function_write_config(device, PCI_COMMAND, &command, sizeof command);
}

bool function_map(const struct machine_device *device, unsigned bar, uint64_t offset, size_t length,
                  void *at)
{
    const struct vfio_function *function = function_of(device);
    const struct vfio_region *region = &function->bars[bar];

    return !region->mapped || mmap(at, length, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED,
                                   function->file, region->offset + (off_t)offset) == at;
}

/* A device tells accesses apart by their width, so each must be one instruction. */
static uint64_t load(const volatile void *address, unsigned width)
{
    switch (width) {
    case 1:
        return *(const volatile uint8_t *)address;
    case 2:
        return *(const volatile uint16_t *)address;
    case 4:
        return *(const volatile uint32_t *)address;
    default:
        return *(const volatile uint64_t *)address;
    }
}

static void store(volatile void *address, unsigned width, uint64_t value)
{
    switch (width) {
    case 1:
        *(volatile uint8_t *)address = (uint8_t)value;
        break;
    case 2:
        *(volatile uint16_t *)address = (uint16_t)value;
        break;
    case 4:
        *(volatile uint32_t *)address = (uint32_t)value;
        break;
    default:
        *(volatile uint64_t *)address = value;
    }
}

uint64_t function_read(const struct machine_device *device, unsigned bar, uint64_t offset,
                       unsigned width)
{
    struct vfio_function *function = function_of(device);
    const struct vfio_region *region = &function->bars[bar];
    uint64_t value = UINT64_MAX;

    pthread_rwlock_rdlock(&function->decoding_lock);
    if (!region->mapped)
        read_region(function, region, offset, &value, width);
    else if (function->decodes)
        value = load(region->mapped + offset, width);
    pthread_rwlock_unlock(&function->decoding_lock);
    return value;
}

void function_write(const struct machine_device *device, unsigned bar, uint64_t offset,
                    unsigned width, uint64_t value)
{
    struct vfio_function *function = function_of(device);
    const struct vfio_region *region = &function->bars[bar];

    pthread_rwlock_rdlock(&function->decoding_lock);
    if (!region->mapped)
        write_region(function, region, offset, &value, width);
    else if (function->decodes)
        store(region->mapped + offset, width, value);
    pthread_rwlock_unlock(&function->decoding_lock);
}

static bool may_map_whole(const struct vfio_region_info *info)
{
    return info->flags & VFIO_REGION_INFO_FLAG_MMAP &&
           !info_capability(info, info->flags & VFIO_REGION_INFO_FLAG_CAPS ? info->cap_offset : 0,
                            VFIO_REGION_INFO_CAP_SPARSE_MMAP);
}

static bool open_region(const struct vfio_function *function, unsigned index,
                        struct vfio_region *region, struct settings_error *error)
{
    struct vfio_region_info *info =
        info_query(function->file, VFIO_DEVICE_GET_REGION_INFO,
                   &(struct vfio_region_info){.argsz = sizeof *info, .index = index});

    if (!info)
        return settings_fail(error, function->settings->vfio, "VFIO has no region %u of it: %s",
                             index, strerror(errno));
    *region = (struct vfio_region){(off_t)info->offset, info->size};
    if (may_map_whole(info)) {
        void *mapped = mmap(NULL, info->size, PROT_READ | PROT_WRITE, MAP_SHARED, function->file,
                            region->offset);

        region->mapped = mapped == MAP_FAILED ? NULL : mapped;
    }
    free(info);
    return true;
}

/*
 * The host's address of a BAR may be RAM in the machine, so it gets one of the machine's. VFIO
 * keeps what is written to a BAR register to itself, and reads it back as the device would.
 */
static void place_bar(struct vfio_function *function, unsigned bar)
{
    uint32_t offset = PCI_BASE_ADDRESS_0 + 4 * bar;
    uint16_t type = config_word(function, offset);
    bool is_ports = type & PCI_BASE_ADDRESS_SPACE_IO;
    struct bus_bar placed = {0, function->bars[bar].size, is_ports,
                             !is_ports && type & PCI_BASE_ADDRESS_MEM_TYPE_64,
                             !is_ports && type & PCI_BASE_ADDRESS_MEM_PREFETCH};

    if (!placed.length)
        return;
    if (bus_place_bar(&placed) &&
        write_region(function, &function->config, offset, &placed.start, placed.is_64_bit ? 8 : 4))
        function->resources.bars[bar] = placed;
    else
        report_limit("%s goes without its BAR %u, as Pinion has no place for %" PRIu64 " bytes",
                     function->settings->name, bar, placed.length);
}

bool registers_open(struct vfio_function *function, struct settings_error *error)
{
    if (!open_region(function, VFIO_PCI_CONFIG_REGION_INDEX, &function->config, error))
        return false;
    for (unsigned bar = 0; bar < BUS_BARS; bar++) {
        if (!open_region(function, VFIO_PCI_BAR0_REGION_INDEX + bar, &function->bars[bar], error))
            return false;
        place_bar(function, bar);
    }
    learn_decoding(function);
    return true;
}

void registers_close(struct vfio_function *function)
{
    for (const struct vfio_region *bar = function->bars; bar < function->bars + BUS_BARS; bar++) {
        if (bar->mapped)
            munmap(bar->mapped, bar->size);
    }
}
