/* Cancel-safe queues: the driver keeps the list and the lock, and these settle the races. */
#include "io/irp/irp.h"

static NTSTATUS initialise_queue(PIO_CSQ Csq, const IO_CSQ *queue)
{
    if (!REQUIRE_POINTER(Csq))
        return STATUS_INVALID_PARAMETER;
    if (!queue->CsqInsertIrp || !queue->CsqRemoveIrp || !queue->CsqPeekNextIrp ||
        !queue->CsqAcquireLock || !queue->CsqReleaseLock || !queue->CsqCompleteCanceledIrp) {
        report(RULE_BAD_POINTER, "%s got NULL for one of its routines", current_routine());
        return STATUS_INVALID_PARAMETER;
    }
    *Csq = *queue;
    return STATUS_SUCCESS;
}

NTSTATUS IoCsqInitialize(PIO_CSQ Csq, PIO_CSQ_INSERT_IRP CsqInsertIrp,
                         PIO_CSQ_REMOVE_IRP CsqRemoveIrp, PIO_CSQ_PEEK_NEXT_IRP CsqPeekNextIrp,
                         PIO_CSQ_ACQUIRE_LOCK CsqAcquireLock, PIO_CSQ_RELEASE_LOCK CsqReleaseLock,
                         PIO_CSQ_COMPLETE_CANCELED_IRP CsqCompleteCanceledIrp)
{
    KERNEL_CALL(HIGH_LEVEL);
    return initialise_queue(Csq, &(IO_CSQ){IO_TYPE_CSQ,
                                           {.CsqInsertIrp = CsqInsertIrp},
                                           CsqRemoveIrp,
                                           CsqPeekNextIrp,
                                           CsqAcquireLock,
                                           CsqReleaseLock,
                                           CsqCompleteCanceledIrp});
}

NTSTATUS IoCsqInitializeEx(PIO_CSQ Csq, PIO_CSQ_INSERT_IRP_EX CsqInsertIrp,
                           PIO_CSQ_REMOVE_IRP CsqRemoveIrp, PIO_CSQ_PEEK_NEXT_IRP CsqPeekNextIrp,
                           PIO_CSQ_ACQUIRE_LOCK CsqAcquireLock, PIO_CSQ_RELEASE_LOCK CsqReleaseLock,
                           PIO_CSQ_COMPLETE_CANCELED_IRP CsqCompleteCanceledIrp)
{
    KERNEL_CALL(HIGH_LEVEL);
    return initialise_queue(Csq, &(IO_CSQ){IO_TYPE_CSQ_EX,
                                           {.CsqInsertIrpEx = CsqInsertIrp},
                                           CsqRemoveIrp,
                                           CsqPeekNextIrp,
                                           CsqAcquireLock,
                                           CsqReleaseLock,
                                           CsqCompleteCanceledIrp});
}

static bool require_queue(const IO_CSQ *Csq)
{
    if (!REQUIRE_POINTER(Csq))
        return false;
    if (Csq->Type == IO_TYPE_CSQ || Csq->Type == IO_TYPE_CSQ_EX)
        return true;
    report(RULE_BAD_POINTER, "%s got a queue that IoCsqInitialize has not set up",
           current_routine());
    return false;
}

/* Holds the queue, or the driver's context for the IRP. Each starts with its type. */
static PVOID *owner_slot(PIRP irp)
{
    return &irp->Tail.Overlay.DriverContext[3];
}

static PIO_CSQ_IRP_CONTEXT context_of(PIRP irp)
{
    PIO_CSQ_IRP_CONTEXT context = *owner_slot(irp);

    return *(const ULONG *)context == IO_TYPE_CSQ_IRP_CONTEXT ? context : NULL;
}

/* Expects the queue's lock, and that the caller has taken the cancel routine. */
static void unqueue(PIO_CSQ queue, PIRP irp)
{
    PIO_CSQ_IRP_CONTEXT context = context_of(irp);

    queue->CsqRemoveIrp(queue, irp);
    if (context)
        context->Irp = NULL;
    *owner_slot(irp) = NULL;
}

