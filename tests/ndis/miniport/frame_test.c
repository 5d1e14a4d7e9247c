/* Frames that the protocol sends, and those that a miniport indicates. */
#include "support/miniport.h"

#define INFO_VALID NDIS_RECEIVE_FLAGS_SHARED_MEMORY_INFO_VALID

static PNET_BUFFER_LIST sent;

static void keep_send(PNET_BUFFER_LIST list)
{
    sent = list;
}

static void send_one(ULONG length)
{
    char frame[2000];

    fill_pattern(frame, length, 5);
    assert_success(pinion_ndis_send(pdo, frame, length));
}

static void complete_send(NDIS_STATUS status, ULONG flags)
{
    NET_BUFFER_LIST_STATUS(sent) = status;
    NdisMSendNetBufferListsComplete(miniport.handle, sent, flags);
}

TEST(a_sent_frame_is_in_pieces_and_its_status_comes_back)
{
    char storage[1514];

    start_miniport("default", .on_send = keep_send);
    send_one(sizeof storage);
    assert_int_equal(miniport.send_flags, 0);
    assert_non_null(NdisGetDataBuffer(sent->FirstNetBuffer, 14, NULL, 1, 0));
    assert_null(NdisGetDataBuffer(sent->FirstNetBuffer, 15, NULL, 1, 0));
    assert_true(has_pattern(NdisGetDataBuffer(sent->FirstNetBuffer, sizeof storage, storage, 1, 0),
                            sizeof storage, 5));
    assert_reports("bad-argument", NdisFreeNetBufferList(sent));
    complete_send(NDIS_STATUS_INVALID_LENGTH, 0);
    assert_status(pinion_ndis_await_sends(pdo), NDIS_STATUS_INVALID_LENGTH);
    assert_success(pinion_ndis_await_sends(pdo));
    assert_success(pinion_ndis_pause(pdo));
    assert_status(pinion_ndis_send(pdo, storage, 60), NDIS_STATUS_PAUSED);

    start_miniport("late");
    send_one(10);
    assert_int_equal(miniport.send_flags, NDIS_SEND_FLAGS_DISPATCH_LEVEL);
    assert_success(pinion_ndis_await_sends(pdo));
}

TEST(a_send_is_completed_once_and_before_the_pause)
{
    start_miniport("close_timeout_ms=20", .on_send = keep_send);
    send_one(60);
    assert_reports("irql-too-low",
                   complete_send(NDIS_STATUS_SUCCESS, NDIS_SEND_COMPLETE_FLAGS_DISPATCH_LEVEL));
    assert_reports("ndis-bad-completion",
                   NdisMSendNetBufferListsComplete(miniport.handle, sent, 0));
    send_one(60);
    assert_reports("ndis-bad-completion", complete_send(NDIS_STATUS_PENDING, 0));
    send_one(60);
    assert_reports("ndis-never-completed",
                   assert_status(pinion_ndis_await_sends(pdo), NDIS_STATUS_FAILURE));
    send_one(60);
    assert_reports("ndis-frames-outstanding", pinion_ndis_pause(pdo));
}

/* A frame of 100 bytes, 200 bytes into a block of a queue's. */
static struct test_block block;
static ULONG queue;
static PNET_BUFFER_LIST list;
static NET_BUFFER_SHARED_MEMORY info;

static void start_receiving(const char *machine)
{
    start_miniport(machine, .queues = 2);
    assert_success(pinion_ndis_allocate_queue(pdo, NULL, &queue));
    block = allocate_block(miniport.handle, queue, 0, 2048);
    list = list_over(block.bytes + 200, 100);
    fill_pattern(block.bytes + 200, 100, 6);
    info = (NET_BUFFER_SHARED_MEMORY){
        .SharedMemoryHandle = block.memory, .SharedMemoryOffset = 200, .SharedMemoryLength = 100};
    NET_BUFFER_FIRST_SHARED_MEM_INFO(list->FirstNetBuffer) = &info;
    NET_BUFFER_LIST_RECEIVE_QUEUE_ID(list) = (USHORT)queue;
}

static void stop_receiving(void)
{
    free_list_over(list);
    NdisFreeSharedMemory(miniport.handle, block.allocation);
}

static void indicate(ULONG flags)
{
    NdisMIndicateReceiveNetBufferLists(miniport.handle, list, 0, 1, flags);
}

static void assert_received(ULONG length)
{
    struct pinion_frame frame;
    char bytes[100];

    assert_true(pinion_ndis_receive(pdo, &frame, bytes, sizeof bytes));
    assert_int_equal(frame.length, length);
    assert_int_equal(frame.queue, queue);
    assert_true(has_pattern(bytes, length, 6));
}

