/* Scatter/gather lists. */
#include <pthread.h>
#include <sys/mman.h>

#include "support/dma.h"

#define LENGTH (3 * PAGE_SIZE)
#define LIST_SIZE(elements)                                                                        \
    (sizeof(SCATTER_GATHER_LIST) + (elements) * sizeof(SCATTER_GATHER_ELEMENT))
#define BUFFER_SIZE(elements) (LIST_SIZE(elements) + 8)

static UCHAR context[DMA_TRANSFER_CONTEXT_SIZE_V1];

static NTSTATUS ask(PMDL mdl, ULONG length, BOOLEAN to_device, PSCATTER_GATHER_LIST *list)
{
    NTSTATUS status = STATUS_UNSUCCESSFUL;

    *list = NULL;
    AT_DISPATCH
        status =
            DMA(GetScatterGatherList, pdo, mdl, BYTES_OF(mdl), length, keep_list, list, to_device);
    return status;
}

static NTSTATUS ask_ex(PMDL mdl, ULONG flags, BOOLEAN to_device, PSCATTER_GATHER_LIST *list)
{
    *list = NULL;
    assert_success(DMA(InitializeDmaTransferContext, context));
    return DMA(GetScatterGatherListEx, pdo, context, mdl, 0, mdl->ByteCount, flags, keep_list, list,
               to_device, NULL, NULL, NULL);
}

/* DMA-54, DMA-57, DMA-G13 */
TEST(a_list_covers_a_chain_with_scatter_gather_or_without)
{
    const char *const machines[] = {"default", "iommu", "nolowmem"};
    PSCATTER_GATHER_LIST list;

    for (size_t i = 0; i < 2 * ARRAYSIZE(machines); i++) {
        DEVICE_DESCRIPTION description = bus_master(i / 2 == 2 ? 32 : 64);
        UCHAR expected[LENGTH + 50];

        description.ScatterGather = i % 2;
        start_described(machines[i / 2], description);

        PMDL mdl = user_buffer(100, LENGTH);
        mdl->Next = user_buffer(7, 50);
        assert_success(ask(mdl, sizeof expected, FALSE, &list));
        assert_int_equal(list->NumberOfElements > 1, description.ScatterGather);
        device_fills_list(list, sizeof expected, 2);
        put_list(list, FALSE);
        fill_pattern(expected, sizeof expected, 2);
        assert_memory_equal(BYTES_OF(mdl), expected, LENGTH);
        assert_memory_equal(BYTES_OF(mdl->Next), expected + LENGTH, 50);
        unlock_buffer(mdl->Next);
        unlock_buffer(mdl);
    }
}

/* DMA-55, DMA-G22 */
TEST(a_list_can_be_refused)
{
    PSCATTER_GATHER_LIST list;

    start("scarce", 64);

    PMDL mdl = user_buffer(0, 257 * KIB);
    assert_status(ask(mdl, 16 * PAGE_SIZE + 1, TRUE, &list), STATUS_INSUFFICIENT_RESOURCES);
    pinion_fail_next(PINION_FAULT_FAIL);
    assert_status(ask(mdl, 100, TRUE, &list), STATUS_INSUFFICIENT_RESOURCES);
    assert_no_findings();
    assert_status(ask(mdl, 257 * KIB, TRUE, &list), STATUS_INSUFFICIENT_RESOURCES);
    assert_finding("0xE6/0C");
    assert_status(ask(mdl, 257 * KIB + 1, TRUE, &list), STATUS_BUFFER_TOO_SMALL);
    assert_finding("0xE6/24");
    MmUnlockPages(mdl);
    assert_status(ask(mdl, 100, TRUE, &list), STATUS_INVALID_PARAMETER);
    assert_finding("0xE6/0E");
    assert_null(list);

    MmProbeAndLockPages(mdl, KernelMode, IoReadAccess);
    assert_success(ask(mdl, 100, TRUE, &list));
    put_list(list, TRUE);
    assert_no_findings();
    assert_success(ask(mdl, 100, FALSE, &list));
    assert_finding("dma-read-locked");
    put_list(list, FALSE);
    unlock_buffer(mdl);
}

/* DMA-56, DMA-67, DMA-G14 */
TEST(requests_queue_in_order_until_a_put_or_a_cancel)
{
    PSCATTER_GATHER_LIST first, large, small;

    start("scarce", 64);

    PMDL mdl = user_buffer(0, 10 * PAGE_SIZE);
    assert_success(ask(mdl, 10 * PAGE_SIZE, TRUE, &first));
    assert_success(ask_ex(mdl, 0, TRUE, &large));
    assert_success(ask(mdl, 1, TRUE, &small));
    assert_true(first && !large && !small);
    put_list(first, TRUE);
    assert_true(device_sees_list(large, 10 * PAGE_SIZE, 1) && device_sees_list(small, 1, 1));
    put_list(small, TRUE);

    assert_success(ask_ex(mdl, 0, TRUE, &first));
    assert_success(ask(mdl, 1, TRUE, &small));
    assert_true(DMA(CancelAdapterChannel, pdo, context));
    put_list(small, TRUE);
    put_list(large, TRUE);
    assert_null(first);
    unlock_buffer(mdl);
}

