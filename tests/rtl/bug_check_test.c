/* Bug check callbacks, and the stack that a driver can capture. */
#include "support/ke.h"

static KBUGCHECK_CALLBACK_RECORD plain;
static KBUGCHECK_REASON_CALLBACK_RECORD secondary;

static VOID say(PVOID text, ULONG length)
{
    fprintf(stderr, "%.*s at IRQL %d\n", (int)length, (char *)text, KeGetCurrentIrql());
}

static VOID give_data(KBUGCHECK_CALLBACK_REASON reason, PKBUGCHECK_REASON_CALLBACK_RECORD record,
                      PVOID data, ULONG length)
{
    PKBUGCHECK_SECONDARY_DUMP_DATA dump = data;

    (void)reason, (void)record, (void)length;
    fprintf(stderr, dump->OutBuffer ? "data\n" : "size, ");
    dump->OutBufferLength = 1;
}

static void register_both(void)
{
    KeInitializeCallbackRecord(&plain);
    KeInitializeCallbackRecord(&secondary);
    assert_true(KeRegisterBugCheckCallback(&plain, say, "goodbye", 7, (PUCHAR) "test"));
    assert_true(KeRegisterBugCheckReasonCallback(&secondary, give_data, KbCallbackSecondaryDumpData,
                                                 (PUCHAR) "test"));
}

static void stop_the_system(void)
{
    register_both();
    GUILTY(KeBugCheck(CRITICAL_SERVICE_FAILED));
}

TEST(a_bug_check_calls_back)
{
    assert_contains(assert_stops(stop_the_system, "bug-check"), "size, data\ngoodbye at IRQL 15\n");
}

TEST(a_record_is_registered_once_and_must_be_withdrawn)
{
    boot("default");
    register_both();
    assert_false(KeRegisterBugCheckCallback(&plain, say, NULL, 0, NULL));
    assert_true(KeDeregisterBugCheckCallback(&plain));
    assert_false(KeDeregisterBugCheckCallback(&plain));
    plain.State = 0xCD;
    assert_reports("bad-argument", KeRegisterBugCheckCallback(&plain, say, NULL, 0, NULL));
    pinion_shutdown();
    assert_finding("leak");
}

static __attribute__((noinline)) void check_own_caller(void)
{
    PVOID frame;

    assert_int_equal(RtlCaptureStackBackTrace(1, 1, &frame, NULL), 1);
    assert_ptr_equal(frame, __builtin_return_address(0));
}

TEST(a_back_trace_begins_with_its_caller)
{
    boot("default");
    check_own_caller();
    assert_reports("assertion", DbgRaiseAssertionFailure());
}

RUN_TESTS(CASE(a_bug_check_calls_back), CASE(a_record_is_registered_once_and_must_be_withdrawn),
          CASE(a_back_trace_begins_with_its_caller))
