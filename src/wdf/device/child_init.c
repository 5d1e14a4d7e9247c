/* What a bus driver says of a child before it creates the child's device. */
#include "wdf/device/device.h"
#include "wdf/support/string.h"

PWDFDEVICE_INIT wdf_init_open_child(struct wdf_device *bus, struct wdf_device **made)
{
    PWDFDEVICE_INIT init = wdf_init_open(wdf_root_of(bus->object.driver), WDF_PDO, made);

    if (init)
        init->settings.bus = bus;
    return init;
}

PWDFDEVICE_INIT WdfPdoInitAllocate(WDFDEVICE ParentDevice)
{
    WDF_CALL(PASSIVE_LEVEL);
    struct wdf_device *bus = wdf_device_require_role(WDF_FDO, ParentDevice);

    return bus && !fault_injected() ? wdf_init_open_child(bus, NULL) : NULL;
}

static NTSTATUS assign_id(PWDFDEVICE_INIT init, BUS_QUERY_ID_TYPE type, PCUNICODE_STRING id)
{
    return WDF_TEXT(id) ? wdf_settings_assign_text(wdf_init_require_for(WDF_PDO, init), type, id)
                        : STATUS_INVALID_PARAMETER;
}

static NTSTATUS add_id(PWDFDEVICE_INIT init, BUS_QUERY_ID_TYPE type, PCUNICODE_STRING id)
{
    struct wdf_device_settings *settings = wdf_init_require_for(WDF_PDO, init);

    if (!settings || !WDF_TEXT(id))
        return STATUS_INVALID_DEVICE_REQUEST;

    PUNICODE_STRING ids = &settings->texts[type];
    size_t length = ids->Length + id->Length + sizeof(WCHAR);
    char *longer =
        length < MAXUSHORT && !fault_injected() ? calloc(1, length + sizeof(WCHAR)) : NULL;
    if (!longer)
        return STATUS_INSUFFICIENT_RESOURCES;
    if (ids->Length)
        memcpy(longer, ids->Buffer, ids->Length);
    if (id->Length)
        memcpy(longer + ids->Length, id->Buffer, id->Length);
    free(ids->Buffer);
    *ids = (UNICODE_STRING){(USHORT)length, (USHORT)length, (PWCH)longer};
    return STATUS_SUCCESS;
}

NTSTATUS WdfPdoInitAssignDeviceID(PWDFDEVICE_INIT DeviceInit, PCUNICODE_STRING DeviceID)
{
    WDF_PASSIVE_CALL();
    return assign_id(DeviceInit, BusQueryDeviceID, DeviceID);
}

NTSTATUS WdfPdoInitAssignInstanceID(PWDFDEVICE_INIT DeviceInit, PCUNICODE_STRING InstanceID)
{
    WDF_PASSIVE_CALL();
    return assign_id(DeviceInit, BusQueryInstanceID, InstanceID);
}

NTSTATUS WdfPdoInitAssignContainerID(PWDFDEVICE_INIT DeviceInit, PCUNICODE_STRING ContainerID)
{
    WDF_PASSIVE_CALL();
    return assign_id(DeviceInit, BusQueryContainerID, ContainerID);
}

NTSTATUS WdfPdoInitAddHardwareID(PWDFDEVICE_INIT DeviceInit, PCUNICODE_STRING HardwareID)
{
    WDF_PASSIVE_CALL();
    return add_id(DeviceInit, BusQueryHardwareIDs, HardwareID);
}

NTSTATUS WdfPdoInitAddCompatibleID(PWDFDEVICE_INIT DeviceInit, PCUNICODE_STRING CompatibleID)
{
    WDF_PASSIVE_CALL();
    return add_id(DeviceInit, BusQueryCompatibleIDs, CompatibleID);
}

NTSTATUS WdfPdoInitAddDeviceText(PWDFDEVICE_INIT DeviceInit, PCUNICODE_STRING DeviceDescription,
                                 PCUNICODE_STRING DeviceLocation, LCID LocaleId)
{
    WDF_PASSIVE_CALL();
    struct wdf_device_settings *settings = wdf_init_require_for(WDF_PDO, DeviceInit);

    if (!settings || !WDF_TEXT(DeviceDescription))
        return STATUS_INVALID_DEVICE_REQUEST;
    if (settings->texts[WDF_TEXT_DESCRIPTION].Buffer && LocaleId != settings->default_locale)
        return STATUS_SUCCESS;
    RETURN_IF_FAILED(wdf_settings_assign_text(settings, WDF_TEXT_DESCRIPTION, DeviceDescription));
    return wdf_copy_text(&settings->texts[WDF_TEXT_LOCATION], DeviceLocation);
}

VOID WdfPdoInitSetDefaultLocale(PWDFDEVICE_INIT DeviceInit, LCID LocaleId)
{
    INIT_CALL(wdf_init_require_for(WDF_PDO, DeviceInit));
    settings->default_locale = LocaleId;
}

NTSTATUS WdfPdoInitAssignRawDevice(PWDFDEVICE_INIT DeviceInit, const GUID *DeviceClassGuid)
{
    WDF_PASSIVE_CALL();
    struct wdf_device_settings *settings = wdf_init_require_for(WDF_PDO, DeviceInit);

    if (!settings || !WDF_POINTER(DeviceClassGuid))
        return STATUS_INVALID_DEVICE_REQUEST;
    settings->is_raw = true;
    return STATUS_SUCCESS;
}

VOID WdfPdoInitAllowForwardingRequestToParent(PWDFDEVICE_INIT DeviceInit)
{
    INIT_CALL(wdf_init_require_for(WDF_PDO, DeviceInit));
    settings->forwards_to_parent = true;
}

VOID WdfPdoInitSetEventCallbacks(PWDFDEVICE_INIT DeviceInit, PWDF_PDO_EVENT_CALLBACKS DispatchTable)
{
    INIT_CALL(wdf_init_require_for(WDF_PDO, DeviceInit));
    if (WDF_SIZED(DispatchTable))
        settings->child = *DispatchTable;
}
