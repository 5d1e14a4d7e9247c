#include "machine/vfio/iommu.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

#include "host/locked_memory.h"
#include "host/pci.h"
#include "machine/borrowed.h"
#include "machine/vfio/info.h"
#include "machine/vfio/vfio.h"

static bool attach_group(const struct vfio_iommu *iommu, const char *address,
                         struct settings_error *error)
{
    if (ioctl(iommu->group, VFIO_GROUP_SET_CONTAINER, &iommu->container) != 0)
        return settings_fail(error, address, "VFIO cannot take its IOMMU group: %s",
                             strerror(errno));
    if (ioctl(iommu->container, VFIO_SET_IOMMU, VFIO_TYPE1v2_IOMMU) == 0)
        return true;
    if (errno == EPERM)
        return settings_fail(
            error, address,
            "VFIO refuses it, as it does on a host that does not remap interrupts "
            "(`dmesg` has the reason); turn interrupt remapping on in the firmware "
            "or hypervisor, and boot without intremap=off");
    return settings_fail(error, address, "VFIO cannot put it behind the IOMMU: %s; see `dmesg`",
                         strerror(errno));
}

static bool copy_ranges(struct vfio_iommu *iommu, const struct vfio_iommu_type1_info *info)
{
    struct vfio_iommu_type1_info_cap_iova_range head;
    const char *list =
        info_capability(info, info->flags & VFIO_IOMMU_INFO_CAPS ? info->cap_offset : 0,
                        VFIO_IOMMU_TYPE1_INFO_CAP_IOVA_RANGE);

    if (!list || !(info->iova_pgsizes & PAGE_SIZE)) {
        errno = EOPNOTSUPP;
        return false;
    }
    memcpy(&head, list, sizeof head);
    iommu->range_count = head.nr_iovas;
    iommu->ranges = calloc(head.nr_iovas, sizeof *iommu->ranges);
    if (iommu->ranges)
        memcpy(iommu->ranges, list + sizeof head, head.nr_iovas * sizeof *iommu->ranges);
    return iommu->ranges;
}

static bool learn_ranges(struct vfio_iommu *iommu, const char *address,
                         struct settings_error *error)
{
    struct vfio_iommu_type1_info *info = info_query(iommu->container, VFIO_IOMMU_GET_INFO,
                                                    &(struct vfio_iommu_type1_info){sizeof *info});
    bool known = info && copy_ranges(iommu, info);

    if (!known)
        settings_fail(error, address, "cannot learn where its IOMMU maps pages of 4 KiB: %s",
                      strerror(errno));
    free(info);
    return known;
}

struct vfio_iommu *iommu_open(const char *address, struct settings_error *error)
{
    struct vfio_iommu *iommu = calloc(1, sizeof *iommu);

    if (!iommu) {
        settings_fail(error, address, "out of memory");
        return NULL;
    }
    iommu->base.bus = &vfio_bus;
    iommu->group = pci_open_group(address, error);
    iommu->container = iommu->group < 0 ? -1 : pci_open_container(address, error);
    if (iommu->container >= 0 && attach_group(iommu, address, error) &&
        learn_ranges(iommu, address, error))
        return iommu;
    iommu_close(iommu);
    return NULL;
}

void iommu_close(struct vfio_iommu *iommu)
{
    if (iommu->group >= 0)
        close(iommu->group);
    if (iommu->container >= 0)
        close(iommu->container);
    free(iommu->ranges);
    free(iommu);
}

uint64_t iommu_first_fit(const struct bus_iommu *base, uint64_t page, uint64_t count)
{
    const struct vfio_iommu *iommu = (const struct vfio_iommu *)base;

    for (size_t i = 0; i < iommu->range_count; i++) {
        const struct vfio_iova_range *range = &iommu->ranges[i];
        uint64_t first = MAX(page, howmany(range->start, PAGE_SIZE));

        if (first + count <= pages_up_to(range->end))
            return first;
    }
    return 0;
}

