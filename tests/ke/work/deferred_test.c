/* DPCs, timers and work items: what runs later, and what must not be left to. */
#include "support/ke.h"

struct job {
    KDPC dpc;
    KTIMER timer;
    WORK_QUEUE_ITEM item;
    KEVENT ran;
    void (*then)(struct job *job); /* optional; ends each run */
    LONG runs;
    LONG limit; /* of runs that queue another */
    KIRQL irql;
    ULONG processor;
    PVOID argument;
    struct job *other;
};

static VOID run_job(PVOID context)
{
    struct job *job = context;

    job->irql = KeGetCurrentIrql();
    job->processor = KeGetCurrentProcessorNumber();
    if (InterlockedIncrement(&job->runs) <= ReadAcquire(&job->limit) && job->then)
        job->then(job);
    else
        KeSetEvent(&job->ran, 0, FALSE);
}

static VOID run_dpc(PKDPC dpc, PVOID context, PVOID argument1, PVOID argument2)
{
    (void)dpc, (void)argument2;
    ((struct job *)context)->argument = argument1;
    run_job(context);
}

static struct job *prepare(struct job *job, void (*then)(struct job *), LONG limit)
{
    *job = (struct job){.then = then, .limit = limit};
    KeInitializeDpc(&job->dpc, run_dpc, job);
    KeInitializeTimer(&job->timer);
    ExInitializeWorkItem(&job->item, run_job, job);
    KeInitializeEvent(&job->ran, SynchronizationEvent, FALSE);
    return job;
}

static struct job *job_in_pool(void)
{
    return prepare(ExAllocatePool2(POOL_FLAG_NON_PAGED, sizeof(struct job), TEST_TAG), NULL, 0);
}

static void queue_dpc(struct job *job)
{
    KeInsertQueueDpc(&job->dpc, NULL, NULL);
}

static void queue_item(struct job *job)
{
    ExQueueWorkItem(&job->item, DelayedWorkQueue);
}

static void set_timer(struct job *job)
{
    KeSetTimer(&job->timer, AFTER_MS(0), &job->dpc);
}

TEST(a_dpc_runs_once_when_irql_falls)
{
    struct job job;

    boot("default");
    prepare(&job, NULL, 0);
    KIRQL old = KeRaiseIrqlToDpcLevel();
    assert_true(KeInsertQueueDpc(&job.dpc, NULL, NULL));
    assert_true(KeRemoveQueueDpc(&job.dpc));
    assert_false(KeRemoveQueueDpc(&job.dpc));
    assert_true(KeInsertQueueDpc(&job.dpc, &old, NULL));
    assert_false(KeInsertQueueDpc(&job.dpc, &job, NULL));
    assert_int_equal(job.runs, 0);
    KeLowerIrql(old);
    assert_true(job.runs == 1 && job.irql == DISPATCH_LEVEL && job.argument == &old);
    assert_reports("bad-pointer", KeInsertQueueDpc(&(KDPC){0}, NULL, NULL));
}

static void expect_to_be_first(struct job *job)
{
    assert_int_equal(job->other->runs, 0);
}

TEST(an_important_dpc_goes_first)
{
    struct job usual;
    struct job urgent;
    KDPC_WATCHDOG_INFORMATION watchdog;

    boot("default");
    prepare(&urgent, expect_to_be_first, 1)->other = prepare(&usual, NULL, 0);
    KeSetImportanceDpc(&urgent.dpc, HighImportance);
    KeRaiseIrqlToDpcLevel();
    queue_dpc(&usual);
    queue_dpc(&urgent);
    assert_success(KeQueryDpcWatchdogInformation(&watchdog));
    KeLowerIrql(PASSIVE_LEVEL);
    assert_true(usual.runs == 1 && urgent.runs == 1);
    assert_status(KeQueryDpcWatchdogInformation(&watchdog), STATUS_UNSUCCESSFUL);
}

