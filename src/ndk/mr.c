/* Memory regions: registering them, and making them ready for fast registration. */
#include "machine/machine.h"
#include "ndk/chain.h"
#include "ndk/kinds.h"

enum {
    ALL_MR_FLAGS =
        NDK_MR_FLAG_ALLOW_REMOTE_READ | NDK_MR_FLAG_ALLOW_REMOTE_WRITE | NDK_MR_FLAG_RDMA_READ_SINK
};

/* NDK's flags have the values of the engine's rights, so they need no conversion. */
C_ASSERT(NDK_MR_FLAG_ALLOW_LOCAL_WRITE == RIGHT_LOCAL_WRITE);
C_ASSERT(NDK_MR_FLAG_ALLOW_REMOTE_READ == RIGHT_REMOTE_READ);
C_ASSERT(NDK_MR_FLAG_ALLOW_REMOTE_WRITE == (RIGHT_REMOTE_WRITE | RIGHT_LOCAL_WRITE));
C_ASSERT(NDK_MR_FLAG_RDMA_READ_SINK == RIGHT_READ_SINK);

struct registration {
    struct ndk_operation operation;
    const MDL *mdl;
    struct ndk_chain chain;
    struct rdma_grant grant;
};

struct deregistration {
    struct ndk_operation operation;
    const struct stack *asked_at;
};

struct initialisation {
    struct ndk_operation operation;
    ULONG max_pages;
    bool allows_remote;
};

static inline struct ndk_region *require_mr(NDK_MR *handle, enum rdma_region_kind kind)
{
    struct ndk_region *mr = object_require(&mr_kind, handle);

    if (!mr || mr->region.kind == kind)
        return mr;
    report_about(RULE_BAD_ARGUMENT, &mr->object.row,
                 "%s needs a region that was created with FastRegister %s", current_routine(),
                 kind == REGION_FAST ? "TRUE" : "FALSE");
    return NULL;
}

bool mr_require_state(const struct ndk_region *mr, enum ndk_mr_state state)
{
    static const char *const words[][2] = {
        [MR_EMPTY] = {"is not registered", "is not initialised"},
        [MR_FILLING] = {"is still being registered", "is still being initialised"},
        [MR_READY] = {"is registered already", "is initialised already"},
        [MR_EMPTYING] = {"is being deregistered"},
    };

    if (mr->state != state)
        report_about(RULE_NDK_REGION_STATE, &mr->object.row, "%s got a region that %s",
                     current_routine(), words[mr->state][mr->region.kind == REGION_FAST]);
    return mr->state == state;
}

static bool require_rights(ULONG flags)
{
    if (flags & ~ALL_MR_FLAGS)
        report(RULE_BAD_ARGUMENT, "%s got the unknown flags 0x%X", current_routine(),
               flags & ~ALL_MR_FLAGS);
    else if (flags & RIGHT_REMOTE_WRITE && !(flags & RIGHT_LOCAL_WRITE))
        report(RULE_BAD_ARGUMENT,
               "%s got only half of NDK_MR_FLAG_ALLOW_REMOTE_WRITE, which is 0x5",
               current_routine());
    else
        return true;
    return false;
}

/* Names an MR, unless the request has failed or is cancelled. */
static NTSTATUS finish_filling(struct ndk_operation *operation)
{
    struct ndk_region *mr = (struct ndk_region *)operation->object;
    NTSTATUS status = operation->status;

    if (NT_SUCCESS(status))
        status = region_name(&mr->region, &mr->region.token);
    if (!NT_SUCCESS(status))
        region_revoke(&mr->region, NULL);
    mr->state = NT_SUCCESS(status) ? MR_READY : MR_EMPTY;
    return status;
}

static NTSTATUS finish_registration(struct ndk_operation *operation)
{
    const struct registration *registration = (struct registration *)operation;
    struct rdma_region *region = &((struct ndk_region *)operation->object)->region;

    region->grant = registration->grant;

    NTSTATUS status = finish_filling(operation);
    chain_check_unchanged(&registration->chain);
    region->is_valid = NT_SUCCESS(status);
    return status;
}

