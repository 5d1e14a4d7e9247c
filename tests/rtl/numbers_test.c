/* Checked arithmetic, unaligned stores, random numbers and the system's version. */
#include <ntintsafe.h>

#include "support/test.h"

#define assert_overflow(status) assert_status(status, STATUS_INTEGER_OVERFLOW)

TEST(overflow_is_noticed_at_the_very_limit)
{
    ULONG number;
    size_t size;
    LONG signed_number;
    UCHAR byte;

    assert_true(NT_SUCCESS(RtlULongAdd(MAXULONG - 2, 1, &number)) && number == MAXULONG - 1);
    assert_overflow(RtlULongAdd(MAXULONG, 1, &number));
    assert_int_equal(number, ULONG_ERROR);
    assert_overflow(RtlULongSub(1, 2, &number));
    assert_true(NT_SUCCESS(RtlSizeTMult(1UL << 32, 1UL << 31, &size)) && size == 1UL << 63);
    assert_overflow(RtlSizeTMult(1UL << 32, 1UL << 32, &size));
    assert_true(NT_SUCCESS(RtlSizeTToULong(MAXULONG, &number)) && number == MAXULONG);
    assert_overflow(RtlSizeTToULong(1UL << 32, &number));
    assert_overflow(RtlLongToULong(-1, &number));
    assert_overflow(RtlULongToLong(0x80000000, &signed_number));
    assert_overflow(RtlULongToUChar(257, &byte));
    assert_int_equal(byte, 0);
}

TEST(bytes_at_any_address)
{
    UCHAR bytes[8] = {0};
    USHORT half;

    assert_true(RtlIsZeroMemory(bytes, sizeof bytes));
    RtlStoreUlong(bytes + 1, 0x04030201);
    assert_memory_equal(bytes, "\0\1\2\3\4\0\0", 8);
    RtlRetrieveUshort(&half, bytes + 3);
    assert_int_equal(half, 0x0403);
    assert_true(RtlIsZeroMemory(bytes, 1) && !RtlIsZeroMemory(bytes + 4, 4));
}

TEST(random_numbers_follow_their_seed_and_uuids_differ)
{
    ULONG seed = 5, twin = 5;
    UUID first, second;

    boot("default");
    ULONG number = RtlRandomEx(&seed);
    assert_int_equal(RtlRandomEx(&twin), number);
    assert_int_not_equal(RtlRandomEx(&seed), number);
    assert_success(ExUuidCreate(&first));
    assert_success(ExUuidCreate(&second));
    assert_false(IsEqualGUID(&first, &second));
    assert_true(first.Data3 >> 12 == 4 && first.Data4[0] >> 6 == 2);
}

static NTSTATUS compare_version(UCHAR condition, ULONG major, ULONG minor)
{
    RTL_OSVERSIONINFOEXW wanted = {sizeof wanted, major, minor};
    ULONGLONG conditions = 0;

    VER_SET_CONDITION(conditions, VER_MAJORVERSION, condition);
    VER_SET_CONDITION(conditions, VER_MINORVERSION, condition);
    return RtlVerifyVersionInfo(&wanted, VER_MAJORVERSION | VER_MINORVERSION, conditions);
}

TEST(the_version_is_that_of_the_headers)
{
    RTL_OSVERSIONINFOEXW version = {sizeof(RTL_OSVERSIONINFOW)};
    ULONG build;

    boot("default");
    assert_success(RtlGetVersion((PRTL_OSVERSIONINFOW)&version));
    assert_true(version.dwMajorVersion == 10 && version.wProductType == 0);
    version.dwOSVersionInfoSize = sizeof version;
    assert_success(RtlGetVersion((PRTL_OSVERSIONINFOW)&version));
    assert_int_equal(version.wProductType, VER_NT_WORKSTATION);
    PsGetVersion(NULL, NULL, &build, NULL);
    assert_int_equal(build, version.dwBuildNumber);
    assert_true(RtlIsNtDdiVersionAvailable(NTDDI_VERSION) &&
                !RtlIsNtDdiVersionAvailable(NTDDI_VERSION + 1));
    assert_true(IoIsWdmVersionAvailable(1, 0x30) && !IoIsWdmVersionAvailable(6, 1));

    assert_success(compare_version(VER_GREATER_EQUAL, 6, 2));
    assert_success(compare_version(VER_LESS, 10, 1));
    assert_success(compare_version(VER_EQUAL, 10, 0));
    assert_status(compare_version(VER_GREATER, 10, 0), STATUS_REVISION_MISMATCH);
    assert_status(compare_version(VER_LESS_EQUAL, 6, 2), STATUS_REVISION_MISMATCH);
}

RUN_TESTS(CASE(overflow_is_noticed_at_the_very_limit), CASE(bytes_at_any_address),
          CASE(random_numbers_follow_their_seed_and_uuids_differ),
          CASE(the_version_is_that_of_the_headers))
