/* Listeners, connectors and shared endpoints. */
#include <string.h>

#include "support/ndk.h"

#define ADDRESS(address) (const SOCKADDR *)&(address), sizeof(address)

static struct listener *listener;
static struct calls *connected, *accepted;

static void start_listening(const char *layers)
{
    start_ndk(layers);
    listener = listen_on(adapter, own_ipv4());
    connected = new_calls();
    accepted = new_calls();
}

static void start_offered(const char *layers)
{
    start_listening(layers);
    assert_status(begin_connect(&client, adapter, &listener->address, connected), STATUS_PENDING);
    server.connector = next_connector(listener);
}

static void start_answered(const char *layers)
{
    start_offered(layers);
    assert_status(begin_accept(&server, accepted), STATUS_PENDING);
    assert_success(await_calls(connected, 1));
}

/* For a connect that is to fail, which leaves the client's QP as it was. */
static NTSTATUS try_connect(SOCKADDR_INET to)
{
    struct calls *calls = new_calls();

    return outcome(begin_connect(&client, adapter, &to, calls), calls);
}

static NTSTATUS try_listen(SOCKADDR_INET address)
{
    NDK_LISTENER *another = NULL;

    assert_success(CREATE(&another, adapter, NdkCreateListener, on_connect, NULL));

    NTSTATUS status = REQUEST(another, NdkListen, ADDRESS(address));
    close_object(another);
    return status;
}

/* The test holds it, so that on a real link it cannot be some other program's. */
static SOCKADDR_INET address_with_no_listener(void)
{
    SOCKADDR_INET address = socket_address(own_ipv6(), 0);
    NDK_SHARED_ENDPOINT *holder = NULL;

    assert_success(CREATE(&holder, adapter, NdkCreateSharedEndpoint, ADDRESS(address)));
    assert_success(CALL(holder, NdkGetLocalAddress, (PSOCKADDR)&address, &(ULONG){sizeof address}));
    return address;
}

static SOCKADDR_INET address_from(NDK_CONNECTOR *connector, NDK_FN_GET_LOCAL_ADDRESS getter)
{
    SOCKADDR_INET address;

    memset(&address, 0, sizeof address);
    assert_success(getter(connector, (PSOCKADDR)&address, &(ULONG){sizeof address}));
    return address;
}

#define LOCAL_ADDRESS(side)                                                                        \
    address_from((side).connector, (side).connector->Dispatch->NdkGetLocalAddress)
#define PEER_ADDRESS(side)                                                                         \
    address_from((side).connector, (side).connector->Dispatch->NdkGetPeerAddress)

static bool same_address(SOCKADDR_INET a, SOCKADDR_INET b)
{
    return memcmp(&a.Ipv6, &b.Ipv6, a.si_family == AF_INET ? sizeof a.Ipv4 : sizeof a.Ipv6) == 0;
}

/* NDK-98, NDK-99 */
TEST(both_families_connect_and_each_side_knows_both_addresses)
{
    const char *const ips[][2] = {{own_ipv4(), own_ipv4()},
                                  {own_ipv6(), own_ipv6()},
                                  {"0.0.0.0", own_ipv4()},
                                  {"::", own_ipv6()}};

    for (size_t i = 0; i < ARRAYSIZE(ips); i++) {
        start_ndk("default");
        listener = listen_on(adapter, ips[i][0]);
        listener->address = socket_address(ips[i][1], port_of(&listener->address));
        connect_sides(&client, adapter, &server, listener);
        SOCKADDR_INET from = LOCAL_ADDRESS(client);

        assert_true(port_of(&listener->address) >= 49152 && port_of(&from) >= 49152);
        assert_true(same_address(from, socket_address(ips[i][1], port_of(&from))));
        assert_true(same_address(PEER_ADDRESS(server), from));
        assert_true(same_address(PEER_ADDRESS(client), listener->address));
        assert_true(same_address(LOCAL_ADDRESS(server), listener->address));
        send_empty(0);
        assert_result(server.receive_cq, STATUS_SUCCESS);
    }
}

