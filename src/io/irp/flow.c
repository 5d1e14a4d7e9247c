/* An IRP's way down a stack of drivers, and back up through their completion routines. */
#include "io/irp/irp.h"
#include "io/irp/visit.h"
#include "mm/user_watch.h"

static void require_no_cancel_routine(const struct io_irp *packet)
{
    PDRIVER_CANCEL routine = IoSetCancelRoutine(packet->irp, NULL);

    if (routine)
        report_with_note(RULE_IRP_CANCEL_ROUTINE_SET, stack_of_routine(routine), "this one",
                         "%s got an IRP that still has a cancel routine", current_routine());
}

static NTSTATUS dispatch(PDEVICE_OBJECT device, PDRIVER_DISPATCH routine, PIRP irp)
{
    DRIVER_ROUTINE(device->DriverObject, "dispatch routine", routine);
    return routine(device, irp);
}

/* Fails the IRP in the target's place, so that whoever waits for it goes on. */
static NTSTATUS refuse(struct io_irp *packet)
{
    packet->irp->IoStatus = (IO_STATUS_BLOCK){.Status = STATUS_INVALID_DEVICE_REQUEST};
    packet_complete(packet);
    return STATUS_INVALID_DEVICE_REQUEST;
}

NTSTATUS packet_send(struct io_irp *packet, struct io_device_object *target)
{
    DISPATCHING(packet);
    PIRP irp = packet->irp;
    bool is_first = packet->ending == IRP_ENDED_BY_MANAGER && !visited_routine(packet);

    move_location(irp, -1);

    PIO_STACK_LOCATION location = IoGetCurrentIrpStackLocation(irp);
    UCHAR major = location->MajorFunction;
    location->DeviceObject = target ? &target->object : NULL;
    if (!target)
        return refuse(packet);
    if (major > IRP_MJ_MAXIMUM_FUNCTION || !target->driver->object.MajorFunction[major]) {
        report(RULE_BAD_ARGUMENT, "the driver has no dispatch routine for major function 0x%X",
               major);
        return refuse(packet);
    }

    PDRIVER_DISPATCH routine = target->driver->object.MajorFunction[major];
    struct visit *visit = visit_begin(packet, routine);
    if (major == IRP_MJ_PNP && location->MinorFunction <= IRP_MN_DEVICE_ENUMERATED)
        target->pnp_minors_seen |= 1U << location->MinorFunction;
    object_retain(target->header);
    NTSTATUS status = dispatch(&target->object, routine, irp);
    object_release(target->header);
    if (visit_returned(visit, status) && is_first)
        packet_abandon(packet, status);
    return status;
}

NTSTATUS IoCallDriver(PDEVICE_OBJECT DeviceObject, PIRP Irp)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    struct io_irp *packet = packet_require(Irp);

    if (!packet)
        return STATUS_INVALID_PARAMETER;
    require_no_cancel_routine(packet);
    if (!require_location(Irp, -1))
        return refuse(packet);
    return packet_send(packet, device_object_require(DeviceObject));
}

static void wait_for(PKEVENT event)
{
    KeWaitForSingleObject(event, Executive, KernelMode, FALSE, NULL);
}

IO_STATUS_BLOCK packet_call(struct io_irp *packet, struct io_device_object *target)
{
    IO_STATUS_BLOCK result;
    KEVENT done;

    KeInitializeEvent(&done, NotificationEvent, FALSE);
    packet->irp->UserIosb = &result;
    packet->irp->UserEvent = &done;
    packet_send(packet, target);
    wait_for(&done);
    return result; /* NOLINT(clang-analyzer-core.*): completion has filled it in */
}

static NTSTATUS wake_forwarder(PDEVICE_OBJECT device, PIRP irp, PVOID event)
{
    (void)device;
    (void)irp;
    KeSetEvent(event, IO_NO_INCREMENT, FALSE);
    return STATUS_MORE_PROCESSING_REQUIRED;
}

