/* NdisAllocateSharedMemory on the default queue. */
#include "support/miniport.h"

static NDIS_HANDLE handle;
static ULONG64 list_storage[LIST_SIZE(64) / sizeof(ULONG64)];
static SCATTER_GATHER_LIST *const list = (SCATTER_GATHER_LIST *)list_storage;

static NDIS_SHARED_MEMORY_PARAMETERS parameters_on(const char *machine, ULONG length, ULONG flags)
{
    boot(machine);
    pdo = pinion_device(NULL);
    handle = pinion_ndis_adapter(pdo);
    return (NDIS_SHARED_MEMORY_PARAMETERS){
        .Header = {NDIS_OBJECT_TYPE_DEFAULT, NDIS_SHARED_MEMORY_PARAMETERS_REVISION_2,
                   NDIS_SIZEOF_SHARED_MEMORY_PARAMETERS_REVISION_2},
        .Flags = flags,
        .PreferredNode = MM_ANY_NODE_OK,
        .Usage = NdisSharedMemoryUsageReceive,
        .Length = length,
        .SGListBufferLength = LIST_SIZE(BYTES_TO_PAGES(length)),
        .SGListBuffer = list,
    };
}

static NDIS_HANDLE allocate(NDIS_SHARED_MEMORY_PARAMETERS *parameters)
{
    NDIS_HANDLE block;

    assert_success(NdisAllocateSharedMemory(handle, parameters, &block));
    return block;
}

static void assert_fails(NDIS_SHARED_MEMORY_PARAMETERS parameters, NDIS_STATUS status,
                         const char *rule)
{
    NDIS_HANDLE block = &block;

    assert_status(NdisAllocateSharedMemory(handle, &parameters, &block), status);
    assert_null(block);
    assert_null(parameters.VirtualAddress);
    if (rule)
        assert_finding(rule);
    assert_no_findings();
}

/* NDIS-1, NDIS-5, NDIS-9, NDIS-11, NDIS-12, NDIS-21, NDIS-66, NDIS-71, NDIS-74 */
TEST(the_device_can_use_the_list_of_a_scattered_block)
{
    const char *const machines[] = {"default", "nolowmem", "iommu", "fragmented", "numa", "scarce"};
    const ULONG length = 40 * PAGE_SIZE + 100;

    for (size_t i = 0; i < ARRAYSIZE(machines); i++) {
        NDIS_SHARED_MEMORY_PARAMETERS parameters = parameters_on(machines[i], length, 0);
        NDIS_HANDLE block = allocate(&parameters);

        assert_non_null(parameters.SharedMemoryHandle);
        assert_ptr_not_equal(parameters.SharedMemoryHandle, block);
        assert_int_equal(BYTE_OFFSET(parameters.VirtualAddress), 0);
        assert_false(is_filled_with(parameters.VirtualAddress, length, 0));
        assert_true(list->NumberOfElements > 1);
        device_fills_list(list, length, 2);
        assert_true(has_pattern(parameters.VirtualAddress, length, 2));
        fill_pattern(parameters.VirtualAddress, length, 3);
        assert_true(device_sees_list(list, length, 3));
        NdisFreeSharedMemory(handle, block);
        assert_status(pinion_dma_write(pdo, list->Elements[0].Address, "x", 1),
                      STATUS_ACCESS_VIOLATION);
        assert_finding("dma-after-release");
    }
}

/* NDIS-4, NDIS-20, NDIS-64 */
TEST(a_contiguous_block_is_one_element_or_is_refused)
{
    const char *const machines[] = {"default", "fragmented,iommu"};

    for (size_t i = 0; i < ARRAYSIZE(machines); i++) {
        NDIS_SHARED_MEMORY_PARAMETERS parameters =
            parameters_on(machines[i], 128 * KIB, NDIS_SHARED_MEM_PARAMETERS_CONTIGOUS);
        NDIS_HANDLE block = allocate(&parameters);

        assert_int_equal(list->NumberOfElements, 1);
        device_fills_list(list, 128 * KIB, 2);
        assert_true(has_pattern(parameters.VirtualAddress, 128 * KIB, 2));
        NdisFreeSharedMemory(handle, block);
    }
    assert_fails(parameters_on("fragmented", 128 * KIB, NDIS_SHARED_MEM_PARAMETERS_CONTIGUOUS),
                 NDIS_STATUS_RESOURCES, NULL);
}

