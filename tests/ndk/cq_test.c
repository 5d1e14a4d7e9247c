/* Completion queues and shared receive queues. */
#include "support/ndk.h"

static void arm(ULONG type)
{
    CALL(server.receive_cq, NdkArmCq, type);
}

static int notifications(void)
{
    return settled_count(&server.receive_notified);
}

/* NDK-84 */
TEST(results_are_taken_up_to_the_number_asked_for)
{
    start_connected("default");
    NDK_RESULT results[4] = {[2].Status = 77};

    for (int i = 0; i < 3; i++)
        send_empty(0);
    assert_int_equal(CALL(client.cq, NdkGetCqResults, results, 0), 0);
    assert_int_equal(CALL(client.cq, NdkGetCqResults, results, 2), 2);
    assert_true(results[1].QPContext == &client && results[2].Status == 77);
    assert_int_equal(CALL(client.cq, NdkGetCqResults, results, 4), 1);
    assert_int_equal(CALL(client.cq, NdkGetCqResults, results, 4), 0);
}

/* NDK-86, NDK-89 */
TEST(each_notification_needs_an_arm_and_something_new)
{
    start_connected("default");
    send_empty(0);
    assert_int_equal(notifications(), 0);
    arm(NDK_CQ_NOTIFY_ANY);
    assert_success(await_calls(&server.receive_notified, 1));
    send_empty(0);
    assert_int_equal(notifications(), 1);
    arm(NDK_CQ_NOTIFY_ANY);
    assert_int_equal(notifications(), 2);
    arm(NDK_CQ_NOTIFY_ANY);
    assert_int_equal(notifications(), 2);
    send_empty(0);
    assert_int_equal(notifications(), 3);
    arm(3);
    assert_finding("bad-argument");
}

/* NDK-87, NDK-88, NDK-134 */
TEST(the_wider_of_two_arms_decides_what_fires)
{
    static const ULONG types[] = {NDK_CQ_NOTIFY_ERRORS, NDK_CQ_NOTIFY_SOLICITED, NDK_CQ_NOTIFY_ANY};

    require(SOLICITED_RESULTS);
    for (size_t i = 0; i < 9; i++) {
        size_t width = max(i / 3, i % 3);

        start_connected("default");
        arm(types[i / 3]);
        arm(types[i % 3]);
        send_empty(0);
        assert_int_equal(notifications(), width == 2);
        send_empty(NDK_OP_FLAG_SEND_AND_SOLICIT_EVENT);
        assert_int_equal(notifications(), width >= 1);
        assert_success(pinion_ndk_break(server.receive_cq));
        assert_int_equal(notifications(), 1);
        assert_status(server.receive_notified.status,
                      width ? STATUS_SUCCESS : STATUS_INTERNAL_ERROR);
    }
}

/* NDK-87 */
TEST(a_failed_result_counts_as_solicited)
{
    start_connected("default");
    arm(NDK_CQ_NOTIFY_SOLICITED);
    assert_success(CALL(server.qp, NdkReceive, NULL, NULL, 0));
    CALL(server.qp, NdkFlush);
    assert_success(await_calls(&server.receive_notified, 1));
}

static atomic_int depth, deepest;

static VOID cause_the_next(PVOID calls, NTSTATUS status)
{
    int now = ++depth;

    deepest = max(deepest, now);
    if (((struct calls *)calls)->count < 3) {
        CALL(client.receive_cq, NdkArmCq, NDK_CQ_NOTIFY_ANY);
        CALL(client.qp, NdkReceive, NULL, NULL, 0);
        pause_ms(2);
    }
    depth--;
    on_request(calls, status);
}

/* NDK-90, NDK-91 */
TEST(callbacks_never_overlap_whatever_the_affinity)
{
    start_ndk("default");
    GROUP_AFFINITY absent_processor = {.Mask = 1UL << 63};
    struct calls *calls = new_calls();

    assert_success(CREATE(&client.receive_cq, adapter, NdkCreateCq, 8, cause_the_next, calls,
                          &absent_processor));
    make_side(&client, adapter);
    assert_success(CALL(client.qp, NdkReceive, NULL, NULL, 0));
    CALL(client.qp, NdkFlush);
    CALL(client.receive_cq, NdkArmCq, NDK_CQ_NOTIFY_ANY);
    await_calls(calls, 4);
    assert_int_equal(deepest, 1);
}

