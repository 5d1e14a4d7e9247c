/* Starting the provider, and making connections. */
#include <pthread.h>

#include "san/rig.h"

#define assert_no_socket(call, expected) assert_fails_with(call, INVALID_SOCKET, expected)

static KEVENT events[3];

static KEVENT *select_events(SOCKET socket, LONG wanted, size_t which)
{
    KeInitializeEvent(&events[which], NotificationEvent, FALSE);
    assert_ok(wsp.lpWSPEventSelect(socket, &events[which], wanted, &wsa_error));
    return &events[which];
}

static SOCKET begin_connecting(size_t which)
{
    SOCKET socket = new_socket();

    select_events(socket, FD_CONNECT, which);
    assert_error(connect_to(socket, &listening_at), WSAEWOULDBLOCK);
    return socket;
}

static int connect_result(SOCKET socket, size_t which)
{
    return await_network_events(socket, &events[which]).iErrorCode[FD_CONNECT_BIT];
}

static int start_up(WORD version)
{
    WSPDATA data;

    return WSPStartupEx(version, &data, NULL, &upcall_table, &wsp);
}

TEST(startups_are_counted_and_need_the_proxy)
{
    WSPDATA data;

    boot_for_san("default");
    assert_int_equal(start_up(MAKEWORD(2, 2)), WSASYSNOTREADY);
    assert_status(pinion_san_install(&(struct pinion_san_options){"none"}), STATUS_NO_SUCH_DEVICE);
    assert_success(pinion_san_install(&(struct pinion_san_options){.interface_index = 9}));
    assert_int_equal(start_up(MAKEWORD(2, 2)), WSASYSNOTREADY);

    start_provider("default", NULL);
    assert_false(NT_SUCCESS(pinion_san_install(NULL)));
    assert_int_equal(start_up(MAKEWORD(1, 9)), WSAVERNOTSUPPORTED);
    assert_int_equal(WSPStartupEx(MAKEWORD(2, 2), &data, NULL, &(WSPUPCALLTABLEEX){0}, &wsp),
                     WSAEFAULT);
    assert_ok(start_up(MAKEWORD(3, 0)));

    SOCKET socket = new_socket();
    assert_ok(wsp.lpWSPCleanup(&wsa_error));
    assert_int_equal(upcalls_waiting(), 0);
    assert_ok(wsp.lpWSPCleanup(&wsa_error));
    assert_int_equal(take_upcall().handle, SWITCH_HANDLE(socket));
    assert_error(wsp.lpWSPCloseSocket(socket, &wsa_error), WSANOTINITIALISED);
    assert_no_socket(wsp.lpWSPSocket(AF_INET, SOCK_STREAM, 0, NULL, 0, 0, &wsa_error),
                     WSANOTINITIALISED);
    assert_ok(start_up(MAKEWORD(2, 2)));
}

