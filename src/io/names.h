/* The names of devices, and the symbolic links to them. */
#pragma once

#include "io/device_object.h"

/* These take the I/O lock. A name stands for `device`, or else leads to the name `target`. */
NTSTATUS name_add(const char *name, struct io_device_object *device, const char *target);
void name_remove(const char *name);

/* The device, and in `rest` what follows its name, for the caller to free. Expects the I/O lock. */
NTSTATUS name_resolve(const char *name, struct io_device_object **device, char **rest);

/* What follows the directory that has many spellings, or NULL for a name outside it. */
const char *name_after_dos_devices(const char *name);

void names_stop(void);
