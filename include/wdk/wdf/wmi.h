/* WMI in the framework: a provider is a data block, and has instances. */
#pragma once

#include <wdk/wdf/object.h>

PINION_BEGIN_DECLS

typedef enum _WDF_WMI_PROVIDER_CONTROL {
    WdfWmiControlInvalid,
    WdfWmiEventControl,
    WdfWmiInstanceControl
} WDF_WMI_PROVIDER_CONTROL;

typedef enum _WDF_WMI_PROVIDER_FLAGS {
    WdfWmiProviderEventOnly = 0x1,
    WdfWmiProviderExpensive = 0x2,
    WdfWmiProviderTracing = 0x4,
    WdfWmiProviderValidFlags = 0x7
} WDF_WMI_PROVIDER_FLAGS;

PINION_WDF_EVENT(NTSTATUS, WMI_PROVIDER_FUNCTION_CONTROL, WDFWMIPROVIDER WmiProvider,
                 WDF_WMI_PROVIDER_CONTROL Control, BOOLEAN Enable);

/* With STATUS_BUFFER_TOO_SMALL, BufferUsed is how much is needed. */
PINION_WDF_EVENT(NTSTATUS, WMI_INSTANCE_QUERY_INSTANCE, WDFWMIINSTANCE WmiInstance,
                 ULONG OutBufferSize, PVOID OutBuffer, PULONG BufferUsed);
PINION_WDF_EVENT(NTSTATUS, WMI_INSTANCE_SET_INSTANCE, WDFWMIINSTANCE WmiInstance,
                 ULONG InBufferSize, PVOID InBuffer);
PINION_WDF_EVENT(NTSTATUS, WMI_INSTANCE_SET_ITEM, WDFWMIINSTANCE WmiInstance, ULONG DataItemId,
                 ULONG InBufferSize, PVOID InBuffer);
PINION_WDF_EVENT(NTSTATUS, WMI_INSTANCE_EXECUTE_METHOD, WDFWMIINSTANCE WmiInstance, ULONG MethodId,
                 ULONG InBufferSize, ULONG OutBufferSize, PVOID Buffer, PULONG BufferUsed);

typedef struct _WDF_WMI_PROVIDER_CONFIG {
    ULONG Size;
    GUID Guid;
    ULONG Flags;
    ULONG MinInstanceBufferSize; /* no query or set reaches the driver with less */
    PFN_WDF_WMI_PROVIDER_FUNCTION_CONTROL EvtWmiProviderFunctionControl;
} WDF_WMI_PROVIDER_CONFIG, *PWDF_WMI_PROVIDER_CONFIG;

PINION_INLINE VOID WDF_WMI_PROVIDER_CONFIG_INIT(PWDF_WMI_PROVIDER_CONFIG Config, const GUID *Guid)
{
    PINION_WDF_CLEAR(Config);
    Config->Guid = *Guid;
}

typedef struct _WDF_WMI_INSTANCE_CONFIG {
    ULONG Size;
    WDFWMIPROVIDER Provider; /* one of these two */
    PWDF_WMI_PROVIDER_CONFIG ProviderConfig;
    BOOLEAN UseContextForQuery;
    BOOLEAN Register;
    PFN_WDF_WMI_INSTANCE_QUERY_INSTANCE EvtWmiInstanceQueryInstance;
    PFN_WDF_WMI_INSTANCE_SET_INSTANCE EvtWmiInstanceSetInstance;
    PFN_WDF_WMI_INSTANCE_SET_ITEM EvtWmiInstanceSetItem;
    PFN_WDF_WMI_INSTANCE_EXECUTE_METHOD EvtWmiInstanceExecuteMethod;
} WDF_WMI_INSTANCE_CONFIG, *PWDF_WMI_INSTANCE_CONFIG;

PINION_INLINE VOID WDF_WMI_INSTANCE_CONFIG_INIT_PROVIDER(PWDF_WMI_INSTANCE_CONFIG Config,
                                                         WDFWMIPROVIDER Provider)
{
    PINION_WDF_CLEAR(Config);
    Config->Provider = Provider;
}

PINION_INLINE VOID WDF_WMI_INSTANCE_CONFIG_INIT_PROVIDER_CONFIG(
    PWDF_WMI_INSTANCE_CONFIG Config, PWDF_WMI_PROVIDER_CONFIG ProviderConfig)
{
    PINION_WDF_CLEAR(Config);
    Config->ProviderConfig = ProviderConfig;
}

/* Writes a string as WMI wants it: its length in bytes, and then the text. */
PINION_INLINE NTSTATUS WDF_WMI_BUFFER_APPEND_STRING(PVOID Buffer, ULONG BufferLength,
                                                    PCUNICODE_STRING String, PULONG RequiredSize)
{
    *RequiredSize = (ULONG)sizeof String->Length + String->Length;
    if (BufferLength < *RequiredSize)
        return STATUS_BUFFER_TOO_SMALL;
    __builtin_memcpy(Buffer, &String->Length, sizeof String->Length);
    if (String->Length)
        __builtin_memcpy((PUSHORT)Buffer + 1, String->Buffer, String->Length);
    return STATUS_SUCCESS;
}

NTSTATUS WdfDeviceAssignMofResourceName(WDFDEVICE Device, PCUNICODE_STRING MofResourceName);

NTSTATUS WdfWmiProviderCreate(WDFDEVICE Device, PWDF_WMI_PROVIDER_CONFIG WmiProviderConfig,
                              PWDF_OBJECT_ATTRIBUTES ProviderAttributes,
                              WDFWMIPROVIDER *WmiProvider);
WDFDEVICE WdfWmiProviderGetDevice(WDFWMIPROVIDER WmiProvider);
BOOLEAN WdfWmiProviderIsEnabled(WDFWMIPROVIDER WmiProvider,
                                WDF_WMI_PROVIDER_CONTROL ProviderControl);

/* WMI sees a registered instance from the start of its device on. Instance may be NULL. */
NTSTATUS WdfWmiInstanceCreate(WDFDEVICE Device, PWDF_WMI_INSTANCE_CONFIG InstanceConfig,
                              PWDF_OBJECT_ATTRIBUTES InstanceAttributes, WDFWMIINSTANCE *Instance);
NTSTATUS WdfWmiInstanceRegister(WDFWMIINSTANCE WmiInstance);
VOID WdfWmiInstanceDeregister(WDFWMIINSTANCE WmiInstance);
WDFDEVICE WdfWmiInstanceGetDevice(WDFWMIINSTANCE WmiInstance);
WDFWMIPROVIDER WdfWmiInstanceGetProvider(WDFWMIINSTANCE WmiInstance);
NTSTATUS WdfWmiInstanceFireEvent(WDFWMIINSTANCE WmiInstance, ULONG EventDataSize, PVOID EventData);

PINION_END_DECLS
