/* An IRP's way down a stack and back, and the rules for dispatch and completion routines. */
#include "support/io.h"

static struct {
    unsigned calls;
    PDEVICE_OBJECT device;
    bool pending_returned;
} seen;

static struct {
    BOOLEAN on_success, on_error, on_cancel;
    PIO_COMPLETION_ROUTINE routine;
} wanted;

COMPLETION(forget_pending)
{
    seen.calls++;
    seen.device = device;
    seen.pending_returned = irp->PendingReturned;
    return STATUS_CONTINUE_COMPLETION;
}

COMPLETION(carry_pending)
{
    if (irp->PendingReturned)
        IoMarkIrpPending(irp);
    return forget_pending(device, irp, context);
}

DISPATCH(pass_and_watch)
{
    IoCopyCurrentIrpStackLocationToNext(irp);
    assert_success(IoSetCompletionRoutineEx(device, irp, wanted.routine, NULL, wanted.on_success,
                                            wanted.on_error, wanted.on_cancel));
    return IoCallDriver(LOWER(device), irp);
}

static PFILE_OBJECT watched_stack(PDRIVER_DISPATCH bottom, PIO_COMPLETION_ROUTINE routine)
{
    PFILE_OBJECT file = boot_and_open("default", bottom, 0);

    seen.calls = 0;
    wanted.on_success = wanted.on_error = wanted.on_cancel = TRUE;
    wanted.routine = routine;
    load_filter("watcher", file->DeviceObject, pass_and_watch);
    return file;
}

static NTSTATUS send_and_complete(PFILE_OBJECT file, NTSTATUS status, bool cancel)
{
    struct pinion_request *request = begin_empty(file);

    assert_true(pinion_is_pending(request));
    if (cancel)
        assert_false(pinion_cancel(request));
    complete_irp(held_irp, status, 0);
    assert_false(pinion_is_pending(request));
    return pinion_wait(request, NULL);
}

TEST(a_completion_routine_runs_for_the_outcomes_that_it_asked_for)
{
    PFILE_OBJECT file = watched_stack(hold, carry_pending);

    for (unsigned asked = 0; asked < 8; asked++) {
        for (unsigned outcome = 0; outcome < 4; outcome++) {
            bool fails = outcome & 1, cancel = outcome & 2;
            NTSTATUS status = fails ? STATUS_UNSUCCESSFUL : STATUS_SUCCESS;

            wanted.on_success = (asked & 1) != 0;
            wanted.on_error = (asked & 2) != 0;
            wanted.on_cancel = (asked & 4) != 0;
            seen.calls = 0;
            assert_status(send_and_complete(file, status, cancel), status);
            assert_int_equal(seen.calls, (fails ? wanted.on_error : wanted.on_success) ||
                                             (cancel && wanted.on_cancel));
        }
    }
    assert_true(seen.pending_returned);
    assert_ptr_equal(seen.device, IoGetAttachedDevice(file->DeviceObject));
}

TEST(a_completion_routine_must_carry_the_pending_mark)
{
    assert_success(call_empty(watched_stack(succeed, forget_pending)));
    assert_false(seen.pending_returned);

    PFILE_OBJECT file = watched_stack(hold, forget_pending);
    load_filter("innocent", file->DeviceObject, pass_down);
    assert_reports("irp-pending-mismatch", send_and_complete(file, STATUS_SUCCESS, false));
}

DISPATCH(pend_unmarked)
{
    held_irp = irp;
    return STATUS_PENDING;
}

DISPATCH(mark_and_succeed)
{
    IoMarkIrpPending(irp);
    return succeed(device, irp);
}

DISPATCH(mark_succeed_and_pend)
{
    mark_and_succeed(device, irp);
    return STATUS_PENDING;
}

/* Under a filter that passes the result on, so that a repeated finding would show. */
static PFILE_OBJECT filtered(PDRIVER_DISPATCH bottom)
{
    return watched_stack(bottom, carry_pending);
}

TEST(the_mark_and_the_returned_status_agree)
{
    assert_reports("irp-pending-mismatch",
                   send_and_complete(filtered(pend_unmarked), STATUS_SUCCESS, false));
    assert_reports("irp-pending-mismatch", call_empty(filtered(mark_and_succeed)));
    assert_success(call_empty(filtered(mark_succeed_and_pend)));
}

DISPATCH(return_another_status)
{
    complete_irp(irp, STATUS_UNSUCCESSFUL, 0);
    return STATUS_SUCCESS;
}

DISPATCH(complete_as_pending)
{
    IoMarkIrpPending(irp);
    return complete_irp(irp, STATUS_PENDING, 0);
}

COMPLETION(change_the_status)
{
    irp->IoStatus.Status = STATUS_UNSUCCESSFUL;
    return STATUS_CONTINUE_COMPLETION;
}

