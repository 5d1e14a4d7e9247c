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
    struct far_side *far_side;        /* NULL if its bus gives it none */

    /* These are gate.h's. */
    _Atomic bool is_cut_off; /* by its driver, which has cleared the bus-master bit */
    _Atomic bool is_asleep;
    _Atomic bool is_unplugged;
    uint16_t saved_command; /* while it sleeps */
    bool has_lost_state;    /* in D3 */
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

/*
 * For a bus whose own IOMMU makes the device's accesses, under the memory lock: what a device
 * without remapping may do to a page as a whole, or 0.
 */
unsigned device_access_to(const struct machine_device *device, const struct machine_page *page);

/* An access that such an IOMMU has refused. It tells only of the first byte, and some time later.
 */
struct device_refusal {
    enum device_access access;
    uint64_t logical;
    bool is_doubtful; /* it may not have been the IOMMU's, so only a wrong direction counts */
    const struct stack *last_write; /* of the driver's, to the device */
};
void device_report_refusal(const struct machine_device *device,
                           const struct device_refusal *refused);

/* Whether any such device is without remapping. It must hear of each change to what it may do. */
extern bool devices_watch_pages;
void devices_show_pages(const struct machine_page *first, size_t count);

static inline void pages_changed(const struct machine_page *first, size_t count)
{
    if (__builtin_expect(devices_watch_pages, false))
        devices_show_pages(first, count);
}

void devices_start(void);