/* DMA-56, DMA-57 */
TEST(a_list_is_put_once_as_it_was_got_with_its_buffer_untouched)
{
    DEVICE_DESCRIPTION description = bus_master(64);

    start("late", 64);

    PDMA_ADAPTER other = IoGetDmaAdapter(pdo, &description, &register_limit);
    PMDL mdl = user_buffer(1, LENGTH);
    PSCATTER_GATHER_LIST list = get_list(mdl, TRUE);

    assert_true(has_pattern(BYTES_OF(mdl), LENGTH, 1));
    BYTES_OF(mdl)[-1]++;
    BYTES_OF(mdl)[LENGTH]++;
    put_list(list, TRUE);
    assert_no_findings();
    put_list(list, TRUE);
    assert_finding("0xE6/06");

    list = get_list(mdl, TRUE);
    BYTES_OF(mdl)[LENGTH - 1]++;
    AT_DISPATCH
        other->DmaOperations->PutScatterGatherList(other, list, TRUE);
    assert_finding("dma-wrong-adapter");
    put_list(list, TRUE);
    assert_finding("dma-buffer-in-use");
    other->DmaOperations->PutDmaAdapter(other);

    list = get_list(mdl, FALSE);
    unlock_buffer(mdl);
    assert_finding("released-in-use");
    put_list(list, TRUE);
    assert_finding("dma-direction-mismatch");
}

/* DMA-57, DMA-58, DMA-60, DMA-61, DMA-65, DMA-70 */
TEST(a_list_is_sized_and_then_built_in_the_callers_buffer)
{
    DMA_TRANSFER_INFO info = {DMA_TRANSFER_INFO_VERSION2};
    ULONG64 buffer[BUFFER_SIZE(4) / sizeof(ULONG64)];
    PSCATTER_GATHER_LIST list = NULL;
    ULONG size, registers;

    start("default", 64);

    PMDL mdl = user_buffer(1, LENGTH);
    assert_success(DMA(CalculateScatterGatherList, NULL, BYTES_OF(mdl), LENGTH, &size, &registers));
    assert_true(size == sizeof buffer && registers == 4);
    assert_success(DMA(GetDmaTransferInfo, mdl, 0, LENGTH, TRUE, &info));
    assert_true(info.V2.ScatterGatherListSize == size && info.V2.ScatterGatherElementCount == 4 &&
                info.V2.MapRegisterCount == 4 && info.V2.LogicalPageCount == 4);
    assert_status(DMA(GetDmaTransferInfo, mdl, 0, 0, TRUE, &info), STATUS_INVALID_PARAMETER);
    assert_finding("dma-zero-length");
    info.Version = 3;
    assert_status(DMA(GetDmaTransferInfo, mdl, 0, LENGTH, TRUE, &info), STATUS_NOT_SUPPORTED);

    assert_success(DMA(InitializeDmaTransferContext, context));
    AT_DISPATCH {
        assert_success(DMA(BuildScatterGatherList, pdo, mdl, BYTES_OF(mdl), LENGTH, keep_list,
                           &list, TRUE, buffer, size));
        assert_ptr_equal(list, buffer);
        DMA(PutScatterGatherList, list, TRUE);
        assert_status(DMA(BuildScatterGatherListEx, pdo, context, mdl, 0, LENGTH,
                          DMA_SYNCHRONOUS_CALLBACK, NULL, NULL, TRUE, buffer, size - 1, NULL, NULL,
                          &list),
                      STATUS_BUFFER_TOO_SMALL);
        assert_success(DMA(BuildScatterGatherListEx, pdo, context, mdl, 0, LENGTH,
                           DMA_SYNCHRONOUS_CALLBACK, NULL, NULL, TRUE, buffer, size, NULL, NULL,
                           &list));
    }
    DMA(FreeAdapterObject, DeallocateObjectKeepRegisters);
    assert_true(device_sees_list(list, LENGTH, 1));
    put_list(list, TRUE);
    unlock_buffer(mdl);
}

static NTSTATUS build(PMDL mdl, void *buffer, ULONG size, PSCATTER_GATHER_LIST *list)
{
    NTSTATUS status = STATUS_UNSUCCESSFUL;

    AT_DISPATCH
        status = DMA(BuildScatterGatherList, pdo, mdl, BYTES_OF(mdl), mdl->ByteCount, keep_list,
                     list, TRUE, buffer, size);
    return status;
}

