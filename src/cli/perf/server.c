#include "cli/perf/server.h"

#include <stdatomic.h>

#include "cli/perf/end.h"
#include "cli/perf/limits.h"
#include "cli/support/base.h"

static NDK_LISTENER *listener;
static _Atomic(NDK_CONNECTOR *) next_caller;
static KEVENT has_caller;

static VOID forget(PVOID context)
{
    (void)context;
}

static void turn_away(NDK_CONNECTOR *connector)
{
    connector->Dispatch->NdkCloseConnector(&connector->Header, forget, NULL);
}

static VOID on_connect(PVOID context, NDK_CONNECTOR *connector)
{
    (void)context;
    if (atomic_compare_exchange_strong(&next_caller, &(NDK_CONNECTOR *){NULL}, connector))
        KeSetEvent(&has_caller, IO_NO_INCREMENT, FALSE);
    else
        turn_away(connector);
}

void server_listen(SOCKADDR_INET *address)
{
    ULONG size = sizeof *address;

    KeInitializeEvent(&has_caller, SynchronizationEvent, FALSE);
    listener = CREATE(adapter, NdkCreateListener, on_connect, NULL);
    REQUEST(listener, NdkListen, (PSOCKADDR)address, size);
    require_success("NdkGetLocalAddress",
                    CALL(listener, NdkGetLocalAddress, (PSOCKADDR)address, &size));
}

/* A provider may pad private data, and then calls a buffer of the exact size too small. */
static bool read_plan(NDK_CONNECTOR *connector, struct perf_plan *plan)
{
    ULONG length = sizeof *plan;

    *plan = (struct perf_plan){0};
    CALL(connector, NdkGetConnectionData, NULL, NULL, plan, &length);
    if (length >= sizeof *plan && plan_is_valid(plan))
        return check_limits(plan);
    complain("refused a peer that is not `pinion perf`");
    return false;
}

/* An empty message always gets one back. For latency, so does each send or write. */
static void echo(struct perf_end *end)
{
    const struct perf_plan *plan = &end->plan;
    bool echoes = plan->figure == FIGURE_LATENCY;
    UCHAR seen = 0;

    while (end_poll(end)) {
        for (; echoes && end->messages; end->messages--)
            end_post(end, OPERATION_SEND, plan->size);
        if (echoes && plan->operation == OPERATION_WRITE && end_last_byte(end) != seen) {
            seen = end->source[plan->size - 1] = end_last_byte(end);
            end_post(end, OPERATION_WRITE, plan->size);
        }
        for (; end->empty_messages && NT_SUCCESS(end->status); end->empty_messages--)
            end_post(end, OPERATION_SEND, 0);
    }
}

/* True if that was the client's last measurement. */
static bool serve(NDK_CONNECTOR *connector)
{
    struct perf_plan plan;
    struct perf_end end;

    if (!read_plan(connector, &plan)) {
        turn_away(connector);
        return false;
    }
    end_open(&end, &plan);
    end.connector = connector;
    end.peer = plan.client;

    NTSTATUS status = TRY(connector, NdkAccept, end.qp, END_READ_LIMIT, END_READ_LIMIT, &end.own,
                          sizeof end.own, end_on_peer_left, &end);
    if (NT_SUCCESS(status)) {
        echo(&end);
        status = TRY(connector, NdkDisconnect);
    }
    end_close(&end);
    if (!NT_SUCCESS(status))
        complain("lost a client in the middle of a measurement");
    return NT_SUCCESS(status) && plan.is_last;
}

void server_run(void)
{
    do
        KeWaitForSingleObject(&has_caller, Executive, KernelMode, FALSE, NULL);
    while (!serve(atomic_exchange(&next_caller, NULL)));

    /* A listener's close waits for its connectors. With the place filled, no more are kept. */
    NDK_CONNECTOR *late = atomic_exchange(&next_caller, (NDK_CONNECTOR *)listener);
    if (late)
        turn_away(late);
    close_object(listener);
}
