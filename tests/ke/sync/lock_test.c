/* The locks that a thread sleeps for, their regions, and rundown protection. */
#include "support/ke.h"

static VOID find_mutex_taken(PVOID mutex)
{
    assert_status(wait_ms(mutex, 0), STATUS_TIMEOUT);
    assert_reports("lock-not-owned", KeReleaseMutex(mutex, FALSE));
}

TEST(a_kernel_mutex_is_recursive_for_its_owner_alone)
{
    KMUTEX mutex;

    boot("default");
    KeInitializeMutex(&mutex, 0);
    assert_success(wait_on(&mutex));
    assert_success(wait_on(&mutex));
    assert_true(KeAreApcsDisabled());
    assert_int_not_equal(KeReleaseMutex(&mutex, FALSE), 0);
    join_thread(start_thread(find_mutex_taken, &mutex));
    assert_int_equal(KeReleaseMutex(&mutex, FALSE), 0);
    assert_int_equal(KeReadStateMutex(&mutex), 1);
    assert_false(KeAreApcsDisabled());
}

TEST(a_fast_mutex_raises_irql_and_is_not_recursive)
{
    FAST_MUTEX mutex = {0};

    boot("default");
    assert_reports("bad-pointer", ExAcquireFastMutex(&mutex));
    ExInitializeFastMutex(&mutex);
    ExAcquireFastMutex(&mutex);
    assert_int_equal(KeGetCurrentIrql(), APC_LEVEL);
    assert_false(ExTryToAcquireFastMutex(&mutex));
    assert_reports("lock-already-owned", ExAcquireFastMutex(&mutex));
    ExReleaseFastMutex(&mutex);
    assert_int_equal(KeGetCurrentIrql(), PASSIVE_LEVEL);
    assert_reports("lock-not-owned", ExReleaseFastMutex(&mutex));

    assert_reports("apcs-enabled", ExAcquireFastMutexUnsafe(&mutex));
    ExReleaseFastMutexUnsafe(&mutex);
    KeEnterCriticalRegion();
    ExAcquireFastMutexUnsafe(&mutex);
    assert_int_equal(KeGetCurrentIrql(), PASSIVE_LEVEL);
    ExReleaseFastMutexUnsafe(&mutex);
    KeLeaveCriticalRegion();
}

TEST(regions_nest_and_a_guarded_mutex_is_one)
{
    KGUARDED_MUTEX mutex;

    boot("default");
    KeInitializeGuardedMutex(&mutex);
    KeEnterCriticalRegion();
    assert_true(KeAreApcsDisabled() && !KeAreAllApcsDisabled());
    assert_reports("region-unbalanced", KeLeaveGuardedRegion());
    KeLeaveCriticalRegion();
    assert_reports("region-unbalanced", KeLeaveCriticalRegion());

    KeEnterGuardedRegion();
    KeAcquireGuardedMutex(&mutex);
    KeLeaveGuardedRegion();
    assert_true(KeAreAllApcsDisabled());
    assert_false(KeTryToAcquireGuardedMutex(&mutex));
    KeReleaseGuardedMutex(&mutex);
    assert_true(KeTryToAcquireGuardedMutex(&mutex));
    KeReleaseGuardedMutex(&mutex);
    assert_false(KeAreApcsDisabled());
}

TEST(a_resource_is_recursive_but_not_from_shared_to_exclusive)
{
    ERESOURCE resource;

    boot("default");
    assert_success(ExInitializeResourceLite(&resource));
    ExEnterCriticalRegionAndAcquireResourceExclusive(&resource);
    assert_true(ExAcquireResourceSharedLite(&resource, FALSE));
    assert_true(ExIsResourceAcquiredExclusiveLite(&resource));
    assert_int_equal(ExIsResourceAcquiredSharedLite(&resource), 2);
    ExReleaseResourceForThreadLite(&resource, ExGetCurrentResourceThread());
    KfRaiseIrql(DISPATCH_LEVEL);
    assert_reports("irql-too-high", ExConvertExclusiveToSharedLite(&resource));
    KeLowerIrql(PASSIVE_LEVEL);
    assert_false(ExIsResourceAcquiredExclusiveLite(&resource));
    assert_reports("lock-not-owned", ExConvertExclusiveToSharedLite(&resource));
    assert_false(ExAcquireResourceExclusiveLite(&resource, FALSE));
    assert_reports("lock-already-owned", ExAcquireResourceExclusiveLite(&resource, TRUE));
    ExReleaseResourceLite(&resource);
    ExReleaseResourceAndLeaveCriticalRegion(&resource);
    assert_reports("lock-not-owned", ExReleaseResourceLite(&resource));

    assert_reports("apcs-enabled", ExAcquireResourceSharedLite(&resource, TRUE));
    assert_reports("lock-already-owned", ExDeleteResourceLite(&resource));
    assert_reports("stale-object", ExDeleteResourceLite(&resource));
    ExInitializeResourceLite(&resource);
    assert_reports("leak", pinion_shutdown());
}

static VOID write_once(PVOID resource)
{
    ExAcquireResourceExclusiveLite(resource, TRUE);
    ExReleaseResourceLite(resource);
}

static VOID read_past_the_writer(PVOID resource)
{
    assert_false(ExAcquireResourceSharedLite(resource, FALSE));
    assert_true(ExAcquireSharedStarveExclusive(resource, FALSE));
    ExReleaseResourceLite(resource);
}

