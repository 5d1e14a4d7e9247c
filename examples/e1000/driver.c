/* Registering with NDIS. */
#include "e1000.h"

DRIVER_INITIALIZE DriverEntry;

static NDIS_HANDLE DriverHandle;

static VOID Unload(PDRIVER_OBJECT Driver)
{
    UNREFERENCED_PARAMETER(Driver);
    NdisMDeregisterMiniportDriver(DriverHandle);
}

/* No request pends, and no send waits for long, so there is nothing worth cancelling. */
static VOID Cancel(NDIS_HANDLE Context, PVOID Id)
{
    UNREFERENCED_PARAMETER(Context);
    UNREFERENCED_PARAMETER(Id);
}

static VOID Notify(NDIS_HANDLE Context, PNET_DEVICE_PNP_EVENT Event)
{
    ADAPTER *adapter = Context;

    if (Event->DevicePnPEvent == NdisDevicePnPEventSurpriseRemoved)
        AbandonSends(adapter);
}

NTSTATUS DriverEntry(PDRIVER_OBJECT Driver, PUNICODE_STRING RegistryPath)
{
    NDIS_MINIPORT_DRIVER_CHARACTERISTICS handlers = {
        {NDIS_OBJECT_TYPE_MINIPORT_DRIVER_CHARACTERISTICS,
         NDIS_MINIPORT_DRIVER_CHARACTERISTICS_REVISION_2,
         NDIS_SIZEOF_MINIPORT_DRIVER_CHARACTERISTICS_REVISION_2},
        .MajorNdisVersion = 6,
        .MinorNdisVersion = 30,
        .InitializeHandlerEx = Initialize,
        .HaltHandlerEx = Halt,
        .UnloadHandler = Unload,
        .PauseHandler = Pause,
        .RestartHandler = Restart,
        .OidRequestHandler = Request,
        .SendNetBufferListsHandler = SendLists,
        .ReturnNetBufferListsHandler = ReturnLists,
        .CancelSendHandler = Cancel,
        .DevicePnPEventNotifyHandler = Notify,
        .ShutdownHandlerEx = Shutdown,
        .CancelOidRequestHandler = Cancel,
    };

    return NdisMRegisterMiniportDriver(Driver, RegistryPath, NULL, &handlers, &DriverHandle);
}
