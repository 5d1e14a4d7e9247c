/* Logical address mappings. The handle of one is its AdapterContext. */
#include "machine/machine.h"
#include "ndk/chain.h"
#include "ndk/kinds.h"

struct ndk_lam {
    struct ndk_object object;
    struct rdma_logical_map map;
};

struct build {
    struct ndk_operation operation;
    struct ndk_chain chain;
    NDK_LOGICAL_ADDRESS_MAPPING *mapping;
    ULONG *size;
    ULONG *first_byte_offset;
};

static void stop_lam(struct ndk_object *object)
{
    if (!logical_map_close(object->nic, &((struct ndk_lam *)object)->map))
        report_with_note(RULE_NDK_UNMAPPED, object->row.opened_at, "built here",
                         "%s releases a mapping that a pending request still uses",
                         current_routine());
}

static const struct ndk_object_kind lam_kind = {
    OBJECT_LEDGER("logical address mapping", "NdkReleaseLAM"),
    .size = sizeof(struct ndk_lam),
    .stop = stop_lam,
};

static size_t size_for(size_t pages)
{
    return offsetof(NDK_LOGICAL_ADDRESS_MAPPING, AdapterPageArray) +
           pages * sizeof(NDK_LOGICAL_ADDRESS);
}

static NTSTATUS finish_build(struct ndk_operation *operation)
{
    const struct build *build = (struct build *)operation;

    chain_check_unchanged(&build->chain);
    if (!NT_SUCCESS(operation->status))
        return operation->status;

    struct ndk_lam *lam = (struct ndk_lam *)operation->object;
    NDK_LOGICAL_ADDRESS *pages = build->mapping->AdapterPageArray;
    build->mapping->AdapterContext = &lam->object.interface;
    build->mapping->AdapterPageCount = (ULONG)lam->map.count;
    for (size_t i = 0; i < lam->map.count; i++)
        pages[i].QuadPart = (LONGLONG)(lam->map.parts[i].page->number * PAGE_SIZE);
    *build->size = (ULONG)size_for(lam->map.count);
    *build->first_byte_offset = lam->map.parts[0].start;
    return STATUS_SUCCESS;
}

static NTSTATUS check_build(struct build *build, const MDL *mdl, size_t length)
{
    LOCKED(&memory_lock);
    if (!chain_require(&build->chain, mdl, length, build->operation.object->nic))
        return STATUS_INVALID_PARAMETER;

    size_t size = size_for(pages_spanned(mdl->ByteOffset, length));
    if (*build->size < size) {
        *build->size = (ULONG)min(size, MAXULONG);
        return STATUS_BUFFER_TOO_SMALL;
    }
    if (!require_pointer(build->mapping, size, "pNdkLAM") ||
        !require_pointer(build->first_byte_offset, sizeof(ULONG), "pFBO"))
        return STATUS_INVALID_PARAMETER;
    operation_may_proceed(&build->operation);
    if (operation_is_late(&build->operation))
        chain_watch(&build->chain);
    return STATUS_SUCCESS;
}

static NTSTATUS map_chain(struct ndk_lam *lam, const struct ndk_chain *chain)
{
    struct page_hold *hold = &lam->map.mapping.hold;

    LOCKED(lam->object.lock);
    LOCKED(&memory_lock);
    *hold = (struct page_hold){.kind = HOLD_DEVICE, .what = lam_kind.ledger.name};

    NTSTATUS status = chain_hold_pages(chain, hold);
    if (NT_SUCCESS(status) && !logical_map_open(lam->object.nic, &lam->map)) {
        report_refusal("%s found no logical addresses for %zu bytes", current_routine(),
                       chain->length);
        return STATUS_INSUFFICIENT_RESOURCES;
    }
    return status;
}

/* On success the operation passes from the adapter to the new mapping. */
static NTSTATUS make_lam(struct build *build)
{
    struct ndk_lam *lam = object_new(&lam_kind, build->operation.object);
    NTSTATUS status = lam ? map_chain(lam, &build->chain) : STATUS_INSUFFICIENT_RESOURCES;

    if (NT_SUCCESS(status))
        build->operation.object = &lam->object;
    else if (lam)
        object_drop(&lam->object);
    return status;
}

NTSTATUS NdkBuildLAM(NDK_ADAPTER *pNdkAdapter, MDL *Mdl, SIZE_T Length,
                     NDK_FN_REQUEST_COMPLETION RequestCompletion, PVOID RequestContext,
                     NDK_LOGICAL_ADDRESS_MAPPING *pNdkLAM, ULONG *pLAMSize, ULONG *pFBO)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    struct build build = {
        {object_require(&adapter_kind, pNdkAdapter), RequestCompletion, RequestContext,
         .finish = finish_build},
        .mapping = pNdkLAM,
        .size = pLAMSize,
        .first_byte_offset = pFBO,
    };

    if (!build.operation.object || !REQUIRE_ROUTINE(RequestCompletion) ||
        !REQUIRE_POINTER(pLAMSize))
        return STATUS_INVALID_PARAMETER;

    NTSTATUS status = check_build(&build, Mdl, Length);
    if (NT_SUCCESS(status) && NT_SUCCESS(build.operation.status))
        status = make_lam(&build);
    return NT_SUCCESS(status) ? operation_complete(&build.operation, sizeof build) : status;
}

VOID NdkReleaseLAM(NDK_ADAPTER *pNdkAdapter, NDK_LOGICAL_ADDRESS_MAPPING *pNdkLAM)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    struct ndk_object *adapter = object_require(&adapter_kind, pNdkAdapter);

    if (!adapter || !REQUIRE_POINTER(pNdkLAM))
        return;

    struct ndk_object *lam = object_require_beside(&lam_kind, pNdkLAM->AdapterContext, adapter);
    if (lam)
        object_drop(lam);
}
