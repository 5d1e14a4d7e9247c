/* What only the `local` link promises: its routes, its ports and its tokens. */
#include <dirent.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "support/ndk.h"

#define TWO_DEVICES "nic0.address=10.0.0.1,device=nic1,nic1.interface=2,nic1.address=10.0.0.2"

static size_t open_sockets(void)
{
    DIR *folder = opendir("/proc/self/fd");
    size_t count = 0;

    assert_non_null(folder);
    for (struct dirent *entry; (entry = readdir(folder));) {
        char target[64] = "";

        count += readlinkat(dirfd(folder), entry->d_name, target, sizeof target - 1) > 0 &&
                 strstr(target, "socket:");
    }
    closedir(folder);
    return count;
}

static NTSTATUS try_connect(const char *ip, USHORT port)
{
    const SOCKADDR_INET to = socket_address(ip, port);
    struct calls *calls = new_calls();

    return outcome(begin_connect(&client, adapter, &to, calls), calls);
}

/* Skips a test when the suite runs on another link, where these addresses would be real. */
static void start_local(const char *layers)
{
    if (getenv("PINION_TEST_LAYERS"))
        skip();
    start_ndk(layers);
}

TEST(two_devices_reach_each_other_with_no_socket)
{
    size_t sockets = open_sockets();

    start_local(TWO_DEVICES ",iommu,fragmented");
    NDK_ADAPTER *second = open_adapter(2);
    make_side(&server, second);
    connect_sides(&client, adapter, &server, listen_on(second, "10.0.0.2"));
    struct buffer *local = new_buffer(client.pd, MIB, 0);
    struct buffer *remote = new_buffer(server.pd, MIB, ALL_RIGHTS);

    fill_pattern(local->bytes, MIB, 1);
    assert_success(write_to(WHOLE(local), remote->bytes, remote->token));
    assert_true(has_pattern(remote->bytes, MIB, 1));
    assert_int_equal(open_sockets(), sockets);
}

/* NDK-101 */
TEST(an_address_that_no_device_has_is_unreachable)
{
    start_local(TWO_DEVICES ",nic0.loopback=off");
    struct listener *own = listen_on(adapter, "10.0.0.1");

    assert_status(try_connect("10.0.0.2", 80), STATUS_CONNECTION_REFUSED);
    assert_status(try_connect("10.0.0.3", 80), STATUS_HOST_UNREACHABLE);
    assert_status(try_connect("10.0.1.2", 80), STATUS_NETWORK_UNREACHABLE);
    assert_status(try_connect("10.0.0.1", port_of(&own->address)), STATUS_HOST_UNREACHABLE);
    assert_status(try_connect("::1", 80), STATUS_INVALID_ADDRESS);
}

/* NDK-99 */
TEST(the_dynamic_ports_run_out)
{
    start_local("completion=inline,verify=off");
    const SOCKADDR_INET any_port = socket_address("::1", 0);
    NDK_SHARED_ENDPOINT *shared = NULL;

    for (int i = 49152; i <= 65535; i++)
        assert_success(CREATE(&shared, adapter, NdkCreateSharedEndpoint,
                              (const SOCKADDR *)&any_port, sizeof any_port));
    NDK_SHARED_ENDPOINT *last = shared;
    assert_status(CREATE(&shared, adapter, NdkCreateSharedEndpoint, (const SOCKADDR *)&any_port,
                         sizeof any_port),
                  STATUS_TOO_MANY_ADDRESSES);
    close_object(last);
    assert_success(CREATE(&shared, adapter, NdkCreateSharedEndpoint, (const SOCKADDR *)&any_port,
                          sizeof any_port));
}

