/* What a device may do to memory. Each refused access stands next to one that is allowed. */
#include <inttypes.h>
#include <stdio.h>

#include "support/dma.h"

static const char *const both_kinds[] = {"default", "iommu"};
static UCHAR bytes[2 * PAGE_SIZE];

static PHYSICAL_ADDRESS plus(PHYSICAL_ADDRESS address, LONGLONG offset)
{
    return address_of((uint64_t)(address.QuadPart + offset));
}

static void assert_write_refused(PHYSICAL_ADDRESS logical, size_t length, const char *rule)
{
    assert_status(pinion_dma_write(pdo, logical, bytes, length), STATUS_ACCESS_VIOLATION);
    assert_finding(rule);
}

static void assert_explained(PHYSICAL_ADDRESS logical, size_t length, const char *rule,
                             const char *words, PHYSICAL_ADDRESS address)
{
    char expected[200];

    snprintf(expected, sizeof expected, "%s 0x%" PRIx64, words, (uint64_t)address.QuadPart);
    capture_begin();
    pinion_dma_write(pdo, logical, bytes, length);
    assert_contains(capture_end(), expected);
    assert_finding(rule);
}

/* DMA-36, DMA-42, DMA-G13 */
TEST(a_common_buffer_is_open_for_its_length_and_its_life)
{
    PHYSICAL_ADDRESS logical;

    for (size_t i = 0; i < ARRAYSIZE(both_kinds); i++) {
        start(both_kinds[i], 64);

        void *buffer = DMA(AllocateCommonBuffer, 100, &logical, TRUE);
        device_fills(logical, 100, 2);
        assert_write_refused(logical, 101, "dma-overrun");
        assert_write_refused(plus(logical, 200), 1, "dma-overrun");
        assert_true(has_pattern(buffer, 100, 2));
        assert_write_refused(address_of(0), 1, "dma-unmapped");
        DMA(FreeCommonBuffer, 100, logical, buffer, TRUE);
        assert_write_refused(logical, 1, "dma-after-release");
    }
}

TEST(a_list_is_open_one_way_and_one_element_at_a_time)
{
    for (size_t i = 0; i < ARRAYSIZE(both_kinds); i++) {
        start(both_kinds[i], 64);

        PMDL mdl = user_buffer(16, PAGE_SIZE);
        PSCATTER_GATHER_LIST list = get_list(mdl, TRUE);
        assert_write_refused(list->Elements[0].Address, 1, "dma-direction");
        assert_true(device_sees_list(list, PAGE_SIZE, 1));
        put_list(list, TRUE);

        list = get_list(mdl, FALSE);
        PHYSICAL_ADDRESS first = list->Elements[0].Address;
        assert_status(pinion_dma_read(pdo, first, bytes, 1), STATUS_ACCESS_VIOLATION);
        assert_finding("dma-direction");
        assert_write_refused(plus(first, -1), 2, "dma-overrun");
        assert_write_refused(first, PAGE_SIZE, "dma-unmapped");
        device_fills_list(list, PAGE_SIZE, 2);
        put_list(list, FALSE);
        unlock_buffer(mdl);
        assert_write_refused(first, 1, "dma-after-release");
    }
}

TEST(a_miss_names_the_mapping_and_its_end)
{
    PHYSICAL_ADDRESS logical;

    for (size_t i = 0; i < ARRAYSIZE(both_kinds); i++) {
        start(both_kinds[i], 64);

        void *ring = DMA(AllocateCommonBuffer, PAGE_SIZE, &logical, TRUE);
        PHYSICAL_ADDRESS end = plus(logical, PAGE_SIZE);
        device_fills(plus(end, -16), 16, 2);
        assert_explained(plus(end, -15), 16, "dma-unmapped", "and ends at", end);
        assert_explained(plus(end, 32), 16, "dma-unmapped",
                         "common buffer of 4096 bytes, which stops at", end);
        capture_begin();
        pinion_dma_write(pdo, address_of((uintptr_t)ring), bytes, 16);
        assert_contains(capture_end(), "this memory's virtual address");
        assert_finding("dma-unmapped");
        DMA(FreeCommonBuffer, PAGE_SIZE, logical, ring, TRUE);

        ring = DMA(AllocateCommonBuffer, 100, &logical, TRUE);
        assert_explained(logical, 101, "dma-overrun", "and ends at", plus(logical, 100));
        DMA(FreeCommonBuffer, 100, logical, ring, TRUE);
    }
}