BOOLEAN IoForwardIrpSynchronously(PDEVICE_OBJECT DeviceObject, PIRP Irp)
{
    KEVENT done;

    KERNEL_CALL(APC_LEVEL);
    if (!require_location(Irp, 0) || Irp->CurrentLocation == 1)
        return FALSE;
    KeInitializeEvent(&done, NotificationEvent, FALSE);
    IoCopyCurrentIrpStackLocationToNext(Irp);
    IoSetCompletionRoutine(Irp, wake_forwarder, &done, TRUE, TRUE, TRUE);
    packet_send(packet_require(Irp), device_object_require(DeviceObject));
    wait_for(&done);
    return TRUE;
}

static bool wants_call(const IO_STACK_LOCATION *location, const IRP *irp)
{
    UCHAR reasons = (NT_SUCCESS(irp->IoStatus.Status) ? SL_INVOKE_ON_SUCCESS : SL_INVOKE_ON_ERROR) |
                    (irp_is_cancelled(irp) ? SL_INVOKE_ON_CANCEL : 0);

    return location->Control & reasons && location->CompletionRoutine;
}

/* False if the driver above has taken the IRP back, which may then be gone. */
static bool leave_location(struct io_irp *packet)
{
    PIRP irp = packet->irp;
    PIO_STACK_LOCATION slot = IoGetCurrentIrpStackLocation(irp);
    IO_STACK_LOCATION left = *slot;

    *slot = (IO_STACK_LOCATION){.MajorFunction = left.MajorFunction};
    irp->PendingReturned = left.Control & SL_PENDING_RETURNED;
    move_location(irp, 1);

    PIO_STACK_LOCATION above = irp->CurrentLocation <= irp->StackCount ? slot + 1 : NULL;
    if (!wants_call(&left, irp)) {
        if (above && irp->PendingReturned)
            above->Control |= SL_PENDING_RETURNED;
        return true;
    }

    DRIVER_ROUTINE(NULL, "completion routine", left.CompletionRoutine);
    return left.CompletionRoutine(above ? above->DeviceObject : NULL, irp, left.Context) !=
           STATUS_MORE_PROCESSING_REQUIRED;
}

void packet_complete(struct io_irp *packet)
{
    PIRP irp = packet->irp;

    for (bool first = true; irp->CurrentLocation <= irp->StackCount; first = false) {
        const void *routine = IoGetCurrentIrpStackLocation(irp)->CompletionRoutine;

        visits_completed(packet, first);
        if (!leave_location(packet))
            return;
        if (!packet->row.live) {
            report_with_note(RULE_IRP_NOT_RECLAIMED, stack_of_routine(routine), "this one",
                             "a completion routine ended its IRP, but let completion go on");
            return;
        }
    }
    if (packet->ending >= IRP_ENDED_BY_EITHER)
        packet_finish(packet);
    else
        report_about(RULE_IRP_NOT_RECLAIMED, &packet->row,
                     "no completion routine took back this IRP from %s", packet->row.routine);
}

VOID IoCompleteRequest(PIRP Irp, CCHAR PriorityBoost)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    struct io_irp *packet = packet_find_ended(Irp);

    (void)PriorityBoost;
    if (packet) {
        report_about(RULE_IRP_COMPLETED_TWICE, &packet->row, "%s got an IRP that has ended already",
                     current_routine());
        return;
    }
    packet = packet_require(Irp);
    if (!packet)
        return;
    if (Irp->CurrentLocation > Irp->StackCount && packet->ending < IRP_ENDED_BY_EITHER) {
        report_about(RULE_IRP_COMPLETED_TWICE, &packet->row,
                     "%s got an IRP that is back with its creator", current_routine());
        return;
    }
    if (Irp->IoStatus.Status == STATUS_PENDING || Irp->IoStatus.Status == -1)
        report(RULE_IRP_BAD_STATUS, "%s got an IRP whose status is 0x%08X", current_routine(),
               (ULONG)Irp->IoStatus.Status);
    require_no_cancel_routine(packet);
    packet_complete(packet);
}
