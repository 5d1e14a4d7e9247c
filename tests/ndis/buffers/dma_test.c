/* A miniport's registration for DMA, its common memory and its scatter/gather lists. */
#include "support/miniport.h"

static struct {
    void *address;
    NDIS_PHYSICAL_ADDRESS logical;
} memory;

static NDIS_STATUS allocate_memory(void)
{
    NdisMAllocateSharedMemory(miniport.handle, 5000, TRUE, &memory.address, &memory.logical);
    return NDIS_STATUS_SUCCESS;
}

static void free_memory(void)
{
    NdisMFreeSharedMemory(miniport.handle, 5000, TRUE, memory.address, memory.logical);
}

static NDIS_STATUS register_again(void)
{
    NDIS_SG_DMA_DESCRIPTION description = {
        {NDIS_OBJECT_TYPE_SG_DMA_DESCRIPTION, 3, sizeof description}};

    assert_reports(
        "ndis-bad-parameters",
        assert_status(NdisMRegisterScatterGatherDma(miniport.handle, &description, &miniport.dma),
                      NDIS_STATUS_BAD_VERSION));
    description.Header.Revision = 2;
    pinion_fail_next(PINION_FAULT_FAIL);
    assert_status(NdisMRegisterScatterGatherDma(miniport.handle, &description, &miniport.dma),
                  NDIS_STATUS_RESOURCES);
    return NdisMRegisterScatterGatherDma(miniport.handle, &description, &miniport.dma);
}

/* NDIS-40, NDIS-41 */
TEST(dma_is_registered_at_initialisation_and_ends_by_the_halt)
{
    NDIS_SG_DMA_DESCRIPTION description = {HEADER(SG_DMA_DESCRIPTION, description)};

    start_miniport("default", .has_no_dma = true, .on_initialise = register_again);
    assert_int_equal(NdisMGetDmaAlignment(miniport.handle), NdisGetSharedDataAlignment());
    assert_reports("irql-too-high", AT_DISPATCH NdisMDeregisterScatterGatherDma(miniport.dma));
    assert_reports("ndis-wrong-context",
                   NdisMRegisterScatterGatherDma(miniport.handle, &description, &miniport.dma));
    miniport.dma = NULL;
    assert_reports("leak", pinion_stop_device(pdo));
}

/* NDIS-42, NDIS-43, NDIS-44, NDIS-48, NDIS-59 */
TEST(common_memory_is_one_range_within_the_devices_reach)
{
    const char *const machines[] = {"nolowmem", "iommu,nolowmem"};

    for (size_t i = 0; i < ARRAYSIZE(machines); i++) {
        start_miniport(machines[i], .has_32_bits = true, .on_initialise = allocate_memory,
                       .on_halt = free_memory);
        assert_int_equal(memory.logical.HighPart, 0);
        device_fills(memory.logical, 5000, 2);
        assert_true(has_pattern(memory.address, 5000, 2));
        NdisFreeMdl(NdisAllocateMdl(miniport.handle, memory.address, 5000));
    }
    assert_int_not_equal(memory.logical.QuadPart, MmGetPhysicalAddress(memory.address).QuadPart);
    start_miniport("nolowmem", .on_initialise = allocate_memory, .on_halt = free_memory);
    assert_int_not_equal(memory.logical.HighPart, 0);
}

static NDIS_STATUS allocate_and_fail(void)
{
    allocate_memory();
    return NDIS_STATUS_FAILURE;
}

