/* Describing a buffer with an MDL, and locking its pages. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "support/memory.h"

struct small_mdl {
    MDL mdl;
    PFN_NUMBER frames[4];
};

static void assert_frames_are_the_buffers(PMDL mdl)
{
    char *start = MmGetMdlVirtualAddress(mdl);

    assert_int_equal(page_at(mdl, 0) + MmGetMdlByteOffset(mdl), physical(start));
    for (size_t i = 1; i < page_count(mdl); i++)
        assert_int_equal(page_at(mdl, i), physical((char *)MmGetMdlBaseVa(mdl) + i * PAGE_SIZE));
}

/* MM-19, MM-20, MM-21, MM-28, MM-107 */
TEST(initialising_fills_in_only_the_header)
{
    struct small_mdl storage;
    char *address = (char *)0x7000FFF;

    boot("default");
    memset(&storage, 0xEE, sizeof storage);
    MmInitializeMdl(&storage.mdl, address, PAGE_SIZE + 2);
    KIRQL irql = KfRaiseIrql(HIGH_LEVEL);
    assert_int_equal(MmSizeOfMdl(address, 1), sizeof(MDL) + 8);
    assert_int_equal(MmSizeOfMdl(address, 2), sizeof(MDL) + 16);
    assert_ptr_equal(MmGetMdlBaseVa(&storage.mdl), 0x7000000);
    assert_ptr_equal(MmGetMdlVirtualAddress(&storage.mdl), address);
    assert_int_equal(MmGetMdlByteOffset(&storage.mdl), 0xFFF);
    assert_int_equal(MmGetMdlByteCount(&storage.mdl), PAGE_SIZE + 2);
    assert_ptr_equal(MmGetMdlPfnArray(&storage.mdl), storage.frames);
    assert_int_not_equal(physical(&storage), 0);
    KeLowerIrql(irql);
    assert_null(storage.mdl.Next);
    assert_int_equal(storage.mdl.MdlFlags, 0);
    assert_int_equal(storage.mdl.Size, sizeof(MDL) + 24);
    assert_true(is_filled_with(storage.frames, sizeof storage.frames, 0xEE));

    PMDL allocated = describe(address, 2);
    assert_true(is_filled_with(allocated + 1, 16, 0xCD));
    IoFreeMdl(allocated);
}

/* MM-19 */
TEST(an_mdls_storage_is_nonpaged_and_large_enough)
{
    boot("default");
    char *buffer = nonpaged(2 * PAGE_SIZE);
    PMDL pageable = (PMDL)paged(MmSizeOfMdl(buffer, 1));
    PMDL mdl = (PMDL)nonpaged(MmSizeOfMdl(buffer, PAGE_SIZE));

    assert_reports("mdl-pageable", MmInitializeMdl(pageable, buffer, 1));
    MmInitializeMdl(mdl, buffer + 1, PAGE_SIZE);
    assert_reports("mdl-too-small", MmBuildMdlForNonPagedPool(mdl));
    assert_reports("mdl-too-small", MmProbeAndLockPages(mdl, KernelMode, IoReadAccess));
    MmInitializeMdl(mdl, buffer, PAGE_SIZE);
    MmProbeAndLockPages(mdl, KernelMode, IoReadAccess);
    assert_reports("mdl-freed-locked", ExFreePool(mdl));
    MmUnlockPages(mdl);
    ExFreePool(mdl);
    ExFreePool(pageable);
    ExFreePool(buffer);
}

/* MM-22, MM-23, MM-G23 */
TEST(allocating_an_mdl_has_limits)
{
    boot("default");
    IoFreeMdl(describe(NULL, FOUR_GIB - PAGE_SIZE));
    assert_null(IoAllocateMdl(NULL, FOUR_GIB - PAGE_SIZE + 1, FALSE, FALSE, NULL));
    pinion_fail_next(PINION_FAULT_FAIL);
    assert_null(IoAllocateMdl(NULL, 1, FALSE, FALSE, NULL));
    assert_reports("bad-argument", IoFreeMdl(IoAllocateMdl(NULL, 1, TRUE, FALSE, NULL)));
    IoFreeMdl(IoAllocateMdl(NULL, 1, FALSE, TRUE, NULL));

    boot("rules.mdl-charge-quota=error");
    IoFreeMdl(describe(NULL, 1));
    assert_reports("mdl-charge-quota", IoFreeMdl(IoAllocateMdl(NULL, 1, FALSE, TRUE, NULL)));
}

