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

struct io_driver {
    struct ledger_row row;
    struct ke_object *header; /* counts its references */
    DRIVER_OBJECT object;
    DRIVER_EXTENSION extension;
    char *service;
    struct client_extension *clients;
    bool has_entered;                                            /* DriverEntry has returned */
    void (*after_entry)(PDRIVER_OBJECT object, NTSTATUS status); /* a framework's, or NULL */
    struct io_driver *prev, *next;
};

/* Newest first. The I/O lock guards the list. */
extern struct io_driver *loaded_drivers;

/* The driver, or NULL and a finding. */
struct io_driver *driver_require(const DRIVER_OBJECT *object);

static inline struct io_driver *driver_from(PDRIVER_OBJECT object)
{
    return CONTAINING_RECORD(object, struct io_driver, object);
}

bool driver_is_loaded(const DRIVER_OBJECT *object);

/* A driver object whose every dispatch routine refuses the request, or NULL. */
struct io_driver *driver_create(const char *service);
