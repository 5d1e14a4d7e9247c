/* Shared receive queues. */
#include "ndk/kinds.h"

struct modification {
    struct ndk_operation operation;
    ULONG depth;
    ULONG threshold;
};

static NTSTATUS finish_modification(struct ndk_operation *operation)
{
    const struct modification *modification = (struct modification *)operation;
    struct rdma_receive_queue *queue = &((struct ndk_srq *)operation->object)->queue;

    if (!NT_SUCCESS(operation->status))
        return operation->status;
    if (!NT_SUCCESS(queue->status))
        return queue->status;
    if (modification->depth && modification->depth < queue->slots_used)
        return STATUS_BUFFER_OVERFLOW;
    if (modification->depth)
        queue->depth = modification->depth;
    if (modification->threshold)
        srq_arm(queue, modification->threshold);
    return STATUS_SUCCESS;
}

static NTSTATUS NdkModifySrq(NDK_SRQ *pNdkSrq, ULONG SrqDepth, ULONG NotifyThreshold,
                             NDK_FN_REQUEST_COMPLETION RequestCompletion, PVOID RequestContext)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    struct ndk_object *srq = object_require(&srq_kind, pNdkSrq);

    if (!srq || !REQUIRE_ROUTINE(RequestCompletion) ||
        !WITHIN_LIMIT(SrqDepth, srq->nic->settings->max_srq_depth))
        return STATUS_INVALID_PARAMETER;

    struct modification modification = {
        {srq, RequestCompletion, RequestContext, .finish = finish_modification},
        SrqDepth,
        NotifyThreshold,
    };
    if (SrqDepth)
        operation_may_proceed(&modification.operation);
    return operation_complete(&modification.operation, sizeof modification);
}

static NTSTATUS NdkSrqReceive(NDK_SRQ *pNdkSrq, PVOID RequestContext, const NDK_SGE *pSgl,
                              ULONG nSge)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    struct ndk_srq *srq = object_require(&srq_kind, pNdkSrq);

    if (!srq)
        return STATUS_INVALID_PARAMETER;

    SERIALISED(&srq->object, &srq->posting);
    if (!NT_SUCCESS(srq->queue.status))
        return srq->queue.status;
    return post_receive(&srq->queue, RequestContext, pSgl, nSge);
}

static void notify(struct rdma_receive_queue *queue)
{
    notice_raise(&CONTAINING_RECORD(queue, struct ndk_srq, queue)->notice, queue->status);
}

static void destroy_srq(struct ndk_object *object)
{
    srq_close(&((struct ndk_srq *)object)->queue);
}

CLOSE_SLOT(NdkCloseSrq, srq_kind)

static const NDK_SRQ_DISPATCH srq_dispatch = {NdkCloseSrq, NdkQueryExtension, NdkModifySrq,
                                              NdkSrqReceive};

const struct ndk_object_kind srq_kind = {
    OBJECT_LEDGER("shared receive queue", "NdkCloseSrq"),
    .type = NdkObjectTypeSrq,
    .size = sizeof(struct ndk_srq),
    .dispatch = &srq_dispatch,
    .destroy = destroy_srq,
};

NTSTATUS NdkCreateSrq(NDK_PD *pNdkPd, ULONG SrqDepth, ULONG MaxReceiveRequestSge,
                      ULONG NotifyThreshold, NDK_FN_SRQ_NOTIFICATION_CALLBACK SrqNotification,
                      PVOID SrqNotificationContext, GROUP_AFFINITY *Affinity,
                      NDK_FN_CREATE_COMPLETION CreateCompletion, PVOID RequestContext,
                      NDK_SRQ **ppNdkSrq)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    struct ndk_pd *pd = object_require(&pd_kind, pNdkPd);
    struct ndk_creation creation = {(struct ndk_object *)pd, CreateCompletion, RequestContext,
                                    ppNdkSrq};

    if (!creation_is_valid(&creation) || (Affinity && !REQUIRE_POINTER(Affinity)))
        return STATUS_INVALID_PARAMETER;
    if (SrqDepth == 0) {
        report(RULE_BAD_ARGUMENT, "%s got 0 for SrqDepth", current_routine());
        return STATUS_INVALID_PARAMETER;
    }

    const struct device_settings *limits = pd->object.nic->settings;
    if (!WITHIN_LIMIT(SrqDepth, limits->max_srq_depth) ||
        !WITHIN_LIMIT(MaxReceiveRequestSge, limits->max_receive_sge))
        return STATUS_INVALID_PARAMETER;

    struct ndk_srq *srq = creation_begin(&creation, &srq_kind);
    if (srq) {
        srq->queue = (struct rdma_receive_queue){
            .pd = &pd->pd,
            .depth = SrqDepth,
            .max_elements = MaxReceiveRequestSge,
            .notify = notify,
            .threshold = NotifyThreshold,
            .is_armed = NotifyThreshold != 0,
        };
        srq->notice = (struct ndk_notice){&srq->object, "SRQ notification", SrqNotification,
                                          SrqNotificationContext};
    }
    return creation_end(&creation);
}