/* NDK-85, NDK-135 */
TEST(a_queue_is_resized_around_its_contents)
{
    start_connected("default");
    for (int i = 0; i < 3; i++)
        send_empty(0);
    assert_status(REQUEST(client.cq, NdkResizeCq, 2), STATUS_BUFFER_OVERFLOW);
    send_empty(0);
    assert_success(REQUEST(client.cq, NdkResizeCq, 4));
    assert_success(REQUEST(client.cq, NdkResizeCq, 5));
    send_empty(0);
    for (int i = 0; i < 5; i++)
        assert_result(client.cq, STATUS_SUCCESS);

    start_connected("nic0.cq_resize=off");
    assert_status(REQUEST(client.cq, NdkResizeCq, 4), STATUS_NOT_SUPPORTED);
    assert_finding("ndk-not-offered");
}

/* NDK-92 */
TEST(an_overrun_kills_the_queue_and_its_queue_pairs)
{
    start_connected("default");
    assert_success(REQUEST(server.receive_cq, NdkResizeCq, 2));
    arm(NDK_CQ_NOTIFY_ERRORS);
    send_empty(0);
    send_empty(0);
    assert_int_equal(notifications(), 0);
    send_empty(0);
    assert_status(await_calls(&server.receive_notified, 1), STATUS_BUFFER_OVERFLOW);
    assert_finding("ndk-cq-overrun");
    assert_status(CALL(server.qp, NdkSend, NULL, NULL, 0, 0), STATUS_CONNECTION_INVALID);
    assert_aborted(&client);
    arm(NDK_CQ_NOTIFY_ERRORS);
    assert_int_equal(notifications(), 1);
}

#define MODERATE(interval, count)                                                                  \
    CALL(server.receive_cq, NdkControlCqInterruptModeration, interval, count)

/* NDK-93, NDK-94, NDK-137 */
TEST(moderation_waits_for_a_count_or_an_interval)
{
    const ULONG minute = 60 * 1000 * 1000;
    const ULONG off[][2] = {{0, 8}, {minute, 1}, {minute, 0}};

    start_connected("default");
    assert_status(MODERATE(MAXULONG, CQ_DEPTH + 1), STATUS_INVALID_PARAMETER_MIX);
    assert_success(MODERATE(MAXULONG, 3));
    arm(NDK_CQ_NOTIFY_ANY);
    for (int i = 1; i <= 3; i++) {
        send_empty(0);
        assert_int_equal(notifications(), i == 3);
    }

    assert_success(MODERATE(minute, MAXULONG));
    arm(NDK_CQ_NOTIFY_ANY);
    send_empty(0);
    assert_int_equal(notifications(), 1);
    assert_success(MODERATE(2000, MAXULONG));
    await_calls(&server.receive_notified, 2);

    for (int i = 0; i < 3; i++) {
        assert_success(MODERATE(off[i][0], off[i][1]));
        arm(NDK_CQ_NOTIFY_ANY);
        send_empty(0);
        assert_int_equal(notifications(), 3 + i);
    }
    start_connected("nic0.cq_moderation=off");
    assert_status(MODERATE(10, 10), STATUS_NOT_SUPPORTED);
}

static NDK_SRQ *srq;
static struct calls *low;

static void share_receives(struct side *side)
{
    side->pd = server.pd;
    side->cq = server.cq;
    side->receive_cq = server.receive_cq;
    assert_success(CREATE(&side->qp, side->pd, NdkCreateQpWithSrq, side->receive_cq, side->cq, srq,
                          side, 1, 1, 0));
}

static void start_with_srq(ULONG threshold, ULONG_PTR receives)
{
    start_ndk("default");
    make_side(&server, adapter);
    low = new_calls();
    assert_success(CREATE(&srq, server.pd, NdkCreateSrq, 4, 1, threshold, on_request, low, NULL));
    share_receives(&server);
    connect_sides(&client, adapter, &server, listen_on(adapter, own_ipv4()));
    for (ULONG_PTR i = 0; i < receives; i++)
        assert_success(CALL(srq, NdkSrqReceive, (PVOID)i, NULL, 0));
}

static int consume_one(void)
{
    assert_success(CALL(client.qp, NdkSend, NULL, NULL, 0, 0));
    assert_result(server.receive_cq, STATUS_SUCCESS);
    return settled_count(low);
}

