/* Plug and play in the framework. docs/kmdf.md gives the order of the callbacks. */
#pragma once

#include <wdk/wdf/object.h>

PINION_BEGIN_DECLS

typedef enum _WDF_POWER_DEVICE_STATE {
    WdfPowerDeviceInvalid,
    WdfPowerDeviceD0,
    WdfPowerDeviceD1,
    WdfPowerDeviceD2,
    WdfPowerDeviceD3,
    WdfPowerDeviceD3Final,
    WdfPowerDevicePrepareForHibernation,
    WdfPowerDeviceMaximum
} WDF_POWER_DEVICE_STATE, *PWDF_POWER_DEVICE_STATE;

typedef enum _WDF_SPECIAL_FILE_TYPE {
    WdfSpecialFileUndefined,
    WdfSpecialFilePaging,
    WdfSpecialFileHibernation,
    WdfSpecialFileDump,
    WdfSpecialFileBoot,
    WdfSpecialFilePostDisplay,
    WdfSpecialFileGuestAssigned,
    WdfSpecialFileMax
} WDF_SPECIAL_FILE_TYPE, *PWDF_SPECIAL_FILE_TYPE;

PINION_WDF_EVENT(NTSTATUS, DEVICE_D0_ENTRY, WDFDEVICE Device, WDF_POWER_DEVICE_STATE PreviousState);
PINION_WDF_EVENT(NTSTATUS, DEVICE_D0_ENTRY_POST_INTERRUPTS_ENABLED, WDFDEVICE Device,
                 WDF_POWER_DEVICE_STATE PreviousState);
PINION_WDF_EVENT(NTSTATUS, DEVICE_D0_EXIT, WDFDEVICE Device, WDF_POWER_DEVICE_STATE TargetState);
PINION_WDF_EVENT(NTSTATUS, DEVICE_D0_EXIT_PRE_INTERRUPTS_DISABLED, WDFDEVICE Device,
                 WDF_POWER_DEVICE_STATE TargetState);
PINION_WDF_EVENT(NTSTATUS, DEVICE_PREPARE_HARDWARE, WDFDEVICE Device, WDFCMRESLIST ResourcesRaw,
                 WDFCMRESLIST ResourcesTranslated);
PINION_WDF_EVENT(NTSTATUS, DEVICE_RELEASE_HARDWARE, WDFDEVICE Device,
                 WDFCMRESLIST ResourcesTranslated);
PINION_WDF_EVENT(VOID, DEVICE_SELF_MANAGED_IO_CLEANUP, WDFDEVICE Device);
PINION_WDF_EVENT(VOID, DEVICE_SELF_MANAGED_IO_FLUSH, WDFDEVICE Device);
PINION_WDF_EVENT(NTSTATUS, DEVICE_SELF_MANAGED_IO_INIT, WDFDEVICE Device);
PINION_WDF_EVENT(NTSTATUS, DEVICE_SELF_MANAGED_IO_SUSPEND, WDFDEVICE Device);
PINION_WDF_EVENT(NTSTATUS, DEVICE_SELF_MANAGED_IO_RESTART, WDFDEVICE Device);
PINION_WDF_EVENT(VOID, DEVICE_SURPRISE_REMOVAL, WDFDEVICE Device);
PINION_WDF_EVENT(NTSTATUS, DEVICE_QUERY_REMOVE, WDFDEVICE Device);
PINION_WDF_EVENT(NTSTATUS, DEVICE_QUERY_STOP, WDFDEVICE Device);
PINION_WDF_EVENT(VOID, DEVICE_USAGE_NOTIFICATION, WDFDEVICE Device,
                 WDF_SPECIAL_FILE_TYPE NotificationType, BOOLEAN IsInNotificationPath);
PINION_WDF_EVENT(NTSTATUS, DEVICE_USAGE_NOTIFICATION_EX, WDFDEVICE Device,
                 WDF_SPECIAL_FILE_TYPE NotificationType, BOOLEAN IsInNotificationPath);
PINION_WDF_EVENT(VOID, DEVICE_RELATIONS_QUERY, WDFDEVICE Device, DEVICE_RELATION_TYPE RelationType);

