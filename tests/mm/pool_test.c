/* Pool: what an allocation gives, when it fails, and each misuse. */
#include <string.h>

#include "support/memory.h"

#define UNINITIALISED 0xCD

static const size_t sizes[] = {1, 15, 16, 17, 1000, 2032, 2033, 4095, 4096, 4097, 8192, 300 * KIB};

static void *allocate(POOL_FLAGS flags, size_t size)
{
    return ExAllocatePool2(flags, size, TEST_TAG);
}

static void *allocate_with(POOL_FLAGS flags, size_t size, POOL_EXTENDED_PARAMETER parameter)
{
    return ExAllocatePool3(flags, size, TEST_TAG, &parameter, 1);
}

/* Checks the bytes, spoils them for the next user, and frees the block. */
static void expect_filled(void *block, size_t size, UCHAR value)
{
    assert_non_null(block);
    assert_true(is_filled_with(block, size, value));
    memset(block, 0x55, size);
    ExFreePool(block);
}

/* MM-1, MM-14, MM-16, MM-G3 */
TEST(a_block_is_zero_only_if_that_is_promised)
{
    boot("default");
    for (size_t i = 0; i < RTL_NUMBER_OF(sizes); i++) {
        size_t size = sizes[i];

        expect_filled(allocate(POOL_FLAG_NON_PAGED, size), size, 0);
        expect_filled(ExAllocatePool3(POOL_FLAG_PAGED, size, TEST_TAG, NULL, 0), size, 0);
        expect_filled(ExAllocatePoolZero(PagedPool, size, TEST_TAG), size, 0);
        expect_filled(ExAllocatePoolQuotaZero(PagedPool, size, TEST_TAG), size, 0);
        expect_filled(ExAllocatePoolPriorityZero(PagedPool, size, TEST_TAG, LowPoolPriority), size,
                      0);
        expect_filled(allocate(POOL_FLAG_PAGED | POOL_FLAG_UNINITIALIZED, size), size,
                      UNINITIALISED);
        expect_filled(ExAllocatePoolWithTag(NonPagedPoolNx, size, TEST_TAG), size, UNINITIALISED);
        expect_filled(ExAllocatePoolUninitialized(PagedPool, size, TEST_TAG), size, UNINITIALISED);
        expect_filled(ExAllocatePool(PagedPool, size), size, UNINITIALISED);
    }
}

/* MM-1 */
TEST(a_block_is_zero_when_its_addresses_are_used_again)
{
    static const char *const machines[] = {"default", "verify=off"};

    for (size_t m = 0; m < RTL_NUMBER_OF(machines); m++) {
        boot(machines[m]);
        for (size_t i = 0; i < 3000; i++)
            expect_filled(nonpaged(2000), 2000, 0);
        for (size_t i = 0; i < 150; i++)
            expect_filled(nonpaged(128 * KIB), 128 * KIB, 0);
        for (size_t i = 0; i < 20; i++)
            expect_filled(nonpaged(MIB), MIB, 0);
    }
}

/* MM-3, MM-4, MM-14 */
TEST(a_block_is_aligned_and_a_small_one_keeps_to_one_page)
{
    boot("default");
    for (size_t size = 1; size < 3 * PAGE_SIZE; size += size % PAGE_SIZE < 4090 ? 5 : 1) {
        char *block = size % 2 ? nonpaged(size) : ExAllocatePoolWithTag(PagedPool, size, TEST_TAG);

        assert_int_equal((uintptr_t)block % (size >= PAGE_SIZE ? PAGE_SIZE : 16), 0);
        if (size <= PAGE_SIZE)
            assert_ptr_equal(PAGE_ALIGN(block), PAGE_ALIGN(block + size - 1));
        ExFreePool(block);
    }
}

