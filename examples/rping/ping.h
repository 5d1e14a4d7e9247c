/*
 * The protocol of rdma-core's `rping`, as an NDK consumer. In each round the client names a source,
 * which the server reads, and then a sink, into which the server writes what it has read. The
 * server answers each step with a message whose content means nothing.
 */
#pragma once

#include "../nic/rdma.h"

#define PING_MAX_SIZE 65535

/* Big-endian on the wire. */
typedef struct _PING_MESSAGE {
    UINT64 Address;
    UINT32 Token;
    UINT32 Size;
} PING_MESSAGE;

/* All that the endpoint has registered. */
typedef struct _PING_MEMORY {
    PING_MESSAGE Outgoing;
    PING_MESSAGE Incoming;
    UCHAR Source[PING_MAX_SIZE];
    UCHAR Sink[PING_MAX_SIZE];
} PING_MEMORY;

/* STATUS_DATA_ERROR if a round brings back other bytes than it offered. */
NTSTATUS PingRunClient(_Inout_ RDMA_ENDPOINT *Endpoint, _In_ ULONG Size, _In_ ULONG Rounds);

/* The first message may follow the accept at once, so call this before listening. */
NTSTATUS PingExpectMessage(_Inout_ RDMA_ENDPOINT *Endpoint);

/* Serves until the client leaves. */
NTSTATUS PingRunServer(_Inout_ RDMA_ENDPOINT *Endpoint, _Out_ ULONG *Rounds);
