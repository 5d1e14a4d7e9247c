/* Memory windows, and local and remote invalidation. */
#include <string.h>

#include "support/ndk.h"

static struct buffer *local, *remote;
static NDK_MW *window;

static void start_with_window(const char *layers, ULONG rights)
{
    start_connected(layers);
    local = new_buffer(client.pd, PAGE_SIZE, ALL_RIGHTS);
    remote = new_buffer(server.pd, 2 * PAGE_SIZE, rights);
    fill_pattern(local->bytes, PAGE_SIZE, 1);
    require(WINDOWS);
    assert_success(CREATE(&window, server.pd, NdkCreateMw));
}

static NTSTATUS post_bind(size_t offset, size_t length, ULONG flags)
{
    return CALL(server.qp, NdkBind, NULL, remote->mr, window, remote->bytes + offset, length,
                flags);
}

static UINT32 bind_window(size_t offset, size_t length, ULONG flags)
{
    assert_success(post_bind(offset, length, flags));

    UINT32 token = CALL(window, NdkGetRemoteTokenFromMw);
    NDK_RESULT_EX result = next_result(server.cq);
    assert_success(result.Status);
    assert_int_equal(result.Type, NdkOperationTypeBind);
    return token;
}

static NTSTATUS invalidate_window(void)
{
    assert_success(CALL(server.qp, NdkInvalidate, NULL, &window->Header, 0));
    return next_result(server.cq).Status;
}

/* NDK-56, NDK-58 */
TEST(a_window_opens_part_of_a_region_with_rights_of_its_own)
{
    for (int fault = 0; fault < 4; fault++) {
        start_with_window("default", NDK_MR_FLAG_ALLOW_LOCAL_WRITE);
        UINT32 token = bind_window(4000, 200, NDK_OP_FLAG_ALLOW_REMOTE_WRITE);
        UCHAR *start = remote->bytes + 4000;

        assert_success(write_to(SGE(local, 0, 200), start, token));
        assert_status(fault == 0   ? write_to(SGE(local, 0, 1), start - 1, token)
                      : fault == 1 ? write_to(SGE(local, 0, 2), start + 199, token)
                      : fault == 2 ? read_from(SGE(local, 0, 1), start, token)
                                   : write_to(SGE(local, 8, 1), start, remote->token),
                      STATUS_REMOTE_RESOURCES);
        assert_finding("ndk-remote-access");
        assert_true(start[-1] == 0 && has_pattern(start, 200, 1) && start[200] == 0);
    }
}

/* NDK-11, NDK-57, NDK-124, NDK-133 */
TEST(a_bind_stays_within_its_region)
{
    start_with_window("nic0.max_window_size=4K", NDK_MR_FLAG_ALLOW_LOCAL_READ);
    assert_int_equal(CALL(window, NdkGetRemoteTokenFromMw), 0);
    assert_finding("ndk-region-state");
    assert_status(post_bind(0, 8, NDK_OP_FLAG_ALLOW_REMOTE_WRITE), STATUS_ACCESS_VIOLATION);
    assert_status(post_bind(0, PAGE_SIZE + 1, 0), STATUS_INVALID_PARAMETER);
    assert_status(CALL(server.qp, NdkBind, NULL, remote->mr, window, NULL, 8, 0),
                  STATUS_INVALID_PARAMETER);
    assert_finding("bad-argument");
    bind_window(PAGE_SIZE, PAGE_SIZE, NDK_OP_FLAG_ALLOW_REMOTE_READ);
    assert_success(invalidate_window());
    assert_success(post_bind(PAGE_SIZE + 1, PAGE_SIZE, NDK_OP_FLAG_ALLOW_REMOTE_READ));
    assert_result(server.cq, STATUS_INVALID_DEVICE_REQUEST);
    assert_finding("ndk-local-access");
}

/* NDK-58, NDK-125, NDK-133 */
TEST(each_bind_has_a_new_token_that_works_from_its_turn_on)
{
    start_with_window("default", ALL_RIGHTS);
    UINT32 first = bind_window(0, 8, REMOTE_OP_RIGHTS);

    assert_success(CALL(server.qp, NdkInvalidate, NULL, &window->Header,
                        NDK_OP_FLAG_DEFER | NDK_OP_FLAG_SILENT_SUCCESS));
    assert_success(post_bind(8, 8, REMOTE_OP_RIGHTS | NDK_OP_FLAG_DEFER));
    UINT32 second = CALL(window, NdkGetRemoteTokenFromMw);
    assert_true(second && second != first && second != remote->token);
    assert_success(write_to(SGE(local, 0, 8), remote->bytes, first));
    assert_success(CALL(server.qp, NdkWrite, NULL, NULL, 0, 0, 0, NDK_OP_FLAG_SILENT_SUCCESS));
    assert_result(server.cq, STATUS_SUCCESS);
    assert_success(write_to(SGE(local, 0, 8), remote->bytes + 8, second));

    assert_success(post_bind(0, 8, 0));
    assert_result(server.cq, STATUS_INVALID_DEVICE_REQUEST);
    assert_finding("ndk-region-state");
}

