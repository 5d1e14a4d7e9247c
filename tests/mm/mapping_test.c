/* System mappings: plain, protected and reserved. */
#include <pthread.h>

#include "support/memory.h"

static char *map(PMDL mdl, MEMORY_CACHING_TYPE cache, ULONG priority)
{
    return MmMapLockedPagesSpecifyCache(mdl, KernelMode, cache, NULL, FALSE, priority);
}

static PMDL lock_user_pages(size_t count)
{
    return lock_buffer(user_buffer(count * PAGE_SIZE), count * PAGE_SIZE);
}

/* MM-28, MM-38, MM-49, MM-50, MM-106 */
TEST(a_mapping_is_a_second_address_that_ends_with_the_lock)
{
    boot("default");
    char *buffer = user_buffer(3 * PAGE_SIZE) + 77;
    PMDL mdl = lock_buffer(buffer, 2 * PAGE_SIZE);
    char *mapped = system_address(mdl);

    assert_ptr_not_equal(mapped, buffer);
    assert_ptr_equal(system_address(mdl), mapped);
    assert_ptr_equal(MmGetMdlVirtualAddress(mdl), buffer);
    assert_int_equal(BYTE_OFFSET(mapped), 77);
    assert_int_equal(physical(mapped), physical(buffer));
    assert_int_equal(pinion_page_protection(mapped), PAGE_READWRITE);
    fill_pattern(buffer, 2 * PAGE_SIZE, 1);
    assert_true(has_pattern(mapped, 2 * PAGE_SIZE, 1));
    fill_pattern(mapped, 2 * PAGE_SIZE, 2);
    assert_true(has_pattern(buffer, 2 * PAGE_SIZE, 2));

    MmUnlockPages(mdl);
    assert_false(MmIsAddressValid(mapped));
    assert_int_equal(mdl->MdlFlags, 0);
    assert_reports("0xC4/B3", assert_null(MmGetSystemAddressForMdlSafe(mdl, NormalPagePriority)));
    IoFreeMdl(mdl);
}

/* MM-49, MM-55, MM-56, MM-63, MM-G11 */
TEST(an_mdl_is_mapped_once_and_unmapped_by_its_address)
{
    boot("default");
    PMDL mdl = lock_user_pages(2);

    pinion_fail_next(PINION_FAULT_FAIL);
    assert_null(MmGetSystemAddressForMdlSafe(mdl, HighPagePriority));
    pinion_fail_next(PINION_FAULT_FAIL);
    assert_null(map(mdl, MmCached, HighPagePriority));
    assert_reports("bad-pointer", assert_null(MmGetSystemAddressForMdlSafe(NULL, 0)));
    assert_reports("bad-argument", assert_null(map(mdl, MmMaximumCacheType, HighPagePriority)));

    char *mapped = map(mdl, MmCached, NormalPagePriority);
    assert_reports("0xC4/B2", assert_null(map(mdl, MmCached, NormalPagePriority)));
    assert_reports("0xC4/B6", MmUnmapLockedPages(mapped + PAGE_SIZE, mdl));
    MmUnmapLockedPages(mapped, mdl);
    assert_reports("0xC4/B6", MmUnmapLockedPages(mapped, mdl));

    assert_reports("0xC4/82",
                   mapped = MmMapLockedPagesSpecifyCache(mdl, KernelMode, MmCached, NULL, TRUE, 0));
    MmUnmapLockedPages(mapped, mdl);
    assert_reports("0xC4/81", MmUnmapLockedPages(MmMapLockedPages(mdl, KernelMode), mdl));
    assert_reports("0xC4/81", MmUnmapLockedPages(MmGetSystemAddressForMdl(mdl), mdl));
    unlock_buffer(mdl);
}

/* MM-110 */
TEST(mapping_needs_dispatch_level_or_below)
{
    char *mapped;

    boot("default");
    PMDL mdl = lock_user_pages(1);

    AT_IRQL(DISPATCH_LEVEL, MmUnmapLockedPages(system_address(mdl), mdl));
    assert_reports("0xC4/76", AT_IRQL(DEVICE_LEVEL, mapped = system_address(mdl)));
    AT_IRQL(DEVICE_LEVEL, assert_ptr_equal(system_address(mdl), mapped));
    assert_reports("0xC4/79", AT_IRQL(DEVICE_LEVEL, MmUnmapLockedPages(mapped, mdl)));
    unlock_buffer(mdl);
}

static bool priority_gets(MM_PAGE_PRIORITY priority, size_t pages)
{
    PMDL mdl = lock_user_pages(pages);
    bool mapped = MmGetSystemAddressForMdlSafe(mdl, priority | MdlMappingNoExecute);

    unlock_buffer(mdl);
    return mapped;
}

/* MM-51 */
TEST(low_priorities_fail_first)
{
    boot("mapping_space=256K");
    assert_true(priority_gets(LowPagePriority, 56));
    assert_false(priority_gets(LowPagePriority, 57));
    assert_true(priority_gets(NormalPagePriority, 62));
    assert_false(priority_gets(NormalPagePriority, 63));
    assert_true(priority_gets(HighPagePriority, 64));
    assert_false(priority_gets(HighPagePriority, 65));
}

