/* What a driver finds wrong by itself, and routines by name. */
#include "support/text.h"

TEST(a_failed_assertion_is_a_finding_and_the_run_goes_on)
{
    int count = 1;

    boot("default");
    ASSERT(count == 1);
    assert_true(NT_VERIFY(count == 1));
    capture_begin();
    assert_reports("assertion", ASSERTMSG("too few\n", count == 2));
    assert_contains(capture_end(), "assertion failed: count == 2: too few [assertion");
    assert_reports("assertion", assert_false(NT_VERIFY(count == 2)));
}

TEST(a_breakpoint_is_a_finding_unless_it_is_caught)
{
    volatile NTSTATUS caught = STATUS_SUCCESS;

    boot("default");
    assert_reports("breakpoint", DbgBreakPoint());
    __try {
        DbgBreakPoint();
    } __except (EXCEPTION_EXECUTE_HANDLER) {
        caught = GetExceptionCode();
    }
    assert_status(caught, STATUS_BREAKPOINT);
}

static void stop_with_parameters(void)
{
    GUILTY(KeBugCheckEx(0xE2, 1, 2, 3, 0xAB));
}

static void stop_inside_try(void)
{
    __try {
        GUILTY(KeBugCheck(0xE2));
    } __except (EXCEPTION_EXECUTE_HANDLER) {
        DbgPrint("a bug check was caught\n");
    }
}

TEST(a_bug_check_ends_the_run)
{
    assert_contains(assert_stops(stop_with_parameters, "bug-check"), "0xE2 (0x1, 0x2, 0x3, 0xAB)");
    assert_stops(stop_inside_try, "bug-check");
}

TEST(only_the_kernels_routines_are_found_by_name)
{
    boot("default");
    assert_ptr_equal(MmGetSystemRoutineAddress(COUNTED(u"KeSetEvent")), KeSetEvent);
    assert_null(MmGetSystemRoutineAddress(COUNTED(u"KeNoSuchRoutine")));
    assert_null(MmGetSystemRoutineAddress(COUNTED(u"KeSetEvent\0Ex")));
    assert_null(MmGetSystemRoutineAddress(COUNTED(u"malloc")));
    assert_null(MmGetSystemRoutineAddress(COUNTED(u"NdisAllocateSharedMemory")));
    assert_reports("bad-pointer", MmGetSystemRoutineAddress(NULL));
}

RUN_TESTS(CASE(a_failed_assertion_is_a_finding_and_the_run_goes_on),
          CASE(a_breakpoint_is_a_finding_unless_it_is_caught), CASE(a_bug_check_ends_the_run),
          CASE(only_the_kernels_routines_are_found_by_name))
