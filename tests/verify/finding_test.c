/* Findings: their text, counting and taking them, rule settings, and the ledger's reports. */
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>

#include "support/test.h"

static PVOID allocate(void)
{
    return ExAllocatePool2(POOL_FLAG_NON_PAGED, 100, TEST_TAG);
}

static void assert_line(const char *text, int line, const char *rest)
{
    char expected[256];

    snprintf(expected, sizeof expected, "finding_test.c:%d: %s", line, rest);
    assert_contains(text, expected);
}

static size_t occurrences(const char *text, const char *part)
{
    size_t count = 0;

    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

TEST(a_finding_names_its_line_and_the_objects_history)
{
    boot("default");
    int first_line = __LINE__ + 1;
    PVOID block = ExAllocatePool2(POOL_FLAG_NON_PAGED, 100, TEST_TAG);
    ExFreePool(block);
    capture_begin();
    ExFreePool(block);
    const char *text = capture_end();

    assert_line(
        text, first_line + 3,
        "error: ExFreePool got the pool block of 100 bytes tagged 'Test' after it was freed "
        "[pool-double-free, 0xC4/13]\n");
    assert_line(text, first_line, "note: allocated here\n");
    assert_line(text, first_line + 1, "note: freed here\n");
    assert_null(strstr(text, "src/"));
    assert_finding("pool-double-free");
}

TEST(a_loop_is_counted_in_full_but_shown_once)
{
    boot("default");
    capture_begin();
    for (int i = 0; i < 50; i++)
        ExFreePool(NULL);
    assert_int_equal(occurrences(capture_end(), "error:"), 1);
    assert_int_equal(pinion_take_findings(NULL), 50);
    assert_no_findings();
}

TEST(findings_are_taken_by_name_or_code)
{
    const char *const patterns[] = {"pool-bad-free", "POOL-BAD-FREE", "0xC4/10", "0xc2/99", "0xC4"};

    boot("default");
    for (size_t i = 0; i < RTL_NUMBER_OF(patterns); i++) {
        ExFreePool(NULL);
        assert_int_equal(pinion_take_findings("0xC4/1010"), 0);
        assert_int_equal(pinion_take_findings("pool-leak"), 0);
        assert_finding(patterns[i]);
    }
    capture_begin();
    assert_int_equal(pinion_take_findings("pool-bad-fre"), 0);
    assert_contains(capture_end(), "the nearest is 'pool-bad-free'");
}

TEST(shutdown_counts_the_errors_not_taken)
{
    boot("default");
    ExFreePool(NULL);
    assert_finding(NULL);
    ExFreePool(NULL);
    allocate();
    assert_int_equal(pinion_shutdown(), 2);
    assert_finding("pool-leak");
    assert_int_equal(pinion_shutdown(), 1);

    assert_success(pinion_boot("default"));
    assert_int_equal(pinion_shutdown(), 0);
}

TEST(leaks_from_one_place_make_one_report)
{
    boot("default");
    for (int i = 0; i < 3; i++)
        allocate();
    allocate();
    capture_begin();
    assert_int_equal(pinion_shutdown(), 4);
    const char *text = capture_end();

    assert_int_equal(occurrences(text, "error:"), 2);
    assert_contains(text,
                    "from ExAllocatePool2 is leaked, and so are 2 more from here: no ExFreePool");
    assert_contains(text, "(leaks_from_one_place_make_one_report)");
    assert_int_equal(pinion_take_findings("pool-leak"), 4);
}

TEST(an_object_of_another_kind_is_named_with_its_own_release)
{
    boot("default");
    PVOID block = MmAllocateContiguousMemory(PAGE_SIZE, address_of(MAXULONG64));
    capture_begin();
    ExFreePool(block);
    assert_contains(capture_end(), "which ends with MmFreeContiguousMemory");
    assert_finding("pool-bad-free");
    MmFreeContiguousMemory(block);
}

TEST(a_machine_sets_a_rules_severity)
{
    boot("rules.pool-bad-free=warn");
    capture_begin();
    ExFreePool(NULL);
    assert_contains(capture_end(), "warning: ExFreePool got NULL");
    assert_int_equal(pinion_shutdown(), 0);
    assert_finding("pool-bad-free");

    boot("rules.0xC4/10=off");
    ExFreePool(NULL);
    assert_no_findings();

    boot("rules.executable-pool=error");
    ExFreePool(ExAllocatePoolWithTag(NonPagedPool, 1, TEST_TAG));
    assert_finding("executable-pool");
}

TEST(without_diagnosis_protection_stays)
{
    UCHAR byte;

    boot("iommu,verify=off");
    PHYSICAL_ADDRESS physical = MmGetPhysicalAddress(allocate());
    assert_status(pinion_dma_read(pinion_device(NULL), physical, &byte, 1),
                  STATUS_ACCESS_VIOLATION);
    assert_int_equal(pinion_shutdown(), 0);
}

static void allocate_without_a_machine(void)
{
    allocate();
}

TEST(a_call_before_boot_says_so)
{
    int status;
    const char *text = run_in_child(allocate_without_a_machine, &status);

    assert_contains(text, "finding_test.c:");
    assert_contains(text,
                    "ExAllocatePool2 was called with no machine running: call pinion_boot first "
                    "[not-booted]");
    assert_true(WIFEXITED(status) && WEXITSTATUS(status) == 1);
}

RUN_TESTS(CASE(a_finding_names_its_line_and_the_objects_history),
          CASE(a_loop_is_counted_in_full_but_shown_once), CASE(findings_are_taken_by_name_or_code),
          CASE(shutdown_counts_the_errors_not_taken), CASE(leaks_from_one_place_make_one_report),
          CASE(an_object_of_another_kind_is_named_with_its_own_release),
          CASE(a_machine_sets_a_rules_severity), CASE(without_diagnosis_protection_stays),
          CASE(a_call_before_boot_says_so))