static ULONG protection_with(PMDL mdl, ULONG flags)
{
    char *mapped = MmGetSystemAddressForMdlSafe(mdl, NormalPagePriority | flags);
    ULONG protection = pinion_page_protection(mapped);

    MmUnmapLockedPages(mapped, mdl);
    return protection;
}

static void write_through_read_only_mapping(void)
{
    char *mapped = map(lock_user_pages(1), MmCached, NormalPagePriority | MdlMappingNoWrite);

    RAISED_BY(*mapped = 1);
}

/* MM-52 */
TEST(flags_take_rights_from_a_mapping)
{
    boot("rules.executable-mapping=error");
    PMDL mdl = lock_user_pages(1);

    assert_int_equal(protection_with(mdl, MdlMappingNoExecute), PAGE_READWRITE);
    assert_int_equal(protection_with(mdl, MdlMappingNoExecute | MdlMappingNoWrite), PAGE_READONLY);
    assert_reports("0xC4/2002", assert_int_equal(protection_with(mdl, 0), PAGE_EXECUTE_READWRITE));
    assert_reports("0xC4/2002",
                   assert_int_equal(protection_with(mdl, MdlMappingNoWrite), PAGE_EXECUTE_READ));
    unlock_buffer(mdl);
    assert_contains(fatal_report_of(write_through_read_only_mapping), "[protected-mapping, 0xBE]");
}

static void read_after_unlock(void)
{
    PMDL mdl = lock_user_pages(1);
    volatile char *mapped = system_address(mdl);

    MmUnlockPages(mdl);
    (void)*mapped;
}

static void read_past_mapping(void)
{
    volatile char *mapped = system_address(lock_user_pages(1));

    (void)mapped[PAGE_SIZE];
}

/* MM-38 */
TEST(an_access_outside_a_mapping_names_the_mapping)
{
    boot("default");
    const char *report = fatal_report_of(read_after_unlock);
    assert_contains(report, "where nothing is mapped now");
    assert_contains(report, "note: unmapped here");
    assert_contains(fatal_report_of(read_past_mapping), "outside the pages of a mapping");
}

static void *map_on_thread(void *mdl)
{
    return MmGetSystemAddressForMdlSafe(mdl, NormalPagePriority);
}

/* MM-53, MM-G25 */
TEST(threads_that_map_one_mdl_get_one_mapping)
{
    pthread_t threads[4];
    void *mapped;

    boot("default");
    PMDL mdl = lock_user_pages(1);

    for (size_t i = 0; i < RTL_NUMBER_OF(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, map_on_thread, mdl), 0);
    for (size_t i = 0; i < RTL_NUMBER_OF(threads); i++) {
        pthread_join(threads[i], &mapped);
        assert_ptr_equal(mapped, system_address(mdl));
    }
    unlock_buffer(mdl);
}

/* MM-33, MM-54 */
TEST(a_read_lock_allows_no_write_through_its_mapping)
{
    boot("default");
    char *buffer = user_buffer(PAGE_SIZE);
    PMDL mdl = describe(buffer, PAGE_SIZE);

    MmProbeAndLockPages(mdl, UserMode, IoReadAccess);
    PMDL part = describe_part(mdl, 5, 5);
    *buffer = 1;
    assert_int_equal(*system_address(mdl), 1);
    assert_reports("0xC4/1010", *system_address(mdl) = 2);
    assert_reports("write-to-read-locked", *system_address(part) = 3);
    assert_int_equal(buffer[0] + buffer[5], 5);
    IoFreeMdl(part);
    MmUnlockPages(mdl);

    MmProbeAndLockPages(mdl, UserMode, IoModifyAccess);
    ++*system_address(mdl);
    assert_int_equal(*buffer, 3);
    unlock_buffer(mdl);
}

/* MM-61, MM-62, MM-G17 */
TEST(the_first_cache_type_of_a_page_stays)
{
    boot("default");
    PMDL typed = MmAllocatePagesForMdlEx(address_of(0), ANYWHERE, address_of(0), 1, MmNonCached, 0);
    PMDL untyped = allocate_pages(PAGE_SIZE);
    PMDL agreeing = describe_part(untyped, 0, 1);
    PMDL differing = describe_part(untyped, 0, 1);
    char *mapped;

    assert_true(pinion_page_protection(map(typed, MmCached, 0)) & PAGE_NOCACHE);
    assert_true(pinion_page_protection(map(untyped, MmWriteCombined, 0)) & PAGE_WRITECOMBINE);
    assert_non_null(map(agreeing, MmWriteCombined, 0));
    assert_reports("cache-conflict", mapped = map(differing, MmCached, 0));
    assert_true(pinion_page_protection(mapped) & PAGE_WRITECOMBINE);
    IoFreeMdl(agreeing);
    IoFreeMdl(differing);
    free_pages(typed);
    free_pages(untyped);
}

static void read_with_no_access(void)
{
    PMDL mdl = lock_user_pages(1);
    volatile char *mapped = system_address(mdl);

    MmProtectMdlSystemAddress(mdl, PAGE_NOACCESS);
    (void)*mapped;
}