/* NDK-99 */
TEST(an_address_must_be_the_devices_and_free)
{
    start_listening("default");
    USHORT port = port_of(&listener->address);

    assert_status(try_listen(listener->address), STATUS_SHARING_VIOLATION);
    assert_status(try_listen(socket_address("0.0.0.0", port)), STATUS_SHARING_VIOLATION);
    assert_status(try_listen(socket_address("127.0.0.2", port)), STATUS_INVALID_ADDRESS);
    assert_status(try_listen((SOCKADDR_INET){.si_family = 10}), STATUS_INVALID_ADDRESS);
    assert_success(try_listen(socket_address(own_ipv6(), port)));
}

/* NDK-100, NDK-103 */
TEST(each_step_of_the_handshake_waits_for_the_one_before)
{
    require(CONFIRMATION);
    start_offered("default");
    assert_int_equal(settled_count(connected), 0);
    assert_status(complete_connect(&client), STATUS_CONNECTION_INVALID);
    make_side(&server, adapter);
    assert_status(CALL(server.connector, NdkAccept, server.qp, 1, 1, NULL, 0, on_close,
                       &server.disconnected, on_request, accepted),
                  STATUS_PENDING);
    assert_success(await_calls(connected, 1));
    assert_int_equal(settled_count(accepted), 0);
    assert_status(CALL(client.qp, NdkSend, NULL, NULL, 0, 0), STATUS_CONNECTION_INVALID);
    assert_success(REQUEST(client.connector, NdkCompleteConnect, on_close, &client.disconnected));
    assert_success(await_calls(accepted, 1));
    assert_status(complete_connect(&client), STATUS_CONNECTION_INVALID);
    assert_status(begin_accept(&server, accepted), STATUS_CONNECTION_INVALID);
    assert_finding("ndk-connection-state");

    assert_success(pinion_ndk_break(client.qp));
    await_calls(&client.disconnected, 1);
    await_calls(&server.disconnected, 1);
}

/* NDK-101, NDK-108, NDK-147 */
TEST(a_connect_is_refused_unless_a_listener_takes_it)
{
    start_listening("nic0.listen_backlog=1");
    SOCKADDR_INET address = listener->address;

    assert_status(try_connect(address_with_no_listener()), STATUS_CONNECTION_REFUSED);
    CALL(listener->object, NdkControlConnectEvents, TRUE);
    assert_status(try_connect(address), STATUS_CONNECTION_REFUSED);
    CALL(listener->object, NdkControlConnectEvents, FALSE);
    assert_success(CREATE(&client.connector, adapter, NdkCreateConnector));
    for (int fault = PINION_FAULT_FAIL; fault <= PINION_FAULT_LATE; fault *= 4) {
        pinion_fail_next(fault);
        assert_status(REQUEST(client.connector, NdkConnect, client.qp, ADDRESS(address),
                              ADDRESS(address), 1, 1, NULL, 0),
                      STATUS_INSUFFICIENT_RESOURCES);
    }
    assert_int_equal(settled_count(&listener->events), 0);

    assert_status(begin_connect(&server, adapter, &address, connected), STATUS_PENDING);
    NDK_CONNECTOR *unanswered = next_connector(listener);
    assert_status(try_connect(address), STATUS_CONNECTION_REFUSED);
    close_object(unanswered);
    assert_status(await_calls(connected, 1), STATUS_CONNECTION_REFUSED);
    connect_sides(&client, adapter, &server, listener);
}

/* NDK-101, NDK-102 */
TEST(a_peer_that_never_answers_is_given_up)
{
    start_offered("nic0.connect_timeout_ms=200");
    assert_status(await_calls(connected, 1), STATUS_IO_TIMEOUT);
    pinion_drain();
    assert_status(outcome(begin_accept(&server, accepted), accepted), STATUS_CONNECTION_ABORTED);
    assert_status(CALL(server.connector, NdkReject, NULL, 0), STATUS_CONNECTION_ABORTED);

    require(CONFIRMATION);
    start_answered("nic0.connect_timeout_ms=400");
    assert_status(await_calls(accepted, 1), STATUS_IO_TIMEOUT);
    pinion_drain();
    assert_status(complete_connect(&client), STATUS_CONNECTION_ABORTED);
}

