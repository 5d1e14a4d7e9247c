/* A session's NDK adapter, and waiting for its calls. */
#include "proxy.h"

static const WSK_CLIENT_DISPATCH ClientDispatch = {MAKE_WSK_VERSION(1, 0)};

static NTSTATUS OpenAdapter(SAN_NIC *Nic, ULONG InterfaceIndex)
{
    ULONG size = sizeof Nic->Info;
    NDK_ADAPTER *adapter;
    NTSTATUS status =
        Nic->Wsk.Dispatch->WskControlClient(Nic->Wsk.Client, WSKNDK_GET_WSK_PROVIDER_NDK_DISPATCH,
                                            0, NULL, sizeof Nic->Ndk, &Nic->Ndk, NULL, NULL);

    if (NT_SUCCESS(status))
        status = Nic->Ndk.WskOpenNdkAdapter(Nic->Wsk.Client, (NDK_VERSION){1, 2}, InterfaceIndex,
                                            &adapter);
    if (!NT_SUCCESS(status))
        return status;

    status = adapter->Dispatch->NdkQueryAdapterInfo(adapter, &Nic->Info, &size);
    if (NT_SUCCESS(status))
        Nic->Adapter = adapter;
    else
        Nic->Ndk.WskCloseNdkAdapter(Nic->Wsk.Client, adapter);
    return status;
}

static NTSTATUS OpenNic(SAN_NIC *Nic, ULONG InterfaceIndex)
{
    WSK_CLIENT_NPI client = {NULL, &ClientDispatch};
    NTSTATUS status = WskRegister(&client, &Nic->Registration);

    if (!NT_SUCCESS(status))
        return status;
    status = WskCaptureProviderNPI(&Nic->Registration, WSK_INFINITE_WAIT, &Nic->Wsk);
    if (NT_SUCCESS(status)) {
        status = OpenAdapter(Nic, InterfaceIndex);
        if (NT_SUCCESS(status))
            return status;
        WskReleaseProviderNPI(&Nic->Registration);
    }
    WskDeregister(&Nic->Registration);
    return status;
}

static SAN_LIMITS LimitsOf(const NDK_ADAPTER_INFO *Info)
{
    ULONG pieces = min(Info->MaxInitiatorRequestSge, Info->MaxReceiveRequestSge);
    ULONG spare = SanNeedsKeepalive(Info);
    ULONG depth = min(Info->MaxInitiatorQueueDepth - spare, Info->MaxReceiveQueueDepth);

    return (SAN_LIMITS){
        .MaxTransfer = Info->MaxTransferLength,
        .MaxPieces = min(min(pieces, Info->MaxReadRequestSge), SAN_MAX_PIECES),
        .QueueDepth = min(min(depth, (Info->MaxCqDepth - spare) / 2), SAN_QUEUE_DEPTH),
    };
}

NTSTATUS SanOpen(SAN_CALL *Call)
{
    const SAN_OPEN *request = Call->Input;
    SAN_NIC *nic = &Call->Session->Nic;

    if (request->Version != SAN_VERSION)
        return STATUS_REVISION_MISMATCH;

    NTSTATUS status = OpenNic(nic, request->InterfaceIndex);
    if (NT_SUCCESS(status))
        *(SAN_LIMITS *)Call->Output = nic->Limits = LimitsOf(&nic->Info);
    return status;
}

/* Closing the adapter waits for the closes that nothing else has waited for. */
VOID SanCloseNic(SAN_NIC *Nic)
{
    if (Nic->Adapter == NULL)
        return;
    Nic->Ndk.WskCloseNdkAdapter(Nic->Wsk.Client, Nic->Adapter);
    Nic->Adapter = NULL;
    WskReleaseProviderNPI(&Nic->Registration);
    WskDeregister(&Nic->Registration);
}

SAN_OUTCOME *SanExpect(SAN_OUTCOME *Outcome, PVOID Created)
{
    Outcome->Created = Created;
    KeInitializeEvent(&Outcome->Known, NotificationEvent, FALSE);
    return Outcome;
}

NTSTATUS SanAwait(SAN_OUTCOME *Outcome, NTSTATUS Returned)
{
    if (Returned == STATUS_PENDING)
        KeWaitForSingleObject(&Outcome->Known, Executive, KernelMode, FALSE, NULL);
    return Returned == STATUS_PENDING ? Outcome->Status : Returned;
}

VOID SanOnDone(PVOID Context, NTSTATUS Status)
{
    ((SAN_OUTCOME *)Context)->Status = Status;
    KeSetEvent(&((SAN_OUTCOME *)Context)->Known, IO_NO_INCREMENT, FALSE);
}

VOID SanOnCreated(PVOID Context, NTSTATUS Status, NDK_OBJECT_HEADER *Object)
{
    if (NT_SUCCESS(Status))
        *(PVOID *)((SAN_OUTCOME *)Context)->Created = Object;
    SanOnDone(Context, Status);
}

static VOID OnClosed(PVOID Context)
{
    SanOnDone(Context, STATUS_SUCCESS);
}

VOID SanCloseAndWait(NDK_OBJECT_HEADER *Object, NDK_FN_CLOSE_OBJECT Close)
{
    SAN_OUTCOME outcome;

    SanAwait(&outcome, Close(Object, OnClosed, SanExpect(&outcome, NULL)));
}
