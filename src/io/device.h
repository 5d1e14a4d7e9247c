/* The physical device objects of the machine's devices. */
#pragma once

#include <wdm.h>

#include "machine/bus.h"

void pdo_set(const struct machine_device *device, PDEVICE_OBJECT pdo);
PDEVICE_OBJECT pdo_of(const struct machine_device *device);

/* The device that `pdo` stands for, or NULL. It never follows the pointer. */
struct machine_device *device_of(const DEVICE_OBJECT *pdo);

/* The same, where a child stands for the device that it descends from. NULL is a finding. */
struct machine_device *device_require(const DEVICE_OBJECT *pdo);

/* What a device's latest start gave it, once its drivers had filtered its requirements. */
struct io_assigned_interrupts {
    bool has_line;
    unsigned messages;
    KAFFINITY affinity[PINION_MAX_MESSAGES]; /* the line counts as message 0 */
};

void device_assign_interrupts(const struct machine_device *device,
                              const struct io_assigned_interrupts *interrupts);

/* The bus's resources, with those interrupts. Before any start, the device has all its own. */
struct bus_resources device_resources(const struct machine_device *device);
KAFFINITY device_message_affinity(const struct machine_device *device, unsigned message);

/* The floor that makes DMA adapters sets this, for BUS_INTERFACE_STANDARD.GetDmaAdapter. */
typedef PDMA_ADAPTER dma_adapter_source(PDEVICE_OBJECT pdo, PDEVICE_DESCRIPTION description,
                                        PULONG map_registers);
void pdos_offer_dma(dma_adapter_source *source);