/* NDIS-35, NDIS-36, NDIS-37, NDIS-39, NDIS-71 */
TEST(an_indicated_frame_reaches_the_test_and_its_list_returns)
{
    start_receiving("default");
    assert_ptr_equal(NET_BUFFER_SCATTER_GATHER_LIST(list->FirstNetBuffer), &info);
    indicate(INFO_VALID);
    assert_int_equal(miniport.returned, 1);
    assert_received(100);
    assert_false(pinion_ndis_receive(pdo, &(struct pinion_frame){0}, NULL, 0));
    NET_BUFFER_DATA_LENGTH(list->FirstNetBuffer) = 60;
    info.SharedMemoryOffset = 0;
    info.SharedMemoryLength = 2048;
    indicate(INFO_VALID | NDIS_RECEIVE_FLAGS_RESOURCES);
    assert_int_equal(miniport.returned, 1);
    assert_received(60);
    info.SharedMemoryHandle = NDIS_SHARED_MEM_HANDLE_HAL_ALLOCATED;
    indicate(INFO_VALID);
    assert_reports("ndis-no-memory-info", indicate(0));
    stop_receiving();

    start_receiving("late");
    indicate(INFO_VALID);
    pinion_drain();
    assert_int_equal(miniport.returned, 1);
    stop_receiving();
}

/* NDIS-36 */
TEST(shared_memory_information_must_hold_the_data)
{
    start_receiving("default");

    struct test_block other = allocate_block(miniport.handle, 0, 0, 2048);
    const NET_BUFFER_SHARED_MEMORY wrong[] = {
        {NULL, 0, block.allocation, 200, 100}, {NULL, 0, other.memory, 200, 100},
        {NULL, 0, block.memory, 201, 100},     {NULL, 0, block.memory, 200, 99},
        {NULL, 0, block.memory, 200, 1849},
    };
    for (size_t i = 0; i < ARRAYSIZE(wrong); i++) {
        info = wrong[i];
        assert_reports("ndis-bad-indication", indicate(INFO_VALID));
    }
    NET_BUFFER_FIRST_SHARED_MEM_INFO(list->FirstNetBuffer) = NULL;
    assert_reports("ndis-bad-indication", indicate(INFO_VALID));
    NET_BUFFER_LIST_RECEIVE_QUEUE_ID(list) = 0;
    indicate(INFO_VALID);
    NdisFreeSharedMemory(miniport.handle, other.allocation);
    stop_receiving();
}

/* NDIS-38 */
TEST(a_split_frame_has_an_entry_for_each_mdl)
{
    start_receiving("default");

    NET_BUFFER_SHARED_MEMORY second = {NULL, 0, block.memory, 1000, 50};
    list->FirstNetBuffer->MdlChain->Next = NdisAllocateMdl(miniport.handle, block.bytes + 1000, 50);
    NET_BUFFER_DATA_LENGTH(list->FirstNetBuffer) = 150;
    assert_reports("ndis-bad-indication", indicate(INFO_VALID));
    info.NextSharedMemorySegment = &second;
    indicate(INFO_VALID);
    stop_receiving();
}

TEST(a_malformed_indication_is_reported)
{
    start_receiving("default");
    assert_reports("ndis-bad-indication",
                   NdisMIndicateReceiveNetBufferLists(miniport.handle, list, 0, 2, INFO_VALID));
    assert_reports("ndis-bad-indication",
                   NdisMIndicateReceiveNetBufferLists(miniport.handle, list, 0, 0, INFO_VALID));
    assert_reports("irql-too-low", indicate(INFO_VALID | NDIS_RECEIVE_FLAGS_DISPATCH_LEVEL));
    AT_DISPATCH
        indicate(INFO_VALID | NDIS_RECEIVE_FLAGS_DISPATCH_LEVEL);
    NET_BUFFER_DATA_LENGTH(list->FirstNetBuffer) = 101;
    assert_reports("dma-buffer-too-short", indicate(INFO_VALID));
    NET_BUFFER_DATA_LENGTH(list->FirstNetBuffer) = 100;
    NET_BUFFER_LIST_RECEIVE_QUEUE_ID(list) = 2;
    assert_reports("ndis-wrong-owner", indicate(INFO_VALID));
    NET_BUFFER_LIST_RECEIVE_QUEUE_ID(list) = (USHORT)queue;
    assert_success(pinion_ndis_pause(pdo));
    assert_reports("ndis-wrong-state", indicate(INFO_VALID));
    stop_receiving();
}

