/* The host's IOMMU, for one group of devices. It enforces the mappings of their domain. */
#pragma once

#include "machine/bus.h"

struct vfio_iommu {
    struct bus_iommu base;
    int container;
    int group;
    struct vfio_iova_range *ranges; /* where mappings may lie, in rising order */
    size_t range_count;
};

/* For the group of the device at `address`. NULL, with the cause and the cure in `error`. */
struct vfio_iommu *iommu_open(const char *address, struct settings_error *error);

/* The group's devices must be closed first. */
void iommu_close(struct vfio_iommu *iommu);

/* As `struct bus` says. Mapping a page also pins it. */
uint64_t iommu_first_fit(const struct bus_iommu *base, uint64_t page, uint64_t count);
bool iommu_map(struct bus_iommu *base, const struct device_mapping *mapping);
void iommu_unmap(struct bus_iommu *base, const struct device_mapping *mapping);