/* MM-G7 */
TEST(the_size_field_wraps_and_nothing_depends_on_it)
{
    const size_t length = 8192 * PAGE_SIZE;

    boot("default");
    PMDL mdl = lock_buffer(user_buffer(length), length);
    PMDL part = describe_part(mdl, 0, length);

    assert_int_equal(mdl->Size, sizeof(MDL));
    assert_frames_are_the_buffers(part);
    IoFreeMdl(part);
    unlock_buffer(mdl);
}

/* MM-25, MM-27, MM-G8, MM-G20 */
TEST(freeing_an_mdl_frees_only_that_one_and_only_if_it_is_unlocked)
{
    boot("default");
    char *buffer = user_buffer(PAGE_SIZE);
    PMDL first = describe(buffer, 1);
    PMDL second = first->Next = lock_buffer(buffer + 1, 1);

    IoFreeMdl(first);
    assert_reports("pool-double-free", IoFreeMdl(first));
    assert_reports("stale-object", MmProbeAndLockPages(first, UserMode, IoReadAccess));
    assert_reports("bad-pointer", IoFreeMdl(NULL));
    assert_reports("mdl-freed-locked", IoFreeMdl(second));
    system_address(second);
    assert_reports("0xC4/B8", IoFreeMdl(second));
    assert_reports("mdl-freed-locked", MmInitializeMdl(second, buffer, 1));
    IoFreeMdl(second);
}

/* MM-29, MM-30, MM-31 */
TEST(a_nonpaged_mdl_has_its_frames_and_address_and_no_lock)
{
    boot("default");
    char *buffer = nonpaged(3 * PAGE_SIZE);
    PMDL mdl = describe_nonpaged(buffer + 10, 2 * PAGE_SIZE);

    assert_frames_are_the_buffers(mdl);
    assert_ptr_equal(system_address(mdl), buffer + 10);
    assert_reports("0xC4/B0", MmProbeAndLockPages(mdl, KernelMode, IoReadAccess));
    assert_reports("0xC4/7D", MmUnlockPages(mdl));
    assert_reports("0xC4/B2", assert_null(MmMapLockedPagesSpecifyCache(
                                  mdl, KernelMode, MmCached, NULL, FALSE, NormalPagePriority)));
    assert_reports("0xC4/B6", MmUnmapLockedPages(buffer + 10, mdl));
    IoFreeMdl(mdl);
    ExFreePool(buffer);
}

static VOID build_over_stack(PVOID mdl)
{
    char local[16];

    MmInitializeMdl(mdl, local, sizeof local);
    MmBuildMdlForNonPagedPool(mdl);
}

/* MM-29 */
TEST(a_nonpaged_mdl_needs_memory_that_stays)
{
    static char global[16];
    struct small_mdl storage;

    boot("default");
    char *pageable = paged(PAGE_SIZE);
    char *freed = nonpaged(8);

    IoFreeMdl(describe_nonpaged(global, sizeof global));
    assert_reports("0xC4/140", run_as_driver(build_over_stack, &storage));
    assert_reports("0xC4/7F", IoFreeMdl(describe_nonpaged(pageable, 8)));
    assert_reports("mdl-not-nonpaged", IoFreeMdl(describe_nonpaged(user_buffer(8), 8)));
    ExFreePool(freed);
    assert_reports("stale-object", IoFreeMdl(describe_nonpaged(freed, 8)));

    PMDL lock = lock_buffer(pageable, PAGE_SIZE);
    IoFreeMdl(describe_nonpaged(pageable, 8));
    IoFreeMdl(describe_nonpaged(system_address(lock), 8));
    unlock_buffer(lock);
    ExFreePool(pageable);
}

