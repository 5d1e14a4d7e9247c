/* IRPs, as the I/O manager sees them. */
#pragma once

#include "io/device_object.h"

enum irp_ending {
    IRP_ENDED_BY_DRIVER,  /* IoAllocateIrp */
    IRP_IN_DRIVER_MEMORY, /* IoInitializeIrp */
    IRP_ENDED_BY_EITHER,  /* IoBuildAsynchronousFsdRequest */
    IRP_ENDED_BY_MANAGER,
};

struct io_irp {
    struct ledger_row row;
    PIRP irp;
    enum irp_ending ending;
    bool finished;
    struct visit *visits; /* the calls that have not been completed yet, innermost first */

    /* A framework that has the IRP for a driver may report and complete one that is overdue. */
    bool (*reclaim)(void *holder);
    void *holder;

    /* Only for what the I/O manager builds. */
    PEPROCESS requestor;
    ULONG output_length;
    struct ke_object *file; /* a reference */
    struct io_irp **watch;  /* cleared, under the I/O lock, when the IRP finishes */

    IRP storage[];
};

/* The live IRP, or NULL and a finding. */
struct io_irp *packet_require(const IRP *irp);
struct io_irp *packet_find_ended(const IRP *irp);

/* NULL if the host is out of memory. */
struct io_irp *packet_new(CCHAR stack_size, enum irp_ending ending);
void packet_free(struct io_irp *packet);

/* An IRP that completion will end, with the function in its next stack location; or NULL. */
struct io_irp *packet_for(const DEVICE_OBJECT *target, UCHAR major, KPROCESSOR_MODE mode);

/* Give such an IRP its caller's buffers. After a failure, packet_finish releases what they took. */
NTSTATUS packet_set_transfer(struct io_irp *packet, const DEVICE_OBJECT *target, void *buffer,
                             ULONG length, LONGLONG offset);
NTSTATUS packet_set_control(struct io_irp *packet, ULONG code, void *input, ULONG input_length,
                            void *output, ULONG output_length);

/* The end of completion: copies the output, releases the buffers and the IRP, wakes the caller. */
void packet_finish(struct io_irp *packet);

/* The same for an IRP that no driver is going to complete. */
void packet_abandon(struct io_irp *packet, NTSTATUS status);

/* IoCallDriver and IoCompleteRequest, without the checks on their caller. */
NTSTATUS packet_send(struct io_irp *packet, struct io_device_object *target);
void packet_complete(struct io_irp *packet);

/* Sends an IRP from packet_for, and waits for its result. */
IO_STATUS_BLOCK packet_call(struct io_irp *packet, struct io_device_object *target);

static inline NTSTATUS packet_send_and_wait(struct io_irp *packet, struct io_device_object *target)
{
    return packet_call(packet, target).Status;
}

/* Cancels the IRP that `watch` points to, unless it has finished. True if a routine was called. */
bool packet_cancel(struct io_irp *const *watch);

/* Calls the cancel routine that the caller has taken out of the IRP. Expects the cancel lock. */
void call_cancel_routine(PDRIVER_CANCEL routine, PDEVICE_OBJECT device, PIRP irp, KIRQL irql);

/* Forgets a holder that the last machine left behind. */
void cancel_lock_reset(void);

/* False, and a finding, unless the IRP is live and has a location `offset` from the current one. */
bool require_location(const IRP *irp, int offset);

/* Another thread may be cancelling it. */
static inline bool irp_is_cancelled(const IRP *irp)
{
    return __atomic_load_n(&irp->Cancel, __ATOMIC_SEQ_CST);
}

/* Positive is up, towards the IRP's creator. */
static inline void move_location(PIRP irp, int offset)
{
    irp->CurrentLocation = (CHAR)(irp->CurrentLocation + offset);
    irp->Tail.Overlay.CurrentStackLocation += offset;
}
