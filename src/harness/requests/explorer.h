/* The application of the default `main`, which knows nothing about the driver. */
#pragma once

#include <stdbool.h>
#include <wdm.h>

enum {
    MOST_ENTRANCES = 32
};

/* The names by which the driver's devices can be opened. */
struct driver_entrances {
    size_t count;
    char *names[MOST_ENTRANCES];
};

void entrances_find(struct driver_entrances *entrances, PDRIVER_OBJECT driver, PDEVICE_OBJECT pdo);
void entrances_free(struct driver_entrances *entrances);

/*
 * Opens each device and interface, writes, reads, sends each IOCTL that the driver knows, and
 * closes. `pdo` is the driver's started device, or NULL. False if that has been unplugged.
 */
bool explore_driver(PDRIVER_OBJECT driver, PDEVICE_OBJECT pdo);
