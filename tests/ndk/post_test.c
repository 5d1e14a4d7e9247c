/* Work requests: their flags, limits, order and results. */
#include <string.h>

#include "support/ndk.h"

static struct buffer *local, *remote;

static void start_with_buffers(const char *layers)
{
    start_connected(layers);
    local = new_buffer(client.pd, 4 * PAGE_SIZE, ALL_RIGHTS);
    remote = new_buffer(server.pd, 4 * PAGE_SIZE, ALL_RIGHTS);
    fill_pattern(local->bytes, local->length, 1);
}

static NTSTATUS post_write(ULONG_PTR context, ULONG flags)
{
    return CALL(client.qp, NdkWrite, (PVOID)context, SGE(local, 0, 8), 1, (UINT64)remote->bytes,
                remote->token, flags);
}

static void assert_next(NDK_CQ *cq, ULONG_PTR context, NTSTATUS status)
{
    NDK_RESULT_EX result = next_result(cq);

    assert_int_equal((ULONG_PTR)result.RequestContext, context);
    assert_status(result.Status, status);
}

static NTSTATUS lost_peer(void)
{
    return completes_on_leaving() ? STATUS_CONNECTION_RESET : STATUS_IO_TIMEOUT;
}

/* NDK-80, NDK-81, NDK-82 */
TEST(a_message_is_gathered_and_scattered_and_both_sides_hear_of_it)
{
    start_with_buffers("default");
    const NDK_SGE from[] = {*SGE(local, 0, 10), *SGE(local, 9000, 0), *SGE(local, 10, 5000)};
    const NDK_SGE to[] = {*SGE(remote, 8000, 3), *SGE(remote, 1, 6000)};

    assert_success(CALL(server.qp, NdkReceive, remote, to, 2));
    assert_success(CALL(client.qp, NdkSend, local, from, 3, 0));
    NDK_RESULT_EX sent = next_result(client.cq);
    NDK_RESULT_EX received = next_result(server.receive_cq);
    assert_true(sent.Status == STATUS_SUCCESS && sent.Type == 2 && sent.ProviderErrorCode == 0);
    assert_true(sent.QPContext == &client && sent.RequestContext == local);
    assert_true(received.Status == STATUS_SUCCESS && received.Type == 1 &&
                received.ProviderErrorCode == 0);
    assert_true(received.QPContext == &server && received.RequestContext == remote);
    assert_int_equal(received.BytesTransferred, 5010);
    assert_memory_equal(remote->bytes + 8000, local->bytes, 3);
    assert_memory_equal(remote->bytes + 1, local->bytes + 3, 5007);
    assert_int_equal(remote->bytes[5008], 0);

    assert_success(post_write(0, 0));
    assert_int_equal(next_result(client.cq).Type, 64);
    require(SCATTERED_READS);
    assert_success(
        CALL(client.qp, NdkRead, NULL, from, 3, (UINT64)remote->bytes, remote->token, 0));
    assert_int_equal(next_result(client.cq).Type, 32);
    assert_memory_equal(local->bytes, remote->bytes, 5010);
}

/* Each kind of initiator request, well formed, on the client's QP. */
static NTSTATUS post_kind(int kind, NDK_MR *fast, NDK_MW *window, ULONG flags)
{
    switch (kind) {
    case 0:
        return CALL(client.qp, NdkSend, NULL, NULL, 0, flags);
    case 1:
        return CALL(client.qp, NdkRead, NULL, NULL, 0, 0, 0, flags);
    case 2:
        return CALL(client.qp, NdkWrite, NULL, NULL, 0, 0, 0, flags);
    case 3:
        return CALL(client.qp, NdkBind, NULL, local->mr, window, local->bytes, 8, flags);
    case 4:
        return CALL(client.qp, NdkFastRegister, NULL, fast, 1, local->lam->AdapterPageArray, 0, 8,
                    NULL, flags);
    default:
        return CALL(client.qp, NdkInvalidate, NULL, &fast->Header, flags);
    }
}