static NTSTATUS begin_registration(struct ndk_operation *operation)
{
    struct registration *registration = (struct registration *)operation;
    const MDL *mdl = registration->mdl;
    struct ndk_region *mr = (struct ndk_region *)operation->object;
    struct rdma_grant *grant = &registration->grant;
    struct ndk_chain *chain = &registration->chain;

    LOCKED(&memory_lock);
    if (!mr_require_state(mr, MR_EMPTY))
        return STATUS_INVALID_DEVICE_STATE;
    if (!chain_require(chain, mdl, grant->length, mr->object.nic))
        return STATUS_INVALID_PARAMETER;
    if (!(grant->base = (uintptr_t)MmGetMdlVirtualAddress(mdl))) {
        report(RULE_NDK_BAD_CHAIN,
               "%s got an MDL whose virtual address is 0, but a region cannot be zero-based",
               current_routine());
        return STATUS_INVALID_PARAMETER;
    }
    if (chain->is_read_locked && grant->rights & RIGHT_LOCAL_WRITE)
        report(RULE_NDK_READ_LOCKED,
               "%s makes a writable region of pages that are locked with IoReadAccess",
               current_routine());

    if (operation_may_proceed(operation) && !chain_pin(chain, &mr->region))
        operation->status = STATUS_INSUFFICIENT_RESOURCES;
    if (operation_is_late(operation))
        chain_watch(chain);
    mr->state = MR_FILLING;
    return STATUS_SUCCESS;
}

static NTSTATUS NdkRegisterMr(NDK_MR *pNdkMr, MDL *Mdl, SIZE_T Length, ULONG Flags,
                              NDK_FN_REQUEST_COMPLETION RequestCompletion, PVOID RequestContext)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    struct ndk_region *mr = require_mr(pNdkMr, REGION_PINNED);

    if (!mr || !REQUIRE_ROUTINE(RequestCompletion) || !require_rights(Flags))
        return STATUS_INVALID_PARAMETER;

    /* Part by part, since clearing this much at once is compiled to a slow string instruction. */
    struct registration registration;
    registration.operation = (struct ndk_operation){&mr->object, RequestCompletion, RequestContext,
                                                    .finish = finish_registration};
    registration.mdl = Mdl;
    registration.grant =
        (struct rdma_grant){.length = Length, .rights = Flags, .made_at = stack_here()};
    return operation_run(&registration.operation, sizeof registration, begin_registration);
}

static NTSTATUS finish_deregistration(struct ndk_operation *operation)
{
    struct ndk_region *mr = (struct ndk_region *)operation->object;

    if (mr->region.windows) {
        mr->state = MR_READY;
        return STATUS_DEVICE_BUSY;
    }
    region_revoke(&mr->region, ((struct deregistration *)operation)->asked_at);
    mr->state = MR_EMPTY;
    return operation->status;
}

/* Moves the operation's MR from one state to the next, or reports that it is in another. */
static NTSTATUS advance(struct ndk_operation *operation, enum ndk_mr_state from,
                        enum ndk_mr_state to)
{
    struct ndk_region *mr = (struct ndk_region *)operation->object;

    if (!mr_require_state(mr, from))
        return STATUS_INVALID_DEVICE_STATE;
    mr->state = to;
    return STATUS_SUCCESS;
}

static NTSTATUS begin_deregistration(struct ndk_operation *operation)
{
    return advance(operation, MR_READY, MR_EMPTYING);
}

static NTSTATUS NdkDeregisterMr(NDK_MR *pNdkMr, NDK_FN_REQUEST_COMPLETION RequestCompletion,
                                PVOID RequestContext)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    struct ndk_region *mr = require_mr(pNdkMr, REGION_PINNED);

    if (!mr || !REQUIRE_ROUTINE(RequestCompletion))
        return STATUS_INVALID_PARAMETER;

    struct deregistration deregistration = {
        {&mr->object, RequestCompletion, RequestContext, .finish = finish_deregistration},
        stack_here(),
    };
    return operation_run(&deregistration.operation, sizeof deregistration, begin_deregistration);
}

