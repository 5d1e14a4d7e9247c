/* Posting binds, fast registrations and invalidations. */
#include "ndk/post.h"

enum {
    REMOTE_FLAGS = NDK_OP_FLAG_ALLOW_REMOTE_READ | NDK_OP_FLAG_ALLOW_REMOTE_WRITE,
    REMOTE_BITS = REMOTE_FLAGS & ~NDK_OP_FLAG_ALLOW_LOCAL_WRITE
};

/* The part of logical pages that a fast registration names. */
struct page_list {
    const NDK_LOGICAL_ADDRESS *pages;
    ULONG count;
    ULONG offset;
    size_t length;
    uintptr_t base;
};

/* Call it without the engine's lock. */
static struct ndk_region *require_region(const struct ndk_object_kind *kind, const void *handle,
                                         const struct ndk_qp *qp)
{
    struct ndk_region *found = object_require(kind, handle);

    if (!found || found->region.pd == qp->qp.pd)
        return found;
    report_about(RULE_BAD_ARGUMENT, &found->object.row,
                 "%s got a %s of another protection domain than the queue pair's",
                 current_routine(), kind->ledger.name);
    return NULL;
}

static NTSTATUS check_rights(const struct ndk_qp *qp, ULONG flags, ULONG allowed)
{
    if (flags & REMOTE_BITS & NDK_OP_FLAG_ALLOW_REMOTE_WRITE &&
        !(flags & NDK_OP_FLAG_ALLOW_LOCAL_WRITE)) {
        report(RULE_BAD_ARGUMENT,
               "%s got only half of NDK_OP_FLAG_ALLOW_REMOTE_WRITE, which is 0x30",
               current_routine());
        return STATUS_INVALID_PARAMETER;
    }
    return post_check(qp, flags, allowed);
}

static struct rdma_region *held(struct ndk_region *region)
{
    anchor_hold(&region->object.anchor);
    return &region->region;
}

static struct rdma_request *request_for(struct ndk_region *region, NDK_OPERATION_TYPE type,
                                        size_t data_size)
{
    struct rdma_request *request = request_new(region->object.nic, type, data_size);

    if (request)
        request->region = held(region);
    return request;
}

static NTSTATUS check_bind(const struct ndk_region *mr, uintptr_t base, size_t Length, ULONG flags)
{
    if (base == 0 || Length == 0) {
        report(RULE_BAD_ARGUMENT, "%s got 0 for %s", current_routine(),
               base ? "Length" : "VirtualAddress");
        return STATUS_INVALID_PARAMETER;
    }
    if (!WITHIN_LIMIT(Length, mr->object.nic->settings->max_window_size))
        return STATUS_INVALID_PARAMETER;
    if (!mr_require_state(mr, MR_READY))
        return STATUS_INVALID_DEVICE_STATE;
    /* A fast region's rights may change before the bind has its turn, and are judged then. */
    if (mr->region.kind == REGION_PINNED && flags & NDK_OP_FLAG_ALLOW_LOCAL_WRITE &&
        !(mr->region.grant.rights & RIGHT_LOCAL_WRITE)) {
        report_refusal("%s cannot open a writable window on a region without local write",
                       current_routine());
        return STATUS_ACCESS_VIOLATION;
    }
    return STATUS_SUCCESS;
}

static struct rdma_request *make_bind(struct ndk_region *mr, struct ndk_region *mw, uintptr_t base,
                                      size_t length)
{
    struct rdma_request *request = request_for(mw, NdkOperationTypeBind, 0);

    if (!request)
        return NULL;
    if (!NT_SUCCESS(region_name(&mw->region, &request->token))) {
        request_free(mw->object.nic, request);
        return NULL;
    }
    mw->newest_token = request->token;
    request->parent = held(mr);
    request->address = base;
    request->length = length;
    return request;
}

NTSTATUS NdkBind(NDK_QP *pNdkQp, PVOID RequestContext, NDK_MR *pMr, NDK_MW *pMw,
                 PVOID VirtualAddress, SIZE_T Length, ULONG Flags)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    struct ndk_qp *qp = object_require(&qp_kind, pNdkQp);

    if (!qp)
        return STATUS_INVALID_PARAMETER;

    struct ndk_region *mr = require_region(&mr_kind, pMr, qp);
    struct ndk_region *mw = mr ? require_region(&mw_kind, pMw, qp) : NULL;
    uintptr_t base = (uintptr_t)VirtualAddress;

    SERIALISED(&qp->object, &qp->initiating);
    NTSTATUS status = mw ? check_rights(qp, Flags, REMOTE_FLAGS) : STATUS_INVALID_PARAMETER;
    if (NT_SUCCESS(status))
        status = check_bind(mr, base, Length, Flags);
    return post_end(qp, status, NT_SUCCESS(status) ? make_bind(mr, mw, base, Length) : NULL,
                    RequestContext, Flags);
}

