/* Contiguous memory, and physical addresses. */
#include <string.h>

#include "support/memory.h"

static char *between(size_t length, uint64_t low, uint64_t high, uint64_t boundary)
{
    return MmAllocateContiguousMemorySpecifyCache(length, address_of(low), address_of(high),
                                                  address_of(boundary), MmCached);
}

static char *on_node(size_t length, ULONG protection, NODE_REQUIREMENT node)
{
    return MmAllocateContiguousNodeMemory(length, address_of(0), ANYWHERE, address_of(0),
                                          protection, node);
}

static char *cached_on_node(size_t length, MEMORY_CACHING_TYPE cache, NODE_REQUIREMENT node)
{
    return MmAllocateContiguousMemorySpecifyCacheNode(length, address_of(0), ANYWHERE,
                                                      address_of(0), cache, node);
}

static NTSTATUS allocate_ex(SIZE_T *length, uint64_t high, NODE_REQUIREMENT node, ULONG flags,
                            void **block)
{
    return MmAllocateContiguousMemoryEx(length, address_of(0), address_of(high), address_of(0),
                                        node, PAGE_READWRITE, NULL, TEST_TAG, flags, block);
}

/* Checks and frees the block, and returns where it was. */
static uint64_t place_of(char *block, size_t length)
{
    assert_non_null(block);
    uint64_t start = physical(block);

    assert_int_equal(BYTE_OFFSET(block), 0);
    for (size_t at = 0; at < length; at += PAGE_SIZE)
        assert_int_equal(physical(block + at), start + at);
    MmFreeContiguousMemory(block);
    return start;
}

static int node_of(char *block)
{
    return pinion_physical_node(address_of(place_of(block, 1)));
}

static ULONG protection_of(char *block)
{
    ULONG protection = pinion_page_protection(block);

    MmFreeContiguousMemory(block);
    return protection;
}

/* MM-82, MM-G3 */
TEST(a_block_is_uninitialised_and_one_run_for_a_device)
{
    static char seen[5 * PAGE_SIZE + 1];

    boot("default");
    char *block = MmAllocateContiguousMemory(sizeof seen, ANYWHERE);

    assert_true(is_filled_with(block, sizeof seen, 0xCD));
    fill_pattern(block, sizeof seen, 1);
    assert_success(
        pinion_dma_read(pinion_device(NULL), MmGetPhysicalAddress(block), seen, sizeof seen));
    assert_true(has_pattern(seen, sizeof seen, 1));
    place_of(block, sizeof seen);

    assert_null(MmAllocateContiguousMemory(17 * GIB, ANYWHERE));
    assert_null(MmAllocateContiguousMemory(SIZE_MAX, ANYWHERE));
    assert_reports("bad-argument", assert_null(MmAllocateContiguousMemory(0, ANYWHERE)));
    pinion_fail_next(PINION_FAULT_FAIL);
    assert_null(MmAllocateContiguousMemory(1, ANYWHERE));
}

/* As code does that was built with no sanitizer. */
__attribute__((no_sanitize("address"))) static void write_unseen(char *byte)
{
    *byte = 0;
}

/* MM-5, MM-83 */
TEST(the_rest_of_the_last_page_is_not_the_drivers)
{
    boot("default");
    char *block = MmAllocateContiguousMemory(100, ANYWHERE);
    char *pool = nonpaged(PAGE_SIZE + 100);

    write_unseen(block + 99);
    MmFreeContiguousMemory(block);
    block = MmAllocateContiguousMemory(100, ANYWHERE);
    assert_false(is_pinned(physical(block) + 100));
    write_unseen(block + PAGE_SIZE - 1);
    assert_reports("pool-overrun", MmFreeContiguousMemory(block));
    write_unseen(pool + PAGE_SIZE + 100);
    assert_reports("pool-overrun", ExFreePool(pool));
}

/* MM-84, MM-G14 */
TEST(bounds_are_inclusive)
{
    const uint64_t low = 5 * GIB;

    boot("default");
    assert_int_equal(place_of(between(MIB, low, low + MIB - 1, 0), MIB), low);
    assert_null(between(MIB, low, low + MIB - 2, 0));
    assert_null(between(MIB, low + 1, low + MIB - 1, 0));
    assert_true(place_of(between(MIB, low, MAXULONG64, 0), MIB) >= low);
    assert_true(place_of(MmAllocateContiguousMemory(MIB, address_of(16 * MIB - 1)), MIB) <=
                15 * MIB);
    assert_reports("bad-argument", assert_null(between(1, low, low - 1, 0)));
}