static NTSTATUS begin_initialisation(struct ndk_operation *operation)
{
    const struct initialisation *initialisation = (struct initialisation *)operation;
    struct ndk_region *mr = (struct ndk_region *)operation->object;
    NTSTATUS status = advance(operation, MR_EMPTY, MR_FILLING);

    if (NT_SUCCESS(status)) {
        mr->max_pages = initialisation->max_pages;
        mr->region.allows_remote = initialisation->allows_remote;
        operation_may_proceed(operation);
    }
    return status;
}

static NTSTATUS NdkInitializeFastRegisterMr(NDK_MR *pNdkMr, ULONG AdapterPageCount,
                                            BOOLEAN RemoteAccess,
                                            NDK_FN_REQUEST_COMPLETION RequestCompletion,
                                            PVOID RequestContext)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    struct ndk_region *mr = require_mr(pNdkMr, REGION_FAST);

    if (!mr || !REQUIRE_ROUTINE(RequestCompletion))
        return STATUS_INVALID_PARAMETER;

    const struct device_settings *settings = mr->object.nic->settings;
    if (!WITHIN_LIMIT(AdapterPageCount,
                      max(settings->max_fast_register_pages, settings->fast_register_pages)))
        return STATUS_IMPLEMENTATION_LIMIT;

    struct initialisation initialisation = {
        {&mr->object, RequestCompletion, RequestContext, .finish = finish_filling},
        AdapterPageCount,
        RemoteAccess,
    };
    return operation_run(&initialisation.operation, sizeof initialisation, begin_initialisation);
}

static UINT32 token_of(NDK_MR *handle)
{
    struct ndk_region *mr = object_require(&mr_kind, handle);

    if (!mr)
        return 0;

    LOCKED(mr->object.lock);
    return mr_require_state(mr, MR_READY) ? mr->region.token : 0;
}

static UINT32 NdkGetRemoteTokenFromMr(NDK_MR *pNdkMr)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    return token_of(pNdkMr);
}

static UINT32 NdkGetLocalTokenFromMr(NDK_MR *pNdkMr)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    return token_of(pNdkMr);
}

static void stop_mr(struct ndk_object *object)
{
    const struct ndk_region *mr = (struct ndk_region *)object;

    /* A region that a window is bound to cannot be deregistered, so none is bound here. */
    if (mr->region.kind == REGION_PINNED && mr->state == MR_READY && !mr->region.windows)
        report_with_note(RULE_NDK_CLOSED_REGISTERED, mr->region.grant.made_at, "registered here",
                         "%s got a region that is still registered", current_routine());
}

CLOSE_SLOT(NdkCloseMr, mr_kind)

static const NDK_MR_DISPATCH mr_dispatch = {
    NdkCloseMr,
    NdkQueryExtension,
    NdkRegisterMr,
    NdkDeregisterMr,
    NdkInitializeFastRegisterMr,
    NdkGetRemoteTokenFromMr,
    NdkGetLocalTokenFromMr,
};

const struct ndk_object_kind mr_kind = {
    OBJECT_LEDGER("memory region", "NdkCloseMr"),
    .type = NdkObjectTypeMr,
    .size = sizeof(struct ndk_region),
    .dispatch = &mr_dispatch,
    .stop = stop_mr,
    .destroy = destroy_region,
};

NTSTATUS NdkCreateMr(NDK_PD *pNdkPd, BOOLEAN FastRegister,
                     NDK_FN_CREATE_COMPLETION CreateCompletion, PVOID RequestContext,
                     NDK_MR **ppNdkMr)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    return create_region(&(struct ndk_creation){object_require(&pd_kind, pNdkPd), CreateCompletion,
                                                RequestContext, ppNdkMr},
                         &mr_kind, FastRegister ? REGION_FAST : REGION_PINNED);
}
