/* An application's memory: probing it, securing it, and mapping kernel memory into it. */
#include <string.h>

#include "support/memory.h"

static char *map_at(PMDL mdl, void *requested, ULONG flags)
{
    return MmMapLockedPagesSpecifyCache(mdl, UserMode, MmCached, requested, FALSE,
                                        NormalPagePriority | flags);
}

static char *map(PMDL mdl)
{
    return map_at(mdl, NULL, 0);
}

/* MM-30, MM-58, MM-63 */
TEST(a_user_mapping_is_a_second_address_in_user_space)
{
    boot("default");
    char *pool = nonpaged(2 * PAGE_SIZE);
    PMDL mdl = describe_nonpaged(pool + 100, PAGE_SIZE);
    char *first = map(mdl);
    char *second = map(mdl);

    assert_ptr_not_equal(first, second);
    assert_int_equal(BYTE_OFFSET(first), 100);
    fill_pattern(first, PAGE_SIZE, 1);
    assert_true(has_pattern(pool + 100, PAGE_SIZE, 1) && has_pattern(second, PAGE_SIZE, 1));
    assert_ptr_equal(system_address(mdl), pool + 100);
    assert_success(RAISED_BY(ProbeForWrite(first, PAGE_SIZE, 1)));

    MmUnmapLockedPages(first, mdl);
    assert_status(RAISED_BY(*first = 1), STATUS_ACCESS_VIOLATION);
    assert_true(has_pattern(second, PAGE_SIZE, 1));
    MmUnmapLockedPages(second, mdl);
    IoFreeMdl(mdl);
    ExFreePool(pool);
}

/* MM-57, MM-58, MM-G4 */
TEST(a_user_mapping_lands_where_it_is_asked_to_or_raises)
{
    boot("default");
    PMDL mdl = allocate_pages(2 * PAGE_SIZE);
    char *address = map(mdl);

    assert_status(RAISED_BY(map_at(mdl, address, 0)), STATUS_INSUFFICIENT_RESOURCES);
    assert_status(RAISED_BY(map_at(mdl, user_buffer(MIB), 0)), STATUS_INSUFFICIENT_RESOURCES);
    assert_status(RAISED_BY(map_at(mdl, (void *)1, 0)), STATUS_INSUFFICIENT_RESOURCES);
    address[0] = 7;
    MmUnmapLockedPages(address, mdl);
    assert_ptr_equal(map_at(mdl, address + 9, 0), address);
    assert_int_equal(address[0], 7);
    MmUnmapLockedPages(address, mdl);

    pinion_fail_next(PINION_FAULT_FAIL);
    assert_status(RAISED_BY(map(mdl)), STATUS_INSUFFICIENT_RESOURCES);
    free_pages(mdl);
}

/* MM-59 */
TEST(a_user_mapping_is_never_executable_and_may_be_read_only)
{
    boot("rules.executable-mapping=error");
    PMDL mdl = allocate_pages(PAGE_SIZE);
    char *writable = map(mdl);
    char *readable = map_at(mdl, NULL, MdlMappingNoWrite);

    assert_int_equal(pinion_page_protection(writable), PAGE_READWRITE);
    assert_int_equal(pinion_page_protection(readable), PAGE_READONLY);
    *writable = 5;
    assert_status(RAISED_BY(*readable = 6), STATUS_ACCESS_VIOLATION);
    assert_status(RAISED_BY(ProbeForWrite(readable, 1, 1)), STATUS_ACCESS_VIOLATION);
    assert_null(MmSecureVirtualMemory(readable, 1, PAGE_READWRITE));
    assert_int_equal(*readable, 5);
    MmUnmapLockedPages(writable, mdl);
    MmUnmapLockedPages(readable, mdl);
    free_pages(mdl);
}

static void map_and_unmap(char *pool, size_t length)
{
    PMDL mdl = describe_nonpaged(pool, length);

    MmUnmapLockedPages(map(mdl), mdl);
    IoFreeMdl(mdl);
}

