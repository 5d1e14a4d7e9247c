/* Whether the host has QEMU, and which devices get it. */
#pragma once

#include <limits.h>

#include "settings/settings.h"

#define QEMU_PROGRAM "qemu-system-x86_64"
#define QEMU_CURE    "install qemu-system-x86"

/* Looks for the program in $PATH. */
bool qemu_find(char path[PATH_MAX]);

/* The machine names a model, or leaves that to the device's id and QEMU is installed. */
bool device_is_in_qemu(const struct device_settings *device);

/* For such a device. False, with the cause and the cure in `error`, if it cannot be had. */
bool qemu_is_ready(const struct device_settings *device, struct settings_error *error);