/* MM-85 */
TEST(a_block_does_not_straddle_its_boundary)
{
    const uint64_t low = 5 * GIB;

    boot("default");
    for (size_t length = 1; length <= 64 * KIB; length += 3 * KIB) {
        uint64_t start = place_of(between(length, 0, MAXULONG64, 64 * KIB), length);

        assert_int_equal(start / (64 * KIB), (start + length - 1) / (64 * KIB));
    }
    assert_null(between(8 * KIB, low - 4 * KIB, low + 4 * KIB - 1, 64 * KIB));
    assert_int_equal(place_of(between(8 * KIB, low - 4 * KIB, low + 4 * KIB - 1, 0), 8 * KIB),
                     low - 4 * KIB);
    assert_reports("bad-argument", assert_null(between(1, 0, MAXULONG64, 48 * KIB)));
    assert_reports("bad-argument", assert_null(between(8 * KIB, 0, MAXULONG64, 4 * KIB)));
}

/* MM-86, MM-87, MM-G18 */
TEST(a_named_node_binds_except_for_the_ex_form)
{
    SIZE_T length = 2 * MIB;
    void *block;

    boot("numa,first_node_free=1M");
    run_on_node(0);
    for (ULONG node = 0; node < 2; node++) {
        assert_int_equal(node_of(on_node(MIB, PAGE_READWRITE, node)), node);
        assert_int_equal(node_of(cached_on_node(MIB, MmCached, node)), node);
    }
    assert_null(on_node(length, PAGE_READWRITE, 0));
    assert_null(cached_on_node(length, MmCached, 0));
    assert_int_equal(node_of(on_node(length, PAGE_READWRITE, MM_ANY_NODE_OK)), 1);
    assert_success(allocate_ex(&length, MAXULONG64, 0, 0, &block));
    assert_int_equal(node_of(block), 1);
    run_on_node(1);
    assert_int_equal(node_of(cached_on_node(1, MmCached, MM_ANY_NODE_OK)), 1);
}

/* MM-88, MM-89 */
TEST(protection_and_caching_are_recorded)
{
    static const ULONG good[] = {PAGE_READWRITE, PAGE_READWRITE | PAGE_NOCACHE,
                                 PAGE_EXECUTE_READWRITE | PAGE_WRITECOMBINE};
    static const ULONG bad[] = {0, PAGE_READONLY, PAGE_READWRITE | PAGE_EXECUTE_READWRITE,
                                PAGE_READWRITE | PAGE_NOCACHE | PAGE_WRITECOMBINE};

    boot("default");
    for (size_t i = 0; i < RTL_NUMBER_OF(good); i++)
        assert_int_equal(protection_of(on_node(1, good[i], 0)), good[i]);
    for (size_t i = 0; i < RTL_NUMBER_OF(bad); i++)
        assert_reports("bad-argument", assert_null(on_node(1, bad[i], 0)));
    assert_int_equal(protection_of(MmAllocateContiguousMemory(1, ANYWHERE)),
                     PAGE_EXECUTE_READWRITE);
    assert_int_equal(protection_of(cached_on_node(1, MmNonCached, 0)),
                     PAGE_EXECUTE_READWRITE | PAGE_NOCACHE);

    boot("rules.executable-protection=error");
    MmFreeContiguousMemory(on_node(1, PAGE_READWRITE, 0));
    assert_reports("0xC4/2001", MmFreeContiguousMemory(on_node(1, PAGE_EXECUTE_READWRITE, 0)));
}

/* MM-90, MM-G18 */
TEST(the_ex_form_gives_a_status_and_the_real_size)
{
    SIZE_T length = PAGE_SIZE + 1;
    void *block;

    boot("default");
    assert_success(allocate_ex(&length, MAXULONG64, MM_ANY_NODE_OK, 0, &block));
    assert_int_equal(length, 2 * PAGE_SIZE);
    memset(block, 0, length);
    place_of(block, length);
    assert_reports("bad-argument", assert_status(allocate_ex(&length, MAXULONG64, 0, 2, &block),
                                                 STATUS_INVALID_PARAMETER));
    assert_reports("bad-pointer", assert_status(allocate_ex(NULL, MAXULONG64, 0, 0, &block),
                                                STATUS_INVALID_PARAMETER));
    length = SIZE_MAX;
    assert_status(allocate_ex(&length, MAXULONG64, 0, 0, &block), STATUS_INSUFFICIENT_RESOURCES);
    assert_null(block);
    assert_int_equal(length, SIZE_MAX);
}

