/* MmAllocatePagesForMdl and its forms. */
#include <string.h>

#include "support/memory.h"

#define CHUNKS MM_ALLOCATE_REQUIRE_CONTIGUOUS_CHUNKS

static PMDL between(uint64_t low, uint64_t high, uint64_t skip, size_t length, ULONG flags)
{
    return MmAllocatePagesForMdlEx(address_of(low), address_of(high), address_of(skip), length,
                                   MmCached, flags);
}

static PMDL anywhere(size_t length, ULONG flags)
{
    return between(0, MAXULONG64, 0, length, flags);
}

static PMDL on_node(ULONG node, size_t length, ULONG flags)
{
    return MmAllocateNodePagesForMdlEx(address_of(0), ANYWHERE, address_of(0), length, MmCached,
                                       node, flags);
}

/* Frees the result, and returns how many bytes it had. */
static size_t size_of(PMDL mdl)
{
    size_t size = mdl ? MmGetMdlByteCount(mdl) : 0;

    if (mdl)
        free_pages(mdl);
    return size;
}

static size_t count_runs(PMDL mdl)
{
    size_t runs = 1;

    for (size_t i = 1; i < page_count(mdl); i++)
        runs += page_at(mdl, i) != page_at(mdl, i - 1) + PAGE_SIZE;
    return runs;
}

static size_t count_on_node(PMDL mdl, int node)
{
    size_t count = 0;

    for (size_t i = 0; i < page_count(mdl); i++)
        count += pinion_physical_node(address_of(page_at(mdl, i))) == node;
    return count;
}

/* MM-64, MM-68, MM-72, MM-79, MM-81, MM-G3, MM-G15, MM-G16 */
TEST(pages_come_zeroed_scattered_and_unmapped)
{
    const size_t length = 16 * PAGE_SIZE - 5;

    boot("default");
    PMDL mdls[] = {allocate_pages(length), anywhere(length, MM_ALLOCATE_PREFER_CONTIGUOUS),
                   on_node(0, length, MM_ALLOCATE_TRIM_IF_NECESSARY),
                   anywhere(length, MM_DONT_ZERO_ALLOCATION)};

    for (size_t i = 0; i < RTL_NUMBER_OF(mdls); i++) {
        assert_int_equal(MmGetMdlByteCount(mdls[i]), length);
        assert_null(MmGetMdlVirtualAddress(mdls[i]));
        assert_int_equal(mdls[i]->MdlFlags, MDL_PAGES_LOCKED);
        assert_int_equal(count_runs(mdls[i]), 16);
        assert_true(is_pinned(page_at(mdls[i], 15)));

        char *mapped = system_address(mdls[i]);
        assert_true(is_filled_with(mapped, length, i == 3 ? 0xCD : 0));
        free_pages(mdls[i]);
        assert_false(MmIsAddressValid(mapped));
    }
}

/* MM-65, MM-66, MM-G14 */
TEST(the_search_slides_from_range_to_range)
{
    const uint64_t low = 5 * GIB;

    boot("ram=6G");
    assert_int_equal(size_of(between(low, low + 4 * PAGE_SIZE - 1, 0, MIB, 0)), 4 * PAGE_SIZE);
    assert_int_equal(size_of(between(low + 1, low + 4 * PAGE_SIZE - 2, 0, MIB, 0)), 2 * PAGE_SIZE);
    assert_null(between(3 * GIB, FOUR_GIB - 1, 0, MIB, 0));

    PMDL mdl = between(low, low + 2 * PAGE_SIZE - 1, MIB, 8 * PAGE_SIZE, 0);
    assert_int_equal(page_count(mdl), 8);
    for (size_t i = 0; i < 8; i++)
        assert_in_range(page_at(mdl, i), low + i / 2 * MIB, low + i / 2 * MIB + PAGE_SIZE);
    free_pages(mdl);

    assert_int_equal(size_of(between(low, low + PAGE_SIZE - 1, GIB, MIB, 0)), 3 * PAGE_SIZE);
    assert_int_equal(size_of(between(3 * GIB, FOUR_GIB - 1, GIB, MIB, 0)), MIB);
    assert_reports("bad-argument", assert_null(between(0, low, 100, MIB, 0)));
    assert_reports("bad-argument", assert_null(between(low, 0, 0, MIB, 0)));
    assert_reports("bad-argument", assert_null(anywhere(0, 0)));
    assert_reports("bad-argument", assert_null(anywhere(1, 0x8000)));
}

