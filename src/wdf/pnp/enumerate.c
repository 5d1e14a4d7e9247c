/* Telling plug and play of a bus driver's children, and creating and ending their devices. */
#include "wdf/pnp/children.h"
#include "wdf/pnp/pnp.h"

void wdf_child_list_hold(struct wdf_child_list *list, int change)
{
    const struct wdf_device *bus = list->object.device;

    {
        LOCKED(&framework_lock);
        if (change < 0 && !list->holds) {
            report(RULE_WDF_MISUSE, "%s ends what has not begun", current_routine());
            return;
        }
        list->holds += change;
        if (list->holds || !list->has_changed)
            return;
        list->has_changed = false;
    }
    IoInvalidateDeviceRelations(bus->settings.pdo, BusRelations);
}

void wdf_child_list_changed(struct wdf_child_list *list)
{
    list->has_changed = true;
    wdf_child_list_hold(list, 0);
}

void wdf_child_set_missing(struct wdf_child *child)
{
    child->is_missing = true;
    wdf_child_list_changed(child->list);
}

void wdf_children_scan(struct wdf_device *device)
{
    struct wdf_child_list *list;

    EACH_MEMBER (list, device, &wdf_child_list_type)
        TELL_DRIVER(&list->object, list->config, EvtChildListScanForChildren, HANDLE_OF(list));
}

/* The entry goes last, since the device's cleanup callback may use its description. */
static void end_child(struct wdf_child *child)
{
    child->is_missing = child->is_gone = true;
    if (child->device)
        wdf_pnp_delete_device(child->device);
    wdf_delete(child);
}

static NTSTATUS create_device(struct wdf_child *child)
{
    struct wdf_child_list *list = child->list;
    PWDFDEVICE_INIT init = wdf_init_open_child(list->object.device, &child->device);

    if (!init)
        return STATUS_INSUFFICIENT_RESOURCES;
    init->child = child;

    NTSTATUS status = ASK_DRIVER(&list->object, list->config, EvtChildListCreateDevice,
                                 HANDLE_OF(list), child->id, init);
    ledger_close(&init->row);
    if (NT_SUCCESS(status) && !child->device) {
        report_at(RULE_WDF_MISUSE, stack_of_routine((void *)list->config.EvtChildListCreateDevice),
                  "this EvtChildListCreateDevice succeeded without WdfDeviceCreate");
        return STATUS_INVALID_DEVICE_STATE;
    }
    return status;
}

enum {
    CREATION_TRIES = 3 /* for a callback that gives STATUS_RETRY */
};

static NTSTATUS report_child(struct wdf_child *child, PIRP irp)
{
    NTSTATUS status = child->device || child->is_missing ? STATUS_SUCCESS : STATUS_RETRY;

    for (int tries = 0; status == STATUS_RETRY && !child->device && tries < CREATION_TRIES; tries++)
        status = create_device(child);
    if (!NT_SUCCESS(status) || !child->device ||
        (child->is_missing && !child->is_reported && !child->is_gone)) {
        end_child(child);
    } else if (!child->is_missing) {
        child->is_reported = true;
        child->device->wdm->Flags &= ~DO_DEVICE_INITIALIZING;
        return wdf_relations_add(irp, child->device->wdm);
    } else if (!child->is_gone) {
        child->is_gone = true;
        TELL_DRIVER(&child->object, child->device->settings.child, EvtDeviceReportedMissing,
                    HANDLE_OF(child->device));
    }
    return STATUS_SUCCESS;
}

NTSTATUS wdf_children_report(struct wdf_device *device, PIRP irp)
{
    struct wdf_child *child;

    EACH_MEMBER (child, device, &wdf_child_type) {
        if (!irp->IoStatus.Information)
            RETURN_IF_FAILED(wdf_relations_add(irp, NULL));
        RETURN_IF_FAILED(report_child(child, irp));
    }
    return STATUS_SUCCESS;
}

void wdf_children_delete_all(struct wdf_device *device)
{
    struct wdf_child *child;

    EACH_MEMBER (child, device, &wdf_child_type)
        end_child(child);
}