/* MM-60 */
TEST(mapped_pool_must_be_whole_pages_and_cleared)
{
    boot("default");
    char *small = nonpaged(100);
    char *odd = nonpaged(PAGE_SIZE + 1);
    char *dirty = ExAllocatePoolWithTag(NonPagedPoolNx, PAGE_SIZE, TEST_TAG);

    assert_reports("user-mapping-partial-page", map_and_unmap(small, 100));
    assert_reports("user-mapping-partial-page", map_and_unmap(odd, PAGE_SIZE + 1));
    memset(odd, 0xCD, PAGE_SIZE);
    map_and_unmap(odd, PAGE_SIZE);
    memset(dirty, 0, PAGE_SIZE / 2);
    assert_reports("user-mapping-uncleared", map_and_unmap(dirty, PAGE_SIZE / 2));
    memset(dirty, 0, PAGE_SIZE);
    map_and_unmap(dirty, PAGE_SIZE / 2);
    ExFreePool(small);
    ExFreePool(odd);
    ExFreePool(dirty);
}

/* MM-60 */
TEST(pages_must_outlast_their_user_mapping)
{
    boot("default");
    char *pool = nonpaged(PAGE_SIZE);
    PMDL mdl = describe_nonpaged(pool, PAGE_SIZE);
    char *address = map(mdl);

    assert_reports("freed-while-user-mapped", ExFreePool(pool));
    MmUnmapLockedPages(address, mdl);
    IoFreeMdl(mdl);

    mdl = lock_buffer(user_buffer(PAGE_SIZE), PAGE_SIZE);
    address = map(mdl);
    assert_reports("freed-while-user-mapped", MmUnlockPages(mdl));
    MmUnmapLockedPages(address, mdl);
    assert_reports("0xC4/B3", RAISED_BY(map(mdl)));
    IoFreeMdl(mdl);

    mdl = allocate_pages(PAGE_SIZE);
    map(mdl);
    assert_reports("freed-while-user-mapped", free_pages(mdl));
    assert_reports("leak", pinion_shutdown());
}

struct mapped {
    char *address;
    PMDL mdl;
};

static VOID unmap_for_system(PVOID context)
{
    const struct mapped *mapped = context;

    MmUnmapLockedPages(mapped->address, mapped->mdl);
}

/* MM-G27 */
TEST(a_user_mapping_outlives_its_mdl)
{
    boot("default");
    char *pool = nonpaged(PAGE_SIZE);
    PMDL first = describe_nonpaged(pool, PAGE_SIZE);
    PMDL second = describe_nonpaged(pool, PAGE_SIZE);
    char *address = map(first);

    IoFreeMdl(first);
    *address = 1;
    assert_int_equal(*pool, 1);
    MmUnmapLockedPages(address, second);
    assert_status(RAISED_BY(*address = 2), STATUS_ACCESS_VIOLATION);
    IoFreeMdl(second);
    ExFreePool(pool);
}

/* MM-63, MM-108 */
TEST(unmapping_needs_the_address_the_process_and_a_low_irql)
{
    boot("default");
    PMDL mdl = allocate_pages(2 * PAGE_SIZE);
    PMDL other = allocate_pages(2 * PAGE_SIZE);
    char *address = map(mdl);

    assert_reports("0xC4/B9", MmUnmapLockedPages(address + PAGE_SIZE, mdl));
    assert_reports("0xC4/B9", MmUnmapLockedPages(address, other));
    assert_reports("0xC4/B9", MmUnmapLockedPages(user_buffer(1), mdl));
    AT_IRQL(APC_LEVEL, MmUnmapLockedPages(address, mdl));
    assert_reports("unmap-bad-user-address", MmUnmapLockedPages(address, mdl));

    AT_IRQL(APC_LEVEL, address = map(mdl));
    assert_reports("0xC4/7A", AT_IRQL(DISPATCH_LEVEL, MmUnmapLockedPages(address, mdl)));
    assert_reports("0xC4/77", AT_IRQL(DISPATCH_LEVEL, address = map(mdl)));
    assert_reports("wrong-process",
                   run_as_driver(unmap_for_system, &(struct mapped){address, mdl}));
    free_pages(mdl);
    free_pages(other);
}

