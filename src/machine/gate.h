/*
 * What a device's state lets through: the one place, above the buses, for the bus-master bit, power
 * and presence. No call needs a lock.
 */
#pragma once

#include "machine/bus.h"

/* The bus driver starts or stops the device. */
void gate_enable(struct machine_device *device, bool enable);

/* The device's own driver writes to its configuration space. */
void gate_write_config(struct machine_device *device, uint32_t offset, const void *from,
                       uint32_t length);

/* False, with the refusal recorded, if the device cannot reach memory now. */
bool gate_allows_dma(const struct machine_device *device);