static void explain_refusal(const struct page_hold *hold, int cause)
{
    uint64_t limit = locked_memory_limit();

    if (cause == ENOMEM && limit != UINT64_MAX)
        report_limit("cannot pin a %s of %zu bytes, since this process may lock only %" PRIu64
                     " KiB in all; " LOCKED_MEMORY_CURE,
                     hold->what, hold->length, limit / 1024);
    else if (cause == ENOSPC)
        report_limit("cannot map a %s of %zu bytes, since VFIO allows no more mappings; as root, "
                     "raise /sys/module/vfio_iommu_type1/parameters/dma_entry_limit",
                     hold->what, hold->length);
    else if (cause == EFAULT || cause == EOPNOTSUPP)
        report_limit(
            "cannot pin a %s of %zu bytes, since the host pins no such memory for a device; "
            "take the buffer from pinion_user_alloc, not from a mapped file",
            hold->what, hold->length);
    else
        report_limit("the host's IOMMU cannot map a %s of %zu bytes: %s", hold->what, hold->length,
                     strerror(cause));
}

/* How many pages from `first` on are adjacent both to the device and in the host. */
static size_t run_from(const struct device_mapping *mapping, size_t first)
{
    const struct page_hold *hold = &mapping->hold;
    size_t count = 1;

    while (mapping->stride == 1 && first + count < hold->count &&
           hold_page(hold, first + count)->bus == hold_page(hold, first)->bus + count * PAGE_SIZE)
        count++;
    return count;
}

static bool map_run(const struct vfio_iommu *iommu, const struct device_mapping *mapping,
                    size_t first, size_t count)
{
    const struct machine_page *page = hold_page(&mapping->hold, first);
    struct vfio_iommu_type1_dma_map map = {
        .argsz = sizeof map,
        .flags = (mapping->access & DEVICE_READS ? VFIO_DMA_MAP_FLAG_READ : 0) |
                 (mapping->access & DEVICE_WRITES ? VFIO_DMA_MAP_FLAG_WRITE : 0),
        .vaddr = (uintptr_t)page->bus,
        .iova = (mapping->first_page + first * mapping->stride) * PAGE_SIZE,
        .size = count * PAGE_SIZE,
    };

    /*
     * Before Linux 6.2, a pin for reading may take a copy-on-write page, which the program's next
     * write would leave behind. Memory that cannot be written has no such fate.
     */
    if (!page->span && mapping->access == DEVICE_READS)
        host_allows(page->bus, map.size, true);
    return ioctl(iommu->container, VFIO_IOMMU_MAP_DMA, &map) == 0;
}

static void unmap_pages(const struct vfio_iommu *iommu, uint64_t page, uint64_t count)
{
    struct vfio_iommu_type1_dma_unmap unmap = {
        .argsz = sizeof unmap, .iova = page * PAGE_SIZE, .size = count * PAGE_SIZE};

    if (ioctl(iommu->container, VFIO_IOMMU_UNMAP_DMA, &unmap) != 0)
        report_limit("the host's IOMMU cannot end the mapping at 0x%" PRIx64 ": %s",
                     page * PAGE_SIZE, strerror(errno));
}

bool iommu_map(struct bus_iommu *base, const struct device_mapping *mapping)
{
    const struct vfio_iommu *iommu = (struct vfio_iommu *)base;

    for (size_t done = 0, count; done < mapping->hold.count; done += count) {
        count = run_from(mapping, done);
        if (map_run(iommu, mapping, done, count))
            continue;
        explain_refusal(&mapping->hold, errno);
        if (done)
            unmap_pages(iommu, mapping->first_page, (done - 1) * mapping->stride + 1);
        return false;
    }
    return true;
}

void iommu_unmap(struct bus_iommu *base, const struct device_mapping *mapping)
{
    unmap_pages((struct vfio_iommu *)base, mapping->first_page, mapping_extent(mapping));
}
