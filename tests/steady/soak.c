/*
 * Threads that allocate, map, register and transfer, on one machine for a long time and then on
 * one machine after another, leave the process no larger.
 *
 *     steady_soak [SECONDS BOOTS]
 *
 * Without arguments the run is short, and one machine's memory is judged only after its shutdown.
 */
#include <pthread.h>
#include <stdatomic.h>
#include <time.h>

#include "steady/chores.h"
#include "steady/footprint.h"

enum {
    THREADS = 8,
    ROUNDS_IN_A_SHIFT = 5,
    STAGES = 10,
    /* Freed memory rests before it is used again, and it takes this long to fill those queues. */
    ROUNDS_TO_SETTLE = 20000,
    ENDED_OBJECTS_KEPT = 8192
};

/* What may come and go: stacks of ended threads, and the C library's arenas and caches. */
static const struct footprint slack = {.heap = 256 * KIB, .resident = 16 * MIB, .mappings = 48};

static chore *const chores[] = {use_pool,
                                map_user_memory,
                                map_pages,
                                map_reserved_pages,
                                share_common_buffer,
                                share_ndis_memory,
                                transfer_by_list,
                                transfer_over_local,
                                transfer_over_iwarp,
                                run_thread,
                                run_work};

static long seconds;
static long boots = 20;
static atomic_uint rounds_done;

static void do_round(void)
{
    unsigned seed = rounds_done++;

    for (size_t i = 0; i < ARRAYSIZE(chores); i++)
        EXPECT(chores[(seed + i) % ARRAYSIZE(chores)](seed) == STATUS_SUCCESS);
}

static void *do_rounds(void *count)
{
    for (size_t i = 0; i < *(size_t *)count; i++)
        do_round();
    return NULL;
}

/* Afterwards nothing is in use, so one shift's footprint compares with another's. */
static void work_a_shift(size_t thread_count, size_t rounds)
{
    pthread_t threads[THREADS];

    for (size_t i = 0; i < thread_count; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, do_rounds, &rounds), 0);
    assert_success(drive_device(rounds_done));
    for (size_t i = 0; i < thread_count; i++)
        pthread_join(threads[i], NULL);
    pinion_drain();
    assert_no_findings();
}

static struct footprint measure(void)
{
    struct footprint now = footprint_now();

    print_message("%8u rounds: heap %5zu KiB, resident %6zu KiB, %zu descriptors, %zu mappings\n",
                  rounds_done, now.heap / KIB, now.resident / KIB, now.descriptors, now.mappings);
    return now;
}

static void assert_no_larger(struct footprint now, struct footprint before)
{
    assert_in_range(now.descriptors, 0, before.descriptors);
    if (is_sanitized())
        return;
    assert_in_range(now.heap, 0, before.heap + slack.heap);
    assert_in_range(now.resident, 0, before.resident + slack.resident);
    assert_in_range(now.mappings, 0, before.mappings + slack.mappings);
}

static void boot_work_and_shut_down(long count)
{
    for (long i = 0; i < count; i++) {
        boot(i % 2 ? "late," CHORE_MACHINE : CHORE_MACHINE);
        work_a_shift(2, 1);
        assert_int_equal(pinion_shutdown(), 0);
    }
}

TEST(many_boots_leave_the_process_no_larger)
{
    boot_work_and_shut_down(boots / STAGES);

    struct footprint first = measure();
    for (int stage = 1; stage < STAGES; stage++) {
        boot_work_and_shut_down(boots / STAGES);
        assert_no_larger(measure(), first);
    }
}

/*
 * An ended mapping keeps its addresses while it is remembered, and how many of those the host has
 * merged is chance. So other objects push them out first.
 */
static struct footprint measure_machine(void)
{
    for (int i = 0; i < ENDED_OBJECTS_KEPT; i++)
        ExFreePool(ExAllocatePool2(POOL_FLAG_NON_PAGED, 1, TEST_TAG));
    return measure();
}

static void work_until(time_t end)
{
    do
        work_a_shift(THREADS, ROUNDS_IN_A_SHIFT);
    while (time(NULL) < end);
}

TEST(many_threads_leave_a_machine_no_larger)
{
    struct footprint unbooted = footprint_now();

    boot(CHORE_MACHINE);
    rounds_done = 0;
    do
        work_a_shift(THREADS, ROUNDS_IN_A_SHIFT);
    while (seconds && rounds_done < ROUNDS_TO_SETTLE);

    struct footprint first = measure_machine();
    time_t began = time(NULL);
    for (int stage = 1; stage <= (seconds ? STAGES : 1); stage++) {
        work_until(began + seconds * stage / STAGES);

        struct footprint now = measure_machine();
        if (seconds)
            assert_no_larger(now, first);
        assert_int_equal(now.descriptors, first.descriptors);
    }
    assert_int_equal(pinion_shutdown(), 0);
    assert_no_larger(measure(), unbooted);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {CASE(many_boots_leave_the_process_no_larger),
                                       CASE(many_threads_leave_a_machine_no_larger)};

    if (argc == 3) {
        seconds = strtol(argv[1], NULL, 10);
        boots = strtol(argv[2], NULL, 10);
    }
    return cmocka_run_group_tests(tests, NULL, NULL);
}
