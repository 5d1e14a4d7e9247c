/* The plug-and-play manager, which builds, starts, stops and removes a device's stack. */
#include "io/pnp/pnp.h"

#include "io/interrupt/interrupt.h"
#include "io/irp/file.h"
#include "machine/bus.h"
#include "mm/pool.h"

static const struct ledger_kind resource_list_kind = {
    .name = "resource list",
    .is_memory = true,
    .discard = pool_discard,
};

static const char *minor_name(UCHAR minor)
{
    static const char *const names[] = {
        "START_DEVICE", "QUERY_REMOVE_DEVICE", "REMOVE_DEVICE",     "CANCEL_REMOVE_DEVICE",
        "STOP_DEVICE",  "QUERY_STOP_DEVICE",   "CANCEL_STOP_DEVICE"};

    return minor < RTL_NUMBER_OF(names) ? names[minor] : "SURPRISE_REMOVAL";
}

static bool may_fail(UCHAR minor)
{
    return minor == IRP_MN_START_DEVICE || minor == IRP_MN_QUERY_REMOVE_DEVICE ||
           minor == IRP_MN_QUERY_STOP_DEVICE;
}

static NTSTATUS send_request(struct pnp_node *node, UCHAR minor, void *first, void *second)
{
    AS_SYSTEM();
    struct io_device_object *top = stack_top_referenced(node->pdo);
    struct io_irp *packet = packet_for(&top->object, IRP_MJ_PNP, KernelMode);
    NTSTATUS status = STATUS_INSUFFICIENT_RESOURCES;

    if (packet) {
        PIO_STACK_LOCATION next = IoGetNextIrpStackLocation(packet->irp);

        next->MinorFunction = minor;
        next->Parameters.Others.Argument1 = first;
        next->Parameters.Others.Argument2 = second;
        packet->irp->IoStatus.Status = STATUS_NOT_SUPPORTED;
        status = packet_send_and_wait(packet, top);
    }
    object_release(top->header);
    return status;
}

static NTSTATUS send_change(struct pnp_node *node, UCHAR minor, void *first, void *second)
{
    const void *routine = stack_top(node->pdo)->driver->object.MajorFunction[IRP_MJ_PNP];

    node->reached_bus = false;

    NTSTATUS status = send_request(node, minor, first, second);
    if (NT_SUCCESS(status) ? node->reached_bus : may_fail(minor))
        return status;
    report_at(RULE_PNP_MISHANDLED, stack_of_routine(routine),
              "IRP_MN_%s was completed with 0x%08X, but %s", minor_name(minor), (ULONG)status,
              NT_SUCCESS(status) ? "never passed down to the bus driver" : "must not fail");
    return status;
}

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

/* Takes what a driver has left behind off the stack, so that no later IRP reaches it. */
static void cut_above(struct io_device_object *base, const char *when)
{
    for (struct io_device_object *top; (top = stack_top(base)) != base;) {
        report_about(RULE_DEVICE_STACK, &top->row,
                     "a device object is still attached after %s: no IoDetachDevice", when);
        device_object_delete(top);
    }
}

NTSTATUS pnp_add(struct io_driver *driver, struct pnp_node *node)
{
    struct io_device_object *base = stack_top(node->pdo);

    if (!driver->extension.AddDevice)
        return STATUS_INVALID_DEVICE_REQUEST;
    if (node->state != PNP_NOT_STARTED)
        return STATUS_INVALID_DEVICE_STATE;

    NTSTATUS status = call_add_device(driver, node);
    if (!NT_SUCCESS(status))
        cut_above(base, "AddDevice failed");
    else if (stack_top(base) != base)
        check_added(stack_top(base));
    return status;
}

static void set_state(struct pnp_node *node, enum pnp_state state)
{
    LOCKED(&io_lock);
    node->state = state;
    node->pdo->is_stopped = state == PNP_NOT_STARTED || state == PNP_UNPLUGGED;
}

static void remove_stack(struct pnp_node *node)
{
    set_state(node, PNP_NOT_STARTED);
    send_change(node, IRP_MN_REMOVE_DEVICE, NULL, NULL);
    cut_above(node->pdo, "IRP_MN_REMOVE_DEVICE");
    interfaces_disable(node);
}

static CM_PARTIAL_RESOURCE_DESCRIPTOR interrupt_resource(const struct machine_device *device,
                                                         unsigned messages, bool translated)
{
    CM_PARTIAL_RESOURCE_DESCRIPTOR resource = {
        .Type = CmResourceTypeInterrupt,
        .ShareDisposition = messages ? CmResourceShareDeviceExclusive : CmResourceShareShared,
        .Flags = messages ? CM_RESOURCE_INTERRUPT_LATCHED | CM_RESOURCE_INTERRUPT_MESSAGE
                          : CM_RESOURCE_INTERRUPT_LEVEL_SENSITIVE,
        .u.Interrupt = {DEVICE_IRQL, vector_of(device, 0), every_processor()},
    };

    /* The raw numbers are the bus's own, and no good for IoConnectInterrupt. */
    if (!translated)
        resource.u.Interrupt.Level = resource.u.Interrupt.Vector = (ULONG)device->index + 16;
    if (!translated && messages) {
        resource.u.MessageInterrupt.Raw.Reserved = 0;
        resource.u.MessageInterrupt.Raw.MessageCount = (USHORT)messages;
    }
    return resource;
}

