/* Protection domains. */
#include "ndk/kinds.h"

static VOID NdkGetPrivilegedMemoryRegionToken(NDK_PD *pNdkPd, UINT32 *pToken)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    struct ndk_pd *pd = object_require(&pd_kind, pNdkPd);

    if (REQUIRE_POINTER(pToken))
        *pToken = pd ? pd->pd.privileged.token : 0;
}

static void destroy_pd(struct ndk_object *object)
{
    pd_close(&((struct ndk_pd *)object)->pd);
}

CLOSE_SLOT(NdkClosePd, pd_kind)

static const NDK_PD_DISPATCH pd_dispatch = {
    NdkClosePd,   NdkQueryExtension, NdkCreateMr,        NdkCreateMw,
    NdkCreateSrq, NdkCreateQp,       NdkCreateQpWithSrq, NdkGetPrivilegedMemoryRegionToken,
};

const struct ndk_object_kind pd_kind = {
    OBJECT_LEDGER("protection domain", "NdkClosePd"),
    .type = NdkObjectTypePd,
    .size = sizeof(struct ndk_pd),
    .dispatch = &pd_dispatch,
    .destroy = destroy_pd,
};

NTSTATUS NdkCreatePd(NDK_ADAPTER *pNdkAdapter, NDK_FN_CREATE_COMPLETION CreateCompletion,
                     PVOID RequestContext, NDK_PD **ppNdkPd)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    struct ndk_creation creation = {object_require(&adapter_kind, pNdkAdapter), CreateCompletion,
                                    RequestContext, ppNdkPd};

    if (!creation_is_valid(&creation))
        return STATUS_INVALID_PARAMETER;

    struct ndk_pd *pd = creation_begin(&creation, &pd_kind);
    if (pd) {
        LOCKED(pd->object.lock);
        if (!pd_open(&pd->pd, pd->object.nic))
            creation.operation.status = STATUS_INSUFFICIENT_RESOURCES;
    }
    return creation_end(&creation);
}
