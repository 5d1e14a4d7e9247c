/* The plug-and-play manager builds, starts and stops a device's stack. removal.c ends it. */
#include "io/pnp/pnp.h"

#include "io/pnp/resources.h"

static void check_added(struct io_device_object *device)
{
    ULONG flags = device->object.Flags;

    if (flags & DO_DEVICE_INITIALIZING)
        report_about(RULE_DEVICE_FLAGS, &device->row, "AddDevice left DO_DEVICE_INITIALIZING set");
    if (flags & DO_BUFFERED_IO && flags & DO_DIRECT_IO)
        report_about(RULE_DEVICE_FLAGS, &device->row,
                     "AddDevice set both DO_BUFFERED_IO and DO_DIRECT_IO");
}

static NTSTATUS call_add_device(struct io_driver *driver, struct pnp_node *node)
{
    AS_SYSTEM();
    DRIVER_ROUTINE(&driver->object, "AddDevice routine", driver->extension.AddDevice);
    return driver->extension.AddDevice(&driver->object, &node->pdo->object);
}

NTSTATUS pnp_add(struct io_driver *driver, struct pnp_node *node)
{
    PNP_TURN();
    struct io_device_object *base = stack_top(node->pdo);

    if (!driver->extension.AddDevice)
        return STATUS_INVALID_DEVICE_REQUEST;
    if (node->state != PNP_NOT_STARTED)
        return STATUS_INVALID_DEVICE_STATE;

    NTSTATUS status = call_add_device(driver, node);
    if (!NT_SUCCESS(status))
        pnp_cut_above(base, "AddDevice failed");
    else if (stack_top(base) != base)
        check_added(stack_top(base));
    return status;
}

void pnp_set_state(struct pnp_node *node, enum pnp_state state)
{
    LOCKED(&io_lock);
    node->state = state;
    node->pdo->is_stopped = state == PNP_NOT_STARTED || state == PNP_UNPLUGGED;
}

DEVICE_CAPABILITIES pnp_query_capabilities(struct pnp_node *node)
{
    DEVICE_CAPABILITIES capabilities = {sizeof capabilities, 1, .Address = MAXULONG,
                                        .UINumber = MAXULONG};

    pnp_send(node, PNP_REQUEST(IRP_MN_QUERY_CAPABILITIES,
                               .Parameters.DeviceCapabilities = {&capabilities}));
    return capabilities;
}

void pnp_query_state(struct pnp_node *node, bool may_rebalance)
{
    if (node->state != PNP_STARTED)
        return;

    IO_STATUS_BLOCK result = pnp_send(node, PNP_REQUEST(IRP_MN_QUERY_PNP_DEVICE_STATE));
    PNP_DEVICE_STATE state = NT_SUCCESS(result.Status) ? (PNP_DEVICE_STATE)result.Information : 0;

    if (state & PNP_DEVICE_RESOURCE_REQUIREMENTS_CHANGED && may_rebalance &&
        NT_SUCCESS(pnp_stop(node))) {
        pnp_schedule(node, PNP_WORK_RESTART);
    } else if (state & (PNP_DEVICE_FAILED | PNP_DEVICE_REMOVED | PNP_DEVICE_DISABLED)) {
        report_refusal("%s was removed, since its driver gave its state as 0x%X", node->instance,
                       state);
        pnp_lose(node);
    }
}

/* Children that were stopped with the node start again with it. */
static NTSTATUS after_start(struct pnp_node *node)
{
    pnp_set_state(node, PNP_STARTED);
    pnp_query_capabilities(node);
    pnp_query_state(node, false);
    if (node->state != PNP_STARTED)
        return STATUS_DEVICE_REMOVED;
    pnp_schedule(node, PNP_WORK_RELATIONS);
    for (struct pnp_node *child = node->children; child; child = child->next) {
        if (child->state == PNP_STOPPED)
            pnp_schedule(child, PNP_WORK_RESTART);
    }
    return STATUS_SUCCESS;
}

NTSTATUS pnp_start(struct pnp_node *node)
{
    PNP_TURN();
    if ((node->state != PNP_NOT_STARTED && node->state != PNP_STOPPED) ||
        (node->parent && node->parent->state != PNP_STARTED))
        return STATUS_INVALID_DEVICE_STATE;

    NTSTATUS status = resources_start(node);
    if (NT_SUCCESS(status))
        return after_start(node);
    if (node->state == PNP_STOPPED)
        pnp_lose(node);
    else
        pnp_remove(node);
    return status;
}

NTSTATUS pnp_query_subtree(struct pnp_node *top, UCHAR minor)
{
    NTSTATUS status = STATUS_SUCCESS;

    FOR_SUBTREE (node, top) {
        node->was_queried = NT_SUCCESS(status) &&
                            (node->state == PNP_STARTED ||
                             (node->state == PNP_STOPPED && minor == IRP_MN_QUERY_REMOVE_DEVICE));
        if (node->was_queried)
            status = pnp_send_change(node, PNP_REQUEST(minor));
    }
    return status;
}

void pnp_cancel_subtree(struct pnp_node *top, UCHAR minor)
{
    for (struct pnp_node *node = top; node; node = node_next_within(node, top)) {
        if (node->was_queried)
            pnp_send_change(node, PNP_REQUEST(minor));
    }
}

NTSTATUS pnp_stop(struct pnp_node *top)
{
    PNP_TURN();
    if (top->state != PNP_STARTED)
        return STATUS_INVALID_DEVICE_STATE;

    NTSTATUS status = pnp_query_subtree(top, IRP_MN_QUERY_STOP_DEVICE);
    if (!NT_SUCCESS(status)) {
        pnp_cancel_subtree(top, IRP_MN_CANCEL_STOP_DEVICE);
        return status;
    }
    FOR_SUBTREE (node, top) {
        if (node->was_queried) {
            pnp_send_change(node, PNP_REQUEST(IRP_MN_STOP_DEVICE));
            pnp_set_state(node, PNP_STOPPED);
        }
    }
    return status;
}
