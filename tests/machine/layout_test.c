/* Where RAM is on each machine, and where allocations land in it. */
#include <stdlib.h>
#include <string.h>

#include "support/memory.h"

static char *contiguous(size_t length, uint64_t highest)
{
    return MmAllocateContiguousMemorySpecifyCache(length, address_of(0), address_of(highest),
                                                  address_of(0), MmCached);
}

/* Checks that the ranges ascend, each within one node, and returns their total. */
static uint64_t total_ram(size_t expected_ranges)
{
    PPHYSICAL_MEMORY_RANGE ranges = MmGetPhysicalMemoryRanges();
    uint64_t total = 0;
    uint64_t end = 1;
    size_t count = 0;

    for (; ranges[count].NumberOfBytes.QuadPart; count++) {
        uint64_t start = ranges[count].BaseAddress.QuadPart;
        int node = pinion_physical_node(address_of(start));

        assert_true(start >= end && node >= 0);
        if (start > end)
            assert_int_equal(pinion_physical_node(address_of(start - 1)), -1);
        end = start + ranges[count].NumberOfBytes.QuadPart;
        assert_int_equal(pinion_physical_node(address_of(end - 1)), node);
        assert_true(end <= 3 * GIB || start >= FOUR_GIB);
        total += end - start;
    }
    assert_int_equal(pinion_physical_node(address_of(end)), -1);
    assert_int_equal(ranges[count].BaseAddress.QuadPart, 0);
    assert_int_equal(count, expected_ranges);
    ExFreePool(ranges);
    return total;
}

/* MM-122 */
TEST(the_ranges_add_up_to_the_machines_ram)
{
    boot("default");
    assert_int_equal(total_ram(2), 16 * GIB);
    pinion_fail_next(PINION_FAULT_FAIL);
    assert_null(MmGetPhysicalMemoryRanges());
    boot("ram=64M");
    assert_int_equal(total_ram(1), 64 * MIB);
    boot("ram=64M,nolowmem");
    assert_int_equal(total_ram(2), 64 * MIB);
    boot("numa");
    assert_int_equal(total_ram(3), 16 * GIB);
    boot("ram=1T,nodes=16,processors=16");
    assert_int_equal(total_ram(17), 1024 * GIB);
}

/* MM-95, MM-G1 */
TEST(nolowmem_puts_all_ordinary_memory_above_four_gibibytes)
{
    static char global;
    char local = 0;

    boot("nolowmem");
    char *pools[] = {nonpaged(8), paged(8), nonpaged(MIB)};
    char *block = contiguous(MIB, MAXULONG64);
    PMDL pages = allocate_pages(1);
    const void *all[] = {pools[0],       pools[1], pools[2], block, pages, system_address(pages),
                         user_buffer(1), &global,  &local};

    for (size_t i = 0; i < RTL_NUMBER_OF(all); i++)
        assert_true(physical(all[i]) >= FOUR_GIB);
    assert_null(MmAllocatePagesForMdl(address_of(0), address_of(MAXULONG), address_of(0), 1));
    for (size_t i = 0; i < RTL_NUMBER_OF(pools); i++)
        ExFreePool(pools[i]);
    MmFreeContiguousMemory(block);
    free_pages(pages);
}

/* MM-96, MM-G1 */
TEST(nolowmem_keeps_a_reserve_for_those_who_need_it)
{
    DEVICE_DESCRIPTION description = {.Version = DEVICE_DESCRIPTION_VERSION2,
                                      .Master = TRUE,
                                      .ScatterGather = TRUE,
                                      .Dma32BitAddresses = TRUE,
                                      .InterfaceType = PCIBus,
                                      .MaximumLength = PAGE_SIZE};
    PHYSICAL_ADDRESS logical;
    ULONG registers;

    boot("nolowmem,low_reserve=4M");
    char *all = contiguous(4 * MIB, MAXULONG);

    assert_true(physical(all + 4 * MIB - 1) < FOUR_GIB);
    assert_null(contiguous(1, MAXULONG));
    MmFreeContiguousMemory(all);

    PDMA_ADAPTER adapter = IoGetDmaAdapter(pinion_device(NULL), &description, &registers);
    char *common = adapter->DmaOperations->AllocateCommonBuffer(adapter, MIB, &logical, TRUE);
    assert_in_range(physical(common), 1, FOUR_GIB - MIB);
    adapter->DmaOperations->FreeCommonBuffer(adapter, MIB, logical, common, TRUE);
    adapter->DmaOperations->PutDmaAdapter(adapter);
}