/* NULL if all is well. */
static const char *fault_in(const struct page_list *list, const struct ndk_region *mr)
{
    if (list->count > mr->max_pages)
        return "more pages than the region was initialised for";
    if (list->offset >= PAGE_SIZE)
        return "an FBO that is not within a page";
    if (list->count == 0 || list->length == 0 ||
        list->length > (size_t)list->count * PAGE_SIZE - list->offset)
        return "a Length that is 0, or more than its pages hold after the FBO";
    if (BYTE_OFFSET(list->base) != list->offset || list->length - 1 > UINTPTR_MAX - list->base)
        return "a BaseVirtualAddress that is not the FBO plus whole pages, with room for Length";
    for (ULONG i = 0; i < list->count; i++) {
        if (BYTE_OFFSET(list->pages[i].QuadPart))
            return "a page address that is not aligned";
    }
    return NULL;
}

static NTSTATUS check_fast_register(const struct ndk_region *mr, const struct page_list *list,
                                    ULONG flags)
{
    if (mr->region.kind != REGION_FAST) {
        report_about(RULE_BAD_ARGUMENT, &mr->object.row,
                     "%s needs a region that was created with FastRegister TRUE",
                     current_routine());
        return STATUS_INVALID_PARAMETER;
    }
    if (!mr_require_state(mr, MR_READY))
        return STATUS_INVALID_DEVICE_STATE;
    if (!require_pointer(list->pages, min(list->count, mr->max_pages) * sizeof *list->pages,
                         "AdapterPageArray"))
        return STATUS_INVALID_PARAMETER;

    const char *fault = fault_in(list, mr);
    if (fault) {
        report(RULE_BAD_ARGUMENT, "%s got %s", current_routine(), fault);
        return STATUS_INVALID_PARAMETER;
    }
    if (!is_within_limit(list->length, mr->object.nic->settings->max_registration_size, "Length"))
        return STATUS_INVALID_PARAMETER;
    if (flags & REMOTE_BITS && !mr->region.allows_remote) {
        report_refusal("%s cannot give remote rights to a region initialised without RemoteAccess",
                       current_routine());
        return STATUS_ACCESS_VIOLATION;
    }
    return STATUS_SUCCESS;
}

static struct rdma_request *make_fast_register(struct ndk_region *mr, const struct page_list *list)
{
    size_t size = pages_spanned(list->offset, list->length) * sizeof *list->pages;
    struct rdma_request *request = request_for(mr, NdkOperationTypeFastRegister, size);

    if (request) {
        memcpy(request_data(request), list->pages, size);
        request->address = list->base;
        request->length = list->length;
    }
    return request;
}

NTSTATUS NdkFastRegister(NDK_QP *pNdkQp, PVOID RequestContext, NDK_MR *pMr, ULONG AdapterPageCount,
                         const NDK_LOGICAL_ADDRESS *AdapterPageArray, ULONG FBO, SIZE_T Length,
                         PVOID BaseVirtualAddress, ULONG Flags)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    const struct page_list list = {AdapterPageArray, AdapterPageCount, FBO, Length,
                                   (uintptr_t)BaseVirtualAddress};
    struct ndk_qp *qp = object_require(&qp_kind, pNdkQp);

    if (!qp)
        return STATUS_INVALID_PARAMETER;

    struct ndk_region *mr = require_region(&mr_kind, pMr, qp);

    SERIALISED(&qp->object, &qp->initiating);
    NTSTATUS status = mr ? check_rights(qp, Flags, REMOTE_FLAGS | NDK_OP_FLAG_RDMA_READ_SINK)
                         : STATUS_INVALID_PARAMETER;
    if (NT_SUCCESS(status))
        status = check_fast_register(mr, &list, Flags);
    return post_end(qp, status, NT_SUCCESS(status) ? make_fast_register(mr, &list) : NULL,
                    RequestContext, Flags);
}

static struct ndk_region *require_invalidable(const NDK_OBJECT_HEADER *handle,
                                              const struct ndk_qp *qp)
{
    struct ndk_region *found =
        require_region(object_find(&mw_kind, handle) ? &mw_kind : &mr_kind, handle, qp);

    if (!found || found->region.kind != REGION_PINNED)
        return found;
    report_about(RULE_BAD_ARGUMENT, &found->object.row,
                 "%s got a region for NdkRegisterMr, which only NdkDeregisterMr can end",
                 current_routine());
    return NULL;
}

NTSTATUS NdkInvalidate(NDK_QP *pNdkQp, PVOID RequestContext, NDK_OBJECT_HEADER *pNdkMrOrMw,
                       ULONG Flags)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    struct ndk_qp *qp = object_require(&qp_kind, pNdkQp);

    if (!qp)
        return STATUS_INVALID_PARAMETER;

    struct ndk_region *region = require_invalidable(pNdkMrOrMw, qp);

    SERIALISED(&qp->object, &qp->initiating);
    NTSTATUS status = region ? post_check(qp, Flags, 0) : STATUS_INVALID_PARAMETER;
    return post_end(qp, status,
                    NT_SUCCESS(status) ? request_for(region, NdkOperationTypeInvalidate, 0) : NULL,
                    RequestContext, Flags);
}