/* NDIS-43, NDIS-44, NDIS-48, NDIS-75 */
TEST(common_memory_has_its_time)
{
    start_miniport("default");
    assert_reports("ndis-wrong-context", allocate_memory());
    assert_reports("leak", pinion_stop_device(pdo));
    prepare_miniport("default", (struct miniport){.on_initialise = allocate_and_fail});
    assert_reports("leak", pinion_start_miniport(miniport_entry, pdo));
    start_miniport("default", .has_no_dma = true, .on_initialise = allocate_memory,
                   .on_halt = free_memory);
    assert_finding("ndis-no-dma");

    prepare_miniport("default", (struct miniport){0});
    miniport.handle = pinion_ndis_adapter(pdo);
    pinion_fail_next(PINION_FAULT_FAIL);
    allocate_memory();
    assert_null(memory.address);
    assert_reports("bad-argument", NdisMAllocateSharedMemory(miniport.handle, 0, TRUE,
                                                             &memory.address, &memory.logical));
}

/* NDIS-47, NDIS-75 */
TEST(common_memory_is_freed_with_the_values_that_it_came_with)
{
    prepare_miniport("default", (struct miniport){0});

    NDIS_HANDLE handle = miniport.handle = pinion_ndis_adapter(pdo);
    allocate_memory();
    assert_reports(
        "common-buffer-mismatch",
        NdisMFreeSharedMemory(handle, 4000, TRUE, (char *)memory.address + 1000, memory.logical));
    AT_DISPATCH
        free_memory();
    assert_reports("common-buffer-freed-twice", free_memory());
    allocate_memory();
    assert_reports("common-buffer-mismatch",
                   NdisMFreeSharedMemory(handle, 4999, TRUE, memory.address, memory.logical));
    allocate_memory();
    assert_reports("common-buffer-mismatch",
                   NdisMFreeSharedMemory(handle, 5000, TRUE, memory.address, address_of(0)));
    allocate_memory();
    assert_reports("ndis-cached-mismatch",
                   NdisMFreeSharedMemory(handle, 5000, FALSE, memory.address, memory.logical));
    allocate_memory();
    assert_reports("ndis-wrong-handle", NdisMFreeSharedMemory(pinion_ndis_protocol(), 5000, TRUE,
                                                              memory.address, memory.logical));

    start_miniport("default", .on_initialise = allocate_memory, .on_shutdown = free_memory);
    assert_reports("ndis-wrong-state", pinion_set_power(pdo, PowerSystemShutdown));
}

static VOID take_memory(NDIS_HANDLE context, PVOID address, PNDIS_PHYSICAL_ADDRESS logical,
                        ULONG length, PVOID calls)
{
    memory.address = address;
    memory.logical = *logical;
    *(int *)calls += context == &miniport && length == 5000 && KeGetCurrentIrql() == PASSIVE_LEVEL;
}

/* NDIS-45, NDIS-46, NDIS-48 */
TEST(memory_can_be_asked_for_later)
{
    int calls = 0;

    start_miniport("late", .on_memory = take_memory, .on_halt = free_memory);
    pinion_fail_next(PINION_FAULT_FAIL);
    assert_status(NdisMAllocateSharedMemoryAsyncEx(miniport.dma, 5000, TRUE, &calls),
                  NDIS_STATUS_FAILURE);
    pinion_fail_next(PINION_FAULT_LATE);
    assert_status(NdisMAllocateSharedMemoryAsyncEx(miniport.dma, 5000, TRUE, &calls),
                  NDIS_STATUS_PENDING);
    pinion_drain();
    assert_int_equal(calls, 1);
    assert_null(memory.address);
    AT_DISPATCH
        assert_status(NdisMAllocateSharedMemoryAsyncEx(miniport.dma, 5000, TRUE, &calls),
                      NDIS_STATUS_PENDING);
    assert_success(pinion_stop_device(pdo)); /* the halt waits for it, and frees it */
    assert_int_equal(calls, 2);
}

enum {
    OFFSET = 100,
    LENGTH = 3 * PAGE_SIZE
};

static char *bytes;
static PNET_BUFFER_LIST frame;
static PNET_BUFFER buffer;

