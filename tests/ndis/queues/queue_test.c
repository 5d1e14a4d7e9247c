/* Receive queues and VPorts, and the shared memory that is on their accounts. */
#include "support/miniport.h"

static const UCHAR address[6] = {2, 0, 0, 0, 0, 1};
static struct test_block block;
static ULONG seen_id;
static struct conduct {
    bool forgets_to_stop, stops_late, keeps_memory;
    NDIS_OID refuses;
} conduct;

static void release(ULONG queue)
{
    if (queue && !conduct.forgets_to_stop && !conduct.stops_late)
        indicate_dma_stopped(queue);
    if (block.allocation && !conduct.keeps_memory) {
        NdisFreeSharedMemory(miniport.handle, block.allocation);
        block.allocation = NULL;
    }
    if (conduct.stops_late)
        indicate_dma_stopped(queue);
}

static NDIS_STATUS manage(PNDIS_OID_REQUEST request)
{
    void *buffer = request->DATA.SET_INFORMATION.InformationBuffer;

    if (request->DATA.Oid == conduct.refuses)
        return NDIS_STATUS_FAILURE;
    switch (request->DATA.Oid) {
    case OID_RECEIVE_FILTER_ALLOCATE_QUEUE:
        seen_id = ((PNDIS_RECEIVE_QUEUE_PARAMETERS)buffer)->QueueId;
        break;
    case OID_RECEIVE_FILTER_QUEUE_ALLOCATION_COMPLETE:
        block = allocate_block(miniport.handle, seen_id, 0, 3000);
        break;
    case OID_NIC_SWITCH_VPORT_PARAMETERS:
        block = allocate_block(miniport.handle, 0,
                               ((PNDIS_NIC_SWITCH_VPORT_PARAMETERS)buffer)->VPortId, 5000);
        break;
    case OID_RECEIVE_FILTER_FREE_QUEUE:
        release(seen_id);
        break;
    case OID_NIC_SWITCH_DELETE_VPORT:
        release(0);
        break;
    default:
        break;
    }
    return NDIS_STATUS_SUCCESS;
}

static ULONG start_with_queue(struct conduct wanted)
{
    NDIS_RECEIVE_QUEUE_ID queue;

    start_miniport("default", .queues = 1, .on_request = manage);
    conduct = wanted;
    assert_success(pinion_ndis_allocate_queue(pdo, NULL, &queue));
    miniport_calls();
    return queue;
}

/* NDIS-6, NDIS-14, NDIS-28, NDIS-29, NDIS-31 */
TEST(a_queue_has_memory_from_its_allocation_until_it_is_freed)
{
    NDIS_RECEIVE_QUEUE_ID queue = start_with_queue((struct conduct){0});
    NDIS_RECEIVE_QUEUE_STATE stopped;

    assert_int_equal(queue, 1);
    assert_int_equal(seen_id, queue);
    assert_int_equal(pinion_ndis_shared_bytes(pdo, queue), 3000);
    assert_int_equal(pinion_ndis_shared_bytes(pdo, 0), 0);
    assert_status(pinion_ndis_allocate_queue(pdo, NULL, &(ULONG){0}), NDIS_STATUS_RESOURCES);
    assert_status(pinion_ndis_create_vport(pdo, &(ULONG){0}), NDIS_STATUS_NOT_SUPPORTED);
    assert_status(pinion_ndis_free_queue(pdo, 0), NDIS_STATUS_INVALID_PARAMETER);
    assert_string_equal(miniport_calls(), "");
    assert_success(pinion_ndis_free_queue(pdo, queue));
    assert_true(
        pinion_ndis_take_status(pdo, NDIS_STATUS_RECEIVE_QUEUE_STATE, &stopped, sizeof stopped));
    assert_int_equal(stopped.QueueId, queue);
    assert_reports("ndis-wrong-owner", try_block(miniport.handle, block_parameters(queue, 0, 100)));
}

/* NDIS-69 */
TEST(memory_may_come_before_the_allocation_is_complete)
{
    NDIS_RECEIVE_QUEUE_PARAMETERS parameters = {HEADER(DEFAULT, parameters)};
    NDIS_OID_REQUEST request = {.RequestType = NdisRequestMethod,
                                .DATA.METHOD_INFORMATION = {OID_RECEIVE_FILTER_ALLOCATE_QUEUE,
                                                            &parameters, sizeof parameters,
                                                            sizeof parameters}};

    start_miniport("default", .queues = 1);
    assert_success(pinion_ndis_request(pdo, &request, PINION_REQUEST_ORDINARY));
    assert_success(try_block(miniport.handle, block_parameters(parameters.QueueId, 0, 100)));
}

