/* The host's own PCI devices, which those of the machine with a `vfio` key stand for. */
#pragma once

#include "settings/settings.h"

/*
 * Takes the devices, before the machine starts, and writes what the host dictates into `settings`:
 * remapping and nodes. On failure it holds nothing, and `error` has the cause and the cure.
 */
bool vfio_open(struct settings *settings, struct settings_error *error);

/* Gives them back. Stopping the machine does this. */
void vfio_close(void);

/* The IOMMU before a device, or NULL if it is simulated. Devices of one group have the same. */
struct vfio_iommu *vfio_iommu_of(size_t index);