void wdf_child_removed(struct wdf_device *device)
{
    if (device->child && device->child->is_gone)
        end_child(device->child);
}

NTSTATUS WdfFdoAddStaticChild(WDFDEVICE Fdo, WDFDEVICE Child)
{
    WDF_CALL(DISPATCH_LEVEL);
    struct wdf_device *bus = wdf_device_require_role(WDF_FDO, Fdo);
    struct wdf_device *device = wdf_device_require_role(WDF_PDO, Child);
    struct wdf_child *child;

    if (!bus || !device || device->settings.bus != bus || device->child)
        return STATUS_INVALID_PARAMETER;
    RETURN_IF_FAILED(wdf_create(&wdf_child_type, NULL, bus->static_children, &child));
    child->list = bus->static_children;
    child->device = device;
    device->child = child;
    device->object.is_frameworks = true;
    wdf_join_device(child);
    wdf_child_list_changed(child->list);
    return STATUS_SUCCESS;
}

static void hold_static_list(WDFDEVICE handle, int change)
{
    const struct wdf_device *bus = wdf_device_require_role(WDF_FDO, handle);

    if (bus)
        wdf_child_list_hold(bus->static_children, change);
}

VOID WdfFdoLockStaticChildListForIteration(WDFDEVICE Fdo)
{
    WDF_CALL(DISPATCH_LEVEL);
    hold_static_list(Fdo, 1);
}

VOID WdfFdoUnlockStaticChildListFromIteration(WDFDEVICE Fdo)
{
    WDF_CALL(DISPATCH_LEVEL);
    hold_static_list(Fdo, -1);
}

WDFDEVICE WdfFdoRetrieveNextStaticChild(WDFDEVICE Fdo, WDFDEVICE PreviousChild, ULONG Flags)
{
    WDF_CALL(DISPATCH_LEVEL);
    struct wdf_device *bus = wdf_device_require_role(WDF_FDO, Fdo);
    bool is_past = !PreviousChild;
    const struct wdf_child *child;

    if (!bus)
        return NULL;
    EACH_MEMBER (child, bus, &wdf_child_type) {
        if (is_past && child->list == bus->static_children && child_standing(child) & Flags)
            return HANDLE_OF(child->device);
        is_past |= HANDLE_OF(child->device) == PreviousChild;
    }
    return NULL;
}

VOID WdfDeviceSetBusInformationForChildren(WDFDEVICE Device, PPNP_BUS_INFORMATION BusInformation)
{
    WDF_CALL(DISPATCH_LEVEL);
    struct wdf_device *bus = wdf_device_require_pnp(Device);

    if (!bus || !WDF_POINTER(BusInformation))
        return;
    bus->bus_information = *BusInformation;
    bus->has_bus_information = true;
}

WDFDEVICE WdfPdoGetParent(WDFDEVICE Device)
{
    WDF_CALL(DISPATCH_LEVEL);
    const struct wdf_device *device = wdf_device_require_role(WDF_PDO, Device);

    return device ? HANDLE_OF(device->settings.bus) : NULL;
}

NTSTATUS WdfPdoMarkMissing(WDFDEVICE Device)
{
    WDF_CALL(DISPATCH_LEVEL);
    const struct wdf_device *device = wdf_device_require_role(WDF_PDO, Device);

    if (!device || !device->child || device->child->is_missing)
        return device ? STATUS_NO_SUCH_DEVICE : STATUS_INVALID_PARAMETER;
    wdf_child_set_missing(device->child);
    return STATUS_SUCCESS;
}

VOID WdfPdoRequestEject(WDFDEVICE Device)
{
    WDF_CALL(DISPATCH_LEVEL);
    const struct wdf_device *device = wdf_device_require_role(WDF_PDO, Device);

    if (device && ((device->child && device->child->is_reported) ||
                   wdf_misuse(false, "got a child that plug and play does not know yet")))
        IoRequestDeviceEject(device->wdm);
}