typedef struct _WDF_PNPPOWER_EVENT_CALLBACKS {
    ULONG Size;
    PFN_WDF_DEVICE_D0_ENTRY EvtDeviceD0Entry;
    PFN_WDF_DEVICE_D0_ENTRY_POST_INTERRUPTS_ENABLED EvtDeviceD0EntryPostInterruptsEnabled;
    PFN_WDF_DEVICE_D0_EXIT EvtDeviceD0Exit;
    PFN_WDF_DEVICE_D0_EXIT_PRE_INTERRUPTS_DISABLED EvtDeviceD0ExitPreInterruptsDisabled;
    PFN_WDF_DEVICE_PREPARE_HARDWARE EvtDevicePrepareHardware;
    PFN_WDF_DEVICE_RELEASE_HARDWARE EvtDeviceReleaseHardware;
    PFN_WDF_DEVICE_SELF_MANAGED_IO_CLEANUP EvtDeviceSelfManagedIoCleanup;
    PFN_WDF_DEVICE_SELF_MANAGED_IO_FLUSH EvtDeviceSelfManagedIoFlush;
    PFN_WDF_DEVICE_SELF_MANAGED_IO_INIT EvtDeviceSelfManagedIoInit;
    PFN_WDF_DEVICE_SELF_MANAGED_IO_SUSPEND EvtDeviceSelfManagedIoSuspend;
    PFN_WDF_DEVICE_SELF_MANAGED_IO_RESTART EvtDeviceSelfManagedIoRestart;
    PFN_WDF_DEVICE_SURPRISE_REMOVAL EvtDeviceSurpriseRemoval;
    PFN_WDF_DEVICE_QUERY_REMOVE EvtDeviceQueryRemove;
    PFN_WDF_DEVICE_QUERY_STOP EvtDeviceQueryStop;
    PFN_WDF_DEVICE_USAGE_NOTIFICATION EvtDeviceUsageNotification;
    PFN_WDF_DEVICE_RELATIONS_QUERY EvtDeviceRelationsQuery;
    PFN_WDF_DEVICE_USAGE_NOTIFICATION_EX EvtDeviceUsageNotificationEx;
} WDF_PNPPOWER_EVENT_CALLBACKS, *PWDF_PNPPOWER_EVENT_CALLBACKS;

PINION_INLINE VOID WDF_PNPPOWER_EVENT_CALLBACKS_INIT(PWDF_PNPPOWER_EVENT_CALLBACKS Callbacks)
{
    PINION_WDF_CLEAR(Callbacks);
}

VOID WdfDeviceInitSetPnpPowerEventCallbacks(PWDFDEVICE_INIT DeviceInit,
                                            PWDF_PNPPOWER_EVENT_CALLBACKS PnpPowerEventCallbacks);

PINION_WDF_EVENT(NTSTATUS, DEVICE_FILTER_RESOURCE_REQUIREMENTS, WDFDEVICE Device,
                 WDFIORESREQLIST IoResourceRequirementsList);
PINION_WDF_EVENT(NTSTATUS, DEVICE_REMOVE_ADDED_RESOURCES, WDFDEVICE Device,
                 WDFCMRESLIST ResourcesRaw, WDFCMRESLIST ResourcesTranslated);

typedef struct _WDF_FDO_EVENT_CALLBACKS {
    ULONG Size;
    PFN_WDF_DEVICE_FILTER_RESOURCE_REQUIREMENTS EvtDeviceFilterAddResourceRequirements;
    PFN_WDF_DEVICE_FILTER_RESOURCE_REQUIREMENTS EvtDeviceFilterRemoveResourceRequirements;
    PFN_WDF_DEVICE_REMOVE_ADDED_RESOURCES EvtDeviceRemoveAddedResources;
} WDF_FDO_EVENT_CALLBACKS, *PWDF_FDO_EVENT_CALLBACKS;

PINION_INLINE VOID WDF_FDO_EVENT_CALLBACKS_INIT(PWDF_FDO_EVENT_CALLBACKS Callbacks)
{
    PINION_WDF_CLEAR(Callbacks);
}

VOID WdfFdoInitSetEventCallbacks(PWDFDEVICE_INIT DeviceInit,
                                 PWDF_FDO_EVENT_CALLBACKS FdoEventCallbacks);

/* Of the states of Microsoft's machine, these are the ones in which a device here can be seen. */
typedef enum _WDF_DEVICE_PNP_STATE {
    WdfDevStatePnpInvalid = 0,
    WdfDevStatePnpInit = 0x105,
    WdfDevStatePnpHardwareAvailable = 0x108,
    WdfDevStatePnpRemoved = 0x113,
    WdfDevStatePnpStarted = 0x119,
    WdfDevStatePnpStopped = 0x11E,
    WdfDevStatePnpSurpriseRemove = 0x121,
    WdfDevStatePnpFailed = 0x12B
} WDF_DEVICE_PNP_STATE, *PWDF_DEVICE_PNP_STATE;

