/* Locks that are taken in two orders are a finding, just if that could deadlock. */
#include "support/ke.h"

static KSPIN_LOCK a, b, c;
static ERESOURCE gate;

static void start(void)
{
    boot("default");
    KeInitializeSpinLock(&a);
    KeInitializeSpinLock(&b);
    KeInitializeSpinLock(&c);
}

static void nest(PKSPIN_LOCK outer, PKSPIN_LOCK inner)
{
    KIRQL irql;

    KeAcquireSpinLock(outer, &irql);
    KeAcquireSpinLockAtDpcLevel(inner);
    KeReleaseSpinLockFromDpcLevel(inner);
    KeReleaseSpinLock(outer, irql);
}

TEST(two_orders_are_a_finding_that_names_both_places)
{
    start();
    nest(&a, &b);
    nest(&a, &b);
    capture_begin();
    nest(&b, &a);
    assert_contains(capture_end(), "here it was taken second");
    assert_finding("lock-order");
}

TEST(so_is_a_longer_circle)
{
    start();
    nest(&a, &b);
    nest(&b, &c);
    nest(&a, &c);
    assert_reports("lock-order", nest(&c, &a));
}

static void nest_in_gate(bool is_shared, PKSPIN_LOCK outer, PKSPIN_LOCK inner)
{
    KeEnterCriticalRegion();
    (is_shared ? ExAcquireResourceSharedLite : ExAcquireResourceExclusiveLite)(&gate, TRUE);
    nest(outer, inner);
    ExReleaseResourceLite(&gate);
    KeLeaveCriticalRegion();
}

TEST(a_third_lock_round_both_makes_them_safe_if_it_keeps_them_apart)
{
    start();
    ExInitializeResourceLite(&gate);
    nest_in_gate(true, &a, &b);
    nest_in_gate(false, &b, &a);
    assert_no_findings();
    assert_reports("lock-order", nest_in_gate(true, &b, &a));
    ExDeleteResourceLite(&gate);
}

TEST(a_try_cannot_deadlock)
{
    KIRQL irql;

    start();
    nest(&a, &b);
    KeAcquireSpinLock(&b, &irql);
    assert_true(KeTryToAcquireSpinLockAtDpcLevel(&a));
    KeReleaseSpinLockFromDpcLevel(&a);
    KeReleaseSpinLock(&b, irql);
}

TEST(a_lock_that_is_initialised_again_is_another)
{
    start();
    nest(&a, &b);
    KeInitializeSpinLock(&b);
    nest(&b, &a);
}

static void share_both(PEX_SPIN_LOCK outer, PEX_SPIN_LOCK inner)
{
    KIRQL irql = ExAcquireSpinLockShared(outer);

    ExAcquireSpinLockSharedAtDpcLevel(inner);
    ExReleaseSpinLockSharedFromDpcLevel(inner);
    ExReleaseSpinLockShared(outer, irql);
}

TEST(readers_do_not_keep_each_other_out)
{
    static EX_SPIN_LOCK one, other;

    start();
    share_both(&one, &other);
    share_both(&other, &one);
}

TEST(mutexes_of_two_kinds_have_an_order_too)
{
    FAST_MUTEX fast;
    KMUTEX mutex;

    start();
    ExInitializeFastMutex(&fast);
    KeInitializeMutex(&mutex, 0);
    wait_on(&mutex);
    ExAcquireFastMutex(&fast);
    wait_on(&mutex); /* its owner does not wait for it */
    KeReleaseMutex(&mutex, FALSE);
    KeReleaseMutex(&mutex, FALSE);
    assert_no_findings();
    assert_reports("lock-order", wait_on(&mutex));
    KeReleaseMutex(&mutex, FALSE);
    ExReleaseFastMutex(&fast);
}

static VOID release_gate(PVOID thread)
{
    ExReleaseResourceForThreadLite(&gate, (ERESOURCE_THREAD)thread);
}

TEST(a_lock_that_another_thread_releases_has_no_order)
{
    FAST_MUTEX fast;

    start();
    ExInitializeFastMutex(&fast);
    ExInitializeResourceLite(&gate);
    ExAcquireFastMutex(&fast);
    ExAcquireResourceExclusiveLite(&gate, TRUE);
    ExReleaseFastMutex(&fast);
    join_thread(start_thread(release_gate, (PVOID)ExGetCurrentResourceThread()));
    ExAcquireFastMutex(&fast);
    ExReleaseFastMutex(&fast);
    ExDeleteResourceLite(&gate);
}

RUN_TESTS(CASE(two_orders_are_a_finding_that_names_both_places), CASE(so_is_a_longer_circle),
          CASE(a_third_lock_round_both_makes_them_safe_if_it_keeps_them_apart),
          CASE(a_try_cannot_deadlock), CASE(a_lock_that_is_initialised_again_is_another),
          CASE(readers_do_not_keep_each_other_out), CASE(mutexes_of_two_kinds_have_an_order_too),
          CASE(a_lock_that_another_thread_releases_has_no_order))