/* NDK-65, NDK-66, NDK-67, NDK-130, NDK-131 */
TEST(each_request_needs_a_connection_and_takes_only_its_own_flags)
{
    static const ULONG own_flags[] = {0x44, 0x100, 0x40, 0x38, 0xB8, 0};
    const ULONG common = 0x203;
    NDK_MW *window = NULL;

    start_ndk("default");
    make_side(&client, adapter);
    make_side(&server, adapter);
    local = new_buffer(client.pd, 8, ALL_RIGHTS);
    build_lam(local);
    NDK_MR *fast = new_fast_mr(client.pd, 1, TRUE);
    assert_success(CREATE(&window, client.pd, NdkCreateMw));
    for (int kind = 0; kind < 6; kind++)
        assert_status(post_kind(kind, fast, window, 0), STATUS_CONNECTION_INVALID);
    assert_success(CALL(server.qp, NdkReceive, NULL, NULL, 0));

    connect_sides(&client, adapter, &server, listen_on(adapter, own_ipv4()));
    for (int kind = 0; kind < 6; kind++) {
        for (ULONG flag = 1; flag <= 0x400; flag *= 2) {
            if (flag & (common | own_flags[kind]))
                continue;
            assert_status(post_kind(kind, fast, window, flag), STATUS_INVALID_PARAMETER);
            assert_finding("bad-argument");
        }
        assert_success(post_kind(kind, fast, window, common | (own_flags[kind] & ~0x100U)));
    }
    assert_success(post_kind(2, fast, window, 0));
    assert_result(client.cq, STATUS_SUCCESS);
    assert_no_result(client.cq);
    assert_result(server.receive_cq, STATUS_SUCCESS);
}

/* NDK-12, NDK-69, NDK-129, NDK-130 */
TEST(a_post_beyond_a_limit_is_refused_and_harms_nothing)
{
    start_with_buffers("nic0.max_transfer_length=100,nic0.max_read_sge=6");
    NDK_SGE list[7];

    for (size_t i = 0; i < ARRAYSIZE(list); i++)
        list[i] = *SGE(local, i, 1);
    assert_status(CALL(client.qp, NdkSend, NULL, list, MAX_SGE + 1, 0), STATUS_DATA_OVERRUN);
    assert_status(CALL(client.qp, NdkReceive, NULL, list, MAX_SGE + 1), STATUS_DATA_OVERRUN);
    assert_status(CALL(client.qp, NdkRead, NULL, list, 7, (UINT64)remote->bytes, remote->token, 0),
                  STATUS_DATA_OVERRUN);
    list[0].Length = 100;
    assert_status(CALL(client.qp, NdkSend, NULL, list, 2, 0), STATUS_BUFFER_OVERFLOW);
    assert_status(CALL(client.qp, NdkSend, NULL, NULL, 1, 0), STATUS_INVALID_PARAMETER);
    assert_finding("bad-pointer");
    assert_no_result(client.cq);
    require(SCATTERED_READS);
    list[0].Length = 95;
    assert_success(
        CALL(client.qp, NdkRead, NULL, list, 6, (UINT64)remote->bytes, remote->token, 0));
    assert_result(client.cq, STATUS_SUCCESS);
}

/* NDK-69, NDK-130, NDK-145 */
TEST(a_request_keeps_its_slot_until_its_result_is_taken)
{
    start_with_buffers("default");
    for (ULONG_PTR i = 0; i < QUEUE_DEPTH; i++) {
        assert_success(post_write(i, 0));
        assert_success(CALL(client.qp, NdkReceive, NULL, NULL, 0));
    }
    pinion_drain();
    assert_status(post_write(99, 0), STATUS_NO_MORE_ENTRIES);
    assert_status(CALL(client.qp, NdkReceive, NULL, NULL, 0), STATUS_NO_MORE_ENTRIES);
    assert_next(client.cq, 0, STATUS_SUCCESS);
    assert_success(post_write(QUEUE_DEPTH, 0));
    for (ULONG_PTR i = 1; i <= QUEUE_DEPTH; i++)
        assert_next(client.cq, i, STATUS_SUCCESS);
    assert_no_result(client.cq);
}

