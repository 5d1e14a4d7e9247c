/* Creating a device, with all the parts that it has from the start. */
#include "wdf/io/file.h"
#include "wdf/io/target.h"
#include "wdf/pnp/children.h"
#include "wdf/pnp/pnp.h"

static NTSTATUS create_object(struct wdf_driver *driver, const WDF_OBJECT_ATTRIBUTES *attributes,
                              struct wdf_device **made)
{
    RETURN_IF_FAILED(wdf_create(&wdf_device_type, attributes, driver, made));

    struct wdf_device *device = *made;
    device->object.device = device;
    device->object.lock = &device->lock;
    wdf_lock_init(&device->lock, "device's lock", device->object.level == WdfExecutionLevelPassive);
    return STATUS_SUCCESS;
}

static NTSTATUS build(struct wdf_device *device)
{
    const struct wdf_device_settings *settings = &device->settings;

    RETURN_IF_FAILED(wdf_check_attributes(&wdf_request_type,
                                          wdf_kept_attributes(&settings->request_attributes)));
    RETURN_IF_FAILED(wdf_files_configure(device));
    RETURN_IF_FAILED(wdf_device_create_wdm(device));
    RETURN_IF_FAILED(wdf_target_create_default(device));
    if (settings->EvtDeviceShutdownNotification)
        device->wdm->Flags |= DO_SHUTDOWN_REGISTERED;
    if (wdf_has_pnp(device))
        wdf_pnp_prepare(device);
    device->is_unfinished = settings->role == WDF_CONTROL;
    return settings->role == WDF_FDO ? wdf_children_create_lists(device) : STATUS_SUCCESS;
}

NTSTATUS WdfDeviceCreate(PWDFDEVICE_INIT *DeviceInit, PWDF_OBJECT_ATTRIBUTES DeviceAttributes,
                         WDFDEVICE *Device)
{
    WDF_PASSIVE_CALL();
    struct wdf_device *device;

    if (!WDF_POINTER(DeviceInit) || !WDF_RESULT(Device) || !wdf_init_require(*DeviceInit))
        return STATUS_INVALID_PARAMETER;

    PWDFDEVICE_INIT init = *DeviceInit;
    RETURN_IF_FAILED(create_object(init->driver, DeviceAttributes, &device));
    device->settings = init->settings;

    /* Whichever of the two goes on has the texts. */
    NTSTATUS status = build(device);
    memset(NT_SUCCESS(status) ? init->settings.texts : device->settings.texts, 0,
           sizeof init->settings.texts);
    if (!NT_SUCCESS(status))
        return wdf_finish_creation(device, status, NULL);
    device->child = init->child;
    device->object.is_frameworks = init->made;
    if (init->made)
        *init->made = device;
    ledger_close(&init->row);
    *DeviceInit = NULL;
    return wdf_finish_creation(device, status, Device);
}

VOID WdfControlFinishInitializing(WDFDEVICE Device)
{
    WDF_CALL(DISPATCH_LEVEL);
    struct wdf_device *device = wdf_device_require_role(WDF_CONTROL, Device);

    if (!device)
        return;
    device->is_unfinished = false;
    device->wdm->Flags &= ~DO_DEVICE_INITIALIZING;
}

NTSTATUS WdfDeviceMiniportCreate(WDFDRIVER Driver, PWDF_OBJECT_ATTRIBUTES Attributes,
                                 PDEVICE_OBJECT DeviceObject, PDEVICE_OBJECT AttachedDeviceObject,
                                 PDEVICE_OBJECT Pdo, WDFDEVICE *Device)
{
    WDF_PASSIVE_CALL();
    struct wdf_driver *driver = wdf_require(&wdf_driver_type, Driver);
    struct wdf_device *device;

    if (!driver || !WDF_POINTER(DeviceObject) || !WDF_RESULT(Device))
        return STATUS_INVALID_PARAMETER;
    RETURN_IF_FAILED(create_object(driver, Attributes, &device));
    device->settings.role = WDF_MINIPORT;
    device->settings.pdo = Pdo;
    device->wdm = DeviceObject;
    device->lower = AttachedDeviceObject;
    return wdf_finish_creation(device, wdf_target_create_default(device), Device);
}
