/* One end of an RDMA connection, with one registered buffer. It is used at PASSIVE_LEVEL. */
#pragma once

#include <ndkpi.h>
#include <wskndk.h>

/* What a peer needs to reach a buffer. It travels as the private data of the accept. */
typedef struct _RDMA_DESCRIPTOR {
    UINT64 Address;
    UINT32 Token;
    ULONG Length;
} RDMA_DESCRIPTOR;

typedef struct _RDMA_ENDPOINT {
    WSK_REGISTRATION Registration;
    BOOLEAN IsRegistered;
    WSK_PROVIDER_NPI Provider;
    WSK_PROVIDER_NDK_DISPATCH Ndk;

    NDK_ADAPTER *Adapter;
    NDK_PD *Pd;
    NDK_CQ *Cq;
    NDK_QP *Qp;
    NDK_MR *Mr;
    NDK_LISTENER *Listener;
    NDK_CONNECTOR *Connector;
    KEVENT HasResults;

    PMDL Mdl;
    BOOLEAN IsExposed;
    RDMA_DESCRIPTOR Own;
    RDMA_DESCRIPTOR Peer;
} RDMA_ENDPOINT;

/* Close the endpoint whether or not it opened. */
NTSTATUS RdmaOpen(_Out_ RDMA_ENDPOINT *Endpoint, _In_ ULONG InterfaceIndex, _In_ PVOID UserBuffer,
                  _In_ ULONG Length);
VOID RdmaClose(_Inout_ RDMA_ENDPOINT *Endpoint);

/* Offers the buffer to the first peer that connects. */
NTSTATUS RdmaListen(_Inout_ RDMA_ENDPOINT *Endpoint, _In_ const SOCKADDR_IN *Address);

/* Fills in `Peer` if the peer offers a buffer. When the peer leaves, all requests are cancelled. */
NTSTATUS RdmaConnect(_Inout_ RDMA_ENDPOINT *Endpoint, _In_ IN_ADDR Source,
                     _In_ const SOCKADDR_IN *Address);
NTSTATUS RdmaDisconnect(_Inout_ RDMA_ENDPOINT *Endpoint);

/* Names a part of the buffer in a request. */
NDK_SGE RdmaSge(_In_ RDMA_ENDPOINT *Endpoint, _In_ PVOID Address, _In_ ULONG Length);
NDK_RESULT RdmaWaitForResult(_Inout_ RDMA_ENDPOINT *Endpoint);

/* Copy the peer's buffer into this one, or this one into the peer's. */
NTSTATUS RdmaRead(_Inout_ RDMA_ENDPOINT *Endpoint);
NTSTATUS RdmaWrite(_Inout_ RDMA_ENDPOINT *Endpoint);