/* NDK-23, NDK-121 */
TEST(a_region_outlasts_the_window_bound_to_it)
{
    start_with_window("default", ALL_RIGHTS);
    struct calls *closed = new_calls();

    bind_window(0, 8, REMOTE_OP_RIGHTS);
    assert_status(REQUEST(remote->mr, NdkDeregisterMr), STATUS_DEVICE_BUSY);
    assert_success(invalidate_window());
    deregister(remote);

    remote = new_buffer(server.pd, 8, ALL_RIGHTS);
    UINT32 token = bind_window(0, 8, REMOTE_OP_RIGHTS);
    assert_status(begin_close(remote->mr, closed), STATUS_PENDING);
    remote->token = 0;
    assert_success(write_to(SGE(local, 0, 8), remote->bytes, token));
    assert_int_equal(settled_count(closed), 0);
    close_object(window);
    assert_int_equal(settled_count(closed), 1);
    assert_status(write_to(SGE(local, 0, 8), remote->bytes, token), STATUS_REMOTE_RESOURCES);
    assert_finding("ndk-stale-token");
}

/* NDK-60, NDK-128 */
TEST(only_what_was_granted_by_a_request_is_invalidated_by_one)
{
    start_with_window("default", ALL_RIGHTS);
    assert_status(CALL(server.qp, NdkInvalidate, NULL, &remote->mr->Header, 0),
                  STATUS_INVALID_PARAMETER);
    assert_finding("bad-argument");
    assert_success(write_to(SGE(local, 0, 8), remote->bytes, remote->token));
    assert_status(invalidate_window(), STATUS_INVALID_DEVICE_REQUEST);
    assert_finding("ndk-region-state");
}

/* NDK-59, NDK-61, NDK-62 */
TEST(a_send_invalidates_the_peers_token_with_no_setting_up)
{
    start_with_window("default", ALL_RIGHTS);
    UINT32 token = bind_window(0, 8, REMOTE_OP_RIGHTS);

    assert_success(CALL(server.qp, NdkReceive, NULL, SGE(remote, 100, 50), 1));
    assert_success(CALL(client.qp, NdkSendAndInvalidate, NULL, SGE(local, 0, 20), 1, 0, token));
    NDK_RESULT_EX result = next_result(server.receive_cq);
    assert_success(result.Status);
    assert_int_equal(result.Type, NdkOperationTypeReceiveAndInvalidate);
    assert_int_equal(result.TypeSpecificCompletionOutput, token);
    assert_true(result.BytesTransferred == 20 && has_pattern(remote->bytes + 100, 20, 1));
    assert_int_equal(next_result(client.cq).Type, NdkOperationTypeSend);
    assert_status(write_to(SGE(local, 0, 8), remote->bytes, token), STATUS_REMOTE_RESOURCES);
    assert_finding("ndk-stale-token");
}

/* NDK-63 */
TEST(the_token_is_revoked_even_if_the_receiver_never_asks)
{
    start_with_window("default", ALL_RIGHTS);
    NDK_MR *mr = new_fast_mr(server.pd, 2, TRUE);
    NDK_RESULT result;

    build_lam(remote);
    UINT32 token = fast_register(&server, mr, remote, REMOTE_OP_RIGHTS);
    assert_success(CALL(server.qp, NdkReceive, &result, NULL, 0));
    assert_success(CALL(client.qp, NdkSendAndInvalidate, NULL, NULL, 0, 0, token));
    CALL(server.receive_cq, NdkArmCq, NDK_CQ_NOTIFY_ANY);
    await_calls(&server.receive_notified, 1);
    assert_int_equal(CALL(server.receive_cq, NdkGetCqResults, &result, 1), 1);
    assert_true(result.Status == STATUS_SUCCESS && result.RequestContext == &result);
    assert_success(CALL(server.qp, NdkInvalidate, NULL, &mr->Header, 0));
    assert_result(server.cq, STATUS_INVALID_DEVICE_REQUEST);
    assert_finding("ndk-region-state");
}

/* NDK-61 */
TEST(a_token_that_cannot_be_invalidated_aborts_the_connection)
{
    for (int which = 0; which < 3; which++) {
        start_with_window("default", ALL_RIGHTS);
        const UINT32 tokens[] = {0, remote->token, privileged_token(server.pd)};

        assert_success(CALL(server.qp, NdkReceive, NULL, WHOLE(remote), 1));
        assert_success(
            CALL(client.qp, NdkSendAndInvalidate, NULL, WHOLE(local), 1, 0, tokens[which]));
        assert_false(NT_SUCCESS(await_calls(&server.disconnected, 1)));
        require(EARLY_INVALIDATION_CHECK);
        assert_status(next_fate(&client), STATUS_REMOTE_RESOURCES);
        assert_result(server.receive_cq, STATUS_INVALID_DEVICE_REQUEST);
        assert_finding("ndk-remote-access");
        assert_true(is_filled_with(remote->bytes, PAGE_SIZE, 0));
    }
}

RUN_NDK_TESTS(NDK_CASE(a_window_opens_part_of_a_region_with_rights_of_its_own),
              NDK_CASE(a_bind_stays_within_its_region),
              NDK_CASE(each_bind_has_a_new_token_that_works_from_its_turn_on),
              NDK_CASE(a_region_outlasts_the_window_bound_to_it),
              NDK_CASE(only_what_was_granted_by_a_request_is_invalidated_by_one),
              NDK_CASE(a_send_invalidates_the_peers_token_with_no_setting_up),
              NDK_CASE(the_token_is_revoked_even_if_the_receiver_never_asks),
              NDK_CASE(a_token_that_cannot_be_invalidated_aborts_the_connection))