/* The device writes through the frames, and the bytes arrive in the buffer. */
static void lock_and_transfer(char *buffer, size_t length, KPROCESSOR_MODE mode)
{
    PMDL mdl = describe(buffer, length);
    char *source = malloc(length);

    fill_pattern(source, length, 3);
    MmProbeAndLockPages(mdl, mode, IoWriteAccess);
    assert_frames_are_the_buffers(mdl);
    for (size_t done = 0, page = 0; done < length; page++) {
        size_t offset = BYTE_OFFSET(buffer + done);
        size_t part = min(length - done, PAGE_SIZE - offset);

        assert_success(pinion_dma_write(
            pinion_device(NULL), address_of(page_at(mdl, page) + offset), source + done, part));
        done += part;
    }
    assert_true(has_pattern(buffer, length, 3));
    assert_true(has_pattern(system_address(mdl), length, 3));

    uint64_t first = page_at(mdl, 0) + MmGetMdlByteOffset(mdl);
    unlock_buffer(mdl);
    assert_false(is_pinned(first));
    free(source);
}

/* MM-32, MM-39 */
TEST(stack_heap_global_and_owned_memory_can_all_be_locked)
{
    enum {
        LENGTH = 3 * PAGE_SIZE
    };
    static char global[LENGTH];
    char local[LENGTH];
    char *heap = malloc(LENGTH);

    boot("default");
    char *pool = paged(LENGTH);
    for (MODE mode = KernelMode; mode <= UserMode; mode++) {
        lock_and_transfer(global + 1, LENGTH - 1, mode);
        lock_and_transfer(local + 1, LENGTH - 1, mode);
        lock_and_transfer(heap + 1, LENGTH - 1, mode);
        lock_and_transfer(user_buffer(LENGTH) + 1, LENGTH - 1, mode);
    }
    lock_and_transfer(pool + 1, LENGTH - 1, KernelMode);
    ExFreePool(pool);
    free(heap);
}

static NTSTATUS try_lock(const void *buffer, size_t length, KPROCESSOR_MODE mode,
                         LOCK_OPERATION operation)
{
    PMDL mdl = describe((void *)buffer, length);
    NTSTATUS status = RAISED_BY(MmProbeAndLockPages(mdl, mode, operation));

    if (mdl->MdlFlags & MDL_PAGES_LOCKED)
        MmUnlockPages(mdl);
    IoFreeMdl(mdl);
    return status;
}