/* On an adapter, the message may overtake the confirmation. */
TEST(the_first_message_can_be_answered_at_once)
{
    start_answered("default");
    assert_success(CALL(client.qp, NdkReceive, NULL, NULL, 0));
    assert_success(CALL(server.qp, NdkReceive, NULL, NULL, 0));
    assert_success(complete_connect(&client));
    assert_success(CALL(client.qp, NdkSend, NULL, NULL, 0, 0));
    assert_result(server.receive_cq, STATUS_SUCCESS);
    assert_success(CALL(server.qp, NdkSend, NULL, NULL, 0, 0));
    assert_result(client.receive_cq, STATUS_SUCCESS);
    assert_success(await_calls(accepted, 1));
    assert_int_equal(settled_count(accepted), 1);
}

/* NDK-13 */
TEST(the_data_of_an_answer_fits_the_adapters_limit)
{
    ULONG size = 0;

    start_answered("default");
    assert_success(CALL(client.connector, NdkGetConnectionData, NULL, NULL, NULL, &size));
    assert_in_range(size, 0, adapter_info().MaxCalleeData);
}

/* NDK-104 */
TEST(the_active_side_may_reject_the_answer)
{
    require(CONFIRMATION);
    start_answered("default");
    assert_success(CALL(client.connector, NdkReject, NULL, 0));
    assert_status(await_calls(accepted, 1), STATUS_CONNECTION_ABORTED);
    assert_status(complete_connect(&client), STATUS_CONNECTION_INVALID);
    assert_int_equal(settled_count(&server.disconnected), 0);
}

static NTSTATUS connect_saying(const char *text, ULONG inbound, ULONG outbound)
{
    const SOCKADDR_IN from = {AF_INET};

    make_side(&client, adapter);
    assert_success(CREATE(&client.connector, adapter, NdkCreateConnector));
    return CALL(client.connector, NdkConnect, client.qp, ADDRESS(from), ADDRESS(listener->address),
                inbound, outbound, text, (ULONG)strlen(text), on_request, connected);
}

static void assert_heard(NDK_CONNECTOR *connector, const char *text, ULONG inbound, ULONG outbound)
{
    char heard[512] = "";
    ULONG limits[2];

    assert_success(CALL(connector, NdkGetConnectionData, &limits[0], &limits[1], heard,
                        &(ULONG){sizeof heard}));
    assert_string_equal(heard, text);
    assert_int_equal(limits[0], inbound);
    assert_int_equal(limits[1], outbound);
}

/* NDK-13, NDK-105, NDK-106, NDK-143 */
TEST(each_side_hears_the_others_data_and_the_least_read_limits)
{
    start_listening("nic0.max_caller_data=5,nic0.max_callee_data=7,nic0.max_inbound_reads=8");
    assert_status(connect_saying("hello!", 0, 0), STATUS_INVALID_PARAMETER);
    assert_status(connect_saying("hello", 100, 6), STATUS_PENDING);
    server.connector = next_connector(listener);
    assert_heard(server.connector, "hello", 6, 8);

    make_side(&server, adapter);
    assert_status(CALL(server.connector, NdkReject, "go away!", 8), STATUS_INVALID_PARAMETER);
    for (ULONG length = 8; length >= 7; length--)
        assert_status(CALL(server.connector, NdkAccept, server.qp, 3, 100, "welcome!", length, NULL,
                           NULL, on_request, accepted),
                      length == 8 ? STATUS_INVALID_PARAMETER : STATUS_PENDING);
    assert_success(await_calls(connected, 1));
    assert_heard(client.connector, "welcome", 8, link_has(LOWER_READ_LIMIT) ? 3 : 6);
    assert_success(complete_connect(&client));
    assert_heard(client.connector, "welcome", 8, link_has(LOWER_READ_LIMIT) ? 3 : 6);
    assert_heard(server.connector, "hello", 3, 8);
}

