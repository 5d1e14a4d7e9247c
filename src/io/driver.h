/*
 * Driver objects.
 *
 * A higher floor hosts a kind of driver as it does on Windows. When the driver registers, the floor
 * puts routines of its own into AddDevice, MajorFunction and DriverUnload, and keeps its state with
 * IoAllocateDriverObjectExtension. The test API and the default `main` then take the driver through
 * that floor's life cycle, which makes each call to the driver under DRIVER_ROUTINE.
 */
#pragma once

#include "io/io.h"

struct driver {
    struct ledger_row row;
    struct object *header; /* counts its references */
    DRIVER_OBJECT object;
    DRIVER_EXTENSION extension;
    char *service;
    struct client_extension *clients;
    struct driver *prev, *next;
};

/* The driver, or NULL and a finding. */
struct driver *driver_require(const DRIVER_OBJECT *object);

static inline struct driver *driver_from(PDRIVER_OBJECT object)
{
    return CONTAINING_RECORD(object, struct driver, object);
}

bool driver_is_loaded(const DRIVER_OBJECT *object);

/* A driver object whose every dispatch routine refuses the request, or NULL. */
struct driver *driver_create(const char *service);

NTSTATUS driver_load(const char *service, PDRIVER_INITIALIZE entry, struct driver **loaded);
NTSTATUS driver_unload(struct driver *driver);

/* Unloads each driver that can be, newest first. What the others hold is then no leak. */
void drivers_unload(void);
