/* The physical device objects of the machine's devices. */
#pragma once

#include <wdm.h>

#include "machine/device.h"

PDEVICE_OBJECT pdo_of(const struct device *device);

/* The device that `pdo` stands for, or NULL. It never follows the pointer. */
struct device *device_of(const DEVICE_OBJECT *pdo);

/* The same, with a finding in place of a silent NULL. */
struct device *device_require(const DEVICE_OBJECT *pdo);

void pdos_start(void);