TEST(a_flush_waits_for_a_dpc_on_another_processor)
{
    struct job job;

    boot("late");
    prepare(&job, NULL, 0);
    assert_reports("bad-argument", KeSetTargetProcessorDpc(&job.dpc, 4));
    KeSetTargetProcessorDpc(&job.dpc, 3);
    queue_dpc(&job);
    KeFlushQueuedDpcs();
    assert_true(job.runs == 1 && job.processor == 3);
}

TEST(a_timer_signals_and_queues_its_dpc)
{
    struct job job;

    boot("default");
    prepare(&job, NULL, 0);
    assert_false(KeSetTimer(&job.timer, AFTER_MS(100000), &job.dpc));
    assert_false(KeReadStateTimer(&job.timer));
    ULONGLONG start = KeQueryInterruptTime();
    assert_true(KeSetCoalescableTimer(&job.timer, AFTER_MS(3), 0, 1, &job.dpc));
    assert_success(wait_on(&job.timer));
    assert_true(KeQueryInterruptTime() - start >= 3 * 10000);
    KeFlushQueuedDpcs();
    assert_true(job.runs == 1 && KeReadStateTimer(&job.timer));
    assert_false(KeCancelTimer(&job.timer));
    assert_false(KeCancelTimer(&(KTIMER){0}));
    assert_reports("bad-argument", KeSetTimerEx(&job.timer, AFTER_MS(1), -1, NULL));
}

TEST(a_periodic_timer_runs_until_it_is_cancelled)
{
    struct job job;

    boot("default");
    prepare(&job, NULL, 0);
    KeInitializeTimerEx(&job.timer, SynchronizationTimer);
    KeSetTimerEx(&job.timer, AFTER_MS(1), 1, &job.dpc);
    for (int i = 0; i < 3; i++)
        assert_success(wait_on(&job.timer));
    assert_true(KeCancelTimer(&job.timer));
    KeFlushQueuedDpcs();

    LONG runs = job.runs;
    sleep_ms(5);
    assert_true(runs >= 1 && job.runs == runs);
    KeSetTimer(&job.timer, AFTER_MS(100000), NULL);
    assert_reports("pending-at-unload", pinion_shutdown());
}

TEST(what_is_pending_must_keep_its_memory)
{
    boot("default");
    struct job *job = job_in_pool();
    KeSetTimer(&job->timer, AFTER_MS(100000), &job->dpc);
    assert_reports("pending-object-lost", KeInitializeTimer(&job->timer));
    KeSetTimer(&job->timer, AFTER_MS(100000), &job->dpc);
    assert_reports("pending-object-lost", ExFreePool(job));

    job = job_in_pool();
    KeRaiseIrqlToDpcLevel();
    queue_dpc(job);
    assert_reports("pending-object-lost", ExFreePool(job));
    KeLowerIrql(PASSIVE_LEVEL);

    job = job_in_pool();
    KeSetTimer(&job->timer, AFTER_MS(100000), &job->dpc);
    assert_true(KeCancelTimer(&job->timer));
    queue_dpc(job);
    ExFreePool(job);
}

/* It runs on the thread that makes timers expire, so none does meanwhile. */
static void overwrite_set_timer(struct job *job)
{
    set_timer(job);
    RtlZeroMemory(&job->timer, sizeof job->timer);
}

TEST(a_timer_that_was_overwritten_is_reported_when_it_expires)
{
    struct job job;
    KTIMER later;

    boot("default");
    set_timer(prepare(&job, overwrite_set_timer, 1));
    while (ReadAcquire(&job.runs) == 0)
        sleep_ms(1);
    KeFlushQueuedDpcs();
    KeInitializeTimer(&later);
    KeSetTimer(&later, AFTER_MS(1), NULL);
    assert_success(wait_on(&later));
    assert_finding("pending-object-lost");
    assert_int_equal(job.runs, 1);
}

/* Its DPC runs on the thread that hands out late work, so none is handed out meanwhile. */
static void misuse_queued_item(struct job *job)
{
    queue_item(job->other);
    assert_reports("work-item-queued", queue_item(job->other));
    assert_reports("pending-object-lost", ExFreePool(job->other));
}