/* NDIS-31 */
TEST(dma_stops_before_a_queue_or_its_memory_is_freed)
{
    ULONG queue = start_with_queue((struct conduct){.stops_late = true});

    assert_reports("ndis-queue-not-stopped", pinion_ndis_free_queue(pdo, queue));
    queue = start_with_queue((struct conduct){.forgets_to_stop = true});
    NdisFreeSharedMemory(miniport.handle, block.allocation);
    block.allocation = NULL;
    assert_reports("ndis-queue-not-stopped", pinion_ndis_free_queue(pdo, queue));
}

/* NDIS-76 */
TEST(a_block_that_outlives_its_queue_is_reported_and_stays)
{
    ULONG queue = start_with_queue((struct conduct){.keeps_memory = true});

    capture_begin();
    assert_success(pinion_ndis_free_queue(pdo, queue));
    assert_contains(capture_end(),
                    "3000 bytes of shared memory, in 1 block, outlive receive queue 1");
    assert_finding("ndis-outlives-owner");
    fill_pattern(block.bytes, 3000, 1);
    NdisFreeSharedMemory(miniport.handle, block.allocation);
}

/* NDIS-32 */
TEST(filters_go_before_their_queue_and_queues_before_the_halt)
{
    ULONG queue = start_with_queue((struct conduct){0});

    assert_success(pinion_ndis_set_filter(pdo, queue, address));
    assert_success(pinion_ndis_set_filter(pdo, queue, address));
    assert_success(pinion_ndis_set_filter(pdo, 0, address));
    assert_status(pinion_ndis_set_filter(pdo, queue + 1, address), NDIS_STATUS_INVALID_PARAMETER);
    miniport_calls();
    assert_success(pinion_remove_device(pdo));
    assert_string_equal(
        miniport_calls(),
        "clear-filter clear-filter free-queue clear-filter packet-filter pause halt");
}

TEST(a_filter_can_be_moved)
{
    ULONG queue = start_with_queue((struct conduct){0});
    NDIS_RECEIVE_FILTER_MOVE_FILTER_PARAMETERS move = {HEADER(DEFAULT, move), .FilterId = 1,
                                                       .SourceQueueId = queue};

    assert_status(pinion_ndis_set(pdo, OID_RECEIVE_FILTER_MOVE_FILTER, &move, sizeof move),
                  NDIS_STATUS_INVALID_PARAMETER);
    assert_success(pinion_ndis_set_filter(pdo, queue, address));
    assert_success(pinion_ndis_set(pdo, OID_RECEIVE_FILTER_MOVE_FILTER, &move, sizeof move));
    miniport_calls();
    assert_success(pinion_ndis_free_queue(pdo, queue));
    assert_string_equal(miniport_calls(), "free-queue");
}

static void free_block(void)
{
    NdisFreeSharedMemory(miniport.handle, block.allocation);
}

TEST(what_the_miniport_refuses_does_not_happen)
{
    ULONG queue = start_with_queue((struct conduct){.refuses = OID_RECEIVE_FILTER_FREE_QUEUE});

    assert_status(pinion_ndis_free_queue(pdo, queue), NDIS_STATUS_FAILURE);
    assert_int_equal(pinion_ndis_shared_bytes(pdo, queue), 3000);
    miniport.on_halt = free_block;

    start_miniport("default", .queues = 1, .on_request = manage);
    block.allocation = NULL;
    conduct.refuses = OID_RECEIVE_FILTER_QUEUE_ALLOCATION_COMPLETE;
    miniport_calls();
    assert_status(pinion_ndis_allocate_queue(pdo, NULL, &queue), NDIS_STATUS_FAILURE);
    assert_string_equal(miniport_calls(), "allocate-queue complete-queue free-queue");
    conduct.refuses = 0;
}

static NDIS_STATUS allocate_for_default_queue(void)
{
    block = allocate_block(miniport.handle, 0, 0, 100);
    return NDIS_STATUS_SUCCESS;
}

/* NDIS-30, NDIS-76 */
TEST(the_default_queues_memory_lasts_until_the_halt)
{
    start_miniport("default", .on_initialise = allocate_for_default_queue, .on_halt = free_block);
    assert_int_equal(pinion_ndis_shared_bytes(pdo, 0), 100);
    start_miniport("default", .on_initialise = allocate_for_default_queue);
    assert_reports("leak", pinion_stop_device(pdo));
    assert_reports("ndis-wrong-state", try_block(miniport.handle, block_parameters(0, 0, 100)));
}

