/* The IRPs that the I/O manager builds: buffered, direct and neither I/O, and how each ends. */
#include "io/irp/irp.h"
#include "io/irp/visit.h"
#include "ke/irql_limit.h"
#include "ke/object/process.h"
#include "machine/machine.h"
#include "mm/mdl.h"
#include "mm/pool.h"
#include "mm/probe.h"
#include "mm/user_watch.h"
#include "verify/fault.h"
#include "verify/fill.h"
#include "verify/outside.h"
#include "verify/variation.h"

#define SYSTEM_BUFFER_TAG '  oI'

struct io_irp *packet_for(const DEVICE_OBJECT *target, UCHAR major, KPROCESSOR_MODE mode)
{
    if (!this_thread_prepare())
        return NULL;

    struct io_irp *packet = packet_new((CCHAR)max(target->StackSize, 1), IRP_ENDED_BY_MANAGER);
    if (!packet)
        return NULL;
    packet->requestor = PsGetCurrentProcess();
    packet->irp->RequestorMode = mode;
    packet->irp->Tail.Overlay.Thread = PsGetCurrentThread();
    IoGetNextIrpStackLocation(packet->irp)->MajorFunction = major;
    return packet;
}

static bool is_accessible(const IRP *irp, const void *buffer, size_t length, bool write)
{
    LOCKED(&memory_lock);
    return !probe_range(buffer, length, irp->RequestorMode, write).refusal;
}

static NTSTATUS add_system_buffer(struct io_irp *packet, const void *input, ULONG input_length,
                                  void *output, ULONG output_length)
{
    PIRP irp = packet->irp;

    if (!input_length && !output_length)
        return STATUS_SUCCESS;
    if (!is_accessible(irp, input, input_length, false) ||
        !is_accessible(irp, output, output_length, true))
        return STATUS_ACCESS_VIOLATION;

    struct pool_block *buffer =
        pool_allocate_nonpaged(&pool_kind, max(input_length, output_length));
    if (!buffer)
        return STATUS_INSUFFICIENT_RESOURCES;
    buffer->tag = SYSTEM_BUFFER_TAG;
    if (input_length)
        memcpy(buffer->block.address, input, input_length);
    if (irp->RequestorMode == UserMode)
        user_watch_pointers_in(packet, buffer->block.address, input_length);
    irp->AssociatedIrp.SystemBuffer = buffer->block.address;
    irp->Flags |=
        IRP_BUFFERED_IO | IRP_DEALLOCATE_BUFFER | (output_length ? IRP_INPUT_OPERATION : 0);
    return STATUS_SUCCESS;
}

static NTSTATUS add_mdl(PIRP irp, void *buffer, ULONG length, bool write)
{
    const char *cause;

    if (!length)
        return STATUS_SUCCESS;
    irp->MdlAddress = mdl_allocate(buffer, length);
    if (!irp->MdlAddress)
        return STATUS_INSUFFICIENT_RESOURCES;

    /* The lock is the I/O manager's own doing, so no failure is injected into it. */
    SCOPED(struct library_call, call_leave) = current_call;
    current_call.nested = true;
    return mdl_lock(irp->MdlAddress, irp->RequestorMode, write, &cause);
}

/* The driver gets the caller's own address, which nothing has checked. */
static void pass_address(const struct io_irp *packet, const void *buffer, ULONG length)
{
    if (packet->irp->RequestorMode == UserMode)
        user_watch_range(packet, buffer, length);
}

NTSTATUS packet_set_transfer(struct io_irp *packet, const DEVICE_OBJECT *target, void *buffer,
                             ULONG length, LONGLONG offset)
{
    PIRP irp = packet->irp;
    PIO_STACK_LOCATION next = IoGetNextIrpStackLocation(irp);
    bool is_read = next->MajorFunction == IRP_MJ_READ;

    if (packet->watch)
        user_request_begin();
    next->Parameters.Read.Length = length;
    next->Parameters.Read.ByteOffset.QuadPart = offset;
    irp->Flags |= is_read ? IRP_READ_OPERATION : IRP_WRITE_OPERATION;
    irp->UserBuffer = buffer;
    packet->output_length = is_read ? length : 0;
    if (target->Flags & DO_BUFFERED_IO)
        return add_system_buffer(packet, buffer, is_read ? 0 : length, buffer,
                                 is_read ? length : 0);
    if (target->Flags & DO_DIRECT_IO)
        return add_mdl(irp, buffer, length, is_read);
    pass_address(packet, buffer, length);
    return STATUS_SUCCESS;
}

