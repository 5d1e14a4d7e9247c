#include "ping.h"

static PING_MEMORY *MemoryOf(RDMA_ENDPOINT *Endpoint)
{
    return MmGetMdlVirtualAddress(Endpoint->Mdl);
}

NTSTATUS PingExpectMessage(RDMA_ENDPOINT *Endpoint)
{
    NDK_SGE sge = RdmaSge(Endpoint, &MemoryOf(Endpoint)->Incoming, sizeof(PING_MESSAGE));

    return Endpoint->Qp->Dispatch->NdkReceive(Endpoint->Qp, NULL, &sge, 1);
}

/* Sends `Outgoing`, and waits for the peer's next message. */
static NTSTATUS ExchangeMessages(RDMA_ENDPOINT *Endpoint)
{
    NDK_SGE sge = RdmaSge(Endpoint, &MemoryOf(Endpoint)->Outgoing, sizeof(PING_MESSAGE));
    NTSTATUS status = PingExpectMessage(Endpoint);

    if (NT_SUCCESS(status))
        status = Endpoint->Qp->Dispatch->NdkSend(Endpoint->Qp, NULL, &sge, 1, 0);
    for (int results = 0; results < 2 && NT_SUCCESS(status); results++)
        status = RdmaWaitForResult(Endpoint).Status;
    return status;
}

static NTSTATUS Offer(RDMA_ENDPOINT *Endpoint, UCHAR *Bytes, ULONG Size)
{
    MemoryOf(Endpoint)->Outgoing =
        (PING_MESSAGE){RtlUlonglongByteSwap((ULONG_PTR)Bytes),
                       RtlUlongByteSwap(Endpoint->Own.Token), RtlUlongByteSwap(Size)};
    return ExchangeMessages(Endpoint);
}

NTSTATUS PingRunClient(RDMA_ENDPOINT *Endpoint, ULONG Size, ULONG Rounds)
{
    PING_MEMORY *memory = MemoryOf(Endpoint);
    NTSTATUS status = STATUS_SUCCESS;

    for (ULONG round = 0; round < Rounds && NT_SUCCESS(status); round++) {
        /* Linux's server writes back a C string, so only the last byte is zero. */
        for (ULONG i = 0; i < Size - 1; i++)
            memory->Source[i] = (UCHAR)('!' + (i + i / 89 + round) % 94);
        memory->Source[Size - 1] = 0;
        RtlFillMemory(memory->Sink, Size, 0xff);

        status = Offer(Endpoint, memory->Source, Size);
        if (NT_SUCCESS(status))
            status = Offer(Endpoint, memory->Sink, Size);
        if (NT_SUCCESS(status) && !RtlEqualMemory(memory->Source, memory->Sink, Size))
            status = STATUS_DATA_ERROR;
    }
    return status;
}

/* Reads or writes the buffer that the client's last message names. */
static NTSTATUS Transfer(RDMA_ENDPOINT *Endpoint, NDK_FN_WRITE Post)
{
    PING_MEMORY *memory = MemoryOf(Endpoint);
    PING_MESSAGE offer = memory->Incoming;
    NDK_SGE sge = RdmaSge(Endpoint, memory->Sink, RtlUlongByteSwap(offer.Size));

    if (sge.Length > PING_MAX_SIZE)
        return STATUS_INVALID_BUFFER_SIZE;

    NTSTATUS status = Post(Endpoint->Qp, NULL, &sge, 1, RtlUlonglongByteSwap(offer.Address),
                           RtlUlongByteSwap(offer.Token), 0);
    return NT_SUCCESS(status) ? RdmaWaitForResult(Endpoint).Status : status;
}

NTSTATUS PingRunServer(RDMA_ENDPOINT *Endpoint, ULONG *Rounds)
{
    NTSTATUS status = RdmaWaitForResult(Endpoint).Status;

    *Rounds = 0;
    while (NT_SUCCESS(status)) {
        status = Transfer(Endpoint, Endpoint->Qp->Dispatch->NdkRead);
        if (NT_SUCCESS(status))
            status = ExchangeMessages(Endpoint);
        if (NT_SUCCESS(status))
            status = Transfer(Endpoint, Endpoint->Qp->Dispatch->NdkWrite);
        if (!NT_SUCCESS(status))
            return status;
        ++*Rounds;
        status = ExchangeMessages(Endpoint);
    }
    /* Between two rounds the client may leave, which cancels the receive. */
    return status == STATUS_CANCELLED ? STATUS_SUCCESS : status;
}
