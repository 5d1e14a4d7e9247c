#include "wdf/life.h"

#include "io/driver.h"
#include "wdf/dispatch.h"
#include "wdf/pnp/pnp.h"
#include "wdf/support/string.h"

bool wdf_hosts(const DRIVER_OBJECT *driver)
{
    return driver->MajorFunction[IRP_MJ_PNP] == wdf_dispatch;
}

/* Reports each of the driver's control devices, or each one that is unfinished. */
static void report_control_devices(const struct wdf_driver *driver, enum rule rule,
                                   const char *fault)
{
    LOCKED(&framework_lock);
    for (const struct wdf_object *at = driver->object.children; at; at = at->next) {
        const struct wdf_device *device = (const struct wdf_device *)at;

        if (at->type == &wdf_device_type && at->life == WDF_ALIVE &&
            device->settings.role == WDF_CONTROL &&
            (rule == RULE_WDF_CONTROL_LEFT || device->is_unfinished))
            report_at(rule, at->row.opened_at, "this control device %s", fault);
    }
}

static void check_finished(const struct wdf_driver *driver)
{
    report_control_devices(driver, RULE_WDF_CONTROL_UNFINISHED,
                           "gets no WdfControlFinishInitializing");
}

static NTSTATUS add_device(PDRIVER_OBJECT object, PDEVICE_OBJECT pdo)
{
    struct wdf_driver *driver = wdf_root_of(object);
    struct wdf_device *device = NULL;
    PWDFDEVICE_INIT init = wdf_init_open(driver, WDF_FDO, &device);

    if (!init)
        return STATUS_INSUFFICIENT_RESOURCES;
    init->settings.pdo = pdo;

    NTSTATUS status =
        ASK_DRIVER(&driver->object, driver->config, EvtDriverDeviceAdd, HANDLE_OF(driver), init);
    bool is_filter = device ? device->settings.is_filter : init->settings.is_filter;
    ledger_close(&init->row);
    if (NT_SUCCESS(status))
        check_finished(driver);
    if (device && NT_SUCCESS(status))
        device->wdm->Flags &= ~DO_DEVICE_INITIALIZING;
    else if (device)
        wdf_pnp_delete_device(device);
    return is_filter ? STATUS_SUCCESS : status;
}

static void end_driver(struct wdf_driver *driver)
{
    PDRIVER_OBJECT object = driver->object.driver;

    wdf_delete(driver);
    wdf_report_references(object);
}

static void unload_driver(struct wdf_driver *driver)
{
    if (driver->object.driver->DriverExtension->AddDevice == add_device)
        report_control_devices(driver, RULE_WDF_CONTROL_LEFT,
                               "keeps its driver from unloading: no WdfObjectDelete");
    TELL_DRIVER(&driver->object, driver->config, EvtDriverUnload, HANDLE_OF(driver));
    end_driver(driver);
}

static VOID unload(PDRIVER_OBJECT object)
{
    unload_driver(wdf_root_of(object));
}

static void after_entry(PDRIVER_OBJECT object, NTSTATUS status)
{
    struct wdf_driver *driver = wdf_root_of(object);

    if (driver && NT_SUCCESS(status))
        check_finished(driver);
    else if (driver)
        end_driver(driver);
}

/* A driver with no plug and play and no EvtDriverUnload can never be unloaded. */
static void take_over(PDRIVER_OBJECT object, const WDF_DRIVER_CONFIG *config)
{
    bool has_pnp = !(config->DriverInitFlags & WdfDriverInitNonPnpDriver);

    driver_from(object)->after_entry = after_entry;
    if (config->DriverInitFlags & WdfDriverInitNoDispatchOverride)
        return;
    for (int major = 0; major <= IRP_MJ_MAXIMUM_FUNCTION; major++)
        object->MajorFunction[major] = wdf_dispatch;
    if (has_pnp && config->EvtDriverDeviceAdd)
        object->DriverExtension->AddDevice = add_device;
    if (has_pnp || config->EvtDriverUnload)
        object->DriverUnload = unload;
}

NTSTATUS WdfDriverCreate(PDRIVER_OBJECT DriverObject, PCUNICODE_STRING RegistryPath,
                         PWDF_OBJECT_ATTRIBUTES DriverAttributes, PWDF_DRIVER_CONFIG DriverConfig,
                         WDFDRIVER *Driver)
{
    WDF_PASSIVE_CALL();
    struct wdf_driver *driver;

    if (!WDF_POINTER(DriverObject) || !driver_require(DriverObject) || !WDF_TEXT(RegistryPath) ||
        (Driver && !WDF_RESULT(Driver)))
        return STATUS_INVALID_PARAMETER;
    RETURN_IF_FAILED(WDF_CHECK_SIZED(DriverConfig));
    if (wdf_root_of(DriverObject))
        return wdf_refuse(STATUS_DRIVER_INTERNAL_ERROR, "has been called for this driver already");
    if (driver_from(DriverObject)->has_entered) {
        report(RULE_WDF_NO_DRIVER, "%s was called after DriverEntry had returned",
               current_routine());
        return STATUS_INVALID_DEVICE_STATE;
    }
    if (DriverConfig->DriverInitFlags & WdfDriverInitNonPnpDriver &&
        DriverConfig->EvtDriverDeviceAdd)
        return wdf_refuse(STATUS_INVALID_PARAMETER,
                          "got an EvtDriverDeviceAdd for a driver with no plug and play");
    RETURN_IF_FAILED(wdf_create_root(&wdf_driver_type, DriverAttributes, DriverObject, &driver));
    driver->object.is_frameworks = true;
    driver->config = *DriverConfig;

    NTSTATUS status = wdf_copy_text(&driver->registry_path, RegistryPath);
    if (NT_SUCCESS(status))
        take_over(DriverObject, DriverConfig);
    return wdf_finish_creation(driver, status, Driver);
}

VOID WdfDriverMiniportUnload(WDFDRIVER Driver)
{
    WDF_CALL(PASSIVE_LEVEL);
    struct wdf_driver *driver = wdf_require(&wdf_driver_type, Driver);

    if (driver && (driver->config.DriverInitFlags & WdfDriverInitNoDispatchOverride ||
                   wdf_misuse(false, "needs a driver with WdfDriverInitNoDispatchOverride")))
        unload_driver(driver);
}