/* NDK-101, NDK-107, NDK-140 */
TEST(a_rejection_carries_data_whose_size_is_always_told)
{
    for (int is_padded = !link_has(EXACT_PRIVATE_DATA); is_padded < 2; is_padded++) {
        char heard[4] = "";
        ULONG size = 0;

        start_offered(is_padded ? "nic0.pad_private_data=on" : "default");
        ULONG needed = is_padded ? adapter_info().MaxCalleeData : 4;

        assert_success(CALL(server.connector, NdkReject, "busy", 4));
        assert_status(await_calls(connected, 1), STATUS_CONNECTION_REFUSED);
        assert_success(CALL(client.connector, NdkGetConnectionData, NULL, NULL, NULL, &size));
        assert_int_equal(size, needed);
        size = 2;
        assert_status(CALL(client.connector, NdkGetConnectionData, NULL, NULL, heard, &size),
                      STATUS_BUFFER_TOO_SMALL);
        assert_int_equal(size, needed);
        assert_string_equal(heard, "bu");
        assert_status(CALL(client.connector, NdkGetConnectionData, NULL, NULL, NULL, &size),
                      STATUS_INVALID_PARAMETER);
        assert_finding("bad-pointer");
    }
}

/* NDK-109, NDK-110, NDK-138 */
TEST(a_closing_listener_refuses_peers_and_keeps_its_address)
{
    static struct side active;
    struct calls *closed;

    start_listening("default");
    active = (struct side){0};
    connect_sides(&active, adapter, &server, listener);
    assert_status(begin_close(listener->object, closed = new_calls()), STATUS_PENDING);
    assert_status(try_connect(listener->address), STATUS_CONNECTION_REFUSED);
    assert_status(try_listen(listener->address), STATUS_SHARING_VIOLATION);
    close_object(server.connector);
    await_calls(closed, 1);
    assert_success(try_listen(listener->address));
}

/* NDK-22, NDK-109 */
TEST(a_peer_that_the_listener_never_heard_of_does_not_hold_up_its_close)
{
    const SOCKADDR_IN from = {AF_INET};

    start_listening("default");
    make_side(&client, adapter);
    assert_success(CREATE(&client.connector, adapter, NdkCreateConnector));
    hold_callbacks();
    assert_status(CALL(client.connector, NdkConnect, client.qp, ADDRESS(from),
                       ADDRESS(listener->address), 1, 1, NULL, 0, on_request, connected),
                  STATUS_PENDING);
    NTSTATUS closing = begin_close(listener->object, accepted);
    release_callbacks();
    assert_success(outcome(closing, accepted));
    assert_status(await_calls(connected, 1), STATUS_CONNECTION_REFUSED);
    assert_int_equal(listener->events.count, 0);
}

/* NDK-23, NDK-101, NDK-110, NDK-111 */
TEST(a_shared_endpoint_serves_one_connection_to_each_destination)
{
    static struct side sides[3];
    NDK_SHARED_ENDPOINT *shared = NULL;

    start_listening("default");
    SOCKADDR_INET address = socket_address(own_ipv4(), 0);
    struct listener *listeners[] = {listener, listen_on(adapter, own_ipv4()), listener};
    assert_success(CREATE(&shared, adapter, NdkCreateSharedEndpoint, ADDRESS(address)));
    assert_success(CALL(shared, NdkGetLocalAddress, (PSOCKADDR)&address, &(ULONG){sizeof address}));
    memset(sides, 0, sizeof sides);
    for (size_t i = 0; i < 3; i++) {
        struct calls *calls = new_calls();

        make_side(&sides[i], adapter);
        assert_success(CREATE(&sides[i].connector, adapter, NdkCreateConnector));
        NTSTATUS status =
            CALL(sides[i].connector, NdkConnectWithSharedEndpoint, sides[i].qp, shared,
                 ADDRESS(listeners[i]->address), 1, 1, NULL, 0, on_request, calls);
        if (i == 2) {
            assert_status(outcome(status, calls), STATUS_ADDRESS_ALREADY_EXISTS);
        } else {
            server.connector = next_connector(listeners[i]);
            assert_true(same_address(PEER_ADDRESS(server), address));
        }
    }
    assert_status(begin_close(shared, accepted), STATUS_PENDING);
    close_object(sides[0].connector);
    assert_status(try_listen(address), STATUS_SHARING_VIOLATION);
    close_object(sides[1].connector);
    await_calls(accepted, 1);
    assert_success(try_listen(address));
}