/* NDIS-7, NDIS-13, NDIS-15, NDIS-33, NDIS-34, NDIS-65 */
TEST(a_vport_has_memory_from_its_activation_until_it_is_deleted)
{
    NDIS_NIC_SWITCH_VPORT_ID vport;

    start_miniport("default", .vports = 1, .on_request = manage);
    conduct = (struct conduct){.refuses = OID_NIC_SWITCH_VPORT_PARAMETERS};
    assert_status(pinion_ndis_allocate_queue(pdo, NULL, &vport), NDIS_STATUS_NOT_SUPPORTED);
    assert_success(pinion_ndis_create_vport(pdo, &vport));
    assert_status(pinion_ndis_activate_vport(pdo, vport), NDIS_STATUS_FAILURE);
    assert_reports("ndis-wrong-owner", try_block(miniport.handle, block_parameters(0, vport, 100)));
    conduct.refuses = 0;
    assert_success(pinion_ndis_activate_vport(pdo, vport));
    assert_int_equal(pinion_ndis_shared_bytes(pdo, vport), 5000);
    assert_reports("ndis-wrong-owner", try_block(miniport.handle, block_parameters(1, vport, 100)));
    assert_reports("ndis-default-vport",
                   assert_success(try_block(miniport.handle, block_parameters(0, 0, 100))));

    NDIS_SHARED_MEMORY_PARAMETERS first_revision = block_parameters(0, 0, 100);
    first_revision.Header.Revision = 1;
    assert_success(try_block(miniport.handle, first_revision));
    assert_success(pinion_ndis_delete_vport(pdo, vport));
    assert_status(pinion_ndis_activate_vport(pdo, vport), NDIS_STATUS_INVALID_PARAMETER);

    assert_success(pinion_ndis_create_vport(pdo, &vport));
    assert_success(pinion_ndis_activate_vport(pdo, vport));
    conduct.keeps_memory = true;
    assert_reports("ndis-outlives-owner", pinion_ndis_delete_vport(pdo, vport));
}

/* NDIS-13 */
TEST(a_virtual_functions_vport_has_no_memory_here)
{
    NDIS_NIC_SWITCH_VPORT_PARAMETERS parameters = {HEADER(DEFAULT, parameters),
                                                   .AttachedFunctionId = 0};
    NDIS_OID_REQUEST request = {.RequestType = NdisRequestMethod,
                                .DATA.METHOD_INFORMATION = {OID_NIC_SWITCH_CREATE_VPORT,
                                                            &parameters, sizeof parameters,
                                                            sizeof parameters}};

    start_miniport("default", .vports = 1);
    assert_success(pinion_ndis_request(pdo, &request, PINION_REQUEST_ORDINARY));
    assert_reports("ndis-wrong-owner",
                   try_block(miniport.handle, block_parameters(0, parameters.VPortId, 100)));
}

TEST(an_adapter_with_no_miniport_has_queues_or_vports_too)
{
    ULONG id;

    prepare_miniport("default", (struct miniport){0});

    NDIS_HANDLE handle = pinion_ndis_adapter(pdo);
    assert_success(pinion_ndis_allocate_queue(pdo, NULL, &id));
    allocate_block(handle, id, 0, 100);
    assert_reports("ndis-outlives-owner", pinion_ndis_free_queue(pdo, id));

    prepare_miniport("nic0.vports=1", (struct miniport){0});
    handle = pinion_ndis_adapter(pdo);
    assert_success(pinion_ndis_create_vport(pdo, &id));
    assert_success(pinion_ndis_activate_vport(pdo, id));
    assert_success(try_block(handle, block_parameters(0, id, 100)));
}

/* NDIS-18, NDIS-19, NDIS-73 */
TEST(each_kind_of_handle_allocates_and_a_miniport_registers_for_dma)
{
    start_miniport("default");

    const NDIS_HANDLE handles[] = {miniport.driver, miniport.handle, pinion_ndis_protocol(),
                                   pinion_ndis_binding(pdo)};
    for (size_t i = 0; i < ARRAYSIZE(handles); i++)
        assert_success(try_block(handles[i], block_parameters(0, 0, 100)));
    assert_reports("bad-pointer", try_block(pdo, block_parameters(0, 0, 100)));
    assert_success(pinion_remove_device(pdo));
    assert_reports("ndis-wrong-handle", try_block(miniport.driver, block_parameters(0, 0, 100)));

    start_miniport("default", .has_no_dma = true);
    assert_reports("ndis-no-dma", block = allocate_block(miniport.handle, 0, 0, 100));
    NdisFreeMdl(NdisAllocateMdl(miniport.handle, block.bytes, 100));
    free_block();
}

RUN_TESTS(CASE(a_queue_has_memory_from_its_allocation_until_it_is_freed),
          CASE(memory_may_come_before_the_allocation_is_complete),
          CASE(dma_stops_before_a_queue_or_its_memory_is_freed),
          CASE(a_block_that_outlives_its_queue_is_reported_and_stays),
          CASE(filters_go_before_their_queue_and_queues_before_the_halt),
          CASE(a_filter_can_be_moved), CASE(what_the_miniport_refuses_does_not_happen),
          CASE(the_default_queues_memory_lasts_until_the_halt),
          CASE(a_vport_has_memory_from_its_activation_until_it_is_deleted),
          CASE(a_virtual_functions_vport_has_no_memory_here),
          CASE(an_adapter_with_no_miniport_has_queues_or_vports_too),
          CASE(each_kind_of_handle_allocates_and_a_miniport_registers_for_dma))
