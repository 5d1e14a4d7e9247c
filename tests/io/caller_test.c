/* On whose behalf a driver runs: the process, the previous mode, and attaching to another. */
#include "support/io.h"

static struct sighting {
    PEPROCESS process;
    KPROCESSOR_MODE mode;
} seen;

static void look(void)
{
    seen = (struct sighting){PsGetCurrentProcess(), ExGetPreviousMode()};
}

static void assert_seen(PEPROCESS process, KPROCESSOR_MODE mode)
{
    assert_ptr_equal(seen.process, process);
    assert_int_equal(seen.mode, mode);
    seen = (struct sighting){0};
}

static VOID look_at_unload(PDRIVER_OBJECT driver)
{
    (void)driver;
    look();
}

static NTSTATUS look_at_entry(PDRIVER_OBJECT driver, PUNICODE_STRING path)
{
    (void)path;
    driver->DriverUnload = look_at_unload;
    look();
    return STATUS_SUCCESS;
}

DISPATCH(look_at_pnp)
{
    look();
    return pass_pnp_down(device, irp);
}

TEST(loading_and_plug_and_play_run_in_the_system_process)
{
    PDRIVER_OBJECT driver;

    boot("default");
    assert_success(pinion_load_driver("looker", look_at_entry, &driver));
    assert_seen(PsInitialSystemProcess, KernelMode);
    assert_success(pinion_unload_driver(driver));
    assert_seen(PsInitialSystemProcess, KernelMode);
    assert_success(pinion_add_device(load_pnp_driver("pnp", look_at_pnp), pinion_device(NULL)));
    assert_success(pinion_start_device(pinion_device(NULL)));
    assert_seen(PsInitialSystemProcess, KernelMode);
    assert_ptr_not_equal(PsGetCurrentProcess(), PsInitialSystemProcess);
}

DISPATCH(look_and_hold)
{
    look();
    return hold(device, irp);
}

TEST(a_request_keeps_the_process_that_sent_it)
{
    struct pinion_request *request = begin_empty(boot_and_open("default", look_and_hold, 0));
    PEPROCESS sender = PsGetCurrentProcess();

    assert_seen(sender, UserMode);
    assert_int_equal(ExGetPreviousMode(), KernelMode);
    assert_success(pinion_restart_process());
    assert_ptr_equal(IoGetRequestorProcess(held_irp), sender);
    assert_int_equal(IoGetRequestorProcessId(held_irp), HandleToULong(PsGetProcessId(sender)));
    complete_irp(held_irp, STATUS_SUCCESS, 0);
    assert_success(pinion_wait(request, NULL));
    assert_reports("stale-object", assert_null(IoGetRequestorProcess(held_irp)));
}

TEST(a_drivers_own_irp_has_the_process_of_the_thread_that_it_names)
{
    boot("default");

    PIRP irp = required(IoAllocateIrp(1, FALSE));
    assert_null(IoGetRequestorProcess(irp));
    assert_int_equal(IoGetRequestorProcessId(irp), 0);
    irp->Tail.Overlay.Thread = PsGetCurrentThread();
    assert_ptr_equal(IoGetRequestorProcess(irp), PsGetCurrentProcess());
    IoFreeIrp(irp);
}

TEST(a_process_is_found_by_its_id_until_it_ends)
{
    PEPROCESS found;

    boot("default");

    HANDLE id = PsGetCurrentProcessId();
    assert_success(PsLookupProcessByProcessId(id, &found));
    assert_ptr_equal(found, PsGetCurrentProcess());
    ObDereferenceObject(found);
    assert_success(pinion_restart_process());
    assert_status(PsLookupProcessByProcessId(id, &found), STATUS_INVALID_CID);
    assert_status(PsLookupProcessByProcessId(NULL, &found), STATUS_INVALID_CID);
}

TEST(attachments_nest_and_end_in_reverse_order)
{
    KAPC_STATE outer, inner;

    boot("default");

    PEPROCESS own = PsGetCurrentProcess();
    KeStackAttachProcess(PsInitialSystemProcess, &outer);
    assert_ptr_equal(PsGetCurrentProcess(), PsInitialSystemProcess);
    assert_ptr_equal(IoThreadToProcess(PsGetCurrentThread()), own);
    KeStackAttachProcess(own, &inner);
    assert_reports("attach-unbalanced", KeUnstackDetachProcess(&outer));
    KeUnstackDetachProcess(&inner);
    assert_ptr_equal(PsGetCurrentProcess(), PsInitialSystemProcess);
    KeUnstackDetachProcess(&outer);
    assert_ptr_equal(PsGetCurrentProcess(), own);
    assert_reports("attach-unbalanced", KeUnstackDetachProcess(&outer));
}

DISPATCH(stay_attached)
{
    KAPC_STATE state;

    KeStackAttachProcess(PsInitialSystemProcess, &state);
    return succeed(device, irp);
}

TEST(a_routine_must_not_return_attached)
{
    PFILE_OBJECT file = boot_and_open("default", stay_attached, 0);

    assert_reports("attach-unbalanced", call_empty(file));
    assert_ptr_not_equal(PsGetCurrentProcess(), PsInitialSystemProcess);
}

RUN_TESTS(CASE(loading_and_plug_and_play_run_in_the_system_process),
          CASE(a_request_keeps_the_process_that_sent_it),
          CASE(a_drivers_own_irp_has_the_process_of_the_thread_that_it_names),
          CASE(a_process_is_found_by_its_id_until_it_ends),
          CASE(attachments_nest_and_end_in_reverse_order), CASE(a_routine_must_not_return_attached))