/* NDK-70, NDK-74, NDK-129, NDK-131 */
TEST(a_failure_is_never_silent_and_cancels_the_rest)
{
    const ULONG flags = NDK_OP_FLAG_SILENT_SUCCESS | NDK_OP_FLAG_DEFER;

    require(REFUSAL_STATUS);
    start_with_buffers("default");
    assert_success(CALL(client.qp, NdkReceive, (PVOID)5, NULL, 0));
    assert_success(post_write(1, flags));
    assert_success(CALL(client.qp, NdkRead, (PVOID)2, SGE(local, 0, 9), 1,
                        (UINT64)remote->bytes + remote->length - 8, remote->token, flags));
    assert_success(post_write(3, flags | NDK_OP_FLAG_READ_FENCE));
    assert_success(post_write(4, 0));
    assert_next(client.cq, 2, STATUS_REMOTE_RESOURCES);
    assert_next(client.cq, 3, STATUS_CANCELLED);
    assert_next(client.cq, 4, STATUS_CANCELLED);
    assert_next(client.receive_cq, 5, STATUS_CANCELLED);
    assert_true(has_pattern(remote->bytes, 8, 1) && has_pattern(local->bytes, 9, 1));
    assert_status(await_calls(&client.disconnected, 1), STATUS_REMOTE_RESOURCES);
    assert_false(NT_SUCCESS(await_calls(&server.disconnected, 1)));
    assert_status(post_write(6, 0), STATUS_CONNECTION_INVALID);
    assert_finding("ndk-remote-access");
}

/* NDK-71, NDK-129 */
TEST(a_fence_holds_a_request_until_the_reads_before_it_are_done)
{
    for (ULONG fence = 0; fence <= NDK_OP_FLAG_READ_FENCE; fence += NDK_OP_FLAG_READ_FENCE) {
        start_with_buffers("default");
        fill_pattern(remote->bytes + 100, 8, 2);
        assert_success(CALL(client.qp, NdkRead, (PVOID)1, SGE(local, 0, 8), 1,
                            (UINT64)remote->bytes + 100, remote->token, NDK_OP_FLAG_DEFER));
        assert_success(post_write(2, fence));
        assert_next(client.cq, 1, STATUS_SUCCESS);
        assert_next(client.cq, 2, STATUS_SUCCESS);
        pinion_drain();
        if (fence)
            assert_true(has_pattern(remote->bytes, 8, 2));
        else if ((completes("late") && link_is("local")) || link_is("iwarp"))
            assert_true(has_pattern(remote->bytes, 8, 1)); /* it has overtaken the read */
    }
}

/* NDK-105 */
TEST(reads_beyond_the_read_limit_wait_their_turn)
{
    start_with_buffers("default");
    for (ULONG_PTR i = 0; i < QUEUE_DEPTH; i++)
        assert_success(CALL(client.qp, NdkRead, (PVOID)i, SGE(local, i, 1), 1,
                            (UINT64)remote->bytes, remote->token,
                            i + 1 < QUEUE_DEPTH ? NDK_OP_FLAG_DEFER : 0));
    for (ULONG_PTR i = 0; i < QUEUE_DEPTH; i++)
        assert_next(client.cq, i, STATUS_SUCCESS);
    assert_true(is_filled_with(local->bytes, QUEUE_DEPTH, 0));

    require(LOWER_READ_LIMIT);
    start_with_buffers("nic0.max_inbound_reads=0");
    assert_status(read_from(SGE(local, 0, 1), remote->bytes, remote->token),
                  STATUS_INVALID_DEVICE_REQUEST);
    assert_finding("ndk-connection-state");
}

/* NDK-72, NDK-131 */
TEST(inline_data_is_taken_during_the_call)
{
    require(RECEIVER_RETRY);
    start_with_buffers("default");
    UCHAR bytes[MAX_INLINE + 1];
    NDK_SGE list[MAX_INLINE + 1];

    fill_pattern(bytes, sizeof bytes, 3);
    for (size_t i = 0; i < ARRAYSIZE(list); i++)
        list[i] = (NDK_SGE){{&bytes[i]}, 1, 0xBAD};
    assert_status(CALL(client.qp, NdkSend, NULL, list, MAX_INLINE + 1, NDK_OP_FLAG_INLINE),
                  STATUS_BUFFER_OVERFLOW);
    assert_success(CALL(client.qp, NdkSend, NULL, list, MAX_INLINE, NDK_OP_FLAG_INLINE));
    assert_success(CALL(client.qp, NdkWrite, NULL, list, 8, (UINT64)remote->bytes + 1000,
                        remote->token, NDK_OP_FLAG_INLINE));
    memset(bytes, 0, sizeof bytes);
    assert_success(CALL(server.qp, NdkReceive, NULL, WHOLE(remote), 1));
    assert_int_equal(next_result(server.receive_cq).BytesTransferred, MAX_INLINE);
    assert_result(client.cq, STATUS_SUCCESS);
    assert_success(next_fate(&client));
    assert_true(has_pattern(remote->bytes, MAX_INLINE, 3) &&
                has_pattern(remote->bytes + 1000, 8, 3));
}

