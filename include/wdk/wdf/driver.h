/* The framework's driver object. */
#pragma once

#include <wdk/wdf/object.h>

PINION_BEGIN_DECLS

typedef enum _WDF_DRIVER_INIT_FLAGS {
    WdfDriverInitNonPnpDriver = 0x01,
    WdfDriverInitNoDispatchOverride = 0x02,
    WdfVerifyOn = 0x04,
    WdfVerifierOn = 0x08,
    WdfDriverInitCompanion = 0x10
} WDF_DRIVER_INIT_FLAGS;

PINION_WDF_EVENT(NTSTATUS, DRIVER_DEVICE_ADD, WDFDRIVER Driver, PWDFDEVICE_INIT DeviceInit);
PINION_WDF_EVENT(VOID, DRIVER_UNLOAD, WDFDRIVER Driver);

typedef struct _WDF_DRIVER_CONFIG {
    ULONG Size;
    PFN_WDF_DRIVER_DEVICE_ADD EvtDriverDeviceAdd;
    PFN_WDF_DRIVER_UNLOAD EvtDriverUnload;
    ULONG DriverInitFlags;
    ULONG DriverPoolTag;
} WDF_DRIVER_CONFIG, *PWDF_DRIVER_CONFIG;

PINION_INLINE VOID WDF_DRIVER_CONFIG_INIT(PWDF_DRIVER_CONFIG Config,
                                          PFN_WDF_DRIVER_DEVICE_ADD EvtDriverDeviceAdd)
{
    PINION_WDF_CLEAR(Config);
    Config->EvtDriverDeviceAdd = EvtDriverDeviceAdd;
}

/* Call it once, from DriverEntry. If that then fails, the object is deleted with no unload. */
NTSTATUS WdfDriverCreate(PDRIVER_OBJECT DriverObject, PCUNICODE_STRING RegistryPath,
                         PWDF_OBJECT_ATTRIBUTES DriverAttributes, PWDF_DRIVER_CONFIG DriverConfig,
                         WDFDRIVER *Driver);

/* The driver whose callback is running; or else the one that was created last; or NULL. */
WDFDRIVER WdfGetDriver(void);
WDFDRIVER WdfWdmDriverGetWdfDriverHandle(PDRIVER_OBJECT DriverObject);
PDRIVER_OBJECT WdfDriverWdmGetDriverObject(WDFDRIVER Driver);
PWSTR WdfDriverGetRegistryPath(WDFDRIVER Driver);

/* Ends a driver that has WdfDriverInitNoDispatchOverride, such as an NDIS miniport. */
VOID WdfDriverMiniportUnload(WDFDRIVER Driver);

typedef struct _WDF_DRIVER_VERSION_AVAILABLE_PARAMS {
    ULONG Size;
    ULONG MajorVersion;
    ULONG MinorVersion;
} WDF_DRIVER_VERSION_AVAILABLE_PARAMS, *PWDF_DRIVER_VERSION_AVAILABLE_PARAMS;

PINION_INLINE VOID WDF_DRIVER_VERSION_AVAILABLE_PARAMS_INIT(
    PWDF_DRIVER_VERSION_AVAILABLE_PARAMS Params, ULONG MajorVersion, ULONG MinorVersion)
{
    PINION_WDF_CLEAR(Params);
    Params->MajorVersion = MajorVersion;
    Params->MinorVersion = MinorVersion;
}

BOOLEAN WdfDriverIsVersionAvailable(WDFDRIVER Driver,
                                    PWDF_DRIVER_VERSION_AVAILABLE_PARAMS VersionAvailableParams);
NTSTATUS WdfDriverRetrieveVersionString(WDFDRIVER Driver, WDFSTRING String);

PINION_END_DECLS
