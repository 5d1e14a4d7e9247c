/* Structured exceptions, and the processor's faults. */
#include <string.h>
#include <sys/mman.h>

#include "support/ke.h"

static char trail[16];

static void step(const char *mark)
{
    strncat(trail, mark, sizeof trail - strlen(trail) - 1);
}

static void raise_through_finally(void)
{
    __try {
        ExRaiseStatus(STATUS_CANCELLED);
    } __finally {
        step(AbnormalTermination() ? "F" : "f");
    }
    step("!");
}

__attribute__((noinline)) static void handle_another(void)
{
    __try {
        ExRaiseAccessViolation();
    } __except (EXCEPTION_EXECUTE_HANDLER) {
        step("h");
    }
}

TEST(an_exception_unwinds_to_the_handler_that_wants_it)
{
    boot("default");
    trail[0] = '\0';
    __try {
        __try {
            raise_through_finally();
        } __except (GetExceptionCode() == STATUS_ACCESS_VIOLATION) {
            step("!");
        }
    } __except (step("?"), GetExceptionCode() == STATUS_CANCELLED) {
        handle_another();
        step(GetExceptionCode() == STATUS_CANCELLED ? "H" : "!");
    }
    assert_string_equal(trail, "?FhH");
}

static int make_writable(const EXCEPTION_POINTERS *pointers, volatile char *address)
{
    const EXCEPTION_RECORD *record = pointers->ExceptionRecord;

    assert_status(record->ExceptionCode, STATUS_ACCESS_VIOLATION);
    assert_int_equal(record->ExceptionInformation[0], 1);
    assert_ptr_equal(record->ExceptionInformation[1], address);
    assert_ptr_equal(pointers->ContextRecord->Rip, record->ExceptionAddress);
    assert_int_equal(mprotect((void *)address, PAGE_SIZE, PROT_READ | PROT_WRITE), 0);
    return EXCEPTION_CONTINUE_EXECUTION;
}

TEST(a_filter_sees_the_fault_and_may_continue)
{
    boot("default");
    volatile char *page = pinion_user_alloc(PAGE_SIZE);
    assert_int_equal(mprotect((void *)page, PAGE_SIZE, PROT_READ), 0);
    __try {
        *page = 7;
    } __except (make_writable(GetExceptionInformation(), page)) {
        fail();
    }
    assert_int_equal(*page, 7);
}

TEST(leave_and_jumps_keep_their_meaning)
{
    boot("default");
    trail[0] = '\0';
    __try {
        __leave;
        step("!");
    } __finally {
        step(AbnormalTermination() ? "F" : "f");
    }
    for (volatile int i = 0; i < 4; i++) {
        __try {
            if (i == 0)
                continue;
            if (i == 2)
                break;
            ExRaiseDatatypeMisalignment();
        } __except (GetExceptionCode() == STATUS_DATATYPE_MISALIGNMENT) {
            step("H");
        }
        step("e");
    }
    assert_string_equal(trail, "fHe");
}

TEST(a_fault_on_a_user_address_can_be_caught)
{
    volatile NTSTATUS caught = STATUS_SUCCESS;

    boot("default");
    volatile char *gone = pinion_user_alloc(PAGE_SIZE);
    assert_true(pinion_user_free((void *)gone));
    __try {
        *gone = 1;
    } __except (EXCEPTION_EXECUTE_HANDLER) {
        caught = GetExceptionCode();
    }
    assert_status(caught, STATUS_ACCESS_VIOLATION);
}

static void raise_with_no_handler(void)
{
    GUILTY(ExRaiseAccessViolation());
}

static void raise_past_a_filter(void)
{
    __try {
        GUILTY(ExRaiseStatus(STATUS_CANCELLED));
    } __except (EXCEPTION_CONTINUE_SEARCH) {
        step("!");
    }
}

static VOID raise_in_dpc(PKDPC dpc, PVOID context, PVOID argument1, PVOID argument2)
{
    (void)dpc, (void)context, (void)argument1, (void)argument2;
    raise_with_no_handler();
}

static void try_round_a_dpc(void)
{
    static KDPC dpc;

    KeInitializeDpc(&dpc, raise_in_dpc, NULL);
    __try {
        KeInsertQueueDpc(&dpc, NULL, NULL);
    } __except (EXCEPTION_EXECUTE_HANDLER) {
        step("!");
    }
}

static void probe_with_no_handler(void)
{
    GUILTY(ProbeForRead((char *)pinion_user_alloc(8) + 1, 4, 4));
}

TEST(an_exception_that_nobody_takes_ends_the_run)
{
    assert_contains(assert_stops(probe_with_no_handler, "unhandled-exception"), "misaligned");
    assert_contains(assert_stops(raise_with_no_handler, "unhandled-exception"), "0xC0000005");
    assert_stops(raise_past_a_filter, "unhandled-exception");
    assert_stops(try_round_a_dpc, "unhandled-exception");
}

static void return_past_finally(void)
{
    __try {
        return;
    } __finally {
    }
}

static void continue_execution(void)
{
    __try {
        ExRaiseAccessViolation();
    } __except (EXCEPTION_CONTINUE_EXECUTION) {
        step("!");
    }
}

static void break_out_of_finally(void)
{
    __try {
    } __finally {
        break;
    }
}

TEST(an_unwind_that_cannot_be_followed_ends_the_run)
{
    assert_contains(assert_stops(return_past_finally, "unsupported-unwind"), "a jump leaves");
    assert_contains(assert_stops(continue_execution, "unhandled-exception"), "0xC0000025");
    assert_contains(assert_stops(break_out_of_finally, "unsupported-unwind"), "a break leaves");
}

static void *volatile target;

__attribute__((no_sanitize("undefined", "address", "thread"))) static void write_to_target(void)
{
    GUILTY(((volatile int *)target)[2] = 1);
}

__attribute__((no_sanitize("undefined"))) static void call_target(void)
{
    GUILTY(((void (*)(void))target)());
}

TEST(a_bad_access_or_call_is_reported_at_its_line)
{
    static int data;

    target = NULL;
    assert_contains(assert_stops(write_to_target, "null-dereference"),
                    "write through a null pointer, at offset 8");
    assert_contains(assert_stops(call_target, "null-dereference"),
                    "call through a null function pointer");
    target = &data;
    assert_contains(assert_stops(call_target, "crash"), "where there is no code");
    target = (void *)0xCDCDCDCDCDCDCDCC;
    assert_contains(assert_stops(write_to_target, "crash"), "wild or uninitialised pointer");
    assert_stops(call_target, "crash");
}

static void call_after_shutdown(void)
{
    pinion_shutdown();
    KeEnterCriticalRegion();
}

TEST(a_kernel_call_needs_a_machine)
{
    assert_contains(assert_stops(call_after_shutdown, "not-booted"), "KeEnterCriticalRegion");
}

RUN_TESTS(CASE(an_exception_unwinds_to_the_handler_that_wants_it),
          CASE(a_filter_sees_the_fault_and_may_continue), CASE(leave_and_jumps_keep_their_meaning),
          CASE(a_fault_on_a_user_address_can_be_caught),
          CASE(an_exception_that_nobody_takes_ends_the_run),
          CASE(an_unwind_that_cannot_be_followed_ends_the_run),
          CASE(a_bad_access_or_call_is_reported_at_its_line), CASE(a_kernel_call_needs_a_machine))
