/* A handler may take a null pointer of the application's, but must not hide the driver's own. */
#include "support/memory.h"

static char read_at(uintptr_t address)
{
    return *(volatile char *)address; /* NOLINT(clang-analyzer-core.NullDereference) */
}

TEST(a_null_pointer_is_reported_although_a_handler_takes_it)
{
    boot("default");
    assert_status(RAISED_BY(read_at(8)), STATUS_ACCESS_VIOLATION);
    assert_finding("null-dereference");
}

TEST(a_null_pointer_that_was_probed_is_the_applications)
{
    boot("default");
    assert_status(RAISED_BY(ProbeForRead(NULL, 16, 1), read_at(8)), STATUS_ACCESS_VIOLATION);
    assert_no_findings();
    assert_status(RAISED_BY(read_at(16)), STATUS_ACCESS_VIOLATION);
    assert_finding("null-dereference");
}

RUN_TESTS(CASE(a_null_pointer_is_reported_although_a_handler_takes_it),
          CASE(a_null_pointer_that_was_probed_is_the_applications))