TEST(a_queued_work_item_must_be_left_alone)
{
    struct job job;

    boot("late");
    prepare(&job, misuse_queued_item, 1)->other = job_in_pool();
    queue_dpc(&job);
    pinion_drain();
    assert_int_equal(job.runs, 1);
}

static void wait_for_the_other(struct job *job)
{
    queue_item(job->other);
    wait_on(&job->other->ran);
    KeSetEvent(&job->ran, 0, FALSE);
}

TEST(work_items_may_wait_for_each_other)
{
    struct job jobs[10];

    boot("default");
    for (size_t i = 0; i < ARRAYSIZE(jobs); i++)
        prepare(&jobs[i], wait_for_the_other, i + 1 < ARRAYSIZE(jobs))->other = &jobs[i] + 1;
    queue_item(jobs);
    pinion_drain();
    for (size_t i = 0; i < ARRAYSIZE(jobs); i++)
        assert_true(jobs[i].runs == 1 && jobs[i].irql == PASSIVE_LEVEL);
}

static void stay_raised(struct job *job)
{
    (void)job;
    KeRaiseIrqlToDpcLevel();
}

static void stay_in_region(struct job *job)
{
    (void)job;
    KeEnterCriticalRegion();
}

TEST(a_callback_must_end_as_it_began)
{
    struct job job;

    boot("default");
    assert_reports("irql-unbalanced", (queue_item(prepare(&job, stay_raised, 1)), pinion_drain()));
    assert_reports("region-unbalanced",
                   (queue_item(prepare(&job, stay_in_region, 1)), pinion_drain()));
}

static void (*const ways_to_queue[])(struct job *) = {queue_dpc, queue_item, set_timer};

TEST(a_drain_waits_for_a_chain_that_ends)
{
    struct job job;

    for (size_t i = 0; i < 2; i++) {
        boot("late");
        ways_to_queue[i](prepare(&job, ways_to_queue[i], 50));
        pinion_drain();
        assert_int_equal(job.runs, 51);
    }
}

TEST(a_chain_without_end_lets_the_test_go_on_and_stop_it)
{
    struct job job;

    for (size_t i = 0; i < ARRAYSIZE(ways_to_queue); i++) {
        boot("default");
        ways_to_queue[i](prepare(&job, ways_to_queue[i], MAXLONG));
        pinion_drain();
        KeFlushQueuedDpcs();
        for (LONG seen = ReadAcquire(&job.runs); ReadAcquire(&job.runs) == seen;)
            sleep_ms(1);
        WriteRelease(&job.limit, 0);
        assert_success(wait_on(&job.ran));
    }
}

TEST(a_chain_that_nobody_stops_is_reported_at_shutdown)
{
    struct job job;

    for (size_t i = 0; i < ARRAYSIZE(ways_to_queue); i++) {
        boot("default");
        ways_to_queue[i](prepare(&job, ways_to_queue[i], MAXLONG));
        assert_reports("pending-at-unload", pinion_shutdown());
    }
}

RUN_TESTS(CASE(a_dpc_runs_once_when_irql_falls), CASE(an_important_dpc_goes_first),
          CASE(a_flush_waits_for_a_dpc_on_another_processor),
          CASE(a_timer_signals_and_queues_its_dpc),
          CASE(a_periodic_timer_runs_until_it_is_cancelled),
          CASE(what_is_pending_must_keep_its_memory),
          CASE(a_timer_that_was_overwritten_is_reported_when_it_expires),
          CASE(a_queued_work_item_must_be_left_alone), CASE(work_items_may_wait_for_each_other),
          CASE(a_callback_must_end_as_it_began), CASE(a_drain_waits_for_a_chain_that_ends),
          CASE(a_chain_without_end_lets_the_test_go_on_and_stop_it),
          CASE(a_chain_that_nobody_stops_is_reported_at_shutdown))
