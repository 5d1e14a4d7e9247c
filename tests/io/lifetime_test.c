/* What keeps things alive across requests: remove locks, work items and an application's events. */
#include "support/io.h"

static IO_REMOVE_LOCK remove_lock;
static char first_tag, second_tag;
static _Atomic unsigned runs;

static PDEVICE_OBJECT boot_device(void)
{
    runs = 0;
    return boot_and_open("default", succeed, 0)->DeviceObject;
}

TEST(a_remove_lock_is_released_with_its_tag)
{
    IO_REMOVE_LOCK unset = {0};

    boot("default");
    IoInitializeRemoveLock(&remove_lock, TEST_TAG, 0, 0);
    assert_success(IoAcquireRemoveLock(&remove_lock, &first_tag));
    IoReleaseRemoveLock(&remove_lock, &first_tag);
    assert_reports("remove-lock-mismatch", IoReleaseRemoveLock(&remove_lock, &first_tag));
    assert_success(IoAcquireRemoveLock(&remove_lock, &first_tag));
    assert_reports("remove-lock-mismatch", IoReleaseRemoveLock(&remove_lock, &second_tag));
    assert_reports("bad-pointer", IoAcquireRemoveLock(&unset, NULL));

    assert_success(IoAcquireRemoveLock(&remove_lock, NULL));
    assert_reports("leak", pinion_shutdown());
}

static VOID release_once_removal_has_begun(PDEVICE_OBJECT device, PVOID item)
{
    (void)device;
    while (NT_SUCCESS(IoAcquireRemoveLock(&remove_lock, NULL))) {
        IoReleaseRemoveLock(&remove_lock, NULL);
        KeDelayExecutionThread(KernelMode, FALSE, &(LARGE_INTEGER){.QuadPart = -10000});
    }
    IoFreeWorkItem(item);
    runs++;
    IoReleaseRemoveLock(&remove_lock, &second_tag);
}

TEST(removal_waits_for_each_holder)
{
    PIO_WORKITEM item = required(IoAllocateWorkItem(boot_device()));

    IoInitializeRemoveLock(&remove_lock, TEST_TAG, 0, 0);
    assert_success(IoAcquireRemoveLock(&remove_lock, &first_tag));
    assert_success(IoAcquireRemoveLock(&remove_lock, &second_tag));
    IoQueueWorkItem(item, release_once_removal_has_begun, DelayedWorkQueue, item);
    IoReleaseRemoveLockAndWait(&remove_lock, &first_tag);
    assert_int_equal(runs, 1);
    assert_status(IoAcquireRemoveLock(&remove_lock, NULL), STATUS_DELETE_PENDING);
}

static VOID run_three_times(PVOID object, PVOID expected, PIO_WORKITEM item)
{
    if (object == expected && KeGetCurrentIrql() == PASSIVE_LEVEL && ++runs < 3)
        IoQueueWorkItemEx(item, run_three_times, DelayedWorkQueue, expected);
}

TEST(a_work_item_in_the_drivers_memory_can_queue_itself)
{
    PDRIVER_OBJECT driver = boot_device()->DriverObject;
    PIO_WORKITEM item = (PIO_WORKITEM)nonpaged(IoSizeofWorkItem());

    AT_IRQL(DEVICE_LEVEL, IoInitializeWorkItem(driver, item));
    assert_reports("bad-pointer", IoQueueWorkItem(item, NULL, DelayedWorkQueue, NULL));
    AT_IRQL(DISPATCH_LEVEL, IoQueueWorkItemEx(item, run_three_times, DelayedWorkQueue, driver));
    pinion_drain();
    assert_int_equal(runs, 3);
    IoUninitializeWorkItem(item);
    ExFreePool(item);
}

TEST(a_work_item_must_be_freed)
{
    PDEVICE_OBJECT device = boot_device();

    pinion_fail_next(PINION_FAULT_FAIL);
    assert_null(IoAllocateWorkItem(device));
    assert_non_null(IoAllocateWorkItem(device));
    assert_reports("leak", pinion_shutdown());
}

static NTSTATUS reference_event(HANDLE handle, KPROCESSOR_MODE mode, PKEVENT *event)
{
    return ObReferenceObjectByHandle(handle, EVENT_MODIFY_STATE, *ExEventObjectType, mode,
                                     (PVOID *)event, NULL);
}

TEST(a_reference_keeps_an_applications_event)
{
    PKEVENT event, referenced;
    HANDLE handle;

    boot("default");
    assert_success(pinion_create_event(NotificationEvent, &handle, &event));
    assert_success(reference_event(handle, UserMode, &referenced));
    assert_false(KeReadStateEvent(event));
    KeSetEvent(referenced, IO_NO_INCREMENT, FALSE);
    assert_true(KeReadStateEvent(event));

    assert_success(ZwClose(handle));
    assert_status(reference_event(handle, UserMode, &event), STATUS_INVALID_HANDLE);
    KeClearEvent(referenced);
    ObDereferenceObject(referenced);
    assert_reports("bad-pointer", KeClearEvent(referenced));
}

