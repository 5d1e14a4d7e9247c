/* The requests that change a region and move no bytes. They take effect in their queue's order. */
#include <inttypes.h>

#include "rdma/access.h"
#include "rdma/offload.h"
#include "rdma/qp.h"

static struct rdma_grant grant_of(const struct rdma_request *request)
{
    ULONG flags = request->flags;
    bool writes_remotely =
        (flags & NDK_OP_FLAG_ALLOW_REMOTE_WRITE) == NDK_OP_FLAG_ALLOW_REMOTE_WRITE;
    unsigned rights = (flags & NDK_OP_FLAG_ALLOW_LOCAL_WRITE ? RIGHT_LOCAL_WRITE : 0) |
                      (flags & NDK_OP_FLAG_ALLOW_REMOTE_READ ? RIGHT_REMOTE_READ : 0) |
                      (writes_remotely ? RIGHT_REMOTE_WRITE : 0) |
                      (flags & NDK_OP_FLAG_RDMA_READ_SINK ? RIGHT_READ_SINK : 0);

    return (struct rdma_grant){request->address, request->length, rights, request->posted_at};
}

static NTSTATUS malformed(const struct rdma_request *request, const struct stack *where,
                          const char *note, const char *problem)
{
    report_request(RULE_NDK_REGION_STATE, request, where, note, "%s", problem);
    return STATUS_INVALID_DEVICE_REQUEST;
}

static NTSTATUS fast_register(const struct rdma_request *request)
{
    const struct rdma_grant grant = grant_of(request);
    uint64_t unmapped = 0;
    NTSTATUS status = region_map(request->region, request_data(request), BYTE_OFFSET(grant.base),
                                 grant.length, &unmapped);

    if (NT_SUCCESS(status))
        region_grant(request->region, &grant);
    else if (status == STATUS_ACCESS_VIOLATION)
        report_request(RULE_NDK_UNMAPPED, request, NULL, NULL,
                       "names the logical address 0x%" PRIx64
                       ", which no live mapping from NdkBuildLAM covers",
                       unmapped);
    return status;
}

static NTSTATUS bind_window(struct rdma_request *request)
{
    const struct rdma_grant grant = grant_of(request);
    const struct rdma_grant *whole = &request->parent->grant;

    if (!request->parent->is_valid)
        return malformed(request, request->parent->revoked_at, "its registration ended here",
                         "got a region that is not registered");
    if (!grant_covers(whole, grant.base, grant.length)) {
        report_access(RULE_NDK_LOCAL_ACCESS, request,
                      &(struct rdma_access){.address = grant.base, .length = grant.length},
                      request->parent, "registered here",
                      "names %zu bytes at 0x%" PRIx64 ", but the region has %zu at 0x%" PRIx64,
                      grant.length, grant.base, whole->length, whole->base);
        return STATUS_INVALID_DEVICE_REQUEST;
    }
    if (grant.rights & ~whole->rights & RIGHT_LOCAL_WRITE) {
        report_request(RULE_NDK_LOCAL_ACCESS, request, whole->made_at, "registered here",
                       "opens a writable window on a region without local write");
        return STATUS_ACCESS_VIOLATION;
    }
    region_bind(request->region, request->parent, request->token, &grant);
    request->token = 0; /* it is the window's now */
    return STATUS_SUCCESS;
}

static NTSTATUS invalidate(struct rdma_qp *qp, const struct rdma_request *request)
{
    struct rdma_region *region = request->region;

    if (!region->is_valid)
        return malformed(request, region->revoked_at, "its access ended here",
                         "has nothing to invalidate");
    if (!region_can_be_invalidated(region))
        return malformed(request, NULL, NULL, "got a region that a window is bound to");

    NTSTATUS status = qp->nic->offload ? qp->nic->offload->invalidate(region, qp) : STATUS_SUCCESS;
    if (NT_SUCCESS(status))
        region_revoke(region, request->posted_at);
    return status;
}

NTSTATUS request_change_region(struct rdma_qp *qp, struct rdma_request *request)
{
    if (request->type == NdkOperationTypeInvalidate)
        return invalidate(qp, request);
    if (request->region->is_valid)
        return malformed(request, request->region->grant.made_at, "granted here",
                         "got a region or window whose last grant has not been invalidated");

    NTSTATUS status =
        request->type == NdkOperationTypeBind ? bind_window(request) : fast_register(request);
    if (NT_SUCCESS(status) && qp->nic->offload &&
        !NT_SUCCESS(status = qp->nic->offload->grant(request->region, qp)))
        region_revoke(request->region, NULL);
    return status;
}