/* MM-66, MM-70 */
TEST(a_result_may_be_short_unless_all_is_required)
{
    boot("ram=64M");
    assert_in_range(size_of(anywhere(GIB, 0)), 63 * MIB, 64 * MIB);
    assert_null(anywhere(64 * MIB, MM_ALLOCATE_FULLY_REQUIRED));
    assert_int_equal(size_of(anywhere(63 * MIB, MM_ALLOCATE_FULLY_REQUIRED)), 63 * MIB);

    pinion_fail_next(PINION_FAULT_SHORT);
    assert_int_equal(size_of(anywhere(MIB, MM_ALLOCATE_FULLY_REQUIRED)), MIB);
    assert_int_equal(size_of(anywhere(MIB, 0)), MIB / 2);
    pinion_fail_next(PINION_FAULT_FAIL);
    assert_null(anywhere(MIB, 0));
}

/* MM-67 */
TEST(one_call_gives_less_than_four_gibibytes)
{
    boot("verify=off");
    assert_int_equal(size_of(anywhere(SIZE_MAX, 0)), FOUR_GIB - PAGE_SIZE);
}

/* MM-69, MM-78 */
TEST(pages_come_from_the_ideal_node_and_then_from_others)
{
    boot("numa,first_node_free=1M");
    run_on_node(1);
    PMDL local = anywhere(2 * MIB, MM_ALLOCATE_FROM_LOCAL_NODE_ONLY);
    PMDL spilled = on_node(0, 2 * MIB, 0);

    assert_int_equal(count_on_node(local, 1), 512);
    assert_int_equal(count_on_node(spilled, 0), 256);
    assert_int_equal(count_on_node(spilled, 1), 256);
    assert_null(on_node(0, 1, MM_ALLOCATE_FROM_LOCAL_NODE_ONLY));
    free_pages(local);
    free_pages(spilled);
    assert_int_equal(size_of(on_node(0, 2 * MIB, MM_ALLOCATE_FROM_LOCAL_NODE_ONLY)), MIB);
    assert_reports("bad-argument", assert_null(on_node(2, 1, 0)));

    run_on_node(0);
    assert_in_range(size_of(anywhere(2 * MIB, MM_ALLOCATE_FROM_LOCAL_NODE_ONLY)), 1, MIB);
}

/* MM-73, MM-74, MM-75 */
TEST(chunks_are_whole_contiguous_and_aligned)
{
    const uint64_t low = 5 * GIB;

    boot("default");
    PMDL run = anywhere(5 * PAGE_SIZE, CHUNKS);
    PMDL chunks = between(low + PAGE_SIZE, low + 256 * KIB - 1, 64 * KIB, MIB, CHUNKS);

    assert_int_equal(page_count(run), 5);
    assert_int_equal(count_runs(run), 1);
    assert_int_equal(MmGetMdlByteCount(chunks), 192 * KIB);
    for (size_t i = 0; i < page_count(chunks); i++) {
        assert_int_equal(page_at(chunks, i) % (64 * KIB), i % 16 * PAGE_SIZE);
        assert_int_equal(page_at(chunks, i) / (64 * KIB), page_at(chunks, i - i % 16) / (64 * KIB));
    }
    free_pages(run);
    free_pages(chunks);
    assert_null(between(low, low + MIB - 2, 0, MIB, CHUNKS));
    assert_int_equal(size_of(between(low + PAGE_SIZE, low + PAGE_SIZE + MIB - 1, 0, MIB, CHUNKS)),
                     MIB);
    assert_reports("bad-argument", assert_null(between(0, low, 12 * KIB, 24 * KIB, CHUNKS)));
    assert_reports("bad-argument", assert_null(between(0, low, 16 * KIB, 24 * KIB, CHUNKS)));
    assert_reports("bad-argument", assert_null(between(0, low, 512, 24 * KIB, CHUNKS)));
}

/* MM-76, MM-G16 */
TEST(large_pages_are_chunks_that_a_fragmented_machine_lacks)
{
    const ULONG large = MM_ALLOCATE_FAST_LARGE_PAGES;

    boot("default");
    assert_int_equal(size_of(between(0, MAXULONG64, 2 * MIB, 4 * MIB, large | CHUNKS)), 4 * MIB);
    assert_reports("bad-argument", assert_null(between(0, MAXULONG64, 2 * MIB, 4 * MIB, large)));
    assert_reports("bad-argument",
                   assert_null(between(0, MAXULONG64, MIB, 4 * MIB, large | CHUNKS)));
    boot("fragmented");
    assert_null(between(0, MAXULONG64, 2 * MIB, 4 * MIB, large | CHUNKS));
}