NTSTATUS packet_set_control(struct io_irp *packet, ULONG code, void *input, ULONG input_length,
                            void *output, ULONG output_length)
{
    PIRP irp = packet->irp;
    PIO_STACK_LOCATION next = IoGetNextIrpStackLocation(irp);
    ULONG method = METHOD_FROM_CTL_CODE(code);

    if (packet->watch)
        user_request_begin();
    /* Only METHOD_NEITHER shows a driver the length of a buffer that is not there. */
    if (method != METHOD_NEITHER && !input)
        input_length = 0;
    if (method == METHOD_BUFFERED && !output)
        output_length = 0;
    next->Parameters.DeviceIoControl.IoControlCode = code;
    next->Parameters.DeviceIoControl.InputBufferLength = input_length;
    next->Parameters.DeviceIoControl.OutputBufferLength = output_length;
    irp->UserBuffer = output;
    packet->output_length = output_length;
    if (method == METHOD_NEITHER) {
        next->Parameters.DeviceIoControl.Type3InputBuffer = input;
        pass_address(packet, input, input_length);
        pass_address(packet, output, output_length);
        return STATUS_SUCCESS;
    }
    if (method == METHOD_BUFFERED)
        return add_system_buffer(packet, input, input_length, output, output_length);

    NTSTATUS status = add_system_buffer(packet, input, input_length, NULL, 0);
    return NT_SUCCESS(status) ? add_mdl(irp, output, output_length, method == METHOD_OUT_DIRECT)
                              : status;
}

static void copy_output(const struct io_irp *packet)
{
    PIRP irp = packet->irp;
    PIO_STATUS_BLOCK result = &irp->IoStatus;

    OUTSIDE_DRIVER();
    if (result->Information > packet->output_length) {
        report(RULE_IRP_INFORMATION,
               "IoStatus.Information is %zu, but the output buffer has %u bytes",
               result->Information, packet->output_length);
        result->Information = packet->output_length;
    }
    if (!is_accessible(irp, irp->UserBuffer, result->Information, true))
        result->Status = STATUS_ACCESS_VIOLATION;
    else if (require_pointer(irp->AssociatedIrp.SystemBuffer, result->Information, "SystemBuffer"))
        memcpy(irp->UserBuffer, irp->AssociatedIrp.SystemBuffer, result->Information);
}

static void check_reply(const struct io_irp *packet)
{
    const IRP *irp = packet->irp;
    size_t length = min(irp->IoStatus.Information, packet->output_length);
    const void *written = irp->UserBuffer;

    OUTSIDE_DRIVER();
    if (irp->Flags & IRP_INPUT_OPERATION)
        written = irp->AssociatedIrp.SystemBuffer;
    else if (irp->MdlAddress && mdl_is_live(irp->MdlAddress))
        written = irp->MdlAddress->MappedSystemVa;
    if (length && is_accessible(irp, irp->UserBuffer, length, true))
        fill_check_reply(irp->UserBuffer, length, written);
}

static void release_buffers(PIRP irp)
{
    if (irp->Flags & IRP_DEALLOCATE_BUFFER)
        ExFreePool(irp->AssociatedIrp.SystemBuffer);
    for (PMDL mdl = irp->MdlAddress, next; mdl && mdl_require(mdl); mdl = next) {
        next = mdl->Next;
        if (mdl->MdlFlags & MDL_PAGES_LOCKED)
            MmUnlockPages(mdl);
        IoFreeMdl(mdl);
    }
}

/* A driver that has broken the rules may complete an IRP while it is being abandoned. */
static bool claim_finish(struct io_irp *packet)
{
    LOCKED(&io_lock);
    if (packet->finished)
        return false;
    if (packet->watch)
        *packet->watch = NULL;
    packet->finished = true;
    return true;
}

static void finish_claimed(struct io_irp *packet)
{
    PIRP irp = packet->irp;
    PKEVENT event = irp->UserEvent;
    struct ke_object *file = packet->file;

    if (packet->watch)
        user_request_end(packet);
    if (irp->Flags & IRP_INPUT_OPERATION && !NT_ERROR(irp->IoStatus.Status))
        copy_output(packet);
    if (variations_armed && packet->watch && !NT_ERROR(irp->IoStatus.Status))
        check_reply(packet);
    release_buffers(irp);
    if (irp->UserIosb && require_pointer(irp->UserIosb, sizeof irp->IoStatus, "the status block"))
        *irp->UserIosb = irp->IoStatus;
    packet_free(packet);
    if (file)
        object_release(file);
    if (event)
        KeSetEvent(event, IO_NO_INCREMENT, FALSE);
}