/* NDIS-8, NDIS-74 */
TEST(the_node_is_a_preference)
{
    const struct {
        NODE_REQUIREMENT asked;
        int given;
    } cases[] = {{0, 0}, {1, 1}, {MM_ANY_NODE_OK, 1}, {9, 1}};

    for (size_t i = 0; i < ARRAYSIZE(cases); i++) {
        NDIS_SHARED_MEMORY_PARAMETERS parameters = parameters_on("numa", PAGE_SIZE, 0);

        parameters.PreferredNode = cases[i].asked;

        NDIS_HANDLE block = allocate(&parameters);
        assert_int_equal(pinion_physical_node(list->Elements[0].Address), cases[i].given);
        NdisFreeSharedMemory(handle, block);
    }
}

/* NDIS-2, NDIS-3, NDIS-14, NDIS-65 */
TEST(only_revision_2_has_a_vport)
{
    NDIS_SHARED_MEMORY_PARAMETERS parameters = parameters_on("default", 100, 0);

    parameters.VPortId = 7;
    assert_fails(parameters, NDIS_STATUS_INVALID_PARAMETER, "ndis-wrong-owner");
    parameters.Header.Revision = NDIS_SHARED_MEMORY_PARAMETERS_REVISION_1;
    parameters.Header.Size = NDIS_SIZEOF_SHARED_MEMORY_PARAMETERS_REVISION_1;
    NdisFreeSharedMemory(handle, allocate(&parameters));
}

/* NDIS-6, NDIS-10, NDIS-68 */
TEST(bad_parameters_are_reported)
{
    NDIS_SHARED_MEMORY_PARAMETERS good = parameters_on("default", 100, 0);
    NDIS_SHARED_MEMORY_PARAMETERS bad[] = {good, good, good, good, good, good, good};

    bad[0].Header.Type = 0;
    bad[1].Header.Revision = 3;
    bad[2].Header.Size = NDIS_SIZEOF_SHARED_MEMORY_PARAMETERS_REVISION_1;
    bad[3].Flags = 2;
    bad[4].Usage = NdisSharedMemoryUsageMax;
    bad[5].Length = 0;
    bad[6].QueueId = 1;
    for (size_t i = 0; i < ARRAYSIZE(bad); i++)
        assert_fails(bad[i], NDIS_STATUS_INVALID_PARAMETER,
                     bad[i].QueueId ? "ndis-wrong-owner" : "ndis-bad-parameters");
    pinion_fail_next(PINION_FAULT_FAIL);
    assert_fails(good, NDIS_STATUS_RESOURCES, NULL);
    good.Header.Size = sizeof good;
    NdisFreeSharedMemory(handle, allocate(&good));
}

/* NDIS-66, NDIS-67 */
TEST(the_list_must_fit_or_be_left_out)
{
    NDIS_SHARED_MEMORY_PARAMETERS parameters = parameters_on("default", 3 * PAGE_SIZE, 0);

    RtlFillMemory(list_storage, sizeof list_storage, 0x5A);
    parameters.SGListBufferLength = LIST_SIZE(3) - 1;
    assert_fails(parameters, NDIS_STATUS_INVALID_PARAMETER, NULL);
    assert_true(is_filled_with(list_storage, sizeof list_storage, 0x5A));
    parameters.SGListBuffer = NULL;
    assert_fails(parameters, NDIS_STATUS_INVALID_PARAMETER, "bad-pointer");
    parameters.SGListBufferLength = 0;
    NdisFreeSharedMemory(handle, allocate(&parameters));
}

/* NDIS-17, NDIS-22, NDIS-76 */
TEST(a_block_is_freed_once_with_its_own_handles)
{
    NDIS_SHARED_MEMORY_PARAMETERS parameters = parameters_on("device=nic1", 100, 0);
    NDIS_HANDLE block = allocate(&parameters);

    assert_ptr_equal(pinion_ndis_adapter(pdo), handle);
    NdisFreeSharedMemory(handle, parameters.SharedMemoryHandle);
    assert_finding("bad-pointer");
    NdisFreeSharedMemory(pinion_ndis_adapter(pinion_device("nic1")), block);
    assert_finding("ndis-wrong-handle");
    NdisFreeSharedMemory(handle, block);
    assert_finding("stale-object");
    AT_DISPATCH
        allocate(&parameters);
    assert_finding("irql-too-high");
    assert_int_equal(pinion_shutdown(), 1);
    assert_finding("leak");
}

RUN_TESTS(CASE(the_device_can_use_the_list_of_a_scattered_block),
          CASE(a_contiguous_block_is_one_element_or_is_refused), CASE(the_node_is_a_preference),
          CASE(only_revision_2_has_a_vport), CASE(bad_parameters_are_reported),
          CASE(the_list_must_fit_or_be_left_out), CASE(a_block_is_freed_once_with_its_own_handles))