TEST(a_waiting_writer_keeps_new_readers_out)
{
    ERESOURCE resource;

    boot("default");
    ExInitializeResourceLite(&resource);
    KeEnterCriticalRegion();
    ExAcquireResourceSharedLite(&resource, TRUE);
    PVOID writer = start_thread(write_once, &resource);
    while (ExGetExclusiveWaiterCount(&resource) == 0)
        sleep_ms(1);
    join_thread(start_thread(read_past_the_writer, &resource));
    assert_int_equal(ExGetSharedWaiterCount(&resource), 0);
    ExReleaseResourceAndLeaveCriticalRegion(&resource);
    join_thread(writer);
    assert_success(ExDeleteResourceLite(&resource));
}

TEST(a_push_lock_is_released_as_it_was_acquired)
{
    EX_PUSH_LOCK lock;

    boot("default");
    ExInitializePushLock(&lock);
    assert_reports("apcs-enabled", ExAcquirePushLockShared(&lock));
    assert_reports("lock-not-owned", ExReleasePushLockExclusive(&lock));
    ExReleasePushLockShared(&lock);
    KeEnterCriticalRegion();
    ExAcquirePushLockExclusive(&lock);
    assert_reports("lock-not-owned", ExReleasePushLockShared(&lock));
    ExReleasePushLockExclusive(&lock);
    KeLeaveCriticalRegion();
}

struct guarded {
    KMUTEX mutex;
    FAST_MUTEX fast_mutex;
    EX_PUSH_LOCK push_lock;
    ULONG counts[3];
};

static void count_across_a_sleep(ULONG *counter)
{
    ULONG value = *counter;

    sleep_ms(1);
    *counter = value + 1;
}

static VOID count_under_each_lock(PVOID context)
{
    struct guarded *guarded = context;

    wait_on(&guarded->mutex);
    count_across_a_sleep(&guarded->counts[0]);
    KeReleaseMutex(&guarded->mutex, FALSE);
    ExAcquireFastMutex(&guarded->fast_mutex);
    count_across_a_sleep(&guarded->counts[1]);
    count_across_a_sleep(&guarded->counts[1]);
    ExReleaseFastMutex(&guarded->fast_mutex);
    ExAcquirePushLockExclusive(&guarded->push_lock);
    for (int i = 0; i < 3; i++) /* each longer than the last, so that threads meet there too */
        count_across_a_sleep(&guarded->counts[2]);
    ExReleasePushLockExclusive(&guarded->push_lock);
}

TEST(each_lock_excludes_other_threads)
{
    struct guarded guarded = {0};

    boot("default");
    KeInitializeMutex(&guarded.mutex, 0);
    ExInitializeFastMutex(&guarded.fast_mutex);
    race(count_under_each_lock, &guarded);
    for (size_t i = 0; i < 3; i++)
        assert_int_equal(guarded.counts[i], (i + 1) * RACERS);
}

static VOID run_down(PVOID protection)
{
    ExWaitForRundownProtectionRelease(protection);
}

TEST(rundown_waits_for_the_last_user_and_admits_no_more)
{
    EX_RUNDOWN_REF protection;

    boot("default");
    ExInitializeRundownProtection(&protection);
    assert_true(ExAcquireRundownProtectionEx(&protection, 2));
    PVOID waiter = start_thread(run_down, &protection);
    while (ExAcquireRundownProtection(&protection)) {
        ExReleaseRundownProtection(&protection);
        sleep_ms(1);
    }
    assert_reports("lock-not-owned", ExReleaseRundownProtectionEx(&protection, 3));
    ExReleaseRundownProtection(&protection);
    assert_status(wait_ms(waiter, 5), STATUS_TIMEOUT);
    ExReleaseRundownProtection(&protection);
    join_thread(waiter);
    ExRundownCompleted(&protection);
    assert_false(ExAcquireRundownProtection(&protection));

    ExReInitializeRundownProtection(&protection);
    assert_true(ExAcquireRundownProtection(&protection));
    assert_reports("lock-already-owned", ExReInitializeRundownProtection(&protection));
    KfRaiseIrql(DISPATCH_LEVEL);
    assert_reports("irql-too-high", ExReInitializeRundownProtection(&protection));
    assert_reports("irql-too-high", ExRundownCompleted(&protection));
    KeLowerIrql(PASSIVE_LEVEL);
}

static NTSTATUS lock_while_loading(PDRIVER_OBJECT driver, PUNICODE_STRING path)
{
    EX_PUSH_LOCK lock;

    (void)driver, (void)path;
    ExInitializePushLock(&lock);
    ExAcquirePushLockShared(&lock);
    ExReleasePushLockShared(&lock);
    return STATUS_UNSUCCESSFUL;
}

TEST(what_windows_runs_on_a_system_thread_needs_no_critical_region)
{
    boot("default");
    assert_status(pinion_load_driver("driver", lock_while_loading, NULL), STATUS_UNSUCCESSFUL);
    assert_no_findings();
}

RUN_TESTS(CASE(what_windows_runs_on_a_system_thread_needs_no_critical_region),
          CASE(a_kernel_mutex_is_recursive_for_its_owner_alone),
          CASE(a_fast_mutex_raises_irql_and_is_not_recursive),
          CASE(regions_nest_and_a_guarded_mutex_is_one),
          CASE(a_resource_is_recursive_but_not_from_shared_to_exclusive),
          CASE(a_waiting_writer_keeps_new_readers_out),
          CASE(a_push_lock_is_released_as_it_was_acquired), CASE(each_lock_excludes_other_threads),
          CASE(rundown_waits_for_the_last_user_and_admits_no_more))