/* NDK-75, NDK-76 */
TEST(a_deferred_chain_goes_with_its_last_post_even_a_refused_one)
{
    start_with_buffers("default");
    assert_success(post_write(1, NDK_OP_FLAG_DEFER));
    assert_no_result(client.cq);
    assert_true(is_filled_with(remote->bytes, 8, 0));
    assert_success(post_write(2, 0));
    assert_next(client.cq, 1, STATUS_SUCCESS);
    assert_next(client.cq, 2, STATUS_SUCCESS);

    assert_success(post_write(3, NDK_OP_FLAG_DEFER));
    assert_status(CALL(client.qp, NdkSend, NULL, WHOLE(local), MAX_SGE + 1, NDK_OP_FLAG_DEFER),
                  STATUS_DATA_OVERRUN);
    assert_next(client.cq, 3, STATUS_SUCCESS);
    assert_no_result(client.cq);
}

/* It is longer than the queue that the verbs link asks of an adapter. */
TEST(a_long_chain_completes_whole_and_in_order)
{
    enum {
        LENGTH = 300
    };
    start_ndk("default");
    assert_success(CREATE(&client.pd, adapter, NdkCreatePd));
    assert_success(CREATE(&client.cq, adapter, NdkCreateCq, LENGTH, on_request, new_calls(), NULL));
    assert_success(
        CREATE(&client.qp, client.pd, NdkCreateQp, client.cq, client.cq, NULL, 1, LENGTH, 1, 1, 0));
    connect_sides(&client, adapter, &server, listen_on(adapter, own_ipv4()));
    local = new_buffer(client.pd, 8, 0);
    remote = new_buffer(server.pd, 8, ALL_RIGHTS);

    for (ULONG_PTR i = 1; i <= LENGTH; i++)
        assert_success(post_write(i, i < LENGTH ? NDK_OP_FLAG_DEFER : 0));
    for (ULONG_PTR i = 1; i <= LENGTH; i++)
        assert_next(client.cq, i, STATUS_SUCCESS);
}

/* NDK-79, NDK-128, NDK-140, NDK-146 */
TEST(a_flush_cancels_both_queues_for_good)
{
    start_with_buffers("default");
    assert_success(CALL(client.qp, NdkReceive, (PVOID)1, NULL, 0));
    assert_success(post_write(2, NDK_OP_FLAG_DEFER | NDK_OP_FLAG_SILENT_SUCCESS));
    CALL(client.qp, NdkFlush);
    assert_next(client.receive_cq, 1, STATUS_CANCELLED);
    assert_next(client.cq, 2, STATUS_CANCELLED);
    assert_true(is_filled_with(remote->bytes, 8, 0));
    assert_status(post_write(3, 0), STATUS_CONNECTION_INVALID);
    assert_success(CALL(client.qp, NdkReceive, (PVOID)4, NULL, 0));
    assert_next(client.receive_cq, 4, STATUS_CANCELLED);

    require(REFUSAL_STATUS);
    assert_success(CALL(server.qp, NdkWrite, (PVOID)5, SGE(remote, 0, 8), 1, (UINT64)local->bytes,
                        local->token, 0));
    assert_status(next_fate(&server), lost_peer());
    assert_true(has_pattern(local->bytes, 8, 1));
}

/* NDK-128 */
TEST(a_bad_receive_fails_on_both_sides)
{
    require(REFUSAL_STATUS);
    for (int is_small = 0; is_small < 2; is_small++) {
        start_with_buffers("default");
        struct buffer *target =
            is_small ? remote : new_buffer(server.pd, 8, NDK_MR_FLAG_ALLOW_LOCAL_READ);

        assert_success(CALL(server.qp, NdkReceive, NULL, SGE(target, 0, 8 - is_small), 1));
        assert_success(CALL(client.qp, NdkSend, NULL, SGE(local, 0, 8), 1, 0));
        assert_result(server.receive_cq,
                      is_small ? STATUS_BUFFER_OVERFLOW : STATUS_ACCESS_VIOLATION);
        assert_status(next_fate(&client), STATUS_REMOTE_RESOURCES);
        assert_finding(is_small ? "ndk-receive-too-small" : "ndk-local-access");
        assert_true(is_filled_with(target->bytes, 8, 0));
    }
}

