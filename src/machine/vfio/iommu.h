/* The host's IOMMU, for one group of devices. It enforces the mappings of their domain. */
#pragma once

#include "machine/domain.h"
#include "settings/settings.h"

struct vfio_iommu {
    int container;
    int group;
    struct vfio_iova_range *ranges; /* where mappings may lie, in rising order */
    size_t range_count;
};

/* For the group of the device at `address`. NULL, with the cause and the cure in `error`. */
struct vfio_iommu *iommu_open(const char *address, struct settings_error *error);

/* The group's devices must be closed first. */
void iommu_close(struct vfio_iommu *iommu);

/* The first logical page from `page` on where `count` pages may be mapped; 0 if there is none. */
uint64_t iommu_first_fit(const struct vfio_iommu *iommu, uint64_t page, uint64_t count);

/* Pins and maps the pages of a mapping that has its place: all, or else none, with a message. */
bool iommu_map(const struct vfio_iommu *iommu, const struct device_mapping *mapping);

/* Ends all that lies in `count` logical pages. On return the device can reach none of it. */
void iommu_unmap(const struct vfio_iommu *iommu, uint64_t page, uint64_t count);