/* MM-2, MM-8, MM-15, MM-G4 */
TEST(a_failure_gives_null_or_raises)
{
    static const POOL_FLAGS bad[] = {0, POOL_FLAG_PAGED | POOL_FLAG_NON_PAGED,
                                     POOL_FLAG_NON_PAGED | POOL_FLAG_REQUIRED_END};
    const POOL_FLAGS raising = POOL_FLAG_NON_PAGED | POOL_FLAG_RAISE_ON_FAILURE;
    const NTSTATUS short_of_memory = STATUS_INSUFFICIENT_RESOURCES;

    boot("ram=64M");
    for (size_t i = 0; i < RTL_NUMBER_OF(bad); i++) {
        assert_null(allocate(bad[i], 8));
        assert_status(RAISED_BY(allocate(bad[i] | POOL_FLAG_RAISE_ON_FAILURE, 8)), short_of_memory);
    }
    expect_filled(allocate(POOL_FLAG_NON_PAGED | POOL_FLAG_OPTIONAL_END, 8), 8, 0);

    assert_null(allocate(POOL_FLAG_NON_PAGED, 65 * MIB));
    assert_null(allocate(POOL_FLAG_NON_PAGED, SIZE_MAX));
    assert_status(RAISED_BY(allocate(raising, 65 * MIB)), short_of_memory);
    assert_reports("0xC2/9B", assert_null(ExAllocatePool2(POOL_FLAG_PAGED, 8, 0)));
    assert_reports("0xC2/9B",
                   assert_status(RAISED_BY(ExAllocatePool2(raising, 8, 0)), short_of_memory));

    assert_null(ExAllocatePoolWithTag(PagedPool, GIB, TEST_TAG));
    assert_status(RAISED_BY(ExAllocatePoolWithTag(PagedPool | POOL_RAISE_IF_ALLOCATION_FAILURE, GIB,
                                                  TEST_TAG)),
                  short_of_memory);
    assert_status(RAISED_BY(ExAllocatePoolWithQuotaTag(PagedPool, GIB, TEST_TAG)), short_of_memory);
    assert_null(
        ExAllocatePoolWithQuotaTag(PagedPool | POOL_QUOTA_FAIL_INSTEAD_OF_RAISE, GIB, TEST_TAG));

    pinion_fail_next(PINION_FAULT_FAIL);
    assert_null(allocate(POOL_FLAG_NON_PAGED, 8));
}

__attribute__((no_sanitize("address"))) static void write_unsanitized(volatile char *byte)
{
    *byte = 1;
}

/* MM-5, MM-G4 */
TEST(only_the_bytes_asked_for_may_be_written)
{
    boot("default");
    assert_reports("0xC4/00", assert_null(allocate(POOL_FLAG_PAGED, 0)));
    for (size_t i = 0; i < RTL_NUMBER_OF(sizes); i++) {
        char *block = nonpaged(sizes[i]);

        if (sizes[i] <= 2032) {
            write_unsanitized(block + sizes[i]);
            assert_reports("0xC4/51", ExFreePool(block));
        } else {
            expect_filled(block, sizes[i], 0);
        }
    }
}

/* MM-6, MM-18, MM-G5 */
TEST(tags_are_printable_and_match)
{
    static const ULONG good[] = {'A', '1cba', '~ x ', 'tseT' | 0x80000000};

    boot("default");
    for (size_t i = 0; i < RTL_NUMBER_OF(good); i++)
        ExFreePoolWithTag(ExAllocatePoolWithTag(PagedPool, 1, good[i]), good[i]);
    assert_reports("0xC2/9B", ExFreePool(ExAllocatePoolWithTag(PagedPool, 1, 0)));
    assert_reports("0xC2/9C", ExFreePool(ExAllocatePoolWithTag(PagedPool, 1, ' GIB')));
    assert_reports("0xC2/9D", ExFreePool(ExAllocatePoolWithTag(PagedPool, 1, '----')));
    assert_reports("pool-bad-tag", ExFreePool(ExAllocatePoolWithTag(PagedPool, 1, 'ab\nc')));

    ExFreePoolWithTag(paged(1), 0);
    capture_begin();
    assert_reports("0xC2/0A", ExFreePoolWithTag(paged(1), 'gniR'));
    assert_contains(capture_end(), "freed with tag 'Ring', but allocated with 'Test'");
}

/* MM-18 */
TEST(a_free_needs_the_first_byte_of_a_live_block)
{
    int local;

    boot("default");
    char *block = paged(64);
    void *contiguous = MmAllocateContiguousMemory(1, ANYWHERE);

    assert_reports("0xC2/46", ExFreePool(NULL));
    assert_reports("0xC4/10", ExFreePool(&local));
    assert_reports("0xC2/40", ExFreePool(user_buffer(1)));
    assert_reports("0xC2/41286", ExFreePool(block + 16));
    assert_reports("0xC4/16", ExFreePool(contiguous));
    MmFreeContiguousMemory(contiguous);
    ExFreePool(block);

    void *next = paged(64);
    capture_begin();
    assert_reports("0xC4/13", ExFreePool(block));
    const char *report = capture_end();
    assert_contains(report, "note: allocated here");
    assert_contains(report, "note: freed here");
    ExFreePool(next);
}

