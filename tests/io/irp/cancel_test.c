/* Cancel routines, and cancel-safe queues. */
#include <pthread.h>

#include "support/io.h"

static PDRIVER_CANCEL cancel_routine;

static VOID keep_the_lock(PDEVICE_OBJECT device, PIRP irp)
{
    assert_ptr_equal(device, IoGetCurrentIrpStackLocation(irp)->DeviceObject);
    assert_true(irp->Cancel && !irp->CancelRoutine);
    assert_int_equal(KeGetCurrentIrql(), DISPATCH_LEVEL);
}

static VOID cancel_properly(PDEVICE_OBJECT device, PIRP irp)
{
    keep_the_lock(device, irp);
    IoReleaseCancelSpinLock(irp->CancelIrql);
    complete_irp(irp, STATUS_CANCELLED, 0);
}

DISPATCH(hold_cancelably)
{
    assert_null(IoSetCancelRoutine(irp, cancel_routine));
    return hold(device, irp);
}

TEST(a_cancel_routine_runs_once_and_releases_the_lock)
{
    PFILE_OBJECT file = boot_and_open("default", hold_cancelably, 0);

    cancel_routine = cancel_properly;
    struct pinion_request *request = begin_empty(file);
    assert_true(pinion_cancel(request));
    assert_false(pinion_cancel(request));
    assert_status(pinion_wait(request, NULL), STATUS_CANCELLED);

    cancel_routine = keep_the_lock;
    request = begin_empty(file);
    assert_reports("cancel-lock-held", assert_true(IoCancelIrp(held_irp)));
    assert_int_equal(KeGetCurrentIrql(), PASSIVE_LEVEL);
    complete_irp(held_irp, STATUS_CANCELLED, 0);
    pinion_wait(request, NULL);
}

TEST(unloading_cancels_what_is_pending)
{
    PFILE_OBJECT file = boot_and_open("default", hold_cancelably, 0);

    cancel_routine = cancel_properly;
    struct pinion_request *request = begin_empty(file);
    assert_success(pinion_unload_driver(file->DeviceObject->DriverObject));
    assert_status(pinion_wait(request, NULL), STATUS_CANCELLED);
}

DISPATCH(pass_down_cancelably)
{
    IoSetCancelRoutine(irp, cancel_properly);
    return pass_down(device, irp);
}

TEST(the_routine_is_taken_out_before_the_irp_goes_on)
{
    PFILE_OBJECT file = boot_and_open("default", hold_cancelably, 0);

    cancel_routine = cancel_properly;
    struct pinion_request *request = begin_empty(file);
    assert_ptr_equal(IoSetCancelRoutine(held_irp, NULL), cancel_properly);
    complete_irp(held_irp, STATUS_SUCCESS, 0);
    assert_success(pinion_wait(request, NULL));

    request = begin_empty(file);
    assert_reports("irp-cancel-routine-set", complete_irp(held_irp, STATUS_SUCCESS, 0));
    pinion_wait(request, NULL);

    file = boot_and_open("default", succeed, 0);
    load_filter("filter", file->DeviceObject, pass_down_cancelably);
    assert_reports("irp-cancel-routine-set", call_empty(file));
}

static IO_CSQ queue;
static KSPIN_LOCK queue_lock;
static LIST_ENTRY queued;

static VOID insert(PIO_CSQ csq, PIRP irp)
{
    (void)csq;
    InsertTailList(&queued, &irp->Tail.Overlay.ListEntry);
}

static NTSTATUS insert_unless(PIO_CSQ csq, PIRP irp, PVOID refuse)
{
    if (!refuse)
        insert(csq, irp);
    return refuse ? STATUS_DEVICE_BUSY : STATUS_SUCCESS;
}

static VOID unlink_irp(PIO_CSQ csq, PIRP irp)
{
    (void)csq;
    RemoveEntryList(&irp->Tail.Overlay.ListEntry);
}

static PIRP peek(PIO_CSQ csq, PIRP after, PVOID context)
{
    PLIST_ENTRY next = after ? after->Tail.Overlay.ListEntry.Flink : queued.Flink;

    (void)csq, (void)context;
    return next == &queued ? NULL : CONTAINING_RECORD(next, IRP, Tail.Overlay.ListEntry);
}

static VOID lock(PIO_CSQ csq, PKIRQL irql)
{
    (void)csq;
    KeAcquireSpinLock(&queue_lock, irql);
}

