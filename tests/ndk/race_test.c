/* What may race, and what may not. Under ThreadSanitizer these also prove that no more does. */
#include <pthread.h>
#include <sched.h>
#include <string.h>

#include "support/ndk.h"

enum {
    LENGTH = 64 * 1024,
    ROUNDS = 10,
    MOST_POSTS = 200000
};

static struct buffer *local, *remote;
static UINT32 token;
static atomic_int transfers_done;
static atomic_bool should_stop;

static void start_with_buffers(size_t length)
{
    start_connected("default");
    local = new_buffer(client.pd, length, ALL_RIGHTS);
    remote = new_buffer(server.pd, length, ALL_RIGHTS);
    token = remote->token;
    memset(local->bytes, 0xEE, length);
    transfers_done = 0;
    should_stop = false;
}

static NTSTATUS post_write(ULONG flags)
{
    return CALL(client.qp, NdkWrite, NULL, WHOLE(local), 1, (UINT64)remote->bytes, token, flags);
}

/* A post that is accepted must have its one result. */
static NTSTATUS await_result(void)
{
    NDK_RESULT result;

    while (CALL(client.cq, NdkGetCqResults, &result, 1) == 0)
        sched_yield();
    transfers_done++;
    sched_yield();
    return result.Status;
}

/* Returns the status that ended it. */
static void *write_until_refused(void *unused)
{
    NTSTATUS status = STATUS_SUCCESS;

    (void)unused;
    while (NT_SUCCESS(status) && NT_SUCCESS(status = post_write(0)))
        status = await_result();
    return (void *)(intptr_t)status;
}

static pthread_t start_thread(void *(*body)(void *))
{
    pthread_t thread;

    assert_int_equal(pthread_create(&thread, NULL, body, NULL), 0);
    return thread;
}

static pthread_t start_busy(void *(*body)(void *))
{
    pthread_t thread = start_thread(body);

    while (transfers_done < 3)
        sched_yield();
    pinion_drain();
    return thread;
}

static NTSTATUS join(pthread_t thread)
{
    void *status;

    assert_int_equal(pthread_join(thread, &status), 0);
    return (NTSTATUS)(intptr_t)status;
}

/* The owner has its bytes back, and shows that by clearing them with no lock. */
static void assert_writer_is_shut_out(pthread_t writer)
{
    assert_int_equal(remote->bytes[LENGTH - 1], 0xEE);
    memset(remote->bytes, 0, LENGTH);
    NTSTATUS status = join(writer);
    assert_true(status == STATUS_REMOTE_RESOURCES ||
                (completes_on_leaving() && status == STATUS_CONNECTION_INVALID));
    assert_status(await_calls(&client.disconnected, 1), STATUS_REMOTE_RESOURCES);
    assert_true(is_filled_with(remote->bytes, LENGTH, 0));
    assert_finding("ndk-stale-token");
}

/* NDK-40 */
TEST(no_byte_lands_after_a_deregistration_has_completed)
{
    require(REFUSAL_STATUS);
    for (int round = 0; round < ROUNDS; round++) {
        start_with_buffers(LENGTH);
        pthread_t writer = start_busy(write_until_refused);

        deregister(remote);
        assert_writer_is_shut_out(writer);
    }
}

/* NDK-60 */
TEST(no_byte_lands_after_an_invalidation_has_completed)
{
    for (int round = 0; round < ROUNDS; round++) {
        start_with_buffers(LENGTH);
        NDK_MR *mr = new_fast_mr(server.pd, LENGTH / PAGE_SIZE, TRUE);

        build_lam(remote);
        token = fast_register(&server, mr, remote, REMOTE_OP_RIGHTS);
        pthread_t writer = start_busy(write_until_refused);
        assert_success(CALL(server.qp, NdkInvalidate, NULL, &mr->Header, 0));
        assert_result(server.cq, STATUS_SUCCESS);
        assert_writer_is_shut_out(writer);
    }
}

/* NDK-56, NDK-60 */
TEST(no_byte_lands_after_a_window_has_been_invalidated)
{
    for (int round = 0; round < ROUNDS; round++) {
        NDK_MW *window = NULL;

        start_with_buffers(LENGTH);
        require(WINDOWS);
        assert_success(CREATE(&window, server.pd, NdkCreateMw));
        assert_success(CALL(server.qp, NdkBind, NULL, remote->mr, window, remote->bytes, LENGTH,
                            REMOTE_OP_RIGHTS));
        assert_result(server.cq, STATUS_SUCCESS);
        token = CALL(window, NdkGetRemoteTokenFromMw);
        pthread_t writer = start_busy(write_until_refused);
        assert_success(CALL(server.qp, NdkInvalidate, NULL, &window->Header, 0));
        assert_result(server.cq, STATUS_SUCCESS);
        assert_writer_is_shut_out(writer);
    }
}