TEST(bad_arguments_are_refused)
{
    SOCKADDR_IN6 six = {AF_INET6};
    SOCKADDR *address = (SOCKADDR *)&listening_at;

    start_pair("default", NULL);
    assert_no_socket(wsp.lpWSPSocket(1, SOCK_STREAM, 0, NULL, 0, 0, &wsa_error), WSAEAFNOSUPPORT);
    assert_no_socket(wsp.lpWSPSocket(AF_INET, 2, 0, NULL, 0, 0, &wsa_error), WSAESOCKTNOSUPPORT);
    assert_no_socket(wsp.lpWSPSocket(AF_INET, 1, 17, NULL, 0, 0, &wsa_error), WSAEPROTONOSUPPORT);
    assert_no_socket(wsp.lpWSPSocket(AF_INET, 1, 0, NULL, 1, 0, &wsa_error), WSAEINVAL);

    SOCKET socket = new_socket();
    assert_error(wsp.lpWSPListen(socket, 1, &wsa_error), WSAEINVAL);
    assert_error(wsp.lpWSPBind(socket, address, 15, &wsa_error), WSAEFAULT);
    assert_error(wsp.lpWSPBind(socket, (SOCKADDR *)&six, sizeof six, &wsa_error), WSAEAFNOSUPPORT);
    assert_ok(wsp.lpWSPBind(socket, address, 16, &wsa_error));
    assert_error(wsp.lpWSPBind(socket, address, 16, &wsa_error), WSAEINVAL);
    assert_error(wsp.lpWSPListen(socket, 1, &wsa_error), WSAEADDRINUSE);
    assert_error(wsp.lpWSPGetSockName(socket, address, &(int){15}, &wsa_error), WSAEFAULT);
    assert_error(wsp.lpWSPEventSelect(socket, events, 1, &wsa_error), WSAEINVAL);

    assert_ok(wsp.lpWSPListen(listener, 1, &wsa_error));
    assert_error(wsp.lpWSPListen(client, 1, &wsa_error), WSAEISCONN);
    assert_error(connect_to(client, &listening_at), WSAEISCONN);
    assert_error(connect_to(listener, &listening_at), WSAEINVAL);
    assert_error(wsp.lpWSPConnect(socket, address, 16, &(WSABUF){0}, NULL, NULL, NULL, &wsa_error),
                 WSAEOPNOTSUPP);
    assert_no_socket(wsp.lpWSPAccept(client, NULL, NULL, NULL, 0, &wsa_error), WSAEINVAL);
    assert_no_socket(wsp.lpWSPAccept(listener, address, &(int){15}, NULL, 0, &wsa_error),
                     WSAEFAULT);
}

static SOCKADDR_IN caller_seen;

static int decide(LPWSABUF caller, LPWSABUF data, LPQOS socket_quality, LPQOS group_quality,
                  LPWSABUF callee, LPWSABUF answer, GROUP *group, DWORD_PTR verdict)
{
    (void)data, (void)socket_quality, (void)group_quality, (void)answer, (void)group;
    assert_memory_equal(callee->buf, &listening_at, sizeof listening_at);
    caller_seen = *(SOCKADDR_IN *)caller->buf;
    return (int)verdict;
}

TEST(the_switch_decides_on_each_offer)
{
    SOCKADDR_IN peer, own;
    int size = sizeof peer;

    start_listening("late", NULL);
    KEVENT *offered = select_events(listener, FD_ACCEPT, 0);
    assert_no_socket(wsp.lpWSPAccept(listener, NULL, NULL, NULL, 0, &wsa_error), WSAEWOULDBLOCK);

    client = begin_connecting(1);
    assert_error(connect_to(client, &listening_at), WSAEALREADY);
    assert_int_equal(await_network_events(listener, offered).lNetworkEvents, FD_ACCEPT);
    assert_no_socket(wsp.lpWSPAccept(listener, NULL, NULL, decide, CF_REJECT, &wsa_error),
                     WSAECONNREFUSED);
    assert_int_equal(connect_result(client, 1), WSAECONNREFUSED);

    assert_error(connect_to(client, &listening_at), WSAEWOULDBLOCK); /* it may try again */
    await_network_events(listener, offered);
    server = wsp.lpWSPAccept(listener, (SOCKADDR *)&peer, &size, decide, CF_ACCEPT, &wsa_error);
    assert_ok(connect_result(client, 1));
    assert_ok(wsp.lpWSPGetSockName(client, (SOCKADDR *)&own, &size, &wsa_error));
    assert_memory_equal(&peer, &own, sizeof own);
    assert_memory_equal(&caller_seen, &own, sizeof own);

    KEVENT *closed = select_events(server, FD_CLOSE, 2);
    assert_ok(wsp.lpWSPCloseSocket(client, &wsa_error));
    assert_int_equal(await_network_events(server, closed).iErrorCode[FD_CLOSE_BIT], WSAECONNRESET);
    assert_int_equal(post_send(server, NULL, 0, &POLLED), WSAECONNRESET);
}