/* DMA-G26 */
TEST(the_callers_buffer_is_the_systems_until_the_put)
{
    ULONG64 buffer[BUFFER_SIZE(1) / sizeof(ULONG64)];
    PSCATTER_GATHER_LIST list;

    start("default", 64);

    PMDL mdl = user_buffer(0, 100);
    assert_status(build(mdl, buffer, LIST_SIZE(1), &list), STATUS_BUFFER_TOO_SMALL);
    assert_success(build(mdl, buffer, sizeof buffer, &list));
    list->Elements[0].Length--;
    put_list(list, TRUE);
    RtlZeroMemory(buffer, sizeof buffer);
    assert_no_findings();

    assert_success(build(mdl, buffer, sizeof buffer, &list));
    RtlZeroMemory(buffer, sizeof buffer);
    put_list(list, TRUE);
    assert_finding("dma-list-buffer");
    unlock_buffer(mdl);
}

/* DMA-G26 */
TEST(a_waiting_request_keeps_its_context_and_its_buffer)
{
    ULONG64 buffer[BUFFER_SIZE(1) / sizeof(ULONG64)];
    PSCATTER_GATHER_LIST second, third;

    start("scarce", 64);

    PMDL all = user_buffer(0, 16 * PAGE_SIZE), mdl = user_buffer(0, 100);
    for (int too_soon = 0; too_soon < 2; too_soon++) {
        PSCATTER_GATHER_LIST first = get_list(all, TRUE);

        assert_success(ask_ex(mdl, 0, TRUE, &second));
        assert_success(build(mdl, buffer, sizeof buffer, &third));
        if (too_soon) {
            RtlZeroMemory(context, sizeof context);
            RtlZeroMemory(buffer, sizeof buffer);
        }
        put_list(first, TRUE);
        RtlZeroMemory(context, sizeof context);
        put_list(second, TRUE);
        put_list(third, TRUE);
        assert_int_equal(pinion_take_findings("dma-transfer-context"), too_soon);
        assert_int_equal(pinion_take_findings("dma-list-buffer"), too_soon);
    }
    unlock_buffer(all);
    unlock_buffer(mdl);
}

/* DMA-G26 */
TEST(the_mdl_lasts_until_the_put)
{
    start("default", 64);

    void *pool = ExAllocatePool2(POOL_FLAG_NON_PAGED, 100, TEST_TAG);
    PMDL mdl = IoAllocateMdl(pool, 100, FALSE, FALSE, NULL);
    MmBuildMdlForNonPagedPool(mdl);
    put_list(get_list(mdl, TRUE), TRUE);
    assert_no_findings();

    PSCATTER_GATHER_LIST list = get_list(mdl, TRUE);
    IoFreeMdl(mdl);
    put_list(list, TRUE);
    assert_finding("stale-object");
    ExFreePool(pool);
}