TEST(leaks_from_one_place_are_one_report)
{
    boot("default");
    for (int i = 0; i < 3; i++)
        nonpaged(40);
    ExFreePool(paged(40));
    capture_begin();
    pinion_shutdown();
    assert_contains(
        capture_end(),
        "pool block of 40 bytes tagged 'Test' from ExAllocatePool2 is leaked, and so are 2 more");
    assert_true(pinion_take_findings("0xC4/62") > 0);
}

/* MM-7 */
TEST(pool_comes_from_the_callers_node_or_the_nearest_with_room)
{
    boot("nodes=3,processors=3,first_node_free=1M");
    for (USHORT node = 0; node < 3; node++) {
        run_on_node(node);
        char *small = paged(8);
        char *large = nonpaged(2 * MIB);

        assert_int_equal(node_at(small), node);
        assert_int_equal(node_at(large), node);
        assert_int_equal(node_at(large + 2 * MIB - 1), max(node, 1));
        ExFreePool(small);
        ExFreePool(large);
    }
}

/* MM-9 */
TEST(cache_alignment_is_met_and_special_pool_is_ordinary)
{
    boot("default");
    for (size_t i = 0; i < RTL_NUMBER_OF(sizes); i++) {
        void *by_flag = allocate(POOL_FLAG_NON_PAGED | POOL_FLAG_CACHE_ALIGNED, sizes[i]);
        void *by_type = ExAllocatePoolZero(NonPagedPoolNxCacheAligned, sizes[i], TEST_TAG);

        assert_int_equal(((uintptr_t)by_flag | (uintptr_t)by_type) % 64, 0);
        expect_filled(by_flag, sizes[i], 0);
        expect_filled(by_type, sizes[i], 0);
    }
    expect_filled(allocate(POOL_FLAG_PAGED | POOL_FLAG_SPECIAL_POOL, 8), 8, 0);
}

static ULONG protection_of(void *block)
{
    ULONG protection = pinion_page_protection(block);

    ExFreePool(block);
    return protection;
}

/* MM-10, MM-17, MM-G6 */
TEST(only_the_executable_kinds_are_executable)
{
    C_ASSERT(sizeof(PFN_NUMBER) == sizeof(void *));

    boot("default");
    assert_int_equal(protection_of(allocate(POOL_FLAG_NON_PAGED_EXECUTE, 8)),
                     PAGE_EXECUTE_READWRITE);
    assert_int_equal(protection_of(ExAllocatePool(NonPagedPool, MIB)), PAGE_EXECUTE_READWRITE);

    boot("rules.executable-pool=error");
    assert_int_equal(protection_of(nonpaged(8)), PAGE_READWRITE);
    assert_int_equal(protection_of(ExAllocatePool(NonPagedPoolNx, MIB)), PAGE_READWRITE);
    assert_reports("0xC4/2000", ExFreePool(ExAllocatePool(NonPagedPool, 8)));
    boot("default");
    assert_reports("0xC2/9A", ExFreePool(ExAllocatePool(NonPagedPoolMustSucceed, 8)));
}

/* MM-11 */
TEST(an_unknown_parameter_fails_unless_it_is_optional)
{
    POOL_EXTENDED_PARAMETER unknown = {.Type = 99};

    boot("default");
    assert_null(allocate_with(POOL_FLAG_PAGED, 8, unknown));
    unknown.Optional = 1;
    expect_filled(allocate_with(POOL_FLAG_PAGED, 8, unknown), 8, 0);
    assert_reports("bad-pointer",
                   assert_null(ExAllocatePool3(POOL_FLAG_PAGED, 8, TEST_TAG, NULL, 1)));
}

static bool priority_gets(EX_POOL_PRIORITY priority, size_t size)
{
    void *block = allocate_with(
        POOL_FLAG_NON_PAGED, size,
        (POOL_EXTENDED_PARAMETER){.Type = PoolExtendedParameterPriority, .Priority = priority});

    if (block)
        ExFreePool(block);
    return block;
}

