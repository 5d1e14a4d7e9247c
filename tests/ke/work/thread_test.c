/* System threads, processes, handles and references. */
#include "support/ke.h"

struct identity {
    CLIENT_ID id;
    PETHREAD thread;
    bool outlived_termination;
};

static VOID identify(PVOID context)
{
    struct identity *identity = context;

    *identity =
        (struct identity){{PsGetCurrentProcessId(), PsGetCurrentThreadId()}, PsGetCurrentThread()};
    PsTerminateSystemThread(STATUS_SUCCESS);
    identity->outlived_termination = true;
}

TEST(a_system_thread_belongs_to_the_system_process)
{
    struct identity identity;

    boot("default");
    PVOID thread = start_thread(identify, &identity);
    assert_success(wait_on(thread));
    assert_true(identity.thread == thread && !identity.outlived_termination);
    assert_ptr_equal(identity.id.UniqueThread, PsGetThreadId(thread));
    assert_ptr_not_equal(identity.id.UniqueThread, PsGetCurrentThreadId());
    assert_ptr_not_equal(identity.id.UniqueProcess, PsGetCurrentProcessId());
    ObDereferenceObject(thread);

    KfRaiseIrql(HIGH_LEVEL);
    assert_ptr_equal(identity.id.UniqueProcess, PsGetProcessId(PsInitialSystemProcess));
    KeLowerIrql(PASSIVE_LEVEL);
    assert_reports("bad-argument", PsTerminateSystemThread(STATUS_SUCCESS));
}

TEST(a_priority_is_remembered)
{
    boot("default");
    assert_int_equal(KeSetPriorityThread(KeGetCurrentThread(), HIGH_PRIORITY), 8);
    assert_reports("bad-argument", KeSetPriorityThread(KeGetCurrentThread(), HIGH_PRIORITY + 1));
    assert_int_equal(KeQueryPriorityThread(KeGetCurrentThread()), HIGH_PRIORITY);
    assert_reports("bad-pointer", KeQueryPriorityThread((PKTHREAD)IoGetCurrentProcess()));
}

static VOID do_nothing(PVOID unused)
{
    (void)unused;
}

static NTSTATUS create(PHANDLE handle, PKSTART_ROUTINE routine)
{
    return PsCreateSystemThread(handle, SYNCHRONIZE, NULL, NULL, NULL, routine, NULL);
}

TEST(a_handle_is_good_until_it_is_closed)
{
    OBJECT_HANDLE_INFORMATION information;
    HANDLE handle;
    PVOID object;

    boot("default");
    assert_reports("bad-pointer", create(&handle, NULL));
    pinion_fail_next(PINION_FAULT_FAIL);
    assert_status(create(&handle, do_nothing), STATUS_INSUFFICIENT_RESOURCES);
    assert_success(create(&handle, do_nothing));
    assert_status(ObReferenceObjectByHandle(handle, 0, *PsProcessType, KernelMode, &object, NULL),
                  STATUS_OBJECT_TYPE_MISMATCH);
    assert_status(ObReferenceObjectByHandle(handle, 0, NULL, UserMode, &object, NULL),
                  STATUS_INVALID_HANDLE);
    assert_success(ObReferenceObjectByHandle(handle, 0, NULL, KernelMode, &object, &information));
    assert_int_equal(information.GrantedAccess, SYNCHRONIZE);
    assert_success(ZwClose(handle));
    join_thread(object);
    assert_reports("invalid-handle", assert_status(ZwClose(handle), STATUS_INVALID_HANDLE));
    assert_reports("invalid-handle", ZwClose(NULL));
    assert_reports("invalid-handle",
                   ObReferenceObjectByHandle(handle, 0, NULL, KernelMode, &object, NULL));

    assert_success(create(&handle, do_nothing));
    assert_reports("leak", pinion_shutdown());
}

TEST(each_reference_is_dropped_once)
{
    PVOID process;

    boot("default");
    assert_success(
        ObReferenceObjectByHandle(ZwCurrentProcess(), 0, NULL, UserMode, &process, NULL));
    assert_ptr_equal(process, PsGetCurrentProcess());
    assert_success(ZwClose(ZwCurrentProcess()));
    assert_status(ObReferenceObjectByPointer(process, 0, *PsThreadType, UserMode),
                  STATUS_OBJECT_TYPE_MISMATCH);
    assert_success(ObReferenceObjectByPointer(process, 0, *PsProcessType, UserMode));
    ObDereferenceObject(process);
    ObDereferenceObject(process);
    assert_reports("reference-not-held", ObDereferenceObject(process));
    assert_reports("bad-pointer", ObReferenceObject(&process));
    ObReferenceObject(process);
    assert_reports("leak", pinion_shutdown());
}

static VOID wait_for_ever(PVOID unused)
{
    KEVENT never;

    (void)unused;
    KeInitializeEvent(&never, NotificationEvent, FALSE);
    wait_on(&never);
}

TEST(a_thread_that_still_waits_at_shutdown_is_reported_and_ended)
{
    boot("default");
    ObDereferenceObject(start_thread(wait_for_ever, NULL));
    capture_begin();
    assert_reports("pending-at-unload", pinion_shutdown());
    assert_contains(capture_end(), "it waits here for an event");
}

static HANDLE last_heard[2]; /* of an end, and of a start */

static VOID listen(HANDLE parent, HANDLE id, BOOLEAN is_start)
{
    (void)parent;
    last_heard[is_start] = id;
}

static VOID refuse(PEPROCESS process, HANDLE id, PPS_CREATE_NOTIFY_INFO creation)
{
    assert_ptr_equal(PsGetProcessId(process), id);
    if (creation)
        creation->CreationStatus = STATUS_ACCESS_DENIED;
}

TEST(notify_routines_hear_of_processes_and_may_refuse_one)
{
    boot("default");
    HANDLE first = PsGetCurrentProcessId();
    assert_success(PsSetCreateProcessNotifyRoutine(listen, FALSE));
    assert_status(PsSetCreateProcessNotifyRoutine(listen, FALSE), STATUS_INVALID_PARAMETER);
    assert_success(pinion_restart_process());
    assert_ptr_not_equal(PsGetCurrentProcessId(), first);
    assert_true(last_heard[FALSE] == first && last_heard[TRUE] == PsGetCurrentProcessId());

    assert_success(PsSetCreateProcessNotifyRoutineEx(refuse, FALSE));
    assert_status(pinion_restart_process(), STATUS_ACCESS_DENIED);
    assert_ptr_equal(PsGetCurrentProcess(), PsInitialSystemProcess);
    assert_success(PsSetCreateProcessNotifyRoutineEx(refuse, TRUE));
    assert_status(PsSetCreateProcessNotifyRoutineEx(refuse, TRUE), STATUS_PROCEDURE_NOT_FOUND);
    assert_reports("pending-at-unload", pinion_shutdown());
}

RUN_TESTS(CASE(a_system_thread_belongs_to_the_system_process), CASE(a_priority_is_remembered),
          CASE(a_handle_is_good_until_it_is_closed), CASE(each_reference_is_dropped_once),
          CASE(a_thread_that_still_waits_at_shutdown_is_reported_and_ended),
          CASE(notify_routines_hear_of_processes_and_may_refuse_one))