/* MM-91 */
TEST(a_fast_request_gives_up_on_a_long_search)
{
    const uint64_t top = 16 * MIB - 1;
    SIZE_T length = 4 * PAGE_SIZE;
    void *block;

    boot("default");
    PMDL obstacles =
        MmAllocatePagesForMdl(address_of(8 * MIB), address_of(top), address_of(0), 8 * MIB);

    assert_status(allocate_ex(&length, top, 0, MM_ALLOCATE_CONTIGUOUS_MEMORY_FAST_ONLY, &block),
                  STATUS_INSUFFICIENT_RESOURCES);
    assert_success(allocate_ex(&length, top, 0, 0, &block));
    place_of(block, length);
    free_pages(obstacles);
    assert_success(allocate_ex(&length, top, 0, MM_ALLOCATE_CONTIGUOUS_MEMORY_FAST_ONLY, &block));
    place_of(block, length);
}

/* MM-92, MM-93, MM-110, MM-G19 */
TEST(a_free_repeats_the_allocations_values)
{
    boot("default");
    char *block = between(2 * PAGE_SIZE, 0, MAXULONG64, 0);
    char *pool = nonpaged(PAGE_SIZE);

    assert_reports("0xC2/60", MmFreeContiguousMemory(block + PAGE_SIZE));
    assert_reports("0xC2/60", MmFreeContiguousMemory(pool));
    AT_IRQL(DISPATCH_LEVEL, MmFreeContiguousMemorySpecifyCache(block, 2 * PAGE_SIZE, MmCached));
    assert_reports("0xC2/60", MmFreeContiguousMemory(block));
    assert_reports("0xC2/60",
                   MmFreeContiguousMemorySpecifyCache(cached_on_node(9, MmCached, 0), 8, MmCached));
    assert_reports("0xC2/60", MmFreeContiguousMemorySpecifyCache(cached_on_node(9, MmCached, 0), 9,
                                                                 MmNonCached));
    assert_reports("irql-too-high", AT_IRQL(DEVICE_LEVEL, block = cached_on_node(9, MmCached, 0)));
    ExFreePool(pool);
    assert_reports("leak", pinion_shutdown());
}

/* MM-G2 */
TEST(asking_for_low_memory_is_a_finding_only_on_request)
{
    boot("default");
    MmFreeContiguousMemory(between(1, 0, MAXULONG, 0));
    boot("rules.0xC4/141=error");
    MmFreeContiguousMemory(between(1, 0, 2 * FOUR_GIB, 0));
    assert_reports("low-memory-request", MmFreeContiguousMemory(between(1, 0, MAXULONG, 0)));
}

/* MM-94, MM-G21 */
TEST(a_physical_address_needs_memory_and_is_no_logical_one)
{
    char byte;

    boot("iommu");
    char *block = nonpaged(2 * PAGE_SIZE);
    char *small = nonpaged(8);

    assert_int_equal(physical(block + 9), physical(block) + 9);
    assert_reports("dma-physical-address",
                   pinion_dma_read(pinion_device(NULL), MmGetPhysicalAddress(block), &byte, 1));
    assert_reports("bad-virtual-address", assert_int_equal(physical(block + 2 * PAGE_SIZE), 0));
    assert_reports("bad-virtual-address", assert_int_equal(physical(NULL), 0));
    ExFreePool(block);
    ExFreePool(small);
    assert_reports("bad-virtual-address", assert_int_equal(physical(block + 9), 0));
    assert_reports("bad-virtual-address", assert_int_equal(physical(small), 0));
    assert_null(between(1, 0, PAGE_SIZE - 1, 0));
}

RUN_TESTS(CASE(a_block_is_uninitialised_and_one_run_for_a_device),
          CASE(the_rest_of_the_last_page_is_not_the_drivers), CASE(bounds_are_inclusive),
          CASE(a_block_does_not_straddle_its_boundary),
          CASE(a_named_node_binds_except_for_the_ex_form),
          CASE(protection_and_caching_are_recorded),
          CASE(the_ex_form_gives_a_status_and_the_real_size),
          CASE(a_fast_request_gives_up_on_a_long_search),
          CASE(a_free_repeats_the_allocations_values),
          CASE(asking_for_low_memory_is_a_finding_only_on_request),
          CASE(a_physical_address_needs_memory_and_is_no_logical_one))
