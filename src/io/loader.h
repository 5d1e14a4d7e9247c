/* Loading and unloading drivers. */
#pragma once

#include "io/driver.h"

NTSTATUS driver_load(const char *service, PDRIVER_INITIALIZE entry, struct io_driver **loaded);
NTSTATUS driver_unload(struct io_driver *driver);

/* Unloads each driver that can be, newest first. What the others hold is then no leak. */
void drivers_unload(void);