/* MM-77, MM-109 */
TEST(hot_removal_takes_pages_out_of_ram_for_good)
{
    const uint64_t page = 5 * GIB;
    const ULONG remove = MM_ALLOCATE_AND_HOT_REMOVE;
    PMDL mdl;

    boot("default");
    assert_reports("bad-argument", assert_null(anywhere(1, remove | MM_ALLOCATE_FULLY_REQUIRED)));
    assert_int_equal(size_of(between(page, page + PAGE_SIZE - 1, 0, 1, remove)), 1);
    assert_int_equal(pinion_physical_node(address_of(page)), -1);
    assert_null(between(page, page + PAGE_SIZE - 1, 0, 1, 0));

    PPHYSICAL_MEMORY_RANGE ranges = MmGetPhysicalMemoryRanges();
    assert_int_equal(ranges[1].BaseAddress.QuadPart + ranges[1].NumberOfBytes.QuadPart, page);
    assert_int_equal(ranges[2].BaseAddress.QuadPart, page + PAGE_SIZE);
    ExFreePool(ranges);
    assert_reports("pages-irql", AT_IRQL(APC_LEVEL, mdl = anywhere(1, remove)));
    free_pages(mdl);
}

/* MM-71, MM-110, MM-G19 */
TEST(pages_come_and_go_at_dispatch_level)
{
    PMDL mdl;

    boot("default");
    AT_IRQL(DISPATCH_LEVEL, assert_int_equal(size_of(anywhere(MIB, MM_ALLOCATE_NO_WAIT)), MIB));
    assert_reports("0xC4/7E", AT_IRQL(DEVICE_LEVEL, mdl = allocate_pages(1)));
    assert_reports("0xC4/7E", AT_IRQL(DEVICE_LEVEL, MmFreePagesFromMdl(mdl)));
    ExFreePool(mdl);
}

/* MM-80, MM-G20 */
TEST(the_pages_are_freed_first_and_then_the_mdl_as_pool)
{
    boot("default");
    PMDL mdl = allocate_pages(PAGE_SIZE);
    PMDL locked = lock_buffer(user_buffer(1), 1);
    uint64_t page = page_at(mdl, 0);

    assert_reports("pages-bad-free", ExFreePool(mdl));
    assert_reports("pages-bad-free", IoFreeMdl(mdl));
    assert_reports("pages-bad-free", MmFreePagesFromMdl(locked));
    assert_reports("unlock-not-locked", MmUnlockPages(mdl));
    unlock_buffer(locked);

    locked = lock_buffer(system_address(mdl), 1);
    assert_reports("freed-while-locked", MmFreePagesFromMdl(mdl));
    unlock_buffer(locked);
    assert_false(is_pinned(page));
    assert_reports("pages-bad-free", MmFreePagesFromMdl(mdl));
    ExFreePool(mdl);
    assert_reports("pool-double-free", ExFreePool(mdl));

    MmFreePagesFromMdl(allocate_pages(1));
    assert_reports("pool-leak", pinion_shutdown());
}

TEST(pages_must_outlast_what_a_device_has_of_them)
{
    DEVICE_DESCRIPTION description = {.Version = DEVICE_DESCRIPTION_VERSION3,
                                      .Master = TRUE,
                                      .ScatterGather = TRUE,
                                      .DmaAddressWidth = 64,
                                      .InterfaceType = PCIBus,
                                      .MaximumLength = MIB};
    PHYSICAL_ADDRESS logical;
    ULONG registers;

    boot("default");
    PDMA_ADAPTER adapter = IoGetDmaAdapter(pinion_device(NULL), &description, &registers);
    PDMA_OPERATIONS dma = adapter->DmaOperations;

    for (int too_soon = 0; too_soon < 2; too_soon++) {
        PMDL mdl = anywhere(PAGE_SIZE, 0);
        char *mapped = system_address(mdl);

        assert_success(dma->CreateCommonBufferFromMdl(adapter, mdl, NULL, 0, &logical));
        if (too_soon)
            assert_reports("released-in-use", free_pages(mdl));
        dma->FreeCommonBuffer(adapter, PAGE_SIZE, logical, mapped, TRUE);
        if (!too_soon)
            free_pages(mdl);
    }
    dma->PutDmaAdapter(adapter);
}

RUN_TESTS(CASE(pages_come_zeroed_scattered_and_unmapped),
          CASE(the_search_slides_from_range_to_range),
          CASE(a_result_may_be_short_unless_all_is_required),
          CASE(one_call_gives_less_than_four_gibibytes),
          CASE(pages_come_from_the_ideal_node_and_then_from_others),
          CASE(chunks_are_whole_contiguous_and_aligned),
          CASE(large_pages_are_chunks_that_a_fragmented_machine_lacks),
          CASE(hot_removal_takes_pages_out_of_ram_for_good),
          CASE(pages_come_and_go_at_dispatch_level),
          CASE(the_pages_are_freed_first_and_then_the_mdl_as_pool),
          CASE(pages_must_outlast_what_a_device_has_of_them))