/* In pool, and freed when the start completes, so that a driver which keeps it is caught. */
static struct pool_block *list_resources(const struct machine_device *device, bool translated)
{
    struct bus_resources has = bus_of(device)->resources(device);
    struct pool_block *block = pool_allocate_nonpaged(
        &resource_list_kind,
        sizeof(CM_RESOURCE_LIST) + BUS_BARS * sizeof(CM_PARTIAL_RESOURCE_DESCRIPTOR));

    if (!block)
        return NULL;

    PCM_RESOURCE_LIST list = (PCM_RESOURCE_LIST)block->block.address;
    PCM_PARTIAL_RESOURCE_LIST parts = &list->List[0].PartialResourceList;
    PCM_PARTIAL_RESOURCE_DESCRIPTOR next = parts->PartialDescriptors;
    *list = (CM_RESOURCE_LIST){1, {{PCIBus, 0, {.Version = 1, .Revision = 1}}}};
    for (const struct bus_bar *bar = has.bars; bar < has.bars + BUS_BARS; bar++) {
        if (bar->length)
            *next++ = (CM_PARTIAL_RESOURCE_DESCRIPTOR){
                CmResourceTypeMemory, CmResourceShareDeviceExclusive, CM_RESOURCE_MEMORY_BAR,
                .u.Memory = {{.QuadPart = (LONGLONG)bar->start}, bar->length}};
    }
    if (has.has_line || has.messages)
        *next++ = interrupt_resource(device, has.messages, translated);
    parts->Count = (ULONG)(next - parts->PartialDescriptors);
    return block;
}

static NTSTATUS send_start(struct pnp_node *node)
{
    struct pool_block *raw = list_resources(node->device, false);
    struct pool_block *translated = raw ? list_resources(node->device, true) : NULL;
    NTSTATUS status = STATUS_INSUFFICIENT_RESOURCES;

    if (translated) {
        bool has_any = ((PCM_RESOURCE_LIST)raw->block.address)->List[0].PartialResourceList.Count;

        status = send_change(node, IRP_MN_START_DEVICE, has_any ? raw->block.address : NULL,
                             has_any ? translated->block.address : NULL);
        if (!NT_SUCCESS(status) && !has_any)
            report_refusal("%s has no registers and no interrupt, since no test gave it a model",
                           node->device->settings->name);
        pool_free(translated);
    }
    if (raw)
        pool_free(raw);
    return status;
}

NTSTATUS pnp_start(struct pnp_node *node)
{
    DEVICE_CAPABILITIES capabilities = {sizeof capabilities, 1, .Address = MAXULONG,
                                        .UINumber = MAXULONG};

    if (node->state != PNP_NOT_STARTED && node->state != PNP_STOPPED)
        return STATUS_INVALID_DEVICE_STATE;

    NTSTATUS status = send_start(node);
    if (NT_SUCCESS(status)) {
        set_state(node, PNP_STARTED);
        send_request(node, IRP_MN_QUERY_CAPABILITIES, &capabilities, NULL);
        return status;
    }
    if (node->state == PNP_STOPPED)
        pnp_unplug(node);
    pnp_remove(node);
    return status;
}

NTSTATUS pnp_stop(struct pnp_node *node)
{
    if (node->state != PNP_STARTED)
        return STATUS_INVALID_DEVICE_STATE;

    NTSTATUS status = send_change(node, IRP_MN_QUERY_STOP_DEVICE, NULL, NULL);
    send_change(node, NT_SUCCESS(status) ? IRP_MN_STOP_DEVICE : IRP_MN_CANCEL_STOP_DEVICE, NULL,
                NULL);
    if (NT_SUCCESS(status))
        set_state(node, PNP_STOPPED);
    return status;
}

static bool has_open_file(const struct pnp_node *node)
{
    LOCKED(&io_lock);
    for (PDEVICE_OBJECT at = &node->pdo->object; at; at = at->AttachedDevice) {
        if (at->ReferenceCount)
            return true;
    }
    return false;
}

NTSTATUS pnp_remove(struct pnp_node *node)
{
    bool must_ask = node->state == PNP_STARTED || node->state == PNP_STOPPED;
    NTSTATUS status = STATUS_SUCCESS;

    work_drain();
    if (must_ask)
        status = send_change(node, IRP_MN_QUERY_REMOVE_DEVICE, NULL, NULL);
    if (NT_SUCCESS(status) && has_open_file(node))
        status = STATUS_DEVICE_BUSY;
    if (NT_SUCCESS(status))
        remove_stack(node);
    else if (must_ask)
        send_change(node, IRP_MN_CANCEL_REMOVE_DEVICE, NULL, NULL);
    return status;
}

NTSTATUS pnp_unplug(struct pnp_node *node)
{
    if (node->state != PNP_STARTED && node->state != PNP_STOPPED)
        return STATUS_INVALID_DEVICE_STATE;
    set_state(node, PNP_UNPLUGGED);
    /* The driver takes the device for gone, and will free its buffers without stopping it. */
    bus_of(node->device)->stop_mastering(node->device);
    send_change(node, IRP_MN_SURPRISE_REMOVAL, NULL, NULL);
    return STATUS_SUCCESS;
}

void pnp_remove_stacks_of(const DRIVER_OBJECT *driver)
{
    struct pnp_node *node;

    for (size_t i = 0; (node = node_at(i)); i++) {
        if (!driver->DriverExtension->AddDevice || !stack_find(node->pdo, driver) ||
            NT_SUCCESS(pnp_remove(node)))
            continue;
        pnp_unplug(node);
        remove_stack(node);
    }
}
