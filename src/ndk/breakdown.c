/* The test plays an adapter that breaks down. */
#include <pinion.h>

#include "ndk/kinds.h"

static void break_object(struct ndk_object *object)
{
    const struct ledger_kind *kind = object->row.key.kind;

    LOCKED(object->lock);
    if (kind == &cq_kind.ledger)
        cq_fail(&((struct ndk_cq *)object)->cq, STATUS_INTERNAL_ERROR);
    else if (kind == &srq_kind.ledger)
        srq_fail(&((struct ndk_srq *)object)->queue, STATUS_INTERNAL_ERROR);
    else
        qp_fail(&((struct ndk_qp *)object)->qp, STATUS_INTERNAL_ERROR);
}

NTSTATUS pinion_ndk_break(PVOID queue)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    const struct ndk_object_kind *kind = object_find(&cq_kind, queue)    ? &cq_kind
                                         : object_find(&srq_kind, queue) ? &srq_kind
                                                                         : &qp_kind;
    struct ndk_object *object = object_require(kind, queue);

    if (!object)
        return STATUS_INVALID_PARAMETER;
    break_object(object);
    return STATUS_SUCCESS;
}