TEST(borrowed_memory_keeps_its_address_in_each_mapping)
{
    static char global[3 * PAGE_SIZE];

    boot("default");
    PMDL mdl = lock_buffer(global, sizeof global);

    assert_ptr_equal(map(mdl), global);
    assert_ptr_equal(map(mdl), global);
    assert_ptr_equal(system_address(mdl), global);
    assert_status(RAISED_BY(map_at(mdl, global + PAGE_SIZE, 0)), STATUS_INSUFFICIENT_RESOURCES);
    run_as_driver(unmap_for_system, &(struct mapped){global, mdl});
    assert_false(mdl->MdlFlags & MDL_MAPPED_TO_SYSTEM_VA);
    MmUnmapLockedPages(global, mdl);
    MmUnmapLockedPages(global, mdl);
    assert_reports("0xC4/B9", MmUnmapLockedPages(global, mdl));
    unlock_buffer(mdl);
}

/* MM-111, MM-112 */
TEST(probes_check_the_range_and_its_alignment)
{
    static const char constant[] = "read-only";
    char local[8] __attribute__((aligned(8)));

    boot("default");
    char *user = user_buffer(PAGE_SIZE);
    char *pool = nonpaged(8);

    assert_success(
        RAISED_BY(ProbeForRead(user, PAGE_SIZE, 16); ProbeForWrite(user, PAGE_SIZE, 16)));
    assert_success(RAISED_BY(ProbeForWrite(local, sizeof local, 8)));
    assert_success(RAISED_BY(ProbeForRead(pool + 1, 0, 8); ProbeForWrite(pool + 1, 0, 8)));
    assert_status(RAISED_BY(ProbeForRead(user + 2, 4, 4)), STATUS_DATATYPE_MISALIGNMENT);
    assert_status(RAISED_BY(ProbeForRead(pool, 8, 1)), STATUS_ACCESS_VIOLATION);
    assert_status(RAISED_BY(ProbeForRead(user, SIZE_MAX, 1)), STATUS_ACCESS_VIOLATION);
    assert_status(RAISED_BY(ProbeForRead(user, SIZE_MAX / 2, 1)), STATUS_ACCESS_VIOLATION);

    assert_success(RAISED_BY(ProbeForRead(NULL, 1, 1); ProbeForRead(user, PAGE_SIZE + 1, 1)));
    assert_status(RAISED_BY(ProbeForWrite(NULL, 1, 1)), STATUS_ACCESS_VIOLATION);
    assert_status(RAISED_BY(ProbeForWrite(user, PAGE_SIZE + 1, 1)), STATUS_ACCESS_VIOLATION);
    assert_status(RAISED_BY(ProbeForWrite((char *)constant, 1, 1)), STATUS_ACCESS_VIOLATION);
    assert_status(RAISED_BY(user[PAGE_SIZE] = 1), STATUS_ACCESS_VIOLATION);

    assert_reports("bad-argument", ProbeForRead(user, 1, 3));
    assert_reports("irql-too-high", AT_IRQL(DISPATCH_LEVEL, ProbeForRead(user, 1, 1)));
    ExFreePool(pool);
}

static VOID probe_unguarded(PVOID buffer)
{
    ProbeForRead(buffer, 1, 1);
}

static VOID probe_guarded(PVOID buffer)
{
    RAISED_BY(probe_unguarded(buffer));
}

static VOID probe_own_stack(PVOID status)
{
    char local = 0;

    *(NTSTATUS *)status = RAISED_BY(ProbeForRead(&local, 1, 1));
}

/* MM-111, MM-113 */
TEST(a_driver_probes_in_a_try_block_and_its_stack_is_not_user_memory)
{
    NTSTATUS status = STATUS_SUCCESS;

    boot("default");
    run_as_driver(probe_guarded, user_buffer(1));
    assert_reports("probe-outside-try", run_as_driver(probe_unguarded, user_buffer(1)));
    run_as_driver(probe_own_stack, &status);
    assert_status(status, STATUS_ACCESS_VIOLATION);
}