TEST(queue_pairs_share_receives_and_a_flush_leaves_them)
{
    static struct side second_client, second_server;

    require(RECEIVER_RETRY);
    start_with_srq(0, 0);
    second_client = second_server = (struct side){0};
    share_receives(&second_server);
    connect_sides(&second_client, adapter, &second_server, listen_on(adapter, own_ipv6()));
    struct buffer *buffer = new_buffer(server.pd, 8, ALL_RIGHTS);
    assert_status(CALL(server.qp, NdkReceive, NULL, NULL, 0), STATUS_INVALID_DEVICE_REQUEST);
    assert_finding("bad-argument");

    assert_success(CALL(client.qp, NdkSend, NULL, &(NDK_SGE){{"1st."}, 4}, 1, NDK_OP_FLAG_INLINE));
    pinion_drain();
    assert_success(CALL(srq, NdkSrqReceive, NULL, SGE(buffer, 0, 4), 1));
    assert_success(CALL(srq, NdkSrqReceive, NULL, SGE(buffer, 4, 4), 1));
    assert_ptr_equal(next_result(server.receive_cq).QPContext, &server);
    CALL(server.qp, NdkFlush);
    assert_success(
        CALL(second_client.qp, NdkSend, NULL, &(NDK_SGE){{"2nd."}, 4}, 1, NDK_OP_FLAG_INLINE));
    assert_ptr_equal(next_result(server.receive_cq).QPContext, &second_server);
    assert_memory_equal(buffer->bytes, "1st.2nd.", 8);
}

/* NDK-95, NDK-96, NDK-136 */
TEST(a_shared_queue_notifies_once_below_its_threshold)
{
    start_with_srq(3, 4);
    assert_int_equal(settled_count(low), 0);
    assert_int_equal(consume_one(), 0);
    assert_int_equal(consume_one(), 1);
    assert_success(low->status);
    assert_success(CALL(srq, NdkSrqReceive, NULL, NULL, 0));
    assert_success(REQUEST(srq, NdkModifySrq, 0, 0));
    assert_int_equal(consume_one(), 1);

    assert_success(REQUEST(srq, NdkModifySrq, 0, 3));
    assert_int_equal(settled_count(low), 2);
    assert_success(REQUEST(srq, NdkModifySrq, 0, 2));
    assert_status(REQUEST(srq, NdkModifySrq, 1, 0), STATUS_BUFFER_OVERFLOW);
    assert_success(REQUEST(srq, NdkModifySrq, 2, 0));
    assert_status(CALL(srq, NdkSrqReceive, NULL, NULL, 0), STATUS_NO_MORE_ENTRIES);
    assert_int_equal(settled_count(low), 2);
    assert_int_equal(consume_one(), 3);
}

/* NDK-97 */
TEST(a_broken_shared_queue_takes_its_queue_pairs_with_it)
{
    start_with_srq(0, 2);
    assert_success(pinion_ndk_break(srq));
    assert_status(await_calls(low, 1), STATUS_INTERNAL_ERROR);
    assert_status(CALL(srq, NdkSrqReceive, NULL, NULL, 0), STATUS_INTERNAL_ERROR);
    assert_status(CALL(server.qp, NdkSend, NULL, NULL, 0, 0), STATUS_CONNECTION_INVALID);
    assert_aborted(&client);
}

RUN_NDK_TESTS(NDK_CASE(results_are_taken_up_to_the_number_asked_for),
              NDK_CASE(each_notification_needs_an_arm_and_something_new),
              NDK_CASE(the_wider_of_two_arms_decides_what_fires),
              NDK_CASE(a_failed_result_counts_as_solicited),
              NDK_CASE(callbacks_never_overlap_whatever_the_affinity),
              NDK_CASE(a_queue_is_resized_around_its_contents),
              NDK_CASE(an_overrun_kills_the_queue_and_its_queue_pairs),
              NDK_CASE(moderation_waits_for_a_count_or_an_interval),
              NDK_CASE(queue_pairs_share_receives_and_a_flush_leaves_them),
              NDK_CASE(a_shared_queue_notifies_once_below_its_threshold),
              NDK_CASE(a_broken_shared_queue_takes_its_queue_pairs_with_it))
