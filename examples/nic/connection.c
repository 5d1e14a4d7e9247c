/* Connecting two endpoints, and moving bytes between their buffers. */
#include "rdma.h"
#include "request.h"

#define READ_LIMIT 1

static VOID Forget(PVOID Context)
{
    UNREFERENCED_PARAMETER(Context);
}

static VOID OnPeerLeft(PVOID Context)
{
    NDK_QP *qp = ((RDMA_ENDPOINT *)Context)->Qp;

    qp->Dispatch->NdkFlush(qp);
}

/* Rejecting after a failed accept tells the peer at once, instead of after its timeout. */
static VOID OnAccepted(PVOID Context, NTSTATUS Status)
{
    NDK_CONNECTOR *connector = ((RDMA_ENDPOINT *)Context)->Connector;

    if (Status == STATUS_INSUFFICIENT_RESOURCES)
        connector->Dispatch->NdkReject(connector, NULL, 0);
}

static VOID OnConnectRequest(PVOID Context, NDK_CONNECTOR *Connector)
{
    RDMA_ENDPOINT *endpoint = Context;

    if (endpoint->Connector != NULL) {
        Connector->Dispatch->NdkCloseConnector(&Connector->Header, Forget, NULL);
        return;
    }
    endpoint->Connector = Connector;

    NTSTATUS status = Connector->Dispatch->NdkAccept(
        Connector, endpoint->Qp, READ_LIMIT, READ_LIMIT, &endpoint->Own, sizeof endpoint->Own,
        OnPeerLeft, endpoint, OnAccepted, endpoint);
    if (status != STATUS_PENDING)
        OnAccepted(endpoint, status);
}

NTSTATUS RdmaListen(RDMA_ENDPOINT *Endpoint, const SOCKADDR_IN *Address)
{
    NDK_ADAPTER *adapter = Endpoint->Adapter;
    REQUEST request;
    NTSTATUS status;

    status = adapter->Dispatch->NdkCreateListener(adapter, OnConnectRequest, Endpoint, OnCreated,
                                                  RequestBegin(&request), &Endpoint->Listener);
    status = RequestWaitForObject(&request, status, &Endpoint->Listener);
    if (!NT_SUCCESS(status))
        return status;

    status = Endpoint->Listener->Dispatch->NdkListen(Endpoint->Listener, (const SOCKADDR *)Address,
                                                     sizeof *Address, OnCompleted,
                                                     RequestBegin(&request));
    return RequestWait(&request, status);
}

/* A provider may pad private data, and then calls a buffer of the exact size too small. */
static NTSTATUS ReadPeerDescriptor(RDMA_ENDPOINT *Endpoint)
{
    ULONG length = sizeof Endpoint->Peer;
    NTSTATUS status = Endpoint->Connector->Dispatch->NdkGetConnectionData(
        Endpoint->Connector, NULL, NULL, &Endpoint->Peer, &length);

    if (length < sizeof Endpoint->Peer)
        RtlZeroMemory(&Endpoint->Peer, sizeof Endpoint->Peer);
    return status == STATUS_BUFFER_TOO_SMALL ? STATUS_SUCCESS : status;
}

NTSTATUS RdmaConnect(RDMA_ENDPOINT *Endpoint, IN_ADDR Source, const SOCKADDR_IN *Address)
{
    NDK_ADAPTER *adapter = Endpoint->Adapter;
    SOCKADDR_IN source = {.sin_family = AF_INET, .sin_addr = Source};
    REQUEST request;
    NTSTATUS status;

    status = adapter->Dispatch->NdkCreateConnector(adapter, OnCreated, RequestBegin(&request),
                                                   &Endpoint->Connector);
    status = RequestWaitForObject(&request, status, &Endpoint->Connector);
    if (!NT_SUCCESS(status))
        return status;

    NDK_CONNECTOR *connector = Endpoint->Connector;
    status = connector->Dispatch->NdkConnect(connector, Endpoint->Qp, (const SOCKADDR *)&source,
                                             sizeof source, (const SOCKADDR *)Address,
                                             sizeof *Address, READ_LIMIT, READ_LIMIT, NULL, 0,
                                             OnCompleted, RequestBegin(&request));
    status = RequestWait(&request, status);
    if (NT_SUCCESS(status))
        status = ReadPeerDescriptor(Endpoint);
    if (!NT_SUCCESS(status))
        return status;

    status = connector->Dispatch->NdkCompleteConnect(connector, OnPeerLeft, Endpoint, OnCompleted,
                                                     RequestBegin(&request));
    return RequestWait(&request, status);
}

NTSTATUS RdmaDisconnect(RDMA_ENDPOINT *Endpoint)
{
    NDK_CONNECTOR *connector = Endpoint->Connector;
    REQUEST request;

    return RequestWait(&request, connector->Dispatch->NdkDisconnect(connector, OnCompleted,
                                                                    RequestBegin(&request)));
}

NDK_SGE RdmaSge(RDMA_ENDPOINT *Endpoint, PVOID Address, ULONG Length)
{
    return (NDK_SGE){
        .VirtualAddress = Address,
        .Length = Length,
        .MemoryRegionToken = Endpoint->Mr->Dispatch->NdkGetLocalTokenFromMr(Endpoint->Mr),
    };
}

NDK_RESULT RdmaWaitForResult(RDMA_ENDPOINT *Endpoint)
{
    NDK_CQ *cq = Endpoint->Cq;
    NDK_RESULT result;

    while (cq->Dispatch->NdkGetCqResults(cq, &result, 1) == 0) {
        cq->Dispatch->NdkArmCq(cq, NDK_CQ_NOTIFY_ANY);
        KeWaitForSingleObject(&Endpoint->HasResults, Executive, KernelMode, FALSE, NULL);
    }
    return result;
}

static NTSTATUS Transfer(RDMA_ENDPOINT *Endpoint, NDK_FN_WRITE Post)
{
    NDK_SGE sge = RdmaSge(Endpoint, MmGetMdlVirtualAddress(Endpoint->Mdl),
                          min(Endpoint->Own.Length, Endpoint->Peer.Length));
    NTSTATUS status =
        Post(Endpoint->Qp, NULL, &sge, 1, Endpoint->Peer.Address, Endpoint->Peer.Token, 0);

    return NT_SUCCESS(status) ? RdmaWaitForResult(Endpoint).Status : status;
}

NTSTATUS RdmaRead(RDMA_ENDPOINT *Endpoint)
{
    return Transfer(Endpoint, Endpoint->Qp->Dispatch->NdkRead);
}

NTSTATUS RdmaWrite(RDMA_ENDPOINT *Endpoint)
{
    return Transfer(Endpoint, Endpoint->Qp->Dispatch->NdkWrite);
}