static VOID unlock(PIO_CSQ csq, KIRQL irql)
{
    (void)csq;
    KeReleaseSpinLock(&queue_lock, irql);
}

static VOID complete_cancelled(PIO_CSQ csq, PIRP irp)
{
    (void)csq;
    complete_irp(irp, STATUS_CANCELLED, 0);
}

static PFILE_OBJECT set_up_queue(PDRIVER_DISPATCH dispatch)
{
    PFILE_OBJECT file = boot_and_open("default", dispatch, 0);

    InitializeListHead(&queued);
    KeInitializeSpinLock(&queue_lock);
    assert_success(
        IoCsqInitialize(&queue, insert, unlink_irp, peek, lock, unlock, complete_cancelled));
    return file;
}

TEST(a_queue_gives_out_what_has_not_been_cancelled)
{
    PFILE_OBJECT file = set_up_queue(hold);
    struct pinion_request *requests[4];
    IO_CSQ_IRP_CONTEXT contexts[4];

    for (int i = 0; i < 4; i++) {
        requests[i] = begin_empty(file);
        if (i == 0)
            assert_false(pinion_cancel(requests[i]));
        IoCsqInsertIrp(&queue, held_irp, &contexts[i]);
    }
    assert_status(pinion_wait(requests[0], NULL), STATUS_CANCELLED);
    assert_true(pinion_cancel(requests[1]));
    assert_status(pinion_wait(requests[1], NULL), STATUS_CANCELLED);
    assert_null(IoCsqRemoveIrp(&queue, &contexts[1]));

    complete_irp(IoCsqRemoveIrp(&queue, &contexts[3]), STATUS_TIMEOUT, 0);
    complete_irp(IoCsqRemoveNextIrp(&queue, NULL), STATUS_SUCCESS, 0);
    assert_null(IoCsqRemoveNextIrp(&queue, NULL));
    assert_success(pinion_wait(requests[2], NULL));
    assert_status(pinion_wait(requests[3], NULL), STATUS_TIMEOUT);
}

DISPATCH(be_refused)
{
    return complete_irp(irp, IoCsqInsertIrpEx(&queue, irp, NULL, &queue), 0);
}

TEST(a_refused_irp_is_not_marked_pending)
{
    PFILE_OBJECT file = set_up_queue(be_refused);
    IO_CSQ unset = {0};

    assert_success(IoCsqInitializeEx(&queue, insert_unless, unlink_irp, peek, lock, unlock,
                                     complete_cancelled));
    assert_status(call_empty(file), STATUS_DEVICE_BUSY);
    assert_reports("bad-pointer", assert_null(IoCsqRemoveNextIrp(&unset, NULL)));
    assert_reports("bad-pointer",
                   IoCsqInitialize(&unset, insert, unlink_irp, peek, lock, unlock, NULL));
}

DISPATCH(enqueue)
{
    IoCsqInsertIrp(&queue, irp, NULL);
    return STATUS_PENDING;
}

enum {
    RACERS = 500
};

static void *serve_all(void *served)
{
    for (PIRP irp; (irp = IoCsqRemoveNextIrp(&queue, NULL)); ++*(size_t *)served)
        complete_irp(irp, STATUS_SUCCESS, 0);
    return NULL;
}

TEST(each_irp_is_either_served_or_cancelled)
{
    PFILE_OBJECT file = set_up_queue(enqueue);
    struct pinion_request *requests[RACERS];
    bool cancelled[RACERS];
    size_t served = 0, cancellations = 0;
    pthread_t server;

    for (int i = 0; i < RACERS; i++)
        requests[i] = begin_empty(file);
    assert_int_equal(pthread_create(&server, NULL, serve_all, &served), 0);
    for (int i = 0; i < RACERS; i++)
        cancellations += cancelled[i] = pinion_cancel(requests[i]);
    pthread_join(server, NULL);
    for (int i = 0; i < RACERS; i++)
        assert_status(pinion_wait(requests[i], NULL), cancelled[i] ? STATUS_CANCELLED : 0);
    assert_int_equal(served + cancellations, RACERS);
}

RUN_TESTS(CASE(a_cancel_routine_runs_once_and_releases_the_lock),
          CASE(unloading_cancels_what_is_pending),
          CASE(the_routine_is_taken_out_before_the_irp_goes_on),
          CASE(a_queue_gives_out_what_has_not_been_cancelled),
          CASE(a_refused_irp_is_not_marked_pending), CASE(each_irp_is_either_served_or_cancelled))
