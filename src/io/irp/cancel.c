/* Cancelling IRPs. */
#include "io/irp/irp.h"

static KSPIN_LOCK cancel_lock;
static _Thread_local bool holds_cancel_lock;

VOID IoAcquireCancelSpinLock(PKIRQL Irql)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    if (!REQUIRE_POINTER(Irql))
        return;
    KeAcquireSpinLock(&cancel_lock, Irql);
    holds_cancel_lock = true;
}

VOID IoReleaseCancelSpinLock(KIRQL Irql)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    holds_cancel_lock = false;
    KeReleaseSpinLock(&cancel_lock, Irql);
}

void cancel_lock_reset(void)
{
    cancel_lock = 0;
    holds_cancel_lock = false;
}

PDRIVER_CANCEL IoSetCancelRoutine(PIRP Irp, PDRIVER_CANCEL CancelRoutine)
{
    KERNEL_CALL(HIGH_LEVEL);
    return packet_require(Irp)
               ? __atomic_exchange_n(&Irp->CancelRoutine, CancelRoutine, __ATOMIC_SEQ_CST)
               : NULL;
}

void call_cancel_routine(PDRIVER_CANCEL routine, PDEVICE_OBJECT device, PIRP irp, KIRQL irql)
{
    /* The routine begins under the lock, and ends at the level that the lock was taken from. */
    __attribute__((cleanup(callback_leave))) struct ke_callback callback =
        callback_enter("cancel routine", routine, __builtin_frame_address(0));
    callback.irql = irql;
    irp->CancelIrql = irql;
    routine(device, irp);
    if (!holds_cancel_lock)
        return;
    report_at(RULE_CANCEL_LOCK_HELD, stack_of_routine(routine),
              "this cancel routine returned with the cancel spin lock held");
    IoReleaseCancelSpinLock(irql);
}

/* Under the I/O lock, so that the IRP cannot finish between being found and being marked. */
static PDRIVER_CANCEL take_cancel_routine(struct io_irp *const *watch, PIRP *irp)
{
    LOCKED(&io_lock);
    if (!*watch)
        return NULL;
    *irp = (*watch)->irp;
    __atomic_store_n(&(*irp)->Cancel, TRUE, __ATOMIC_SEQ_CST);
    return __atomic_exchange_n(&(*irp)->CancelRoutine, NULL, __ATOMIC_SEQ_CST);
}

bool packet_cancel(struct io_irp *const *watch)
{
    KIRQL irql = PASSIVE_LEVEL;
    PIRP irp;

    IoAcquireCancelSpinLock(&irql);

    PDRIVER_CANCEL routine = take_cancel_routine(watch, &irp);
    if (!routine) {
        IoReleaseCancelSpinLock(irql);
        return false;
    }

    bool is_sent = irp->CurrentLocation <= irp->StackCount;
    call_cancel_routine(routine, is_sent ? IoGetCurrentIrpStackLocation(irp)->DeviceObject : NULL,
                        irp, irql);
    return true;
}

BOOLEAN IoCancelIrp(PIRP Irp)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    struct io_irp *packet = packet_require(Irp);

    return packet_cancel(&packet);
}
