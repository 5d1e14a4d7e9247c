/*
 * What a device's state lets through: the one place, above the buses, for the bus-master bit, power
 * and presence. No call needs a lock. The caller has checked each range and alignment.
 */
#pragma once

#include "machine/bus.h"

/* The bus driver starts the device, or stops or removes it. */
void gate_enable(struct machine_device *device, bool enable);

/* The bus driver takes the device to D0, or out of it. From D3 it comes back reset. */
void gate_set_power(struct machine_device *device, DEVICE_POWER_STATE state);

/* The device is pulled out, until the bus driver next removes it. */
void gate_unplug(struct machine_device *device);

/* Whether the device is there and has power, and so answers to its BARs and interrupts. */
static inline bool gate_is_open(const struct machine_device *device)
{
    return !device->is_unplugged && !device->is_asleep;
}

/* A driver's accesses. A read that no device answers gives all ones, and such a write is lost. */
void gate_read_config(const struct machine_device *device, uint32_t offset, void *to,
                      uint32_t length);
void gate_write_config(struct machine_device *device, uint32_t offset, const void *from,
                       uint32_t length);
uint64_t gate_read(const struct machine_device *device, unsigned bar, uint64_t offset,
                   unsigned width);
void gate_write(const struct machine_device *device, unsigned bar, uint64_t offset, unsigned width,
                uint64_t value);

/* False, with the refusal recorded, if the device cannot reach memory now. */
bool gate_allows_dma(const struct machine_device *device);
