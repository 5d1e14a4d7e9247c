/* Memory windows, and what they share with regions. */
#include "ndk/kinds.h"

NTSTATUS create_region(struct ndk_creation *creation, const struct ndk_object_kind *kind,
                       enum rdma_region_kind region_kind)
{
    if (!creation_is_valid(creation))
        return STATUS_INVALID_PARAMETER;
    if (region_kind == REGION_WINDOW && creation->parent->nic->settings->max_window_size == 0) {
        report_refusal("%s was called on an adapter without memory windows", current_routine());
        return STATUS_NOT_SUPPORTED;
    }

    struct ndk_region *made = creation_begin(creation, kind);
    if (made)
        made->region = (struct rdma_region){region_kind, &((struct ndk_pd *)creation->parent)->pd,
                                            &made->object.anchor};
    return creation_end(creation);
}

void destroy_region(struct ndk_object *object)
{
    region_close(&((struct ndk_region *)object)->region, object->closed_at);
}

static UINT32 NdkGetRemoteTokenFromMw(NDK_MW *pNdkMw)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    struct ndk_region *mw = object_require(&mw_kind, pNdkMw);

    if (!mw)
        return 0;

    LOCKED(mw->object.lock);
    if (!mw->newest_token)
        report_about(RULE_NDK_REGION_STATE, &mw->object.row,
                     "%s got a window that has never been bound", current_routine());
    return mw->newest_token;
}

CLOSE_SLOT(NdkCloseMw, mw_kind)

static const NDK_MW_DISPATCH mw_dispatch = {NdkCloseMw, NdkQueryExtension, NdkGetRemoteTokenFromMw};

const struct ndk_object_kind mw_kind = {
    OBJECT_LEDGER("memory window", "NdkCloseMw"),
    .type = NdkObjectTypeMw,
    .size = sizeof(struct ndk_region),
    .dispatch = &mw_dispatch,
    .destroy = destroy_region,
};

NTSTATUS NdkCreateMw(NDK_PD *pNdkPd, NDK_FN_CREATE_COMPLETION CreateCompletion,
                     PVOID RequestContext, NDK_MW **ppNdkMw)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    return create_region(&(struct ndk_creation){object_require(&pd_kind, pNdkPd), CreateCompletion,
                                                RequestContext, ppNdkMw},
                         &mw_kind, REGION_WINDOW);
}
