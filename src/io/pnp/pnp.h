/* The plug-and-play manager, and the bus driver at the bottom of each device's stack. */
#pragma once

#include "io/device.h"
#include "io/irp/irp.h"

enum pnp_state {
    PNP_NOT_STARTED,
    PNP_STARTED,
    PNP_STOPPED,
    PNP_UNPLUGGED
};

/* What drivers and closing files leave for the manager's next turn, most urgent first. */
enum pnp_work {
    PNP_WORK_REMOVE = 1,
    PNP_WORK_STATE = 2,
    PNP_WORK_EJECT = 4,
    PNP_WORK_RELATIONS = 8,
    PNP_WORK_RESTART = 16
};

enum {
    PNP_MAX_ID = 200 /* characters, with the terminator */
};

/* A device, and the state of its stack. The tree changes only in a turn, under the I/O lock. */
struct pnp_node {
    struct ledger_row row;
    struct machine_device *device; /* NULL for a child */
    struct io_device_object *pdo;
    unsigned number;
    char instance[2 * PNP_MAX_ID + sizeof "4294967295&"]; /* "PCI\nic0" */
    enum pnp_state state;
    unsigned due;     /* enum pnp_work, ORed */
    bool was_queried; /* it has had a query for a stop or removal, which may need cancelling */
    bool is_lost;     /* it will be removed once its files are closed */
    bool is_known;    /* a child that has been asked for its ids */
    bool is_reported; /* in its parent's latest bus relations */
    bool is_missing;  /* it has been left out of them, which is final */
    struct device_interface *interfaces;
    struct pnp_node *parent, *children, *prev, *next;
};

bool pdos_start(void);

/* The node of a physical device object, or NULL and a finding. */
struct pnp_node *node_require(const DEVICE_OBJECT *pdo);

/* The node of the stack that any device object is in, or NULL. */
struct pnp_node *node_below(const DEVICE_OBJECT *object);

/* A child's node has a reference to its object. NULL if the host has no memory. */
struct pnp_node *node_add_child(struct pnp_node *parent, struct io_device_object *pdo);
void node_drop_child(struct pnp_node *child);

/* Walks with parents first: the whole tree, from NULL on, or `top` and what is below it. */
struct pnp_node *node_next(const struct pnp_node *node);
struct pnp_node *node_next_within(const struct pnp_node *node, const struct pnp_node *top);

/* Walks `top` and what is below it, children first. The body may drop the node's own children. */
struct pnp_node *node_first_leaf(struct pnp_node *node);
struct pnp_node *node_next_upwards(const struct pnp_node *node, const struct pnp_node *top);
/* NOLINTBEGIN(bugprone-macro-parentheses): `node` is declared */
#define FOR_SUBTREE(node, top)                                                                     \
    for (struct pnp_node *node = node_first_leaf(top); node; node = node_next_upwards(node, top))
/* NOLINTEND(bugprone-macro-parentheses) */

static inline bool pnp_is_running(const struct pnp_node *node)
{
    return node->state == PNP_STARTED || node->state == PNP_STOPPED;
}

/* The rest of the block has the manager to itself. Turns nest. */
#define PNP_TURN() SCOPED(int, pnp_turn_end) = pnp_turn_begin()
int pnp_turn_begin(void);
void pnp_turn_end(const int *depth);
void pnp_turns_start(void);
void pnp_schedule(struct pnp_node *node, enum pnp_work work);

/* Each of these takes a turn. The last three act on the node's children first. */
NTSTATUS pnp_add(struct io_driver *driver, struct pnp_node *node);
NTSTATUS pnp_start(struct pnp_node *node);
NTSTATUS pnp_stop(struct pnp_node *top);
NTSTATUS pnp_remove(struct pnp_node *node);
NTSTATUS pnp_unplug(struct pnp_node *top);

/* These expect the turn. */
void pnp_set_state(struct pnp_node *node, enum pnp_state state);
DEVICE_CAPABILITIES pnp_query_capabilities(struct pnp_node *node);
void pnp_query_state(struct pnp_node *node, bool may_rebalance);
void children_enumerate(struct pnp_node *node);
void pnp_eject(struct pnp_node *node);

/* Asks each running node until one objects; and tells those that were asked that it is off. */
NTSTATUS pnp_query_subtree(struct pnp_node *top, UCHAR minor);
void pnp_cancel_subtree(struct pnp_node *top, UCHAR minor);

/* Removes the node by surprise, and for good as soon as it has no open file. */
void pnp_lose(struct pnp_node *node);
void pnp_finish_loss(struct pnp_node *node);
void pnp_file_closed(void);

/* Takes what a driver has left behind off the stack, so that no later IRP reaches it. */
void pnp_cut_above(struct io_device_object *base, const char *when);

/* Removes each stack that the driver is in, by surprise if it objects. */
void pnp_remove_stacks_of(const DRIVER_OBJECT *driver);

NTSTATUS power_set_system_state(struct pnp_node *top, SYSTEM_POWER_STATE state);

/* The bus driver's dispatch routines. */
DRIVER_DISPATCH bus_dispatch_pnp;
DRIVER_DISPATCH bus_dispatch_power;

/* Answers IRP_MN_QUERY_INTERFACE, and returns the status to complete it with. */
NTSTATUS bus_query_interface(struct pnp_node *node, PIRP irp);

/* How many bytes of configuration space were moved. */
ULONG bus_move_config(const struct machine_device *device, bool write, ULONG space, void *buffer,
                      ULONG offset, ULONG length);

/* The name of an enabled interface of a class, or of any for NULL, for the caller to free; or NULL.
 */
char *interface_find(const GUID *interface_class, size_t index);
void interfaces_disable(struct pnp_node *node);

/* The device number above the function number. Each device is function 0, on bus 0. */
static inline ULONG pci_address(const struct machine_device *device)
{
    return (ULONG)device->index << 16;
}
