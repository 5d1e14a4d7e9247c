/* Events, semaphores, and waits: those that end, and those that cannot. */
#include "support/ke.h"

TEST(only_a_synchronization_event_resets_itself)
{
    KEVENT event;

    boot("default");
    KeInitializeEvent(&event, NotificationEvent, FALSE);
    assert_status(wait_ms(&event, 1), STATUS_TIMEOUT);
    assert_int_equal(KeSetEvent(&event, 0, FALSE), 0);
    assert_int_equal(KeSetEvent(&event, 0, FALSE), 1);
    assert_success(wait_on(&event));
    assert_int_equal(KeResetEvent(&event), 1);
    assert_int_equal(KeReadStateEvent(&event), 0);
    KeSetEvent(&event, 0, FALSE);
    KeClearEvent(&event);
    assert_status(wait_ms(&event, 0), STATUS_TIMEOUT);

    KeInitializeEvent(&event, SynchronizationEvent, TRUE);
    assert_success(wait_on(&event));
    assert_status(wait_ms(&event, 0), STATUS_TIMEOUT);
}

TEST(an_object_must_be_initialised_as_what_it_is_used_for)
{
    KEVENT event = {0};
    KSEMAPHORE semaphore;

    boot("default");
    KeInitializeSemaphore(&semaphore, 0, 1);
    assert_reports("bad-pointer", KeSetEvent(&event, 0, FALSE));
    assert_reports("bad-pointer", KeSetEvent((PKEVENT)&semaphore, 0, FALSE));
    assert_reports("bad-pointer", assert_status(wait_on(&event), STATUS_INVALID_PARAMETER));
    assert_reports("bad-pointer", wait_on(NULL));
    assert_reports("bad-pointer", wait_on((PVOID)0x7000000000));
    assert_reports("bad-argument", KeInitializeEvent(&event, (EVENT_TYPE)2, FALSE));
    assert_reports("bad-argument", KeInitializeSemaphore(&semaphore, 2, 1));
}

TEST(a_semaphore_counts_up_to_its_limit)
{
    KSEMAPHORE semaphore;
    volatile NTSTATUS caught = STATUS_SUCCESS;

    boot("default");
    KeInitializeSemaphore(&semaphore, 1, 3);
    assert_int_equal(KeReleaseSemaphore(&semaphore, 0, 2, FALSE), 1);
    __try {
        KeReleaseSemaphore(&semaphore, 0, 1, FALSE);
    } __except (EXCEPTION_EXECUTE_HANDLER) {
        caught = GetExceptionCode();
    }
    assert_status(caught, STATUS_SEMAPHORE_LIMIT_EXCEEDED);
    assert_int_equal(KeReadStateSemaphore(&semaphore), 3);
    for (int i = 0; i < 3; i++)
        assert_success(wait_ms(&semaphore, 0));
    assert_status(wait_ms(&semaphore, 0), STATUS_TIMEOUT);

    KeReleaseSemaphore(&semaphore, 0, 1, TRUE);
    assert_success(wait_on(&semaphore));
    KfRaiseIrql(APC_LEVEL);
    assert_reports("irql-too-high", KeReleaseSemaphore(&semaphore, 0, 1, TRUE));
    KeLowerIrql(PASSIVE_LEVEL);
}

static NTSTATUS poll_several(ULONG count, PVOID objects[], WAIT_TYPE type, PKWAIT_BLOCK blocks)
{
    return KeWaitForMultipleObjects(count, objects, type, Executive, KernelMode, FALSE,
                                    &AFTER_MS(0), blocks);
}

TEST(a_wait_for_several_takes_one_or_all_or_none)
{
    KEVENT events[4];
    KWAIT_BLOCK blocks[4];
    PVOID objects[4];

    boot("default");
    for (size_t i = 0; i < 4; i++) {
        KeInitializeEvent(&events[i], SynchronizationEvent, i > 0);
        objects[i] = &events[i];
    }
    assert_status(poll_several(3, objects, WaitAll, NULL), STATUS_TIMEOUT);
    assert_status(poll_several(3, objects, WaitAny, NULL), STATUS_WAIT_0 + 1);
    assert_true(!KeReadStateEvent(&events[1]) && KeReadStateEvent(&events[2]));
    KeSetEvent(&events[0], 0, FALSE);
    KeSetEvent(&events[1], 0, FALSE);
    assert_reports("bad-argument", poll_several(4, objects, WaitAll, NULL));
    assert_reports("bad-argument", poll_several(0, objects, WaitAll, NULL));
    assert_success(poll_several(4, objects, WaitAll, blocks));
    assert_status(poll_several(4, objects, WaitAny, blocks), STATUS_TIMEOUT);
}

