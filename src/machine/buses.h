/* The list of buses, and which of them each device is on. */
#pragma once

#include "machine/bus.h"

/* Opens every device, before the machine starts. On failure it holds none, and `error` says why. */
bool buses_open(struct settings *settings, struct settings_error *error);

/* Once the machine has started, and before any of its memory is used. */
bool buses_power_on(struct settings_error *error);

/* A device that is QEMU's only because of its id becomes a simulated one, which can take a model.
 */
void buses_make_way_for_model(struct machine_device *device, bus_interrupt_handler *handler);

/* After the machine has stopped. */
void buses_close(void);