WDF_DEVICE_PNP_STATE WdfDeviceGetDevicePnpState(WDFDEVICE Device);

/* Here and below, WdfUseDefault or -1 leaves a member as it was. */
typedef struct _WDF_DEVICE_STATE {
    ULONG Size;
    WDF_TRI_STATE Disabled;
    WDF_TRI_STATE DontDisplayInUI;
    WDF_TRI_STATE Failed;
    WDF_TRI_STATE NotDisableable;
    WDF_TRI_STATE Removed;
    WDF_TRI_STATE ResourcesChanged;
    WDF_TRI_STATE AssignedToGuest;
} WDF_DEVICE_STATE, *PWDF_DEVICE_STATE;

PINION_INLINE VOID WDF_DEVICE_STATE_INIT(PWDF_DEVICE_STATE State)
{
    State->Size = sizeof *State;
    State->Disabled = State->DontDisplayInUI = State->Failed = State->NotDisableable =
        State->Removed = State->ResourcesChanged = State->AssignedToGuest = WdfUseDefault;
}

VOID WdfDeviceGetDeviceState(WDFDEVICE Device, PWDF_DEVICE_STATE DeviceState);
VOID WdfDeviceSetDeviceState(WDFDEVICE Device, PWDF_DEVICE_STATE DeviceState);

typedef enum _WDF_DEVICE_FAILED_ACTION {
    WdfDeviceFailedUndefined,
    WdfDeviceFailedAttemptRestart,
    WdfDeviceFailedNoRestart
} WDF_DEVICE_FAILED_ACTION;

/* The device is removed by surprise. Only a test adds it again, whatever the action. */
VOID WdfDeviceSetFailed(WDFDEVICE Device, WDF_DEVICE_FAILED_ACTION FailedAction);

typedef struct _WDF_DEVICE_PNP_CAPABILITIES {
    ULONG Size;
    WDF_TRI_STATE LockSupported;
    WDF_TRI_STATE EjectSupported;
    WDF_TRI_STATE Removable;
    WDF_TRI_STATE DockDevice;
    WDF_TRI_STATE UniqueID;
    WDF_TRI_STATE SilentInstall;
    WDF_TRI_STATE SurpriseRemovalOK;
    WDF_TRI_STATE HardwareDisabled;
    WDF_TRI_STATE NoDisplayInUI;
    ULONG Address;
    ULONG UINumber;
} WDF_DEVICE_PNP_CAPABILITIES, *PWDF_DEVICE_PNP_CAPABILITIES;

PINION_INLINE VOID WDF_DEVICE_PNP_CAPABILITIES_INIT(PWDF_DEVICE_PNP_CAPABILITIES Caps)
{
    Caps->Size = sizeof *Caps;
    Caps->LockSupported = Caps->EjectSupported = Caps->Removable = Caps->DockDevice =
        Caps->UniqueID = Caps->SilentInstall = Caps->SurpriseRemovalOK = Caps->HardwareDisabled =
            Caps->NoDisplayInUI = WdfUseDefault;
    Caps->Address = Caps->UINumber = (ULONG)-1;
}

VOID WdfDeviceSetPnpCapabilities(WDFDEVICE Device, PWDF_DEVICE_PNP_CAPABILITIES PnpCapabilities);

/* A special file in use, or more calls with FALSE than with TRUE, veto a stop and a removal. */
VOID WdfDeviceSetSpecialFileSupport(WDFDEVICE Device, WDF_SPECIAL_FILE_TYPE FileType,
                                    BOOLEAN FileTypeIsSupported);
VOID WdfDeviceSetStaticStopRemove(WDFDEVICE Device, BOOLEAN Stoppable);

/* The devices that the framework names when it is asked for RemovalRelations. */
NTSTATUS WdfDeviceAddRemovalRelationsPhysicalDevice(WDFDEVICE Device,
                                                    PDEVICE_OBJECT PhysicalDevice);
VOID WdfDeviceRemoveRemovalRelationsPhysicalDevice(WDFDEVICE Device, PDEVICE_OBJECT PhysicalDevice);
VOID WdfDeviceClearRemovalRelationsDevices(WDFDEVICE Device);

PINION_END_DECLS
