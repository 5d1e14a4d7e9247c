#include "cli/perf/request.h"

#include "cli/support/base.h"

struct perf_request *request_begin(struct perf_request *request)
{
    KeInitializeEvent(&request->done, NotificationEvent, FALSE);
    request->object = NULL;
    return request;
}

VOID on_completed(PVOID context, NTSTATUS status)
{
    struct perf_request *request = context;

    request->status = status;
    KeSetEvent(&request->done, IO_NO_INCREMENT, FALSE);
}

VOID on_created(PVOID request, NTSTATUS status, NDK_OBJECT_HEADER *object)
{
    ((struct perf_request *)request)->object = object;
    on_completed(request, status);
}

static VOID on_closed(PVOID request)
{
    on_completed(request, STATUS_SUCCESS);
}

NTSTATUS request_outcome(struct perf_request *request, NTSTATUS status)
{
    if (status != STATUS_PENDING)
        return status;
    KeWaitForSingleObject(&request->done, Executive, KernelMode, FALSE, NULL);
    return request->status;
}

static const char *meaning_of(NTSTATUS status)
{
    switch (status) {
    case STATUS_CONNECTION_REFUSED:
        return "no `pinion perf --listen` answers there, or it has refused and says why";
    case STATUS_SHARING_VIOLATION:
        return "the port is in use";
    case STATUS_ACCESS_DENIED:
        return "the host does not allow it";
    case STATUS_INVALID_ADDRESS:
        return "--address must be one of this host's that can reach the peer";
    case STATUS_HOST_UNREACHABLE:
    case STATUS_NETWORK_UNREACHABLE:
        return "the peer cannot be reached";
    case STATUS_IO_TIMEOUT:
    case STATUS_CANCELLED:
    case STATUS_CONNECTION_INVALID:
    case STATUS_CONNECTION_ABORTED:
        return "the peer has gone, or does not answer";
    default:
        return "the machine cannot do what was asked";
    }
}

void require_success(const char *what, NTSTATUS status)
{
    if (!NT_SUCCESS(status))
        die("%s failed with 0x%08X: %s", what, (ULONG)status, meaning_of(status));
}

void close_object(void *object)
{
    NDK_MW *any = object; /* the close is the first slot of each table */
    struct perf_request request;

    request_outcome(&request,
                    any->Dispatch->NdkCloseMw(&any->Header, on_closed, request_begin(&request)));
}