/* MM-119 */
TEST(a_mappings_protection_can_be_changed)
{
    boot("rules.executable-protection=error");
    char *buffer = user_buffer(PAGE_SIZE);
    PMDL mdl = describe(buffer, PAGE_SIZE);

    MmProbeAndLockPages(mdl, UserMode, IoReadAccess);
    assert_status(MmProtectMdlSystemAddress(mdl, PAGE_READONLY), STATUS_NOT_MAPPED_VIEW);
    char *mapped = system_address(mdl);
    assert_status(MmProtectMdlSystemAddress(mdl, PAGE_READONLY | PAGE_READWRITE),
                  STATUS_INVALID_PAGE_PROTECTION);
    assert_success(MmProtectMdlSystemAddress(mdl, PAGE_READONLY));
    assert_int_equal(pinion_page_protection(mapped), PAGE_READONLY);
    *buffer = 1;
    assert_success(MmProtectMdlSystemAddress(mdl, PAGE_READWRITE));
    ++*mapped;
    assert_int_equal(*buffer, 2);
    assert_reports("0xC4/2001", MmProtectMdlSystemAddress(mdl, PAGE_EXECUTE_READ));
    unlock_buffer(mdl);
    assert_contains(fatal_report_of(read_with_no_access), "[protected-mapping");
}

static char *map_reserved(void *range, PMDL mdl)
{
    return MmMapLockedPagesWithReservedMapping(range, TEST_TAG, mdl, MmCached);
}

/* MM-120 */
TEST(a_reserved_range_maps_when_nothing_else_can)
{
    boot("mapping_space=64K");
    char *range = MmAllocateMappingAddressEx(64 * KIB, TEST_TAG, MM_MAPPING_ADDRESS_DIVISIBLE);
    PMDL large = lock_user_pages(17);

    assert_non_null(range);
    assert_int_equal((uintptr_t)range % (64 * KIB), 0);
    assert_null(MmAllocateMappingAddress(1, TEST_TAG));
    assert_null(map_reserved(range, large));
    for (unsigned round = 0; round < 2; round++) {
        char *buffer = user_buffer(64 * KIB) + 9;
        PMDL mdl = lock_buffer(buffer, 64 * KIB - 9);

        assert_null(MmGetSystemAddressForMdlSafe(mdl, HighPagePriority));
        assert_ptr_equal(map_reserved(range, mdl), range + 9);
        fill_pattern(range + 9, 64 * KIB - 9, round);
        assert_true(has_pattern(buffer, 64 * KIB - 9, round));
        MmUnmapReservedMapping(range, TEST_TAG, mdl);
        assert_false(MmIsAddressValid(range));
        unlock_buffer(mdl);
    }
    MmFreeMappingAddress(range, TEST_TAG);
    assert_true(priority_gets(HighPagePriority, 16));
    unlock_buffer(large);
}

/* MM-121 */
TEST(a_reserved_range_takes_one_mdl_and_its_own_tag)
{
    static char global[8];

    boot("default");
    char *range = MmAllocateMappingAddress(PAGE_SIZE, TEST_TAG);
    PMDL mdl = lock_user_pages(1);
    PMDL other = lock_buffer(global, sizeof global);

    assert_reports("bad-argument", assert_null(MmAllocateMappingAddress(0, TEST_TAG)));
    assert_reports("0xDA",
                   assert_null(MmMapLockedPagesWithReservedMapping(range, 'x', mdl, MmCached)));
    assert_reports("0xDA", assert_null(map_reserved(global, mdl)));
    capture_begin();
    assert_null(map_reserved(range, other));
    assert_contains(capture_end(), "take the buffer from pinion_user_alloc or from pool");

    assert_ptr_equal(map_reserved(range, mdl), range);
    assert_reports("0xDA", assert_null(map_reserved(range, other)));
    assert_reports("0xDA", MmUnmapReservedMapping(range, TEST_TAG, other));
    assert_reports("0xDA", MmUnmapLockedPages(range, mdl));
    assert_reports("0xDA", MmFreeMappingAddress(range, TEST_TAG));
    MmUnmapReservedMapping(range, TEST_TAG, mdl);
    unlock_buffer(mdl);
    unlock_buffer(other);
    assert_reports("leak", pinion_shutdown());
}

RUN_TESTS(CASE(a_mapping_is_a_second_address_that_ends_with_the_lock),
          CASE(an_mdl_is_mapped_once_and_unmapped_by_its_address),
          CASE(mapping_needs_dispatch_level_or_below), CASE(low_priorities_fail_first),
          CASE(flags_take_rights_from_a_mapping),
          CASE(an_access_outside_a_mapping_names_the_mapping),
          CASE(threads_that_map_one_mdl_get_one_mapping),
          CASE(a_read_lock_allows_no_write_through_its_mapping),
          CASE(the_first_cache_type_of_a_page_stays), CASE(a_mappings_protection_can_be_changed),
          CASE(a_reserved_range_maps_when_nothing_else_can),
          CASE(a_reserved_range_takes_one_mdl_and_its_own_tag))