/* MM-97, MM-G26 */
TEST(nolowmem_names_a_truncated_address)
{
    const char byte = 1;

    boot("nolowmem");
    char *block = nonpaged(PAGE_SIZE);
    PHYSICAL_ADDRESS whole = MmGetPhysicalAddress(block);

    assert_reports(
        "dma-address-truncated",
        assert_status(pinion_dma_write(pinion_device(NULL), address_of(whole.LowPart), &byte, 1),
                      STATUS_ACCESS_VIOLATION));
    assert_int_equal(*block, 0);
    assert_success(pinion_dma_write(pinion_device(NULL), whole, &byte, 1));
    assert_int_equal(*block, 1);
    ExFreePool(block);
}

TEST(fragmented_has_no_long_run_but_plenty_of_pages)
{
    boot("fragmented");
    assert_null(contiguous(64 * KIB + 1, MAXULONG64));
    for (int i = 0; i < 100; i++)
        MmFreeContiguousMemory(required(contiguous(64 * KIB, i % 2 ? MAXULONG : MAXULONG64)));
    ExFreePool(nonpaged(64 * MIB));
}

TEST(numa_has_a_small_first_node_and_the_device_on_the_second)
{
    USHORT node;

    boot("numa");
    assert_success(IoGetDeviceNumaNode(pinion_device(NULL), &node));
    assert_int_equal(node, 1);
    run_on_node(0);

    char *block = nonpaged(65 * MIB);
    assert_int_equal(node_at(block + 64 * MIB - 1), 0);
    assert_int_equal(node_at(block + 64 * MIB), 1);
    ExFreePool(block);
}

/* MM-G3 */
TEST(neighbouring_pages_of_a_buffer_are_never_adjacent_frames)
{
    enum {
        LENGTH = 256 * PAGE_SIZE
    };
    char *heap = malloc(LENGTH);

    boot("default");
    char *pool = nonpaged(LENGTH);
    char *buffers[] = {heap, pool, user_buffer(LENGTH)};

    for (size_t b = 0; b < RTL_NUMBER_OF(buffers); b++) {
        PMDL mdl = lock_buffer(buffers[b], LENGTH);

        for (size_t i = 1; i < page_count(mdl); i++)
            assert_int_not_equal(page_at(mdl, i), page_at(mdl, i - 1) + PAGE_SIZE);
        unlock_buffer(mdl);
    }
    ExFreePool(pool);
    free(heap);
}

static uint64_t digest_of_frames(const char *machine)
{
    uint64_t digest = 0;

    boot(machine);
    for (size_t size = 1; size < MIB; size *= 3) {
        char *pool = paged(size);
        char *block = required(contiguous(min(size, 64 * KIB), MAXULONG64));
        PMDL pages = allocate_pages(size);

        digest = digest * 31 + physical(pool + size - 1);
        digest = digest * 31 + physical(block);
        digest = digest * 31 + page_at(pages, page_count(pages) - 1);
        ExFreePool(pool);
        MmFreeContiguousMemory(block);
        free_pages(pages);
    }
    return digest;
}

/* MM-G3 */
TEST(the_same_machine_and_seed_give_the_same_frames)
{
    static const char *const machines[] = {"default", "seed=2", "nolowmem", "numa", "fragmented"};
    uint64_t digests[RTL_NUMBER_OF(machines)];

    for (size_t i = 0; i < RTL_NUMBER_OF(machines); i++)
        digests[i] = digest_of_frames(machines[i]);
    for (size_t i = 0; i < RTL_NUMBER_OF(machines); i++)
        assert_int_equal(digest_of_frames(machines[i]), digests[i]);
    assert_int_not_equal(digests[0], digests[1]);
}

RUN_TESTS(CASE(the_ranges_add_up_to_the_machines_ram),
          CASE(nolowmem_puts_all_ordinary_memory_above_four_gibibytes),
          CASE(nolowmem_keeps_a_reserve_for_those_who_need_it),
          CASE(nolowmem_names_a_truncated_address),
          CASE(fragmented_has_no_long_run_but_plenty_of_pages),
          CASE(numa_has_a_small_first_node_and_the_device_on_the_second),
          CASE(neighbouring_pages_of_a_buffer_are_never_adjacent_frames),
          CASE(the_same_machine_and_seed_give_the_same_frames))
