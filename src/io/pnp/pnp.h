/* The plug-and-play manager, and the bus driver at the bottom of each device's stack. */
#pragma once

#include <stdatomic.h>

#include "io/device.h"
#include "io/irp/irp.h"

enum pnp_state {
    PNP_NOT_STARTED,
    PNP_STARTED,
    PNP_STOPPED,
    PNP_UNPLUGGED
};

/* A device of the machine, and the state of its stack. */
struct pnp_node {
    struct machine_device *device;
    struct io_device_object *pdo;
    enum pnp_state state;
    bool reached_bus; /* the plug-and-play manager's latest IRP did */
    struct device_interface *interfaces;
};

bool pdos_start(void);

/* The node of a physical device object, or NULL and a finding. */
struct pnp_node *node_require(const DEVICE_OBJECT *pdo);
struct pnp_node *node_at(size_t index);

NTSTATUS pnp_add(struct io_driver *driver, struct pnp_node *node);
NTSTATUS pnp_start(struct pnp_node *node);
NTSTATUS pnp_stop(struct pnp_node *node);
NTSTATUS pnp_remove(struct pnp_node *node);
NTSTATUS pnp_unplug(struct pnp_node *node);

/* Removes each stack that the driver is in, by surprise if it objects. */
void pnp_remove_stacks_of(const DRIVER_OBJECT *driver);

NTSTATUS power_set_system_state(struct pnp_node *node, SYSTEM_POWER_STATE state);

/* The bus driver's dispatch routines. */
DRIVER_DISPATCH bus_dispatch_pnp;
DRIVER_DISPATCH bus_dispatch_power;

/* Answers IRP_MN_QUERY_INTERFACE, and returns the status to complete it with. */
NTSTATUS bus_query_interface(struct pnp_node *node, PIRP irp);

/* How many bytes of configuration space were moved. */
ULONG bus_move_config(const struct machine_device *device, bool write, ULONG space, void *buffer,
                      ULONG offset, ULONG length);

/* The name of the first enabled interface of a class, for the caller to free; or NULL. */
char *interface_find(const GUID *interface_class);
void interfaces_disable(struct pnp_node *node);

/* The device number above the function number. Each device is function 0, on bus 0. */
static inline ULONG pci_address(const struct machine_device *device)
{
    return (ULONG)device->index << 16;
}