/* MM-114, SAN-9 */
TEST(a_secured_buffer_cannot_be_freed)
{
    boot("default");
    char *buffer = user_buffer(3 * PAGE_SIZE);
    HANDLE first = MmSecureVirtualMemory(buffer + PAGE_SIZE, 1, PAGE_READONLY);
    HANDLE second = MmSecureVirtualMemory(buffer, 3 * PAGE_SIZE, PAGE_READWRITE);

    assert_null(MmSecureVirtualMemoryEx(buffer, 1, PAGE_READONLY, MM_SECURE_EXCLUSIVE));
    MmUnsecureVirtualMemory(second);
    assert_false(pinion_user_free(buffer));
    MmUnsecureVirtualMemory(first);
    assert_reports("stale-object", MmUnsecureVirtualMemory(first));
    assert_reports("bad-pointer", MmUnsecureVirtualMemory(NULL));
    MmUnsecureVirtualMemory(MmSecureVirtualMemoryEx(buffer, 1, PAGE_READONLY, MM_SECURE_EXCLUSIVE));
    assert_true(pinion_user_free(buffer));
}

/* MM-114 */
TEST(only_accessible_user_memory_can_be_secured)
{
    static const char constant[] = "read-only";

    boot("default");
    char *buffer = user_buffer(PAGE_SIZE);
    char *pool = nonpaged(1);

    assert_null(MmSecureVirtualMemory(pool, 1, PAGE_READONLY));
    assert_null(MmSecureVirtualMemory(buffer, PAGE_SIZE + 1, PAGE_READONLY));
    assert_null(MmSecureVirtualMemory(buffer, 0, PAGE_READONLY));
    assert_null(MmSecureVirtualMemory((char *)constant, 1, PAGE_READWRITE));
    MmUnsecureVirtualMemory(MmSecureVirtualMemory((char *)constant, 1, PAGE_READONLY));
    assert_reports("bad-argument", assert_null(MmSecureVirtualMemory(buffer, 1, PAGE_NOACCESS)));
    pinion_fail_next(PINION_FAULT_FAIL);
    assert_null(MmSecureVirtualMemory(buffer, 1, PAGE_READONLY));
    assert_true(pinion_user_free(buffer));
    ExFreePool(pool);
}

/* MM-115, SAN-10 */
TEST(a_process_that_ends_unsecures_its_memory)
{
    boot("default");
    char *buffer = user_buffer(PAGE_SIZE);
    HANDLE handle = MmSecureVirtualMemory(buffer, 1, PAGE_READONLY);

    assert_reports("wrong-process", run_as_driver(MmUnsecureVirtualMemory, handle));
    handle = MmSecureVirtualMemory(buffer, 1, PAGE_READONLY);
    assert_non_null(MmSecureVirtualMemory(buffer, 1, PAGE_READONLY));
    assert_success(pinion_restart_process());
    assert_true(pinion_user_free(buffer));
    assert_reports("wrong-process", MmUnsecureVirtualMemory(handle));
}

RUN_TESTS(CASE(a_user_mapping_is_a_second_address_in_user_space),
          CASE(a_user_mapping_lands_where_it_is_asked_to_or_raises),
          CASE(a_user_mapping_is_never_executable_and_may_be_read_only),
          CASE(mapped_pool_must_be_whole_pages_and_cleared),
          CASE(pages_must_outlast_their_user_mapping), CASE(a_user_mapping_outlives_its_mdl),
          CASE(unmapping_needs_the_address_the_process_and_a_low_irql),
          CASE(borrowed_memory_keeps_its_address_in_each_mapping),
          CASE(probes_check_the_range_and_its_alignment),
          CASE(a_driver_probes_in_a_try_block_and_its_stack_is_not_user_memory),
          CASE(a_secured_buffer_cannot_be_freed), CASE(only_accessible_user_memory_can_be_secured),
          CASE(a_process_that_ends_unsecures_its_memory))
