#include "cli/perf/end.h"

#include <stdlib.h>

#include "cli/perf/limits.h"
#include "cli/support/base.h"

enum {
    RESULTS_AT_ONCE = 256,
    RIGHTS =
        NDK_MR_FLAG_ALLOW_REMOTE_READ | NDK_MR_FLAG_ALLOW_REMOTE_WRITE | NDK_MR_FLAG_RDMA_READ_SINK
};

NDK_ADAPTER *adapter;

static WSK_REGISTRATION registration;
static WSK_PROVIDER_NPI wsk;
static WSK_PROVIDER_NDK_DISPATCH ndk;

void adapter_open(const char *machine, ULONG interface_index)
{
    static const WSK_CLIENT_DISPATCH client = {MAKE_WSK_VERSION(1, 0)};

    require_success("pinion_boot", pinion_boot(machine));
    require_success("WskRegister", WskRegister(&(WSK_CLIENT_NPI){NULL, &client}, &registration));
    require_success("WskCaptureProviderNPI",
                    WskCaptureProviderNPI(&registration, WSK_INFINITE_WAIT, &wsk));
    require_success("WskControlClient",
                    wsk.Dispatch->WskControlClient(wsk.Client, WSKNDK_GET_WSK_PROVIDER_NDK_DISPATCH,
                                                   0, NULL, sizeof ndk, &ndk, NULL, NULL));
    require_success("WskOpenNdkAdapter", ndk.WskOpenNdkAdapter(wsk.Client, (NDK_VERSION){1, 2},
                                                               interface_index, &adapter));
}

void adapter_close(void)
{
    ndk.WskCloseNdkAdapter(wsk.Client, adapter);
    WskReleaseProviderNPI(&registration);
    WskDeregister(&registration);
    if (pinion_shutdown())
        exit(EXIT_FAULTS);
}

static void make_buffer(struct perf_end *end)
{
    ULONG half = (ULONG)ROUND_TO_PAGES(end->plan.size);

    end->source = pinion_user_alloc(2 * half);
    end->mdl = end->source ? IoAllocateMdl(end->source, 2 * half, FALSE, FALSE, NULL) : NULL;
    if (!end->mdl)
        die("the machine has no room for two buffers of %u bytes", half);
    end->sink = end->source + half;
    for (ULONG i = 0; i < half; i++) {
        end->source[i] = (UCHAR)(1 + i % 251);
        end->sink[i] = 0;
    }
    MmProbeAndLockPages(end->mdl, UserMode, IoModifyAccess);
    end->mr = CREATE(end->pd, NdkCreateMr, FALSE);
    REQUEST(end->mr, NdkRegisterMr, end->mdl, 2 * half, RIGHTS);
    end->own =
        (struct perf_descriptor){(UINT64)end->source, CALL(end->mr, NdkGetRemoteTokenFromMr)};
}

static void note(struct perf_end *end, NTSTATUS status)
{
    if (NT_SUCCESS(end->status))
        end->status = status;
}

/* A receive's context is the end, and any other request's is NULL. */
static void post_receives(struct perf_end *end)
{
    const NDK_SGE sink = {{end->sink}, end->plan.size, (UINT32)end->own.token};

    for (; end->receives_owed; end->receives_owed--)
        note(end, CALL(end->qp, NdkReceive, end, &sink, 1));
}

void end_open(struct perf_end *end, const struct perf_plan *plan)
{
    ULONG slots = initiator_slots(plan);
    ULONG receives = receive_slots(plan);

    *end = (struct perf_end){*plan, CREATE(adapter, NdkCreatePd), .receives_owed = receives};
    end->cq = CREATE(adapter, NdkCreateCq, slots + receives, NULL, NULL, NULL);
    end->qp = CREATE(end->pd, NdkCreateQp, end->cq, end->cq, NULL, receives, slots, 1, 1, 0);
    make_buffer(end);
    post_receives(end);
}

void end_close(struct perf_end *end)
{
    close_object(end->connector);
    close_object(end->qp);
    REQUEST(end->mr, NdkDeregisterMr);
    close_object(end->mr);
    close_object(end->cq);
    close_object(end->pd);
    MmUnlockPages(end->mdl);
    IoFreeMdl(end->mdl);
    pinion_user_free(end->source);
}

VOID end_on_peer_left(PVOID end)
{
    CALL(((struct perf_end *)end)->qp, NdkFlush);
}

static UINT64 peers_sink(const struct perf_end *end)
{
    return end->peer.address + (UINT64)(end->sink - end->source);
}

static void post_read(struct perf_end *end, UINT64 address, uint32_t length)
{
    const NDK_SGE sink = {{end->sink}, length, (UINT32)end->own.token};

    note(end, CALL(end->qp, NdkRead, NULL, &sink, 1, address, (UINT32)end->peer.token, 0));
}

void end_post(struct perf_end *end, enum perf_operation operation, uint32_t length)
{
    const NDK_SGE source = {{end->source}, length, (UINT32)end->own.token};

    end->in_flight++;
    if (operation == OPERATION_READ)
        post_read(end, end->peer.address, length);
    else if (operation == OPERATION_SEND)
        note(end, CALL(end->qp, NdkSend, NULL, &source, 1, 0));
    else
        note(end, CALL(end->qp, NdkWrite, NULL, &source, 1, peers_sink(end),
                       (UINT32)end->peer.token, 0));
}

void end_fetch_sink(struct perf_end *end)
{
    end->in_flight++;
    post_read(end, peers_sink(end), end->plan.size);
}

bool end_poll(struct perf_end *end)
{
    NDK_RESULT results[RESULTS_AT_ONCE];

    post_receives(end);

    ULONG count = CALL(end->cq, NdkGetCqResults, results, RESULTS_AT_ONCE);
    for (const NDK_RESULT *result = results; result < results + count; result++) {
        note(end, result->Status);
        if (!result->RequestContext) {
            end->in_flight--;
        } else {
            end->receives_owed++;
            ++*(result->BytesTransferred ? &end->messages : &end->empty_messages);
        }
    }
    return NT_SUCCESS(end->status);
}
