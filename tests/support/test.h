/* What every test of the library shares. A test names the contract's rows that it proves. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <pinion.h>

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)
#define GIB ((size_t)1 << 30)

#define TEST_TAG 'tseT'

/* Defines a test. It boots the machine that it needs. */
#define TEST(name) static void name(void **state __attribute__((unused)))

/* Lists a test. It fails if it leaves a finding that it did not take, or a leak. */
#define CASE(name) cmocka_unit_test_teardown(name, shut_down_clean)

#define RUN_TESTS(...)                                                                             \
    int main(void)                                                                                 \
    {                                                                                              \
        const struct CMUnitTest tests[] = {__VA_ARGS__};                                           \
        return cmocka_run_group_tests(tests, NULL, NULL);                                          \
    }

#define assert_status(status, expected) assert_int_equal((ULONG)(status), (ULONG)(expected))
#define assert_success(status)          assert_status(status, STATUS_SUCCESS)

/* Exactly one finding of this rule or code has been made since the last such check. */
#define assert_finding(rule) assert_int_equal(pinion_take_findings(rule), 1)
#define assert_no_findings() assert_int_equal(pinion_take_findings(NULL), 0)

/* Boots `machine`, after shutting down the last one, which must be clean. */
void boot(const char *machine);
int shut_down_clean(void **state);

static inline PHYSICAL_ADDRESS address_of(uint64_t value)
{
    return (PHYSICAL_ADDRESS){.QuadPart = (LONGLONG)value};
}

/* A pattern that differs for each seed and does not repeat from page to page. */
void fill_pattern(void *buffer, size_t length, unsigned seed);
bool has_pattern(const void *buffer, size_t length, unsigned seed);
bool is_filled_with(const void *buffer, size_t length, UCHAR value);

/* An MDL over `buffer`, locked for writing; and the end of one. */
PMDL lock_buffer(void *buffer, size_t length);
void unlock_buffer(PMDL mdl);

/* Collects standard error between the two calls. The text lasts until the next capture. */
void capture_begin(void);
const char *capture_end(void);

/* Runs `body` in a child process, for what ends a run. Returns its standard error. */
const char *run_in_child(void (*body)(void), int *wait_status);

/* ThreadSanitizer has a thread of its own, which counts as one that might yet end any wait. */
void skip_unless_deadlocks_show(void);

#define assert_contains(text, part) assert_contains_at(text, part, __FILE__, __LINE__)
void assert_contains_at(const char *text, const char *part, const char *file, int line);