TEST(at_dispatch_level_a_thread_may_only_poll)
{
    KEVENT event;

    boot("default");
    KeInitializeEvent(&event, NotificationEvent, TRUE);
    KfRaiseIrql(APC_LEVEL);
    assert_success(wait_on(&event));
    sleep_ms(0);
    KfRaiseIrql(DISPATCH_LEVEL);
    assert_success(wait_ms(&event, 0));
    assert_reports("wait-at-dispatch", wait_on(&event));
    assert_reports("wait-at-dispatch", wait_ms(&event, 1));
    assert_reports("wait-at-dispatch", sleep_ms(1));
    assert_reports("irql-too-high", sleep_ms(0));
    KeLowerIrql(PASSIVE_LEVEL);
}

TEST(timeouts_are_relative_or_absolute)
{
    LARGE_INTEGER deadline;
    LARGE_INTEGER now;

    boot("default");
    ULONGLONG start = KeQueryInterruptTime();
    sleep_ms(5);
    assert_true(KeQueryInterruptTime() - start >= 5 * 10000);

    KeQuerySystemTime(&deadline);
    deadline.QuadPart += 5 * 10000;
    assert_success(KeDelayExecutionThread(KernelMode, FALSE, &deadline));
    KeQuerySystemTimePrecise(&now);
    assert_true(now.QuadPart >= deadline.QuadPart);
}

static VOID signal_after_a_while(PVOID event)
{
    sleep_ms(100); /* several of the waiter's looks for a deadlock */
    KeSetEvent(event, 0, FALSE);
}

TEST(a_wait_that_a_thread_or_timer_will_end_is_no_deadlock)
{
    KEVENT event;
    KTIMER timer;

    boot("default");
    KeInitializeEvent(&event, SynchronizationEvent, FALSE);
    PVOID thread = start_thread(signal_after_a_while, &event);
    assert_success(wait_on(&event));
    join_thread(thread);

    KeInitializeTimer(&timer);
    KeSetTimer(&timer, AFTER_MS(100), NULL);
    assert_success(wait_on(&timer));
}

static void wait_alone(void)
{
    KEVENT never;

    KeInitializeEvent(&never, NotificationEvent, FALSE);
    GUILTY(KeWaitForSingleObject(&never, Executive, KernelMode, FALSE, NULL));
}

static VOID take_lock(PVOID lock)
{
    KeAcquireSpinLockRaiseToDpc(lock);
}

static void join_a_thread_that_needs_our_lock(void)
{
    static KSPIN_LOCK lock;

    KeAcquireSpinLockRaiseToDpc(&lock);
    KeLowerIrql(PASSIVE_LEVEL);
    join_thread(start_thread(take_lock, &lock));
}

static KEVENT has_begun;

static VOID wait_in_work_item(PVOID unused)
{
    (void)unused;
    KeSetEvent(&has_begun, 0, FALSE);
    wait_alone();
}

static void drain_a_stuck_work_item(void)
{
    static WORK_QUEUE_ITEM item;

    KeInitializeEvent(&has_begun, NotificationEvent, FALSE);
    ExInitializeWorkItem(&item, wait_in_work_item, NULL);
    ExQueueWorkItem(&item, DelayedWorkQueue);
    wait_on(&has_begun);
    KeDelayExecutionThread(KernelMode, FALSE, &AFTER_MS(10));
    pinion_drain();
}

TEST(a_wait_that_cannot_end_is_reported_with_its_stack)
{
    const char *output = assert_stops(wait_alone, "deadlock");

    assert_contains(output, "this wait for an event can never end");
    output = assert_stops(drain_a_stuck_work_item, "deadlock");
    assert_contains(output, "this wait for an event can never end");
    output = assert_stops(join_a_thread_that_needs_our_lock, "deadlock");
    assert_contains(output, "another thread waits here");
    assert_contains(output, "for a spin lock");
    assert_contains(output, "for a thread to end");
}

RUN_TESTS(CASE(only_a_synchronization_event_resets_itself),
          CASE(an_object_must_be_initialised_as_what_it_is_used_for),
          CASE(a_semaphore_counts_up_to_its_limit),
          CASE(a_wait_for_several_takes_one_or_all_or_none),
          CASE(at_dispatch_level_a_thread_may_only_poll), CASE(timeouts_are_relative_or_absolute),
          CASE(a_wait_that_a_thread_or_timer_will_end_is_no_deadlock),
          CASE(a_wait_that_cannot_end_is_reported_with_its_stack))