/* MM-12 */
TEST(low_priorities_fail_first)
{
    boot("ram=64M");
    assert_true(priority_gets(LowPoolPriority, 55 * MIB));
    assert_false(priority_gets(LowPoolPriority, 57 * MIB));
    assert_true(priority_gets(NormalPoolPriority, 61 * MIB));
    assert_false(priority_gets(NormalPoolPriority, 63 * MIB));
    assert_true(priority_gets(HighPoolPriority, 64 * MIB));
    assert_null(ExAllocatePoolWithTagPriority(PagedPool, 57 * MIB, TEST_TAG, LowPoolPriority));
}

static POOL_EXTENDED_PARAMETER on_node(ULONG node)
{
    return (POOL_EXTENDED_PARAMETER){.Type = PoolExtendedParameterNumaNode, .PreferredNode = node};
}

/* MM-13 */
TEST(a_named_node_binds_unless_any_is_allowed)
{
    boot("numa");
    char *second = allocate_with(POOL_FLAG_NON_PAGED, 8, on_node(1));
    char *spilled = allocate_with(POOL_FLAG_NON_PAGED, 65 * MIB, on_node(0 | MM_ANY_NODE_OK));

    assert_int_equal(node_at(second), 1);
    assert_int_equal(node_at(spilled + 65 * MIB - 1), 1);
    assert_null(allocate_with(POOL_FLAG_NON_PAGED, 8, on_node(0)));
    ExFreePool(spilled);
    assert_null(allocate_with(POOL_FLAG_NON_PAGED, 65 * MIB, on_node(0)));
    assert_null(allocate_with(POOL_FLAG_PAGED, 8, on_node(1)));
    assert_reports("bad-argument", assert_null(allocate_with(POOL_FLAG_NON_PAGED, 8, on_node(2))));
    ExFreePool(second);
}

/* MM-108, MM-110 */
TEST(each_kind_has_its_highest_irql)
{
    void *block;

    boot("default");
    AT_IRQL(APC_LEVEL, ExFreePool(paged(8)));
    AT_IRQL(DISPATCH_LEVEL, ExFreePool(nonpaged(8)));
    assert_reports("0xC4/01", AT_IRQL(DISPATCH_LEVEL, block = paged(8)));
    assert_reports("0xC4/11", AT_IRQL(DISPATCH_LEVEL, ExFreePool(block)));
    assert_reports("0xC4/02", AT_IRQL(DEVICE_LEVEL, block = nonpaged(8)));
    assert_reports("0xC4/12", AT_IRQL(DEVICE_LEVEL, ExFreePool(block)));
}

/* MM-108 */
TEST(paged_pool_may_be_touched_at_dispatch_level_only_while_locked)
{
    boot("default");
    char *block = paged(PAGE_SIZE);

    AT_IRQL(APC_LEVEL, *block = 1);
    assert_reports("paged-pool-touched", AT_IRQL(DISPATCH_LEVEL, *block = 2));
    assert_int_equal(*block, 2);
    for (int turn = 0; turn < 100; turn++)
        assert_reports("paged-pool-touched", AT_IRQL(DISPATCH_LEVEL, *block = 2));

    PMDL mdl = lock_buffer(block, PAGE_SIZE);
    AT_IRQL(DISPATCH_LEVEL, *block = 3);
    unlock_buffer(mdl);
    ExFreePool(block);
}

RUN_TESTS(CASE(a_block_is_zero_only_if_that_is_promised),
          CASE(a_block_is_zero_when_its_addresses_are_used_again),
          CASE(a_block_is_aligned_and_a_small_one_keeps_to_one_page),
          CASE(a_failure_gives_null_or_raises), CASE(only_the_bytes_asked_for_may_be_written),
          CASE(tags_are_printable_and_match), CASE(a_free_needs_the_first_byte_of_a_live_block),
          CASE(leaks_from_one_place_are_one_report),
          CASE(pool_comes_from_the_callers_node_or_the_nearest_with_room),
          CASE(cache_alignment_is_met_and_special_pool_is_ordinary),
          CASE(only_the_executable_kinds_are_executable),
          CASE(an_unknown_parameter_fails_unless_it_is_optional), CASE(low_priorities_fail_first),
          CASE(a_named_node_binds_unless_any_is_allowed), CASE(each_kind_has_its_highest_irql),
          CASE(paged_pool_may_be_touched_at_dispatch_level_only_while_locked))