static void make_frame(void)
{
    bytes =
        NdisAllocateMemoryWithTagPriority(miniport.handle, LENGTH, TEST_TAG, NormalPoolPriority);
    frame = list_over(bytes, LENGTH);
    buffer = frame->FirstNetBuffer;
    fill_pattern(bytes, LENGTH, 3);
    NdisAdvanceNetBufferDataStart(buffer, OFFSET, FALSE, NULL);
}

static void end_frame(void)
{
    free_list_over(frame);
    NdisFreeMemory(bytes, 0, 0);
}

static PSCATTER_GATHER_LIST map(ULONG flags, void *storage, ULONG size)
{
    PSCATTER_GATHER_LIST list = NULL;

    AT_DISPATCH
        assert_success(
            NdisMAllocateNetBufferSGList(miniport.dma, buffer, &list, flags, storage, size));
    pinion_drain();
    assert_non_null(list);
    return list;
}

static void unmap(PSCATTER_GATHER_LIST list)
{
    AT_DISPATCH
        NdisMFreeNetBufferSGList(miniport.dma, list, buffer);
}

/* NDIS-42, NDIS-50, NDIS-51, NDIS-52, NDIS-53 */
TEST(a_list_starts_at_the_current_mdl_wherever_it_is_built)
{
    const char *const machines[] = {"default", "iommu", "scarce", "late"};
    ULONG64 storage[64];

    for (size_t i = 0; i < ARRAYSIZE(machines); i++) {
        start_miniport(machines[i]);
        make_frame();
        assert_in_range(miniport.list_size, LIST_SIZE(9), sizeof storage);

        const ULONG sizes[] = {miniport.list_size, LIST_SIZE(1), 0};
        for (size_t j = 0; j < ARRAYSIZE(sizes); j++) {
            PSCATTER_GATHER_LIST list =
                map(NDIS_SG_LIST_WRITE_TO_DEVICE, sizes[j] ? storage : NULL, sizes[j]);

            assert_int_equal((void *)list == storage, j == 0 && i < 3);
            assert_true(device_sees_list(list, LENGTH, 3));
            unmap(list);
        }
        end_frame();
    }
}

/* NDIS-53, NDIS-54 */
TEST(received_data_is_there_once_the_list_is_freed)
{
    start_miniport("nolowmem", .has_32_bits = true);
    make_frame();

    PSCATTER_GATHER_LIST list = map(0, NULL, 0);
    device_fills_list(list, LENGTH, 4);
    assert_reports("dma-buffer-in-use",
                   NdisMIndicateReceiveNetBufferLists(miniport.handle, frame, 0, 1, 0));
    unmap(list);
    assert_true(has_pattern(bytes, LENGTH, 4));
    NdisMIndicateReceiveNetBufferLists(miniport.handle, frame, 0, 1, 0);
    end_frame();
}

/* NDIS-42 */
TEST(a_frame_in_too_many_pieces_is_copied_and_one_too_long_is_refused)
{
    PSCATTER_GATHER_LIST list;

    start_miniport("default", .largest_transfer = 1514);
    make_frame();
    assert_reports("dma-too-many-registers",
                   AT_DISPATCH assert_status(
                       NdisMAllocateNetBufferSGList(miniport.dma, buffer, &list, 0, NULL, 0),
                       NDIS_STATUS_RESOURCES));
    free_list_over(frame);
    frame = list_over(bytes, 100);
    buffer = frame->FirstNetBuffer;
    buffer->DataLength = 400;
    for (PMDL last = buffer->MdlChain; (char *)MmGetMdlVirtualAddress(last) < bytes + 300;
         last = last->Next)
        last->Next =
            NdisAllocateMdl(miniport.handle, (char *)MmGetMdlVirtualAddress(last) + 100, 100);
    list = map(NDIS_SG_LIST_WRITE_TO_DEVICE, NULL, 0);
    assert_true(device_sees_list(list, 400, 3));
    unmap(list);
    list = map(0, NULL, 0);
    device_fills_list(list, 400, 4);
    unmap(list);
    assert_true(has_pattern(bytes, 400, 4));
    end_frame();
}

