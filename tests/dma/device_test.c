/* What a device may do to memory. Each refused access stands next to one that is allowed. */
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
          DMA_CASE(the_hardware_has_only_its_own_address_bits),
          DMA_CASE(an_address_cut_to_32_bits_is_named_as_such),
          DMA_CASE(a_physical_address_works_only_without_remapping))