/* NDK-112, NDK-113, NDK-114, NDK-115 */
TEST(a_disconnect_takes_both_sides)
{
    require(HALF_CLOSE);
    start_connected("default");
    struct calls *done = new_calls();

    assert_success(CALL(client.qp, NdkReceive, NULL, NULL, 0));
    assert_success(CALL(server.qp, NdkReceive, NULL, NULL, 0));
    assert_status(CALL(client.connector, NdkDisconnect, on_request, done), STATUS_PENDING);
    assert_status(CALL(client.qp, NdkSend, NULL, NULL, 0, 0), STATUS_CONNECTION_INVALID);
    assert_int_equal(await_calls(&server.disconnected, 1), 0);
    assert_no_result(server.receive_cq);
    assert_int_equal(done->count, 0);

    assert_success(REQUEST(server.connector, NdkDisconnect));
    assert_success(await_calls(done, 1));
    assert_result(client.receive_cq, STATUS_CANCELLED);
    assert_result(server.receive_cq, STATUS_CANCELLED);
    assert_true(settled_count(&client.disconnected) == 0 && server.disconnected.count == 1);
    assert_status(REQUEST(client.connector, NdkDisconnect), STATUS_CONNECTION_INVALID);

    const SOCKADDR_INET address = PEER_ADDRESS(client);
    assert_status(REQUEST(client.connector, NdkConnect, client.qp, ADDRESS(address),
                          ADDRESS(address), 1, 1, NULL, 0),
                  STATUS_CONNECTION_INVALID);
    assert_finding("ndk-connection-state");
    assert_status(try_connect(address), STATUS_CONNECTION_INVALID);
    assert_finding("ndk-connection-state");
}

/* NDK-112 */
TEST(a_disconnect_also_ends_by_timeout_or_abort)
{
    require(HALF_CLOSE);
    start_connected("nic0.connect_timeout_ms=400");
    assert_status(REQUEST(client.connector, NdkDisconnect), STATUS_IO_TIMEOUT);

    require(ABORT_SIGNAL);
    start_connected("default");
    struct calls *done = new_calls();
    assert_status(CALL(client.connector, NdkDisconnect, on_request, done), STATUS_PENDING);
    close_object(server.connector);
    assert_status(await_calls(done, 1), STATUS_CONNECTION_ABORTED);
    assert_int_equal(settled_count(&client.disconnected), 0);
}

/* NDK-113, NDK-114, NDK-140 */
TEST(closing_without_a_disconnect_is_an_abort_to_the_peer)
{
    start_connected("default");
    close_object(client.connector);
    assert_aborted(&server);
    require(ABORT_SIGNAL);
    assert_status(server.disconnected.status, STATUS_CONNECTION_RESET);
    assert_status(REQUEST(server.connector, NdkDisconnect), STATUS_CONNECTION_ABORTED);
    assert_true(settled_count(&server.disconnected) == 1 && client.disconnected.count == 0);
}

RUN_NDK_TESTS(NDK_CASE(both_families_connect_and_each_side_knows_both_addresses),
              NDK_CASE(an_address_must_be_the_devices_and_free),
              NDK_CASE(each_step_of_the_handshake_waits_for_the_one_before),
              NDK_CASE(a_connect_is_refused_unless_a_listener_takes_it),
              NDK_CASE(a_peer_that_never_answers_is_given_up),
              NDK_CASE(the_first_message_can_be_answered_at_once),
              NDK_CASE(the_data_of_an_answer_fits_the_adapters_limit),
              NDK_CASE(the_active_side_may_reject_the_answer),
              NDK_CASE(each_side_hears_the_others_data_and_the_least_read_limits),
              NDK_CASE(a_rejection_carries_data_whose_size_is_always_told),
              NDK_CASE(a_closing_listener_refuses_peers_and_keeps_its_address),
              NDK_CASE(a_peer_that_the_listener_never_heard_of_does_not_hold_up_its_close),
              NDK_CASE(a_shared_endpoint_serves_one_connection_to_each_destination),
              NDK_CASE(a_disconnect_takes_both_sides),
              NDK_CASE(a_disconnect_also_ends_by_timeout_or_abort),
              NDK_CASE(closing_without_a_disconnect_is_an_abort_to_the_peer))