static double milliseconds(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static void *post_receive(void *unused)
{
    CALL(server.qp, NdkReceive, NULL, NULL, 0);
    return unused;
}

TEST(a_first_message_waits_for_a_thread_that_is_still_setting_up)
{
    pthread_t thread;

    start_local("default");
    connect_sides(&client, adapter, &server, listen_on(adapter, "::1"));
    assert_int_equal(pthread_create(&thread, NULL, post_receive, NULL), 0);
    pthread_join(thread, NULL);
    CALL(client.cq, NdkArmCq, NDK_CQ_NOTIFY_ANY);

    double began = milliseconds();
    assert_success(CALL(client.qp, NdkSend, NULL, NULL, 0, 0));
    await_calls(&client.notified, 1);
    assert_true(milliseconds() - began >= 100);
    assert_result(server.receive_cq, STATUS_SUCCESS);
}

TEST(a_moderated_notification_lets_the_poster_get_ahead)
{
    start_local("completion=inline");
    connect_sides(&client, adapter, &server, listen_on(adapter, "::1"));
    assert_success(CALL(client.cq, NdkControlCqInterruptModeration, 1, MAXULONG));
    CALL(client.cq, NdkArmCq, NDK_CQ_NOTIFY_ANY);
    pinion_drain();

    double began = milliseconds();
    assert_success(CALL(server.qp, NdkReceive, NULL, NULL, 0));
    assert_success(CALL(client.qp, NdkSend, NULL, NULL, 0, 0));
    for (int waited = 0; waited < 10000 && !client.notified.count; waited++)
        pause_ms(1);
    assert_int_equal(client.notified.count, 1);
    assert_true(milliseconds() - began >= 20);
}

enum {
    TOKENS = 256
};

static void draw_tokens(const char *layers, UINT32 *tokens)
{
    start_local(layers);
    for (size_t i = 0; i < TOKENS; i++) {
        NDK_PD *pd = NULL;

        assert_success(CREATE(&pd, adapter, NdkCreatePd));
        tokens[i] = privileged_token(pd);
    }
}

/* NDK-125 */
TEST(tokens_follow_from_the_seed_but_not_from_each_other)
{
    UINT32 first[TOKENS], again[TOKENS], other[TOKENS];
    int changed_bits = 0;

    draw_tokens("seed=7", first);
    draw_tokens("seed=7", again);
    draw_tokens("seed=8", other);
    assert_memory_equal(first, again, sizeof first);
    for (size_t i = 2; i < TOKENS; i++) {
        assert_true(first[i] && first[i] != other[i]);
        assert_int_not_equal(first[i] - first[i - 1], first[i - 1] - first[i - 2]);
        changed_bits += __builtin_popcount(first[i] ^ first[i - 1]);
    }
    assert_in_range(changed_bits / TOKENS, 14, 17);
}

static void wait_for_a_deferred_send(void)
{
    int capture = dup(STDERR_FILENO); /* a start ends the capture */
    KEVENT never;

    start_connected("default");
    dup2(capture, STDERR_FILENO);
    CALL(client.qp, NdkSend, NULL, NULL, 0, NDK_OP_FLAG_DEFER);
    KeInitializeEvent(&never, NotificationEvent, FALSE);
    KeWaitForSingleObject(&never, Executive, KernelMode, FALSE, NULL);
}

/* NDK-75 */
TEST(a_deadlock_names_a_chain_that_was_never_ended)
{
    int status;

    skip_unless_deadlocks_show();

    const char *output = run_in_child(wait_for_a_deferred_send, &status);
    assert_contains(output, "[deadlock]");
    assert_contains(output, "note: this request has NDK_OP_FLAG_DEFER");
}

RUN_NDK_TESTS(NDK_CASE(a_deadlock_names_a_chain_that_was_never_ended),
              NDK_CASE(two_devices_reach_each_other_with_no_socket),
              NDK_CASE(an_address_that_no_device_has_is_unreachable),
              NDK_CASE(the_dynamic_ports_run_out),
              NDK_CASE(a_first_message_waits_for_a_thread_that_is_still_setting_up),
              NDK_CASE(a_moderated_notification_lets_the_poster_get_ahead),
              NDK_CASE(tokens_follow_from_the_seed_but_not_from_each_other))
