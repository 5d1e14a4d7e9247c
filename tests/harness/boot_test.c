/* A process boots many machines, one at a time, and each leaves nothing behind. */
#include <glob.h>
#include <stdio.h>
#include <string.h>

#include "support/test.h"

static size_t count_files(const char *pattern)
{
    glob_t found;

    assert_int_equal(glob(pattern, 0, NULL, &found), 0);
    size_t count = found.gl_pathc;
    globfree(&found);
    return count;
}

static size_t count_mappings_of_machines(void)
{
    FILE *maps = fopen("/proc/self/maps", "re");
    char line[512];
    size_t count = 0;

    assert_non_null(maps);
    while (fgets(line, sizeof line, maps))
        count += strstr(line, "memfd:pinion") != NULL;
    fclose(maps);
    return count;
}

static VOID do_nothing(PKDPC dpc, PVOID context, PVOID first, PVOID second)
{
    (void)dpc, (void)context, (void)first, (void)second;
}

static void leak_a_little_of_everything(void)
{
    static KDPC dpc;

    KeInitializeDpc(&dpc, do_nothing, NULL);
    KeInsertQueueDpc(&dpc, NULL, NULL);
    assert_non_null(ExAllocatePool2(POOL_FLAG_PAGED, 10, TEST_TAG));
    assert_non_null(
        MmGetSystemAddressForMdlSafe(lock_buffer(pinion_user_alloc(MIB), MIB), NormalPagePriority));
}

TEST(shutdown_frees_what_the_driver_left)
{
    size_t descriptors = 0;

    for (int i = 0; i < 200; i++) {
        boot("late,rules.pool-leak=off");
        leak_a_little_of_everything();
        assert_int_not_equal(count_mappings_of_machines(), 0);
        capture_begin();
        assert_int_equal(pinion_shutdown(), 1);
        capture_end();
        assert_finding("locked-pages-leak");
        assert_int_equal(count_mappings_of_machines(), 0);

        /* The first report opens the program's own files, for their line numbers. */
        if (i == 0)
            descriptors = count_files("/proc/self/fd/*");
    }
    assert_int_equal(count_files("/proc/self/fd/*"), descriptors);
}

TEST(only_one_machine_runs_at_a_time)
{
    boot("numa");
    assert_status(pinion_boot("default"), STATUS_INVALID_DEVICE_STATE);
    assert_int_equal(KeQueryHighestNodeNumber(), 1);
}

TEST(a_requested_failure_waits_for_a_call_that_can_fail_so)
{
    boot("default");
    pinion_fail_next(PINION_FAULT_SHORT);
    PVOID block = ExAllocatePool2(POOL_FLAG_NON_PAGED, 1, TEST_TAG);
    assert_non_null(block);

    pinion_fail_next(PINION_FAULT_FAIL);
    ExFreePool(block);
    pinion_set_faults(false);
    ExFreePool(ExAllocatePool2(POOL_FLAG_NON_PAGED, 1, TEST_TAG));
    pinion_set_faults(true);
    assert_null(ExAllocatePool2(POOL_FLAG_NON_PAGED, 1, TEST_TAG));
    ExFreePool(ExAllocatePool2(POOL_FLAG_NON_PAGED, 1, TEST_TAG));
}

RUN_TESTS(CASE(shutdown_frees_what_the_driver_left), CASE(only_one_machine_runs_at_a_time),
          CASE(a_requested_failure_waits_for_a_call_that_can_fail_so))