TEST(without_remapping_an_access_does_not_run_from_a_mapping_into_live_memory)
{
    start("default", 64);

    void *block = MmAllocateContiguousMemory(sizeof bytes, address_of(UINT64_MAX));
    PHYSICAL_ADDRESS physical = MmGetPhysicalAddress(block);
    PMDL mdl = lock_buffer(block, PAGE_SIZE);
    device_fills(physical, sizeof bytes, 2);

    PSCATTER_GATHER_LIST list = get_list(mdl, FALSE);
    device_fills(physical, PAGE_SIZE, 2);
    assert_write_refused(physical, PAGE_SIZE + 1, "dma-unmapped");
    put_list(list, FALSE);
    unlock_buffer(mdl);
    MmFreeContiguousMemory(block);
}

TEST(the_hardware_has_only_its_own_address_bits)
{
    PHYSICAL_ADDRESS logical;

    for (unsigned described = 32; described <= 64; described += 32) {
        start("nolowmem,nic0.address_bits=32", described);

        void *buffer = DMA(AllocateCommonBuffer, 100, &logical, TRUE);
        if (described == 32)
            device_fills(logical, 100, 2);
        else
            assert_write_refused(logical, 100, "dma-out-of-reach");
        DMA(FreeCommonBuffer, 100, logical, buffer, TRUE);
    }
}

TEST(an_address_cut_to_32_bits_is_named_as_such)
{
    const char *const machines[] = {"nolowmem", "iommu"};
    PHYSICAL_ADDRESS logical;

    for (size_t i = 0; i < ARRAYSIZE(machines); i++) {
        start(machines[i], 64);

        void *buffer = DMA(AllocateCommonBuffer, 100, &logical, TRUE);
        device_fills(logical, 100, 2);
        assert_write_refused(address_of(logical.LowPart), 100, "dma-address-truncated");
        DMA(FreeCommonBuffer, 100, logical, buffer, TRUE);
    }
}

TEST(for_an_applications_buffer_that_is_blamed_on_whoever_took_the_address)
{
    char line[40];

    start("nolowmem", 64);
    PMDL mdl = user_buffer(0, 100);
    snprintf(line, sizeof line, "device_test.c:%d: error", __LINE__ + 1);
    PHYSICAL_ADDRESS physical = MmGetPhysicalAddress(BYTES_OF(mdl));
    capture_begin();
    assert_write_refused(address_of(physical.LowPart), 100, "dma-address-truncated");
    assert_contains(capture_end(), line);
    unlock_buffer(mdl);
}

TEST(an_address_that_went_through_a_signed_number_is_named_too)
{
    const char *const machines[] = {"default", "iommu", "nic0.address_bits=32"};
    PHYSICAL_ADDRESS logical;

    for (size_t i = 0; i < ARRAYSIZE(machines); i++) {
        start(machines[i], 32);

        void *buffer = DMA(AllocateCommonBuffer, 100, &logical, TRUE);
        device_fills(address_of(logical.LowPart), 100, 2);
        assert_explained(address_of((uint64_t)(LONG)logical.LowPart), 100, "dma-address-truncated",
                         "this memory's address", logical);
        DMA(FreeCommonBuffer, 100, logical, buffer, TRUE);
    }
}

/* DMA-73, DMA-G13 */
TEST(a_physical_address_works_only_without_remapping)
{
    for (size_t remaps = 0; remaps < ARRAYSIZE(both_kinds); remaps++) {
        start(both_kinds[remaps], 64);

        void *pool = ExAllocatePool2(POOL_FLAG_NON_PAGED, 100, TEST_TAG);
        if (remaps) {
            assert_write_refused(MmGetPhysicalAddress(pool), 100, "dma-physical-address");
        } else {
            device_fills(MmGetPhysicalAddress(pool), 100, 2);
            assert_true(has_pattern(pool, 100, 2));
        }
        ExFreePool(pool);
    }
}

RUN_TESTS(DMA_CASE(a_common_buffer_is_open_for_its_length_and_its_life),
          DMA_CASE(a_list_is_open_one_way_and_one_element_at_a_time),
          DMA_CASE(a_miss_names_the_mapping_and_its_end),
          DMA_CASE(without_remapping_an_access_does_not_run_from_a_mapping_into_live_memory),
          DMA_CASE(an_address_that_went_through_a_signed_number_is_named_too),
          DMA_CASE(the_hardware_has_only_its_own_address_bits),
          DMA_CASE(an_address_cut_to_32_bits_is_named_as_such),
          DMA_CASE(for_an_applications_buffer_that_is_blamed_on_whoever_took_the_address),
          DMA_CASE(a_physical_address_works_only_without_remapping))