/* NDK-128 */
TEST(a_bad_local_element_moves_nothing)
{
    start_with_buffers("default");
    const NDK_SGE list[] = {*SGE(local, 0, 8), *SGE(local, local->length - 7, 8)};

    assert_success(
        CALL(client.qp, NdkWrite, NULL, list, 2, (UINT64)remote->bytes, remote->token, 0));
    assert_result(client.cq, STATUS_ACCESS_VIOLATION);
    assert_finding("ndk-local-access");
    assert_true(is_filled_with(remote->bytes, 16, 0));
}

/* NDK-142 */
TEST(a_send_waits_for_a_receive_but_not_for_ever)
{
    require(RECEIVER_RETRY);
    start_with_buffers("nic0.receive_timeout_ms=60000");
    assert_success(CALL(client.qp, NdkSend, (PVOID)1, NULL, 0, 0));
    assert_success(post_write(2, 0));
    assert_no_result(completes_on_leaving() ? server.receive_cq : client.cq);
    assert_true(is_filled_with(remote->bytes, 8, 0));
    CALL(client.cq, NdkArmCq, NDK_CQ_NOTIFY_ANY);
    assert_success(CALL(server.qp, NdkReceive, NULL, NULL, 0));
    await_calls(&client.notified, 1); /* with no one polling */
    assert_result(server.receive_cq, STATUS_SUCCESS);
    assert_next(client.cq, 1, STATUS_SUCCESS);
    assert_next(client.cq, 2, STATUS_SUCCESS);

    assert_success(CALL(client.qp, NdkSend, (PVOID)3, NULL, 0, 0));
    pinion_drain();
    CALL(server.qp, NdkFlush);
    assert_status(next_fate(&client), lost_peer());

    start_with_buffers("nic0.receive_timeout_ms=20");
    assert_success(CALL(client.qp, NdkSend, (PVOID)4, NULL, 0, 0));
    assert_status(await_calls(&client.disconnected, 1), STATUS_REMOTE_RESOURCES);
    assert_status(next_fate(&client), STATUS_REMOTE_RESOURCES);
    assert_finding("ndk-no-receive");
}

/* NDK-128, NDK-146 */
TEST(an_injected_cut_loses_the_connection_half_way)
{
    start_with_buffers("default");
    assert_success(CALL(server.qp, NdkReceive, NULL, NULL, 0));
    pinion_fail_next(PINION_FAULT_CUT);
    assert_status(write_to(WHOLE(local), remote->bytes, remote->token), STATUS_IO_TIMEOUT);
    pinion_drain();
    assert_true(has_pattern(remote->bytes, 2 * PAGE_SIZE, 1));
    assert_true(is_filled_with(remote->bytes + 2 * PAGE_SIZE, 2 * PAGE_SIZE, 0));
    assert_false(NT_SUCCESS(await_calls(&client.disconnected, 1)));
    assert_aborted(&server);
    require(ABORT_SIGNAL);
    assert_result(server.receive_cq, STATUS_CANCELLED);
}

RUN_NDK_TESTS(NDK_CASE(a_message_is_gathered_and_scattered_and_both_sides_hear_of_it),
              NDK_CASE(each_request_needs_a_connection_and_takes_only_its_own_flags),
              NDK_CASE(a_post_beyond_a_limit_is_refused_and_harms_nothing),
              NDK_CASE(a_request_keeps_its_slot_until_its_result_is_taken),
              NDK_CASE(a_failure_is_never_silent_and_cancels_the_rest),
              NDK_CASE(a_fence_holds_a_request_until_the_reads_before_it_are_done),
              NDK_CASE(reads_beyond_the_read_limit_wait_their_turn),
              NDK_CASE(inline_data_is_taken_during_the_call),
              NDK_CASE(a_deferred_chain_goes_with_its_last_post_even_a_refused_one),
              NDK_CASE(a_long_chain_completes_whole_and_in_order),
              NDK_CASE(a_flush_cancels_both_queues_for_good),
              NDK_CASE(a_bad_receive_fails_on_both_sides),
              NDK_CASE(a_bad_local_element_moves_nothing),
              NDK_CASE(a_send_waits_for_a_receive_but_not_for_ever),
              NDK_CASE(an_injected_cut_loses_the_connection_half_way))