TEST(a_routine_returns_the_status_that_it_completed_with)
{
    assert_reports("irp-bad-status", call_empty(filtered(return_another_status)));
    assert_reports("irp-bad-status", call_empty(filtered(complete_as_pending)));
    assert_status(call_empty(watched_stack(succeed, change_the_status)), STATUS_UNSUCCESSFUL);
}

DISPATCH(drop)
{
    (void)irp;
    return STATUS_UNSUCCESSFUL;
}

TEST(a_dropped_irp_does_not_hang_its_caller)
{
    assert_reports("irp-dropped", assert_status(call_empty(filtered(drop)), STATUS_UNSUCCESSFUL));
}

DISPATCH(complete_twice)
{
    succeed(device, irp);
    IoCompleteRequest(irp, IO_NO_INCREMENT);
    return STATUS_SUCCESS;
}

DISPATCH(forward_then_complete)
{
    assert_true(IoForwardIrpSynchronously(LOWER(device), irp));
    return complete_irp(irp, irp->IoStatus.Status, 5);
}

TEST(only_a_driver_that_took_an_irp_back_completes_it_again)
{
    size_t transferred;

    assert_reports("irp-completed-twice", call_empty(filtered(complete_twice)));

    PFILE_OBJECT file = boot_and_open("default", mark_succeed_and_pend, 0);
    load_filter("forwarder", file->DeviceObject, forward_then_complete);
    assert_success(pinion_wait(begin_empty(file), &transferred));
    assert_int_equal(transferred, 5);
}

DISPATCH(copy_down)
{
    IoCopyCurrentIrpStackLocationToNext(irp);
    return succeed(device, irp);
}

DISPATCH(call_self)
{
    assert_false(IoForwardIrpSynchronously(device, irp));
    return IoCallDriver(device, irp);
}

TEST(the_lowest_driver_has_no_next_location)
{
    PFILE_OBJECT file = boot_and_open("default", copy_down, 0);

    assert_reports("irp-no-stack-location", call_empty(file));
    file->DeviceObject->StackSize = 2;
    assert_success(call_empty(file));
    assert_reports("irp-no-stack-location", call_empty(boot_and_open("default", call_self, 0)));
}

TEST(a_missing_routine_fails_the_irp)
{
    assert_reports("bad-argument", assert_status(call_empty(boot_and_open("default", NULL, 0)),
                                                 STATUS_INVALID_DEVICE_REQUEST));
    assert_reports("bad-pointer", call_empty(watched_stack(succeed, NULL)));
}

TEST(a_request_that_outlasts_its_file_is_given_up)
{
    PFILE_OBJECT file = boot_and_open("close_timeout_ms=5", hold, 0);
    struct pinion_request *request = begin_empty(file);

    assert_reports("irp-never-completed", pinion_unload_driver(file->DeviceObject->DriverObject));
    assert_status(pinion_wait(request, NULL), STATUS_CANCELLED);
}

DISPATCH(complete_the_held)
{
    complete_irp(held_irp, STATUS_DELETE_PENDING, 0);
    return succeed(device, irp);
}

TEST(cleanup_may_complete_it)
{
    PFILE_OBJECT file = boot_and_open("close_timeout_ms=5", hold, 0);
    struct pinion_request *request = begin_empty(file);

    file->DeviceObject->DriverObject->MajorFunction[IRP_MJ_CLEANUP] = complete_the_held;
    assert_success(pinion_unload_driver(file->DeviceObject->DriverObject));
    assert_status(pinion_wait(request, NULL), STATUS_DELETE_PENDING);
}

static void wait_for_a_held_request(void)
{
    call_empty(boot_and_open("default", hold, 0));
}

TEST(a_deadlock_names_the_routine_that_keeps_an_irp)
{
    int status;

    skip_unless_deadlocks_show();

    const char *output = run_in_child(wait_for_a_held_request, &status);
    assert_contains(output, "[deadlock]");
    assert_contains(output, "note: an IRP that this routine got has not been completed");
}

RUN_TESTS(CASE(a_completion_routine_runs_for_the_outcomes_that_it_asked_for),
          CASE(a_completion_routine_must_carry_the_pending_mark),
          CASE(the_mark_and_the_returned_status_agree),
          CASE(a_routine_returns_the_status_that_it_completed_with),
          CASE(a_dropped_irp_does_not_hang_its_caller),
          CASE(only_a_driver_that_took_an_irp_back_completes_it_again),
          CASE(the_lowest_driver_has_no_next_location), CASE(a_missing_routine_fails_the_irp),
          CASE(a_request_that_outlasts_its_file_is_given_up), CASE(cleanup_may_complete_it),
          CASE(a_deadlock_names_the_routine_that_keeps_an_irp))