static void *read_until_refused(void *unused)
{
    while (NT_SUCCESS(
        CALL(client.qp, NdkRead, NULL, WHOLE(local), 1, (UINT64)remote->bytes, token, 0))) {
        if (!NT_SUCCESS(await_result()))
            break;
    }
    return unused;
}

/* NDK-40 */
TEST(no_byte_is_read_after_a_deregistration_has_completed)
{
    require(REFUSAL_STATUS);
    for (int round = 0; round < ROUNDS; round++) {
        start_with_buffers(LENGTH);
        pthread_t reader = start_busy(read_until_refused);

        deregister(remote);
        memset(remote->bytes, 0x5E, LENGTH);
        join(reader);
        assert_true(is_filled_with(local->bytes, LENGTH, 0));
        assert_status(await_calls(&client.disconnected, 1), STATUS_REMOTE_RESOURCES);
        assert_finding("ndk-stale-token");
    }
}

/* NDK-69, NDK-78 */
TEST(a_flush_or_a_connectors_close_may_race_with_posts)
{
    for (int round = 0; round < ROUNDS; round++) {
        start_with_buffers(64);
        pthread_t writer = start_busy(write_until_refused);

        if (round % 2)
            CALL(client.qp, NdkFlush);
        else
            close_object(client.connector);

        NTSTATUS status = join(writer);
        assert_true(status == STATUS_CANCELLED || status == STATUS_CONNECTION_INVALID);
        assert_no_result(client.cq);
    }
}

static void *post_writes(void *unused)
{
    for (int i = 0; i < MOST_POSTS && !should_stop; i++)
        post_write(NDK_OP_FLAG_SILENT_SUCCESS);
    return unused;
}

static void *poll_results(void *unused)
{
    NDK_RESULT result;

    for (int i = 0; i < 100 * MOST_POSTS && !should_stop; i++)
        CALL(client.cq, NdkGetCqResults, &result, 1);
    return unused;
}

/* NDK-77, NDK-83 */
TEST(overlapping_calls_on_one_queue_are_a_finding)
{
    void *(*const bodies[])(void *) = {post_writes, poll_results};

    for (size_t i = 0; i < ARRAYSIZE(bodies); i++) {
        start_with_buffers(MIB);
        pthread_t threads[] = {start_thread(bodies[i]), start_thread(bodies[i])};
        size_t found = 0;

        for (int waited = 0; waited < 10000 && !found; waited++) {
            pause_ms(1);
            found = pinion_take_findings("ndk-overlapping-calls");
        }
        should_stop = true;
        join(threads[0]);
        join(threads[1]);
        assert_int_not_equal(found, 0);
        pinion_take_findings("ndk-overlapping-calls");
    }
}

/* NDK-77 */
TEST(the_two_queues_of_a_pair_may_be_used_at_once)
{
    start_with_buffers(LENGTH);
    pthread_t writer = start_busy(write_until_refused);

    for (int i = 0; i < 100; i++) {
        assert_success(CALL(client.qp, NdkReceive, NULL, NULL, 0));
        assert_success(CALL(server.qp, NdkSend, NULL, NULL, 0, 0));
        assert_result(client.receive_cq, STATUS_SUCCESS);
        assert_result(server.cq, STATUS_SUCCESS);
    }
    CALL(client.qp, NdkFlush);
    join(writer);
    assert_no_findings();
}

RUN_NDK_TESTS(NDK_CASE(no_byte_lands_after_a_deregistration_has_completed),
              NDK_CASE(no_byte_lands_after_an_invalidation_has_completed),
              NDK_CASE(no_byte_lands_after_a_window_has_been_invalidated),
              NDK_CASE(no_byte_is_read_after_a_deregistration_has_completed),
              NDK_CASE(a_flush_or_a_connectors_close_may_race_with_posts),
              NDK_CASE(overlapping_calls_on_one_queue_are_a_finding),
              NDK_CASE(the_two_queues_of_a_pair_may_be_used_at_once))
