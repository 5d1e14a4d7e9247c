/* OID requests, and status indications. */
#include "support/miniport.h"

static ULONG claimed;
static PNDIS_OID_REQUEST last;
static KIRQL irql;

static NDIS_STATUS answer(PNDIS_OID_REQUEST request)
{
    struct _QUERY *query = &request->DATA.QUERY_INFORMATION;

    last = request;
    irql = KeGetCurrentIrql();
    if (query->Oid != OID_GEN_LINK_SPEED)
        return NDIS_STATUS_SUCCESS;
    query->BytesNeeded = sizeof(ULONG);
    if (query->InformationBufferLength < sizeof(ULONG))
        return NDIS_STATUS_BUFFER_TOO_SHORT;
    *(ULONG *)query->InformationBuffer = 1234;
    query->BytesWritten = claimed;
    return NDIS_STATUS_SUCCESS;
}

static NDIS_STATUS ask(ULONG length, enum pinion_request_path path)
{
    ULONG speed = 0;
    NDIS_OID_REQUEST request = {.RequestType = NdisRequestQueryInformation,
                                .DATA.QUERY_INFORMATION = {OID_GEN_LINK_SPEED, &speed, length}};
    NDIS_STATUS status = pinion_ndis_request(pdo, &request, path);

    assert_ptr_equal(request.DATA.QUERY_INFORMATION.InformationBuffer, &speed);
    if (status == NDIS_STATUS_SUCCESS)
        assert_int_equal(speed, 1234);
    if (status == NDIS_STATUS_BUFFER_TOO_SHORT)
        assert_int_equal(request.DATA.QUERY_INFORMATION.BytesNeeded, sizeof speed);
    return status;
}

TEST(a_query_is_answered_within_its_buffer)
{
    start_miniport("default", .on_request = answer);
    claimed = 4;
    assert_success(ask(4, PINION_REQUEST_ORDINARY));
    assert_int_equal(irql, PASSIVE_LEVEL);
    assert_status(ask(3, PINION_REQUEST_ORDINARY), NDIS_STATUS_BUFFER_TOO_SHORT);
    assert_success(ask(4, PINION_REQUEST_SYNCHRONOUS));
    assert_success(ask(4, PINION_REQUEST_DIRECT));
    assert_int_equal(irql, DISPATCH_LEVEL);
    claimed = 5;
    assert_reports("ndis-request-overrun", ask(4, PINION_REQUEST_ORDINARY));
    assert_reports("bad-pointer", pinion_ndis_set(pdo, OID_GEN_LINK_SPEED, NULL, 4));
    assert_reports("stale-object",
                   NdisMOidRequestComplete(miniport.handle, last, NDIS_STATUS_SUCCESS));
    assert_success(pinion_stop_device(pdo));
    assert_status(ask(4, PINION_REQUEST_ORDINARY), NDIS_STATUS_ADAPTER_NOT_READY);
}

static VOID (*completer)(NDIS_HANDLE, PNDIS_OID_REQUEST, NDIS_STATUS);
static NDIS_STATUS outcome;

static NDIS_STATUS pend(PNDIS_OID_REQUEST request)
{
    answer(request);
    if (completer)
        completer(miniport.handle, request, outcome);
    return NDIS_STATUS_PENDING;
}

TEST(a_pending_request_is_completed_by_its_own_routine)
{
    start_miniport("close_timeout_ms=20");
    miniport.on_request = pend;
    claimed = 4;
    completer = NdisMOidRequestComplete;
    assert_success(ask(4, PINION_REQUEST_ORDINARY));
    assert_reports("ndis-bad-completion", ask(4, PINION_REQUEST_DIRECT));
    completer = NdisMDirectOidRequestComplete;
    assert_success(ask(4, PINION_REQUEST_DIRECT));
    outcome = NDIS_STATUS_PENDING;
    assert_reports("ndis-bad-completion",
                   assert_status(ask(4, PINION_REQUEST_DIRECT), NDIS_STATUS_FAILURE));
    completer = NULL;
    assert_reports("ndis-bad-completion", ask(4, PINION_REQUEST_SYNCHRONOUS));
    assert_reports("ndis-never-completed",
                   assert_status(ask(4, PINION_REQUEST_ORDINARY), NDIS_STATUS_FAILURE));
    miniport.on_request = NULL;
}

TEST(a_status_is_kept_for_the_test)
{
    ULONG sent = 77, taken = 0;
    NDIS_STATUS_INDICATION indication = {HEADER(STATUS_INDICATION, indication),
                                         .StatusCode = NDIS_STATUS_LINK_STATE,
                                         .StatusBuffer = &sent, .StatusBufferSize = sizeof sent};

    start_miniport("default");
    NdisMIndicateStatusEx(miniport.handle, &indication);
    sent = 0;
    assert_true(pinion_ndis_take_status(pdo, NDIS_STATUS_LINK_STATE, &taken, sizeof taken));
    assert_int_equal(taken, 77);
    indication.StatusCode = NDIS_STATUS_RECEIVE_QUEUE_STATE;
    assert_reports("ndis-bad-parameters", NdisMIndicateStatusEx(miniport.handle, &indication));
    assert_success(pinion_stop_device(pdo));
    assert_reports("ndis-wrong-state", indicate_dma_stopped(1));
}

RUN_TESTS(CASE(a_query_is_answered_within_its_buffer),
          CASE(a_pending_request_is_completed_by_its_own_routine),
          CASE(a_status_is_kept_for_the_test))
