/* IRQL, processors, and spin locks of each kind. */
#include "support/ke.h"

TEST(irql_goes_up_and_comes_down)
{
    KIRQL old;

    boot("default");
    KeRaiseIrql(APC_LEVEL, &old);
    assert_int_equal(old, PASSIVE_LEVEL);
    assert_int_equal(KeRaiseIrqlToDpcLevel(), APC_LEVEL);
    assert_int_equal(KfRaiseIrql(DISPATCH_LEVEL), DISPATCH_LEVEL);
    assert_reports("irql-unbalanced", KfRaiseIrql(APC_LEVEL));
    assert_reports("irql-unbalanced", KfRaiseIrql(HIGH_LEVEL + 1));
    assert_reports("irql-unbalanced", KeLowerIrql(HIGH_LEVEL));
    assert_int_equal(KeGetCurrentIrql(), DISPATCH_LEVEL);
    KeLowerIrql(old);
    assert_int_equal(KeGetCurrentIrql(), PASSIVE_LEVEL);
}

static void pageable(void)
{
    PAGED_CODE();
}

TEST(paged_code_may_run_up_to_apc_level)
{
    boot("default");
    KfRaiseIrql(APC_LEVEL);
    pageable();
    KfRaiseIrql(DISPATCH_LEVEL);
    assert_reports("paged-code", pageable());
    KeLowerIrql(PASSIVE_LEVEL);
}

TEST(a_report_names_both_levels)
{
    KSPIN_LOCK lock = 0;
    KIRQL old;

    boot("default");
    KfRaiseIrql(HIGH_LEVEL);
    capture_begin();
    assert_reports("irql-too-high", KeAcquireSpinLock(&lock, &old));
    assert_contains(capture_end(),
                    "KeAcquireSpinLock was called at HIGH_LEVEL, but needs at most DISPATCH_LEVEL");
    assert_reports("irql-too-high", KeReleaseSpinLock(&lock, old));
    KeLowerIrql(PASSIVE_LEVEL);
}

TEST(a_spin_lock_has_one_owner)
{
    KSPIN_LOCK lock;
    KIRQL old;

    boot("default");
    KeInitializeSpinLock(&lock);
    KeAcquireSpinLock(&lock, &old);
    assert_int_equal(KeGetCurrentIrql(), DISPATCH_LEVEL);
    assert_false(KeTryToAcquireSpinLockAtDpcLevel(&lock));
    assert_reports("spin-lock-already-owned", KeAcquireSpinLockAtDpcLevel(&lock));
    KeReleaseSpinLockFromDpcLevel(&lock);
    assert_reports("spin-lock-not-owned", KeReleaseSpinLockFromDpcLevel(&lock));
    assert_true(KeTryToAcquireSpinLockAtDpcLevel(&lock));
    KeReleaseSpinLock(&lock, old);
    assert_int_equal(KeGetCurrentIrql(), PASSIVE_LEVEL);

    RtlFillMemory(&lock, sizeof lock, 0xCD);
    assert_reports("spin-lock-not-owned", KeAcquireSpinLock(&lock, &old));
    KeReleaseSpinLock(&lock, old);
    assert_reports("bad-pointer", KeAcquireSpinLock(NULL, &old));
    assert_reports("bad-pointer", KeReleaseSpinLock(NULL, old));
}

TEST(a_spin_lock_is_held_at_dispatch_level)
{
    KSPIN_LOCK lock = 0;

    boot("default");
    assert_reports("irql-too-low", KeAcquireSpinLockAtDpcLevel(&lock));
    assert_reports("irql-too-low", KeReleaseSpinLock(&lock, PASSIVE_LEVEL));
}

TEST(queued_spin_locks_keep_the_level_in_their_handle)
{
    KSPIN_LOCK outer = 0;
    KSPIN_LOCK inner = 0;
    KLOCK_QUEUE_HANDLE handles[2];

    boot("default");
    KfRaiseIrql(APC_LEVEL);
    KeAcquireInStackQueuedSpinLock(&outer, &handles[0]);
    KeAcquireInStackQueuedSpinLockAtDpcLevel(&inner, &handles[1]);
    assert_false(KeTryToAcquireSpinLockAtDpcLevel(&inner));
    KeReleaseInStackQueuedSpinLockFromDpcLevel(&handles[1]);
    KeReleaseInStackQueuedSpinLock(&handles[0]);
    assert_int_equal(KeGetCurrentIrql(), APC_LEVEL);
    assert_true(outer == 0 && inner == 0);
    KeLowerIrql(PASSIVE_LEVEL);
}

TEST(readers_share_a_spin_lock_and_a_writer_does_not)
{
    EX_SPIN_LOCK lock = 0;

    boot("default");
    KIRQL old = ExAcquireSpinLockShared(&lock);
    ExAcquireSpinLockSharedAtDpcLevel(&lock);
    assert_false(ExTryConvertSharedSpinLockExclusive(&lock));
    assert_reports("spin-lock-not-owned", ExReleaseSpinLockExclusiveFromDpcLevel(&lock));
    ExReleaseSpinLockSharedFromDpcLevel(&lock);
    assert_true(ExTryConvertSharedSpinLockExclusive(&lock));
    assert_reports("spin-lock-not-owned", ExReleaseSpinLockSharedFromDpcLevel(&lock));
    ExReleaseSpinLockExclusiveFromDpcLevel(&lock);
    ExAcquireSpinLockExclusiveAtDpcLevel(&lock);
    ExReleaseSpinLockExclusive(&lock, old);
    ExReleaseSpinLockShared(&lock, ExAcquireSpinLockShared(&lock));
    assert_int_equal(KeGetCurrentIrql(), PASSIVE_LEVEL);
    assert_int_equal(lock, 0);
}

