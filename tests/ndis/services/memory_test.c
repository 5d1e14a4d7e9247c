/* NDIS's pool and MDLs. */
#include <ndis.h>

#include "support/dma.h"

static NDIS_HANDLE handle;

static void *boot_and_allocate(UINT length)
{
    boot("device=nic1");
    handle = pinion_ndis_adapter(pinion_device(NULL));

    void *memory = NdisAllocateMemoryWithTagPriority(handle, length, TEST_TAG, NormalPoolPriority);
    assert_non_null(memory);
    return memory;
}

/* NDIS-61, NDIS-62, NDIS-63 */
TEST(memory_is_nonpaged_and_has_two_ways_to_end)
{
    char *memory = boot_and_allocate(8);

    AT_DISPATCH {
        NdisMoveMemory(memory, "packets", 8);
        assert_string_equal(memory, "packets");
        NdisFreeMemoryWithTagPriority(handle, memory, TEST_TAG);
    }
    NdisFreeMemory(boot_and_allocate(8), 12345, 0);
    pinion_fail_next(PINION_FAULT_FAIL);
    assert_null(NdisAllocateMemoryWithTagPriority(handle, 8, TEST_TAG, NormalPoolPriority));
}

/* NDIS-62 */
TEST(a_wrong_free_is_reported)
{
    void *memory = boot_and_allocate(8);

    NdisFreeMemoryWithTagPriority(pinion_ndis_adapter(pinion_device("nic1")), memory, TEST_TAG);
    assert_finding("ndis-wrong-handle");
    NdisFreeMemory(memory, 0, 0);
    assert_finding("0xC2/07");
    NdisFreeMemory(boot_and_allocate(8), 8, 1);
    assert_finding("bad-argument");
    memory = boot_and_allocate(8);
    NdisFreeMemoryWithTagPriority(handle, memory, 'rhtO');
    assert_finding("0xC2/0A");
}

/* NDIS-58, NDIS-60 */
TEST(an_mdl_comes_built_and_may_only_be_shortened)
{
    char *memory = boot_and_allocate(2 * PAGE_SIZE);
    PMDL mdl = NdisAllocateMdl(handle, memory + 10, PAGE_SIZE);

    assert_ptr_equal(MmGetSystemAddressForMdlSafe(mdl, NormalPagePriority), memory + 10);
    assert_int_equal(MmGetMdlPfnArray(mdl)[1],
                     MmGetPhysicalAddress(memory + PAGE_SIZE).QuadPart / PAGE_SIZE);
    NdisAdjustMdlLength(mdl, 60);
    NdisAdjustMdlLength(mdl, PAGE_SIZE + 1);
    assert_finding("ndis-mdl-length");
    assert_int_equal(MmGetMdlByteCount(mdl), 60);
    NdisAdjustMdlLength(mdl, PAGE_SIZE);
    NdisFreeMdl(mdl);
    assert_no_findings();

    mdl = NdisAllocateMdl(handle, memory, 100);
    NdisAdjustMdlLength(mdl, 60);
    NdisFreeMdl(mdl);
    assert_finding("ndis-mdl-not-restored");
    pinion_fail_next(PINION_FAULT_FAIL);
    assert_null(NdisAllocateMdl(handle, memory, 100));
    NdisFreeMemory(memory, 0, 0);
}

/* NDIS-59 */
TEST(paged_memory_takes_no_mdl_and_leaks_name_the_ndis_call)
{
    void *memory = boot_and_allocate(100);
    void *paged = ExAllocatePool2(POOL_FLAG_PAGED, 100, TEST_TAG);

    NdisFreeMdl(NdisAllocateMdl(handle, paged, 100));
    assert_finding("mdl-not-nonpaged");
    ExFreePool(paged);
    NdisAllocateMdl(handle, memory, 100);
    capture_begin();
    pinion_shutdown();

    const char *text = capture_end();
    assert_contains(text, "no NdisFreeMdl");
    assert_contains(text, "no NdisFreeMemory");
    assert_int_equal(pinion_take_findings("pool-leak"), 2);
}

RUN_TESTS(CASE(memory_is_nonpaged_and_has_two_ways_to_end), CASE(a_wrong_free_is_reported),
          CASE(an_mdl_comes_built_and_may_only_be_shortened),
          CASE(paged_memory_takes_no_mdl_and_leaks_name_the_ndis_call))