TEST(a_put_does_not_touch_pages_that_have_gone)
{
    start("nolowmem", 32);
    for (BOOLEAN to_device = FALSE; to_device <= TRUE; to_device++) {
        void *pages =
            mmap(NULL, LENGTH, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        PMDL mdl = lock_buffer(pages, LENGTH);
        PSCATTER_GATHER_LIST list = get_list(mdl, to_device);

        unlock_buffer(mdl);
        assert_finding("released-in-use");
        assert_int_equal(munmap(pages, LENGTH), 0);
        put_list(list, to_device);
    }
}

/* DMA-8, DMA-56 */
TEST(a_request_moves_up_when_the_adapter_before_it_is_put)
{
    DEVICE_DESCRIPTION description = bus_master(64);
    PSCATTER_GATHER_LIST abandoned = NULL, small;

    start("scarce", 64);

    PDMA_ADAPTER other = IoGetDmaAdapter(pdo, &description, &register_limit);
    PMDL mdl = user_buffer(0, 10 * PAGE_SIZE);
    PSCATTER_GATHER_LIST first = get_list(mdl, TRUE);
    AT_DISPATCH
        other->DmaOperations->GetScatterGatherList(other, pdo, mdl, BYTES_OF(mdl), mdl->ByteCount,
                                                   keep_list, &abandoned, TRUE);
    assert_success(ask(mdl, 1, TRUE, &small));
    assert_null(small);
    other->DmaOperations->PutDmaAdapter(other);
    assert_finding("dma-list-left");
    assert_true(small && !abandoned);
    put_list(small, TRUE);
    put_list(first, TRUE);
    unlock_buffer(mdl);
}

/* DMA-58 */
TEST(adjacent_pages_make_one_element)
{
    ULONG size;

    start("default", 64);

    void *block = MmAllocateContiguousMemory(LENGTH, address_of(UINT64_MAX));
    PMDL mdl = lock_buffer(block, LENGTH);
    PSCATTER_GATHER_LIST list = get_list(mdl, TRUE);

    assert_success(DMA(CalculateScatterGatherList, mdl, block, LENGTH, &size, NULL));
    assert_int_equal(size, BUFFER_SIZE(1));
    assert_int_equal(list->NumberOfElements, 1);
    put_list(list, TRUE);
    unlock_buffer(mdl);
    MmFreeContiguousMemory(block);
}

/* DMA-44, DMA-59, DMA-G12, DMA-G20 */
TEST(a_bounce_buffer_is_a_copy_that_the_driver_can_see)
{
    PSCATTER_GATHER_LIST list;
    PMDL copy;

    start("nolowmem", 32);

    PMDL mdl = user_buffer(100, LENGTH);
    assert_status(ask_ex(mdl, DMA_FAIL_ON_BOUNCE, TRUE, &list), STATUS_INSUFFICIENT_RESOURCES);
    assert_success(ask_ex(mdl, DMA_ZERO_BUFFERS, FALSE, &list));
    assert_status(DMA(BuildMdlFromScatterGatherList, list, NULL, &copy), STATUS_INVALID_PARAMETER);
    assert_finding("bad-pointer");
    assert_success(DMA(BuildMdlFromScatterGatherList, list, mdl, &copy));
    assert_true(is_filled_with(MmGetSystemAddressForMdlSafe(copy, NormalPagePriority), LENGTH, 0));
    device_fills_list(list, LENGTH, 2);
    assert_true(has_pattern(MmGetSystemAddressForMdlSafe(copy, NormalPagePriority), LENGTH, 2));
    assert_status(DMA(BuildMdlFromScatterGatherList, list, mdl, &copy), STATUS_NONE_MAPPED);
    put_list(list, FALSE);
    assert_true(has_pattern(BYTES_OF(mdl), LENGTH, 2));
    unlock_buffer(mdl);

    start("nolowmem", 64);
    mdl = user_buffer(100, LENGTH);
    assert_success(ask_ex(mdl, DMA_FAIL_ON_BOUNCE, TRUE, &list));
    assert_success(DMA(BuildMdlFromScatterGatherList, list, mdl, &copy));
    assert_ptr_equal(copy, mdl);
    put_list(list, TRUE);
    unlock_buffer(mdl);
}

enum {
    THREADS = 4,
    ROUNDS = 300
};

static VOID put_at_once(PDEVICE_OBJECT device, PIRP irp, PSCATTER_GATHER_LIST list, PVOID served)
{
    (void)device;
    (void)irp;
    DMA(PutScatterGatherList, list, TRUE);
    __atomic_fetch_add((int *)served, 1, __ATOMIC_RELAXED);
}

static int served;

static void *ask_many_times(void *mdl)
{
    for (int round = 0; round < ROUNDS; round++) {
        AT_DISPATCH
            DMA(GetScatterGatherList, pdo, mdl, BYTES_OF((PMDL)mdl), 10 * PAGE_SIZE, put_at_once,
                &served, TRUE);
    }
    return NULL;
}

TEST(threads_that_share_an_adapter_are_each_served)
{
    const char *const machines[] = {"scarce", "scarce,late"};
    pthread_t threads[THREADS];

    for (size_t i = 0; i < ARRAYSIZE(machines); i++) {
        start(machines[i], 64);
        served = 0;

        PMDL mdl = user_buffer(0, 10 * PAGE_SIZE);
        for (size_t t = 0; t < THREADS; t++)
            assert_int_equal(pthread_create(&threads[t], NULL, ask_many_times, mdl), 0);
        for (size_t t = 0; t < THREADS; t++)
            pthread_join(threads[t], NULL);
        pinion_drain();
        assert_int_equal(served, THREADS * ROUNDS);
        unlock_buffer(mdl);
    }
}

RUN_TESTS(DMA_CASE(a_list_covers_a_chain_with_scatter_gather_or_without),
          DMA_CASE(a_list_can_be_refused),
          DMA_CASE(requests_queue_in_order_until_a_put_or_a_cancel),
          DMA_CASE(a_list_is_put_once_as_it_was_got_with_its_buffer_untouched),
          DMA_CASE(a_list_is_sized_and_then_built_in_the_callers_buffer),
          DMA_CASE(the_callers_buffer_is_the_systems_until_the_put),
          DMA_CASE(a_waiting_request_keeps_its_context_and_its_buffer),
          DMA_CASE(the_mdl_lasts_until_the_put),
          DMA_CASE(a_put_does_not_touch_pages_that_have_gone),
          DMA_CASE(a_request_moves_up_when_the_adapter_before_it_is_put),
          DMA_CASE(adjacent_pages_make_one_element),
          DMA_CASE(a_bounce_buffer_is_a_copy_that_the_driver_can_see),
          DMA_CASE(threads_that_share_an_adapter_are_each_served))
