/* Devices that a test models. Until it has a model, a device has no resources. */
#pragma once

#include "machine/bus.h"

extern const struct bus simulated_bus;

/* NULL, or what stands in the way. */
const char *simulated_attach(const struct machine_device *device, const struct pinion_model *model,
                             void *context);
void simulated_interrupt(const struct machine_device *device, unsigned message, bool asserted);