/* MM-33, MM-34, MM-G12 */
TEST(a_probe_checks_access_and_a_failure_leaves_nothing_locked)
{
    static const char constant[] = "read-only";

    boot("default");
    char *user = user_buffer(PAGE_SIZE);
    char *pool = nonpaged(8);
    char *half = mmap(NULL, 2 * PAGE_SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    mprotect(half, PAGE_SIZE, PROT_READ | PROT_WRITE);
    assert_success(try_lock(constant, 4, UserMode, IoReadAccess));
    assert_status(try_lock(constant, 4, UserMode, IoWriteAccess), STATUS_ACCESS_VIOLATION);
    assert_status(try_lock(constant, 4, KernelMode, IoModifyAccess), STATUS_ACCESS_VIOLATION);
    assert_success(try_lock(half, PAGE_SIZE, UserMode, IoModifyAccess));
    assert_status(try_lock(half, PAGE_SIZE + 1, UserMode, IoReadAccess), STATUS_ACCESS_VIOLATION);
    assert_status(try_lock(user, PAGE_SIZE + 1, UserMode, IoReadAccess), STATUS_ACCESS_VIOLATION);
    assert_false(is_pinned(physical(user)));
    assert_status(try_lock(NULL, 1, KernelMode, IoReadAccess), STATUS_ACCESS_VIOLATION);
    assert_status(try_lock(pool, 8, UserMode, IoReadAccess), STATUS_ACCESS_VIOLATION);

    PMDL mdl = describe(user, 1);
    pinion_fail_next(PINION_FAULT_FAIL);
    assert_status(RAISED_BY(MmProbeAndLockPages(mdl, UserMode, IoReadAccess)),
                  STATUS_INSUFFICIENT_RESOURCES);
    assert_reports("0xC4/7C", MmUnlockPages(mdl));
    assert_reports("bad-argument", MmProbeAndLockPages(mdl, UserMode, 3));
    MmInitializeMdl(mdl, NULL, 1);
    assert_status(RAISED_BY(MmProbeAndLockPages(mdl, UserMode, IoReadAccess)),
                  STATUS_ACCESS_VIOLATION);
    IoFreeMdl(mdl);
    ExFreePool(pool);
    munmap(half, 2 * PAGE_SIZE);
}

static VOID lock_own_stack(PVOID statuses)
{
    char local[16];

    for (MODE mode = KernelMode; mode <= UserMode; mode++) {
        struct small_mdl storage;

        MmInitializeMdl(&storage.mdl, local, sizeof local);
        ((NTSTATUS *)statuses)[mode] = RAISED_BY(
            MmProbeAndLockPages(&storage.mdl, mode, IoWriteAccess); MmUnlockPages(&storage.mdl));
    }
}

/* MM-G12 */
TEST(a_drivers_stack_is_kernel_memory)
{
    NTSTATUS statuses[2];

    boot("default");
    run_as_driver(lock_own_stack, statuses);
    assert_success(statuses[KernelMode]);
    assert_status(statuses[UserMode], STATUS_ACCESS_VIOLATION);
}

/* MM-35, MM-39 */
TEST(each_lock_has_one_unlock)
{
    boot("default");
    char *buffer = user_buffer(PAGE_SIZE);
    PMDL mdl = lock_buffer(buffer, PAGE_SIZE);
    PMDL part = describe_part(mdl, 1, 1);

    assert_reports("0xC4/B0", MmProbeAndLockPages(mdl, UserMode, IoReadAccess));
    assert_reports("probe-wrong-mdl", MmProbeAndLockPages(part, UserMode, IoReadAccess));
    assert_reports("0xC4/B4", MmUnlockPages(part));
    IoFreeMdl(part);
    MmUnlockPages(mdl);
    assert_int_equal(pinion_physical_node(address_of(page_at(mdl, 0))), -1);
    assert_reports("0x76/01", MmUnlockPages(mdl));

    MmProbeAndLockPages(mdl, UserMode, IoReadAccess);
    system_address(mdl);
    pinion_shutdown();
    assert_finding("0xCB");
    assert_finding("pool-leak");
}

/* MM-36, MM-37 */
TEST(pages_stay_until_the_last_lock_ends_even_if_their_addresses_go)
{
    boot("default");
    char *buffer = user_buffer(PAGE_SIZE);
    PMDL first = lock_buffer(buffer, PAGE_SIZE);
    PMDL second = lock_buffer(buffer, PAGE_SIZE);
    uint64_t page = page_at(first, 0);

    fill_pattern(buffer, PAGE_SIZE, 4);
    assert_int_equal(page_at(second, 0), page);
    unlock_buffer(first);
    assert_true(pinion_user_free(buffer));
    assert_status(RAISED_BY(*buffer = 0), STATUS_ACCESS_VIOLATION);
    for (int i = 0; i < 1100; i++) {
        char *other = user_buffer(PAGE_SIZE);

        *other = 0;
        pinion_user_free(other);
    }
    assert_true(is_pinned(page));
    assert_true(has_pattern(system_address(second), PAGE_SIZE, 4));
    unlock_buffer(second);
    assert_false(is_pinned(page));
}

/* MM-G20 */
TEST(freeing_locked_bytes_is_reported_but_not_their_neighbours)
{
    boot("default");
    char *block = paged(64);
    char *neighbour = paged(64);
    PMDL mdl = lock_buffer(block + 63, 1);

    assert_ptr_equal(PAGE_ALIGN(block), PAGE_ALIGN(neighbour));
    ExFreePool(neighbour);
    capture_begin();
    assert_reports("0x4E/9A", ExFreePool(block));
    assert_contains(capture_end(), "note: locked here");
    unlock_buffer(mdl);
}

/* MM-108, MM-110 */
TEST(pageable_memory_is_locked_below_dispatch_level)
{
    boot("default");
    char *pool = nonpaged(8);
    PMDL resident = describe(pool, 8);
    PMDL pageable = describe(user_buffer(8), 8);

    AT_IRQL(DISPATCH_LEVEL, MmProbeAndLockPages(resident, KernelMode, IoReadAccess));
    AT_IRQL(APC_LEVEL, MmProbeAndLockPages(pageable, UserMode, IoReadAccess));
    AT_IRQL(DISPATCH_LEVEL, MmUnlockPages(pageable));
    assert_reports("0xC4/78", AT_IRQL(DEVICE_LEVEL, MmUnlockPages(resident)));
    assert_reports("0xC4/70",
                   AT_IRQL(DEVICE_LEVEL, MmProbeAndLockPages(resident, KernelMode, IoReadAccess)));
    assert_reports("0xC4/70",
                   AT_IRQL(DISPATCH_LEVEL, MmProbeAndLockPages(pageable, UserMode, IoReadAccess)));
    AT_IRQL(DISPATCH_LEVEL, unlock_buffer(resident); unlock_buffer(pageable);
            IoFreeMdl(describe_nonpaged(pool, 8)));
    assert_reports("irql-too-high", AT_IRQL(DEVICE_LEVEL, resident = describe(pool, 8)));
    assert_reports("irql-too-high", AT_IRQL(DEVICE_LEVEL, IoFreeMdl(resident)));
    ExFreePool(pool);
}

TEST(a_driver_may_fill_in_the_frames_itself)
{
    struct small_mdl storage;

    boot("default");
    char *pool = nonpaged(2 * PAGE_SIZE);

    pool[PAGE_SIZE] = 9;
    MmInitializeMdl(&storage.mdl, NULL, 2 * PAGE_SIZE);
    storage.mdl.MdlFlags = MDL_PAGES_LOCKED;
    storage.frames[0] = physical(pool + PAGE_SIZE) / PAGE_SIZE;
    storage.frames[1] = physical(pool);
    assert_reports("0xC4/89",
                   assert_null(MmGetSystemAddressForMdlSafe(&storage.mdl, NormalPagePriority)));
    storage.frames[1] /= PAGE_SIZE;

    char *swapped = system_address(&storage.mdl);
    swapped[PAGE_SIZE] = 8;
    assert_int_equal(swapped[0], 9);
    assert_int_equal(pool[0], 8);
    MmUnmapLockedPages(swapped, &storage.mdl);
    ExFreePool(pool);
}

RUN_TESTS(CASE(initialising_fills_in_only_the_header),
          CASE(an_mdls_storage_is_nonpaged_and_large_enough), CASE(allocating_an_mdl_has_limits),
          CASE(the_size_field_wraps_and_nothing_depends_on_it),
          CASE(freeing_an_mdl_frees_only_that_one_and_only_if_it_is_unlocked),
          CASE(a_nonpaged_mdl_has_its_frames_and_address_and_no_lock),
          CASE(a_nonpaged_mdl_needs_memory_that_stays),
          CASE(stack_heap_global_and_owned_memory_can_all_be_locked),
          CASE(a_probe_checks_access_and_a_failure_leaves_nothing_locked),
          CASE(a_drivers_stack_is_kernel_memory), CASE(each_lock_has_one_unlock),
          CASE(pages_stay_until_the_last_lock_ends_even_if_their_addresses_go),
          CASE(freeing_locked_bytes_is_reported_but_not_their_neighbours),
          CASE(pageable_memory_is_locked_below_dispatch_level),
          CASE(a_driver_may_fill_in_the_frames_itself))