enum {
    ROUNDS = 200
};

struct counters {
    KSPIN_LOCK lock;
    EX_SPIN_LOCK shared_lock;
    ULONG locked, exclusive, by_processor[2];
};

/* Slow enough that two threads in here would lose a count. */
static void count_slowly(ULONG *counter)
{
    ULONG value = *counter;

    KeStallExecutionProcessor(1);
    *counter = value + 1;
}

static VOID count_under_each_guard(PVOID context)
{
    struct counters *counters = context;

    for (int i = 0; i < ROUNDS; i++) {
        KIRQL old = KeAcquireSpinLockRaiseToDpc(&counters->lock);
        count_slowly(&counters->locked);
        KeReleaseSpinLock(&counters->lock, old);

        old = ExAcquireSpinLockExclusive(&counters->shared_lock);
        count_slowly(&counters->exclusive);
        ExReleaseSpinLockExclusive(&counters->shared_lock, old);

        old = KeRaiseIrqlToDpcLevel();
        count_slowly(&counters->by_processor[KeGetCurrentProcessorNumber()]);
        KeLowerIrql(old);
    }
}

TEST(locks_and_dispatch_level_exclude_other_threads)
{
    struct counters counters = {0};

    boot("processors=2");
    race(count_under_each_guard, &counters);
    assert_int_equal(counters.locked, RACERS * ROUNDS);
    assert_int_equal(counters.exclusive, RACERS * ROUNDS);
    assert_int_equal(counters.by_processor[0] + counters.by_processor[1], RACERS * ROUNDS);
}

TEST(processors_are_one_group_shared_among_nodes)
{
    PROCESSOR_NUMBER number;
    GROUP_AFFINITY node;
    GROUP_AFFINITY previous;
    KAFFINITY active;
    USHORT count;

    boot("nodes=2,processors=6");
    assert_int_equal(KeQueryActiveProcessorCount(&active), 6);
    assert_int_equal(active, 0x3F);
    assert_int_equal(KeQueryMaximumProcessorCount(), 6);
    assert_int_equal(KeQueryMaximumProcessorCountEx(ALL_PROCESSOR_GROUPS), 6);
    assert_int_equal(KeQueryActiveProcessorCountEx(1), 0);
    assert_int_equal(KeGetRecommendedSharedDataAlignment(), 64);
    assert_success(KeGetProcessorNumberFromIndex(5, &number));
    assert_int_equal(KeGetProcessorIndexFromNumber(&number), 5);
    assert_status(KeGetProcessorNumberFromIndex(6, &number), STATUS_INVALID_PARAMETER);
    number.Group = 1;
    assert_int_equal(KeGetProcessorIndexFromNumber(&number), INVALID_PROCESSOR_INDEX);

    assert_int_equal(KeQueryHighestNodeNumber(), 1);
    KeQueryNodeActiveAffinity(1, &node, &count);
    assert_true(node.Mask == 0x38 && count == 3);
    assert_int_equal(KeGetCurrentNodeNumber(), 0);
    KeSetSystemGroupAffinityThread(&node, &previous);
    assert_int_equal(KeGetCurrentNodeNumber(), 1);
    assert_int_equal(KeGetCurrentProcessorNumberEx(&number), 3);
    assert_true(number.Group == 0 && number.Number == 3);
    KeRevertToUserGroupAffinityThread(&previous);
}

TEST(a_section_is_locked_and_unlocked_below_dispatch_level)
{
    boot("default");

    PVOID section = MmLockPagableCodeSection(boot);
    KIRQL irql = KeRaiseIrqlToDpcLevel();
    MmUnlockPagableImageSection(section);
    assert_finding("irql-too-high");
    KeLowerIrql(irql);
    MmUnlockPagableImageSection(section);
    assert_no_findings();
}

TEST(an_affinity_mask_moves_the_thread)
{
    boot("processors=4");
    assert_int_equal(KeQueryActiveProcessors(), 0xF);

    KAFFINITY before = KeSetSystemAffinityThreadEx(1 << 2);
    assert_int_equal(KeGetCurrentProcessorIndex(), 2);
    assert_int_equal(KeSetSystemAffinityThreadEx(1 << 9), 1 << 2);
    KeRevertToUserAffinityThreadEx(before);
    assert_int_equal(KeSetSystemAffinityThreadEx(1), 0);
}

RUN_TESTS(CASE(irql_goes_up_and_comes_down), CASE(paged_code_may_run_up_to_apc_level),
          CASE(a_report_names_both_levels), CASE(a_spin_lock_has_one_owner),
          CASE(a_spin_lock_is_held_at_dispatch_level),
          CASE(queued_spin_locks_keep_the_level_in_their_handle),
          CASE(readers_share_a_spin_lock_and_a_writer_does_not),
          CASE(locks_and_dispatch_level_exclude_other_threads),
          CASE(processors_are_one_group_shared_among_nodes),
          CASE(a_section_is_locked_and_unlocked_below_dispatch_level),
          CASE(an_affinity_mask_moves_the_thread))