/* NDIS-49 */
TEST(a_list_is_freed_once_at_dispatch_level)
{
    PSCATTER_GATHER_LIST list;

    start_miniport("default");
    make_frame();
    assert_reports("irql-too-low",
                   NdisMAllocateNetBufferSGList(miniport.dma, buffer, &list, 0, NULL, 0));
    assert_reports("irql-too-low", NdisMFreeNetBufferSGList(miniport.dma, list, buffer));
    assert_reports("dma-list-put-twice", unmap(list));
    list = map(0, NULL, 0);
    assert_reports("bad-argument", AT_DISPATCH NdisMFreeNetBufferSGList(miniport.dma, list, NULL));
    pinion_fail_next(PINION_FAULT_FAIL);
    AT_DISPATCH
        assert_status(NdisMAllocateNetBufferSGList(miniport.dma, buffer, &list, 0, NULL, 0),
                      NDIS_STATUS_RESOURCES);
    map(0, NULL, 0);
    assert_reports("dma-list-left", pinion_stop_device(pdo));
    end_frame();
    assert_finding("released-in-use");
}

/* NDIS-55, NDIS-56, NDIS-57, NDIS-77 */
TEST(a_built_list_comes_within_the_call_and_serves_both_ways)
{
    ULONG64 storage[64];
    PSCATTER_GATHER_LIST list = NULL;

    start_miniport("late,nolowmem", .has_32_bits = true);
    make_frame();

    NDIS_SCATTER_GATHER_LIST_PARAMETERS parameters = {
        HEADER(DEFAULT, parameters),
        .Mdl = buffer->MdlChain,
        .CurrentVa = bytes,
        .Length = LENGTH,
        .ProcessSGListHandler = (NDIS_PROCESS_SG_LIST *)keep_list,
        .Context = &list,
        .ScatterGatherListBuffer = (void *)storage,
    };
    AT_DISPATCH {
        assert_status(NdisBuildScatterGatherList(miniport.handle, &parameters),
                      NDIS_STATUS_BUFFER_TOO_SHORT);
        parameters.ScatterGatherListBufferSize = parameters.ScatterGatherListBufferSizeNeeded;
        for (BOOLEAN was_sent = FALSE; was_sent <= TRUE; was_sent++) {
            list = NULL;
            assert_success(NdisBuildScatterGatherList(pinion_ndis_binding(pdo), &parameters));
            assert_ptr_equal(list, storage);
            assert_true(device_sees_list(list, LENGTH, 3 + was_sent));
            device_fills_list(list, LENGTH, 4 + was_sent);
            NdisFreeScatterGatherList(pinion_ndis_binding(pdo), list, was_sent);
            assert_true(has_pattern(bytes, LENGTH, 4));
        }
        parameters.Length++;
        assert_reports("dma-buffer-too-short",
                       NdisBuildScatterGatherList(miniport.handle, &parameters));
    }
    end_frame();
    start_miniport("default", .has_no_dma = true);
    assert_reports("ndis-no-dma", AT_DISPATCH assert_status(
                                      NdisBuildScatterGatherList(miniport.handle, &parameters),
                                      NDIS_STATUS_NOT_SUPPORTED));
}

RUN_TESTS(CASE(dma_is_registered_at_initialisation_and_ends_by_the_halt),
          CASE(common_memory_is_one_range_within_the_devices_reach),
          CASE(common_memory_has_its_time),
          CASE(common_memory_is_freed_with_the_values_that_it_came_with),
          CASE(memory_can_be_asked_for_later),
          CASE(a_list_starts_at_the_current_mdl_wherever_it_is_built),
          CASE(received_data_is_there_once_the_list_is_freed),
          CASE(a_frame_in_too_many_pieces_is_copied_and_one_too_long_is_refused),
          CASE(a_list_is_freed_once_at_dispatch_level),
          CASE(a_built_list_comes_within_the_call_and_serves_both_ways))
