/* The host's own PCI devices, which those of the machine with a `vfio` key stand for. */
#pragma once

#include "machine/bus.h"

/* The host dictates remapping and nodes. Devices of one IOMMU group get the same IOMMU. */
extern const struct bus vfio_bus;
