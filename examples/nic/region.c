/* Opening an NDK adapter through WSK, and registering a caller's buffer with it. */
#include "rdma.h"
#include "request.h"
#include "user_buffer.h"

#define QUEUE_DEPTH 4

static const WSK_CLIENT_DISPATCH WskDispatch = {MAKE_WSK_VERSION(1, 0), 0, NULL};

static NTSTATUS OpenAdapter(RDMA_ENDPOINT *Endpoint, ULONG InterfaceIndex)
{
    WSK_CLIENT_NPI client = {NULL, &WskDispatch};
    WSK_PROVIDER_NPI provider;
    NTSTATUS status = WskRegister(&client, &Endpoint->Registration);

    Endpoint->IsRegistered = NT_SUCCESS(status);
    if (NT_SUCCESS(status))
        status = WskCaptureProviderNPI(&Endpoint->Registration, WSK_INFINITE_WAIT, &provider);
    if (!NT_SUCCESS(status))
        return status;

    Endpoint->Provider = provider;
    status = provider.Dispatch->WskControlClient(provider.Client,
                                                 WSKNDK_GET_WSK_PROVIDER_NDK_DISPATCH, 0, NULL,
                                                 sizeof Endpoint->Ndk, &Endpoint->Ndk, NULL, NULL);
    if (!NT_SUCCESS(status))
        return status;
    return Endpoint->Ndk.WskOpenNdkAdapter(provider.Client, (NDK_VERSION){1, 2}, InterfaceIndex,
                                           &Endpoint->Adapter);
}

static VOID OnResults(PVOID Context, NTSTATUS CqStatus)
{
    UNREFERENCED_PARAMETER(CqStatus);
    KeSetEvent(&((RDMA_ENDPOINT *)Context)->HasResults, IO_NO_INCREMENT, FALSE);
}

static NTSTATUS CreateQueues(RDMA_ENDPOINT *Endpoint)
{
    NDK_ADAPTER *adapter = Endpoint->Adapter;
    REQUEST request;
    NTSTATUS status;

    status =
        adapter->Dispatch->NdkCreatePd(adapter, OnCreated, RequestBegin(&request), &Endpoint->Pd);
    status = RequestWaitForObject(&request, status, &Endpoint->Pd);
    if (!NT_SUCCESS(status))
        return status;

    status = adapter->Dispatch->NdkCreateCq(adapter, 2 * QUEUE_DEPTH, OnResults, Endpoint, NULL,
                                            OnCreated, RequestBegin(&request), &Endpoint->Cq);
    status = RequestWaitForObject(&request, status, &Endpoint->Cq);
    if (!NT_SUCCESS(status))
        return status;

    status = Endpoint->Pd->Dispatch->NdkCreateQp(Endpoint->Pd, Endpoint->Cq, Endpoint->Cq, NULL,
                                                 QUEUE_DEPTH, QUEUE_DEPTH, 1, 1, 0, OnCreated,
                                                 RequestBegin(&request), &Endpoint->Qp);
    return RequestWaitForObject(&request, status, &Endpoint->Qp);
}

static NTSTATUS RegisterBuffer(RDMA_ENDPOINT *Endpoint, PVOID UserBuffer, ULONG Length)
{
    const ULONG rights =
        NDK_MR_FLAG_ALLOW_REMOTE_READ | NDK_MR_FLAG_ALLOW_REMOTE_WRITE | NDK_MR_FLAG_RDMA_READ_SINK;
    REQUEST request;
    NTSTATUS status = LockUserBuffer(UserBuffer, Length, &Endpoint->Mdl);

    if (!NT_SUCCESS(status))
        return status;

    status = Endpoint->Pd->Dispatch->NdkCreateMr(Endpoint->Pd, FALSE, OnCreated,
                                                 RequestBegin(&request), &Endpoint->Mr);
    status = RequestWaitForObject(&request, status, &Endpoint->Mr);
    if (!NT_SUCCESS(status))
        return status;

    NDK_MR *mr = Endpoint->Mr;
    status = mr->Dispatch->NdkRegisterMr(mr, Endpoint->Mdl, Length, rights, OnCompleted,
                                         RequestBegin(&request));
    status = RequestWait(&request, status);
    if (!NT_SUCCESS(status))
        return status;

    Endpoint->IsExposed = TRUE;
    Endpoint->Own = (RDMA_DESCRIPTOR){(ULONG_PTR)MmGetMdlVirtualAddress(Endpoint->Mdl),
                                      mr->Dispatch->NdkGetRemoteTokenFromMr(mr), Length};
    return STATUS_SUCCESS;
}

NTSTATUS RdmaOpen(RDMA_ENDPOINT *Endpoint, ULONG InterfaceIndex, PVOID UserBuffer, ULONG Length)
{
    PAGED_CODE();
    RtlZeroMemory(Endpoint, sizeof *Endpoint);
    KeInitializeEvent(&Endpoint->HasResults, SynchronizationEvent, FALSE);

    NTSTATUS status = OpenAdapter(Endpoint, InterfaceIndex);
    if (NT_SUCCESS(status))
        status = CreateQueues(Endpoint);
    if (NT_SUCCESS(status))
        status = RegisterBuffer(Endpoint, UserBuffer, Length);
    return status;
}

/* The pages stay locked until the adapter has let go of them. */
static VOID ReleaseBuffer(RDMA_ENDPOINT *Endpoint)
{
    NDK_MR *mr = Endpoint->Mr;
    REQUEST request;

    if (Endpoint->IsExposed)
        RequestWait(&request,
                    mr->Dispatch->NdkDeregisterMr(mr, OnCompleted, RequestBegin(&request)));
    if (mr != NULL)
        CloseObject(&mr->Header, mr->Dispatch->NdkCloseMr);
    if (Endpoint->Mdl != NULL)
        UnlockUserBuffer(Endpoint->Mdl);
}

/* A close pends until the object's dependants are closed, so those go first. */
VOID RdmaClose(RDMA_ENDPOINT *Endpoint)
{
    PAGED_CODE();
    if (Endpoint->Connector != NULL)
        CloseObject(&Endpoint->Connector->Header, Endpoint->Connector->Dispatch->NdkCloseConnector);
    if (Endpoint->Listener != NULL)
        CloseObject(&Endpoint->Listener->Header, Endpoint->Listener->Dispatch->NdkCloseListener);
    if (Endpoint->Qp != NULL)
        CloseObject(&Endpoint->Qp->Header, Endpoint->Qp->Dispatch->NdkCloseQp);
    ReleaseBuffer(Endpoint);
    if (Endpoint->Cq != NULL)
        CloseObject(&Endpoint->Cq->Header, Endpoint->Cq->Dispatch->NdkCloseCq);
    if (Endpoint->Pd != NULL)
        CloseObject(&Endpoint->Pd->Header, Endpoint->Pd->Dispatch->NdkClosePd);
    if (Endpoint->Adapter != NULL)
        Endpoint->Ndk.WskCloseNdkAdapter(Endpoint->Provider.Client, Endpoint->Adapter);
    if (Endpoint->Provider.Dispatch != NULL)
        WskReleaseProviderNPI(&Endpoint->Registration);
    if (Endpoint->IsRegistered)
        WskDeregister(&Endpoint->Registration);
}
