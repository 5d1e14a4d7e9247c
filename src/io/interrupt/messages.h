/* From what a device signals to the interrupts that its driver was granted. */
#pragma once

#include "machine/bus.h"

bus_interrupt_handler messages_route;

/* Gives each entry of the device's MSI-X table its first message again, and unmasks it. */
void messages_reset(const struct machine_device *device);

/* These give STATUS_INVALID_PARAMETER for an entry or a message that the device does not have. */
NTSTATUS msi_x_set_entry(const struct machine_device *device, ULONG entry, ULONG message);
NTSTATUS msi_x_mask_entry(const struct machine_device *device, ULONG entry, bool mask);
