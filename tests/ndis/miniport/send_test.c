/* Sends in the shapes that Windows makes, and cancelling them and requests. */
#include <string.h>

#include "support/miniport.h"

static PNET_BUFFER_LIST sent;

static void keep_send(PNET_BUFFER_LIST list)
{
    sent = list;
}

static ULONG mdls_of(const NET_BUFFER *buffer)
{
    ULONG count = 0;

    for (const MDL *mdl = buffer->MdlChain; mdl; mdl = mdl->Next)
        count++;
    return count;
}

static bool holds_pattern(PNET_BUFFER buffer, ULONG length)
{
    char storage[1000];

    return buffer->DataLength == length &&
           has_pattern(NdisGetDataBuffer(buffer, length, storage, 1, 0), length, 5);
}

TEST(one_call_has_several_lists_buffers_and_mdls)
{
    char bytes[1000];
    const struct pinion_send frames[] = {
        {bytes, 60, .checksum.Transmit = {.IsIPv4 = 1, .TcpChecksum = 1}},
        {bytes, 100, .joins_list = true},
        {bytes, 1000, .mdl_length = 100, .large_send.LsoV2Transmit.MSS = 500, .cancel_id = &sent},
    };

    fill_pattern(bytes, sizeof bytes, 5);
    start_miniport("default", .on_send = keep_send);
    assert_success(pinion_ndis_send_many(pdo, frames, ARRAYSIZE(frames)));

    PNET_BUFFER first = sent->FirstNetBuffer;
    assert_true(holds_pattern(first, 60) && holds_pattern(first->Next, 100) && !first->Next->Next);
    assert_ptr_equal(NET_BUFFER_LIST_INFO(sent, TcpIpChecksumNetBufferListInfo),
                     frames[0].checksum.Value);

    PNET_BUFFER_LIST last = sent->Next;
    assert_true(holds_pattern(last->FirstNetBuffer, 1000) && !last->Next);
    assert_int_equal(mdls_of(last->FirstNetBuffer), 11);
    assert_ptr_equal(NET_BUFFER_LIST_INFO(last, TcpLargeSendNetBufferListInfo), 500);
    assert_ptr_equal(NET_BUFFER_LIST_CANCEL_ID(last), &sent);
    NdisMSendNetBufferListsComplete(miniport.handle, sent, 0);
    assert_success(pinion_ndis_await_sends(pdo));
    assert_status(pinion_ndis_send_many(pdo, frames, 0), NDIS_STATUS_INVALID_PARAMETER);
}

static void abort_send(PVOID id)
{
    assert_ptr_equal(id, NET_BUFFER_LIST_CANCEL_ID(sent));
    sent->Status = NDIS_STATUS_SEND_ABORTED;
    NdisMSendNetBufferListsComplete(miniport.handle, sent, 0);
}

TEST(a_send_can_be_cancelled)
{
    start_miniport("default", .on_send = keep_send, .on_cancel = abort_send);
    assert_success(
        pinion_ndis_send_many(pdo, &(struct pinion_send){"frame", 5, .cancel_id = &sent}, 1));
    assert_success(pinion_ndis_cancel_sends(pdo, &sent));
    assert_status(pinion_ndis_await_sends(pdo), NDIS_STATUS_SEND_ABORTED);
}

static PNDIS_OID_REQUEST pending;

static NDIS_STATUS pend_queries(PNDIS_OID_REQUEST request)
{
    pending = request;
    return request->RequestType == NdisRequestQueryInformation ? NDIS_STATUS_PENDING
                                                               : NDIS_STATUS_SUCCESS;
}

static void abort_request(PVOID id)
{
    assert_ptr_equal(id, &pending);
    NdisMOidRequestComplete(miniport.handle, pending, NDIS_STATUS_REQUEST_ABORTED);
}

TEST(a_request_is_cancelled_when_its_time_is_up)
{
    NDIS_OID_REQUEST request = {
        .RequestType = NdisRequestQueryInformation, .Timeout = 1, .RequestId = &pending};

    start_miniport("default", .on_request = pend_queries, .on_cancel = abort_request);
    assert_status(pinion_ndis_request(pdo, &request, PINION_REQUEST_ORDINARY),
                  NDIS_STATUS_REQUEST_ABORTED);
}

RUN_TESTS(CASE(one_call_has_several_lists_buffers_and_mdls), CASE(a_send_can_be_cancelled),
          CASE(a_request_is_cancelled_when_its_time_is_up))