void packet_finish(struct io_irp *packet)
{
    if (claim_finish(packet))
        finish_claimed(packet);
}

void packet_abandon(struct io_irp *packet, NTSTATUS status)
{
    if (!claim_finish(packet))
        return;
    visits_drop(packet);
    packet->irp->IoStatus = (IO_STATUS_BLOCK){.Status = status};
    finish_claimed(packet);
}

static struct io_irp *begin_build(PDEVICE_OBJECT target, UCHAR major)
{
    return device_object_require(target) && !fault_injected()
               ? packet_for(target, major, KernelMode)
               : NULL;
}

static PIRP end_build(struct io_irp *packet, NTSTATUS status, PKEVENT event,
                      PIO_STATUS_BLOCK result)
{
    if (status == STATUS_ACCESS_VIOLATION)
        report(RULE_BAD_POINTER, "%s got a buffer that is not accessible", current_routine());
    if (!NT_SUCCESS(status)) {
        packet_abandon(packet, status);
        return NULL;
    }
    packet->irp->UserEvent = event;
    packet->irp->UserIosb = result;
    return packet->irp;
}

PIRP IoBuildDeviceIoControlRequest(ULONG IoControlCode, PDEVICE_OBJECT DeviceObject,
                                   PVOID InputBuffer, ULONG InputBufferLength, PVOID OutputBuffer,
                                   ULONG OutputBufferLength, BOOLEAN InternalDeviceIoControl,
                                   PKEVENT Event, PIO_STATUS_BLOCK IoStatusBlock)
{
    KERNEL_CALL(APC_LEVEL);
    UCHAR major = InternalDeviceIoControl ? IRP_MJ_INTERNAL_DEVICE_CONTROL : IRP_MJ_DEVICE_CONTROL;
    struct io_irp *packet =
        REQUIRE_POINTER(IoStatusBlock) ? begin_build(DeviceObject, major) : NULL;

    if (!packet)
        return NULL;

    NTSTATUS status = packet_set_control(packet, IoControlCode, InputBuffer, InputBufferLength,
                                         OutputBuffer, OutputBufferLength);
    return end_build(packet, status, Event, IoStatusBlock);
}

static PIRP build_fsd(ULONG major, PDEVICE_OBJECT target, void *buffer, ULONG length,
                      const LARGE_INTEGER *offset, PKEVENT event, PIO_STATUS_BLOCK result)
{
    if (major > IRP_MJ_MAXIMUM_FUNCTION) {
        report(RULE_BAD_ARGUMENT, "%s got 0x%X, which is no major function", current_routine(),
               major);
        return NULL;
    }

    struct io_irp *packet = begin_build(target, (UCHAR)major);
    if (!packet)
        return NULL;
    if (!event)
        packet->ending = IRP_ENDED_BY_EITHER;

    NTSTATUS status = STATUS_SUCCESS;
    if (major == IRP_MJ_READ || major == IRP_MJ_WRITE)
        status = packet_set_transfer(packet, target, buffer, length, offset ? offset->QuadPart : 0);
    return end_build(packet, status, event, result);
}

PIRP IoBuildSynchronousFsdRequest(ULONG MajorFunction, PDEVICE_OBJECT DeviceObject, PVOID Buffer,
                                  ULONG Length, PLARGE_INTEGER StartingOffset, PKEVENT Event,
                                  PIO_STATUS_BLOCK IoStatusBlock)
{
    KERNEL_CALL(APC_LEVEL);
    if (!REQUIRE_POINTER(Event) || !REQUIRE_POINTER(IoStatusBlock))
        return NULL;
    return build_fsd(MajorFunction, DeviceObject, Buffer, Length, StartingOffset, Event,
                     IoStatusBlock);
}

PIRP IoBuildAsynchronousFsdRequest(ULONG MajorFunction, PDEVICE_OBJECT DeviceObject, PVOID Buffer,
                                   ULONG Length, PLARGE_INTEGER StartingOffset,
                                   PIO_STATUS_BLOCK IoStatusBlock)
{
    KERNEL_CALL_ADVISED(APC_LEVEL, DISPATCH_LEVEL);
    return build_fsd(MajorFunction, DeviceObject, Buffer, Length, StartingOffset, NULL,
                     IoStatusBlock);
}