TEST(an_applications_handle_is_not_trusted)
{
    PKEVENT event;
    PVOID thread;
    HANDLE handle;

    boot("default");
    assert_success(pinion_create_event(SynchronizationEvent, &handle, &event));
    assert_status(reference_event(NULL, UserMode, &event), STATUS_INVALID_HANDLE);
    assert_status(ObReferenceObjectByHandle(handle, 0, *PsThreadType, UserMode, &thread, NULL),
                  STATUS_OBJECT_TYPE_MISMATCH);
    assert_reports("user-handle-trusted", reference_event(handle, KernelMode, &event));

    /* The reference is the driver's leak, but the handle is not. */
    assert_reports("leak", pinion_shutdown());
}

static VOID count_and_free(PDEVICE_OBJECT device, PVOID item)
{
    (void)device;
    runs++;
    IoFreeWorkItem(item);
}

/* On `late`, work is offered by the kernel's own thread, so it stays queued while this DPC runs. */
static VOID misuse_queued_item(PKDPC dpc, PVOID item, PVOID argument1, PVOID argument2)
{
    (void)dpc, (void)argument1, (void)argument2;
    IoQueueWorkItem(item, count_and_free, DelayedWorkQueue, item);
    IoQueueWorkItem(item, count_and_free, DelayedWorkQueue, item);
    IoFreeWorkItem(item);
}

TEST(a_queued_work_item_can_be_neither_queued_nor_freed)
{
    PDEVICE_OBJECT device = boot_and_open("late", succeed, 0)->DeviceObject;
    KDPC dpc = {0};

    runs = 0;
    KeInitializeDpc(&dpc, misuse_queued_item, required(IoAllocateWorkItem(device)));
    KeInsertQueueDpc(&dpc, NULL, NULL);
    pinion_drain();
    assert_int_equal(pinion_take_findings("work-item-queued"), 2);
    assert_int_equal(runs, 1);
}

static VOID signal_tick(PDEVICE_OBJECT device, PVOID event)
{
    runs += device->Timer && KeGetCurrentIrql() == DISPATCH_LEVEL;
    KeSetEvent(event, IO_NO_INCREMENT, FALSE);
}

TEST(a_devices_timer_ticks_until_the_device_is_deleted)
{
    static KEVENT ticked;
    PDEVICE_OBJECT device = boot_device();

    KeInitializeEvent(&ticked, NotificationEvent, FALSE);
    assert_reports("bad-argument", IoStartTimer(device));
    assert_success(IoInitializeTimer(device, signal_tick, &ticked));
    IoStartTimer(device);
    IoStopTimer(device);
    IoStartTimer(device);
    assert_success(KeWaitForSingleObject(&ticked, Executive, KernelMode, FALSE, NULL));
    assert_int_not_equal(runs, 0);
    assert_int_equal(pinion_shutdown(), 0);
}

TEST(an_error_log_entry_is_written_or_freed_once)
{
    PDEVICE_OBJECT device = boot_device();
    PIO_ERROR_LOG_PACKET entry = required(IoAllocateErrorLogEntry(device, sizeof *entry));

    entry->ErrorCode = STATUS_IO_TIMEOUT;
    entry->UniqueErrorValue = 7;
    capture_begin();
    IoWriteErrorLogEntry(entry);
    assert_string_equal(capture_end(),
                        "event log: code 0xC00000B5, value 7, final status 0x00000000\n");
    assert_reports("stale-object", IoFreeErrorLogEntry(entry));
    assert_null(IoAllocateErrorLogEntry(device, ERROR_LOG_MAXIMUM_SIZE + 1));
    IoFreeErrorLogEntry(IoAllocateErrorLogEntry(device->DriverObject, ERROR_LOG_MAXIMUM_SIZE));
    assert_non_null(IoAllocateErrorLogEntry(device, sizeof *entry));
    assert_reports("leak", pinion_shutdown());
}

RUN_TESTS(CASE(a_remove_lock_is_released_with_its_tag), CASE(removal_waits_for_each_holder),
          CASE(a_work_item_in_the_drivers_memory_can_queue_itself), CASE(a_work_item_must_be_freed),
          CASE(a_reference_keeps_an_applications_event),
          CASE(an_applications_handle_is_not_trusted),
          CASE(a_queued_work_item_can_be_neither_queued_nor_freed),
          CASE(a_devices_timer_ticks_until_the_device_is_deleted),
          CASE(an_error_log_entry_is_written_or_freed_once))