static VOID cancel_queued(PDEVICE_OBJECT device, PIRP irp)
{
    PIO_CSQ queue = context_of(irp) ? context_of(irp)->Csq : *owner_slot(irp);
    KIRQL irql;

    (void)device;
    IoReleaseCancelSpinLock(irp->CancelIrql);
    queue->CsqAcquireLock(queue, &irql);
    unqueue(queue, irp);
    queue->CsqReleaseLock(queue, irql);
    queue->CsqCompleteCanceledIrp(queue, irp);
}

/* Expects the queue's lock. True if the IRP had been cancelled already, and is off the queue. */
static bool arm(PIO_CSQ queue, PIRP irp, PIO_CSQ_IRP_CONTEXT context)
{
    if (context)
        *context = (IO_CSQ_IRP_CONTEXT){IO_TYPE_CSQ_IRP_CONTEXT, irp, queue};
    *owner_slot(irp) = context ? (PVOID)context : queue;
    IoMarkIrpPending(irp);
    IoSetCancelRoutine(irp, cancel_queued);
    if (!irp_is_cancelled(irp) || !IoSetCancelRoutine(irp, NULL))
        return false;
    unqueue(queue, irp);
    return true;
}

NTSTATUS IoCsqInsertIrpEx(PIO_CSQ Csq, PIRP Irp, PIO_CSQ_IRP_CONTEXT Context, PVOID InsertContext)
{
    NTSTATUS status = STATUS_SUCCESS;
    KIRQL irql;

    KERNEL_CALL(DISPATCH_LEVEL);
    if (!require_queue(Csq) || !require_location(Irp, 0) || (Context && !REQUIRE_POINTER(Context)))
        return STATUS_INVALID_PARAMETER;

    DRIVER_CALLBACK("queue's lock routine", Csq->CsqReleaseLock);
    Csq->CsqAcquireLock(Csq, &irql);
    if (Csq->Type == IO_TYPE_CSQ_EX)
        status = Csq->CsqInsertIrpEx(Csq, Irp, InsertContext);
    else
        Csq->CsqInsertIrp(Csq, Irp);

    bool was_cancelled = NT_SUCCESS(status) && arm(Csq, Irp, Context);
    Csq->CsqReleaseLock(Csq, irql);
    if (was_cancelled)
        Csq->CsqCompleteCanceledIrp(Csq, Irp);
    return status;
}

VOID IoCsqInsertIrp(PIO_CSQ Csq, PIRP Irp, PIO_CSQ_IRP_CONTEXT Context)
{
    KERNEL_CALL(HIGH_LEVEL);
    IoCsqInsertIrpEx(Csq, Irp, Context, NULL);
}

PIRP IoCsqRemoveNextIrp(PIO_CSQ Csq, PVOID PeekContext)
{
    PIRP irp = NULL;
    KIRQL irql;

    KERNEL_CALL(DISPATCH_LEVEL);
    if (!require_queue(Csq))
        return NULL;

    DRIVER_CALLBACK("queue's lock routine", Csq->CsqReleaseLock);
    Csq->CsqAcquireLock(Csq, &irql);
    do
        irp = Csq->CsqPeekNextIrp(Csq, irp, PeekContext);
    while (irp && !IoSetCancelRoutine(irp, NULL));
    if (irp)
        unqueue(Csq, irp);
    Csq->CsqReleaseLock(Csq, irql);
    return irp;
}

PIRP IoCsqRemoveIrp(PIO_CSQ Csq, PIO_CSQ_IRP_CONTEXT Context)
{
    KIRQL irql;

    KERNEL_CALL(DISPATCH_LEVEL);
    if (!require_queue(Csq) || !REQUIRE_POINTER(Context))
        return NULL;

    DRIVER_CALLBACK("queue's lock routine", Csq->CsqReleaseLock);
    Csq->CsqAcquireLock(Csq, &irql);

    PIRP irp = Context->Irp && IoSetCancelRoutine(Context->Irp, NULL) ? Context->Irp : NULL;
    if (irp)
        unqueue(Csq, irp);
    Csq->CsqReleaseLock(Csq, irql);
    return irp;
}
