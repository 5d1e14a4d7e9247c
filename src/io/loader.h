/* Loading and unloading drivers. */
#pragma once

#include "io/driver.h"

NTSTATUS driver_load(const char *service, PDRIVER_INITIALIZE entry, struct io_driver **loaded);
NTSTATUS driver_unload(struct io_driver *driver);

/*
 * A driver with no unload routine has no later chance to release what it acquired for its devices.
 * So this reports that as leaked, once the last of them is removed.
 */
void drivers_check_removals(void);

/* Unloads each driver that can be, newest first. What the others hold is then no leak. */
void drivers_unload(void);