TEST(a_full_backlog_and_a_closed_listener_refuse)
{
    SOCKET waiting[2];

    start_pair("default", NULL);
    waiting[0] = begin_connecting(0);
    waiting[1] = begin_connecting(1);
    pinion_drain();
    assert_error(connect_to(new_socket(), &listening_at), WSAECONNREFUSED);

    assert_ok(wsp.lpWSPCloseSocket(listener, &wsa_error));
    assert_int_equal(connect_result(waiting[0], 0), WSAECONNREFUSED);
    assert_int_equal(connect_result(waiting[1], 1), WSAECONNREFUSED);

    struct exposed open = expose(server, pinion_user_alloc(8), 8, MEM_READ);
    WSABUFEX mine = registered(client, 8, MEM_WRITE);
    assert_int_equal(read_from(&open, 0, &mine, 1), 8); /* what it accepted lives on */
}

static void *accept_one(void *error)
{
    return (void *)wsp.lpWSPAccept(listener, NULL, NULL, NULL, 0, error);
}

TEST(blocking_calls_work_over_ipv6_and_end_with_their_socket)
{
    SOCKADDR_IN6 address = {AF_INET6, .sin6_addr.s6_addr[15] = 1};
    int size = sizeof address, error = 0;
    pthread_t thread;
    void *accepted;

    start_provider("default", NULL);
    listener = wsp.lpWSPSocket(AF_INET6, SOCK_STREAM, 0, NULL, 0, 0, &wsa_error);
    client = wsp.lpWSPSocket(AF_INET6, SOCK_STREAM, 0, NULL, 0, 0, &wsa_error);
    assert_error(wsp.lpWSPBind(listener, (SOCKADDR *)&address, size - 1, &wsa_error), WSAEFAULT);
    assert_ok(wsp.lpWSPBind(listener, (SOCKADDR *)&address, size, &wsa_error));
    if (wsp.lpWSPListen(listener, SOMAXCONN, &error) != 0 && error == WSAEADDRNOTAVAIL)
        skip(); /* a host without IPv6 */
    assert_ok(wsp.lpWSPGetSockName(listener, (SOCKADDR *)&address, &size, &wsa_error));

    assert_ok(pthread_create(&thread, NULL, accept_one, &error));
    assert_ok(
        wsp.lpWSPConnect(client, (SOCKADDR *)&address, size, NULL, NULL, NULL, NULL, &wsa_error));
    pthread_join(thread, &accepted);
    registered((SOCKET)accepted, 8, MEM_READ);

    assert_ok(pthread_create(&thread, NULL, accept_one, &error));
    assert_ok(wsp.lpWSPCloseSocket(listener, &wsa_error));
    pthread_join(thread, &accepted);
    assert_true((SOCKET)accepted == INVALID_SOCKET && error == WSAENOTSOCK);
}

TEST(a_failed_set_up_tells_both_sides)
{
    start_listening("default", NULL);
    pinion_fail_next(PINION_FAULT_LATE);
    assert_error(connect_to(new_socket(), &listening_at), WSAENOBUFS);

    for (enum pinion_fault way = PINION_FAULT_FAIL; way <= PINION_FAULT_LATE; way *= 4) {
        client = begin_connecting(0);
        pinion_drain();
        pinion_fail_next(way);
        assert_no_socket(wsp.lpWSPAccept(listener, NULL, NULL, NULL, 0, &wsa_error), WSAENOBUFS);
        assert_int_equal(connect_result(client, 0), WSAECONNREFUSED);
    }
}

RUN_TESTS(SAN_CASE(startups_are_counted_and_need_the_proxy), SAN_CASE(bad_arguments_are_refused),
          SAN_CASE(the_switch_decides_on_each_offer),
          SAN_CASE(a_full_backlog_and_a_closed_listener_refuse),
          SAN_CASE(blocking_calls_work_over_ipv6_and_end_with_their_socket),
          SAN_CASE(a_failed_set_up_tells_both_sides))
