/* The machine's devices, and their access to memory. */
#pragma once

#include "machine/domain.h"
#include "settings/settings.h"

struct machine_device {
    const struct device_settings *settings;
    size_t index;
    const struct bus *bus;
    struct bus_iommu *iommu;          /* NULL if Pinion itself makes the device's accesses */
    struct device_domain *domain;     /* its own, unless it has joined another */
    struct device_domain *own_domain; /* real devices in one IOMMU group have the same */

    /* These are gate.h's. */
    _Atomic bool is_cut_off; /* by its driver, which has cleared the bus-master bit */
    _Atomic bool is_asleep;
    _Atomic bool is_unplugged;
    uint16_t saved_command; /* while it sleeps */
};

/* These need no lock. NULL if there is no such device. */
struct machine_device *device_at(size_t index);
struct machine_device *device_named(const char *name);

/*
 * The device moves bytes between `buffer` and a logical address. `access` is DEVICE_READS or
 * DEVICE_WRITES. A refused access moves nothing and is a finding. Takes the memory lock.
 */
bool device_transfer(const struct machine_device *device, enum device_access access,
                     uint64_t logical, void *buffer, size_t length);

void devices_start(void);
