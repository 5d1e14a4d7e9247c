/* The physical device objects of the machine's devices. */
#pragma once

#include <wdm.h>

#include "machine/device.h"

void pdo_set(const struct machine_device *device, PDEVICE_OBJECT pdo);
PDEVICE_OBJECT pdo_of(const struct machine_device *device);

/* The device that `pdo` stands for, or NULL. It never follows the pointer. */
struct machine_device *device_of(const DEVICE_OBJECT *pdo);

/* The same, with a finding in place of a silent NULL. */
struct machine_device *device_require(const DEVICE_OBJECT *pdo);

/* The floor that makes DMA adapters sets this, for BUS_INTERFACE_STANDARD.GetDmaAdapter. */
typedef PDMA_ADAPTER dma_adapter_source(PDEVICE_OBJECT pdo, PDEVICE_DESCRIPTION description,
                                        PULONG map_registers);
void pdos_offer_dma(dma_adapter_source *source);