/* NDIS-78 */
TEST(the_single_queue_flag_is_true_and_is_there_if_asked_for)
{
    const NDIS_RECEIVE_QUEUE_PARAMETERS alone = {
        .Flags = NDIS_RECEIVE_QUEUE_PARAMETERS_PER_QUEUE_RECEIVE_INDICATION};
    const ULONG single = NDIS_RECEIVE_FLAGS_SINGLE_QUEUE;
    ULONG other_queue;

    start_receiving("default");
    indicate(INFO_VALID | single);

    PNET_BUFFER_LIST other = list_over(block.bytes, 100);
    list->Next = other;
    NdisMIndicateReceiveNetBufferLists(miniport.handle, list, 0, 2,
                                       INFO_VALID | NDIS_RECEIVE_FLAGS_RESOURCES);
    assert_reports("ndis-bad-indication", NdisMIndicateReceiveNetBufferLists(
                                              miniport.handle, list, 0, 2, INFO_VALID | single));

    assert_success(pinion_ndis_allocate_queue(pdo, &alone, &other_queue));
    list->Next = other->Next = NULL;
    NET_BUFFER_LIST_RECEIVE_QUEUE_ID(other) = (USHORT)other_queue;
    NdisMIndicateReceiveNetBufferLists(miniport.handle, other, 0, 1, single);
    assert_reports("ndis-bad-indication",
                   NdisMIndicateReceiveNetBufferLists(miniport.handle, other, 0, 1, 0));
    free_list_over(other);
    stop_receiving();
}

TEST(the_oldest_frames_make_way)
{
    struct pinion_frame frame;
    size_t count = 0;

    start_receiving("default");
    indicate(INFO_VALID);
    NET_BUFFER_DATA_LENGTH(list->FirstNetBuffer) = 60;
    for (size_t i = 0; i < PINION_FRAMES_KEPT; i++)
        indicate(INFO_VALID);
    while (pinion_ndis_receive(pdo, &frame, NULL, 0) && frame.length == 60)
        count++;
    assert_int_equal(count, PINION_FRAMES_KEPT);
    stop_receiving();
}

static void start_holding(void)
{
    start_receiving("close_timeout_ms=60000");
    pinion_ndis_hold_frames(pdo, true);
    indicate(INFO_VALID);
    assert_int_equal(miniport.returned, 0);
}

static NDIS_STATUS await_returns(void)
{
    while (!miniport.returned)
        NdisMSleep(1000);
    return NDIS_STATUS_SUCCESS;
}

TEST(a_pause_waits_for_the_lists_that_the_protocol_has)
{
    start_holding();
    assert_reports("ndis-frames-outstanding", indicate(INFO_VALID));
    pinion_ndis_hold_frames(pdo, false);
    assert_int_equal(miniport.returned, 1);
    stop_receiving();

    start_holding();
    assert_reports("ndis-frames-outstanding", pinion_ndis_pause(pdo));
    stop_receiving();

    start_holding();
    miniport.on_pause = await_returns;
    assert_success(pinion_ndis_pause(pdo));
    stop_receiving();

    start_holding();
    assert_reports("ndis-frames-outstanding", stop_receiving());
}

static PNDIS_OID_REQUEST freeing;

static void finish_freeing(void)
{
    free_list_over(list);
    NdisFreeSharedMemory(miniport.handle, block.allocation);
    NdisMOidRequestComplete(miniport.handle, freeing, NDIS_STATUS_SUCCESS);
}

static VOID finish_on_worker(PVOID context, NDIS_HANDLE item)
{
    (void)context;
    NdisFreeIoWorkItem(item);
    finish_freeing();
}

static void finish_later(void)
{
    NdisQueueIoWorkItem(NdisAllocateIoWorkItem(miniport.handle), finish_on_worker, NULL);
}

static NDIS_STATUS free_after_returns(PNDIS_OID_REQUEST request)
{
    indicate_dma_stopped(queue);
    freeing = request;
    miniport.on_request = NULL;
    miniport.on_return = finish_later;
    return NDIS_STATUS_PENDING;
}

/* NDIS-31, NDIS-34 */
TEST(a_queue_and_its_memory_wait_for_them_too)
{
    start_holding();
    miniport.on_request = free_after_returns;
    assert_success(pinion_ndis_free_queue(pdo, queue));

    start_holding();
    assert_reports("ndis-frames-outstanding",
                   NdisFreeSharedMemory(miniport.handle, block.allocation));
    free_list_over(list);

    start_holding();
    assert_success(pinion_ndis_free_queue(pdo, queue));
    assert_finding("ndis-frames-outstanding");
    assert_finding("ndis-outlives-owner");
    stop_receiving();
}

RUN_TESTS(CASE(a_sent_frame_is_in_pieces_and_its_status_comes_back),
          CASE(a_send_is_completed_once_and_before_the_pause),
          CASE(an_indicated_frame_reaches_the_test_and_its_list_returns),
          CASE(shared_memory_information_must_hold_the_data),
          CASE(a_split_frame_has_an_entry_for_each_mdl), CASE(a_malformed_indication_is_reported),
          CASE(the_single_queue_flag_is_true_and_is_there_if_asked_for),
          CASE(the_oldest_frames_make_way), CASE(a_pause_waits_for_the_lists_that_the_protocol_has),
          CASE(a_queue_and_its_memory_wait_for_them_too))
