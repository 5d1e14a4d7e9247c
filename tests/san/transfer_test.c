/* Transfers, and how the switch learns that they have ended. */
#include <string.h>

#include "san/rig.h"

static WSABUFEX part_of(WSABUFEX whole, ULONG offset, ULONG length)
{
    return (WSABUFEX){length, whole.buf + offset, whole.handle};
}

static DWORD option(int name)
{
    DWORD value;

    assert_ok(wsp.lpWSPGetSockOpt(client, SOL_SOCKET, name, (char *)&value, &(int){4}, &wsa_error));
    return value;
}

/* SAN-22 */
TEST(rdma_gathers_and_scatters_at_an_offset)
{
    const char *machines[] = {"default", "late", "completion=early", "read-sink,iommu,fragmented"};

    for (size_t i = 0; i < ARRAYSIZE(machines); i++) {
        start_pair(machines[i], NULL);
        WSABUFEX source = registered(client, 20000, MEM_READ);
        WSABUFEX target = registered(client, 20000, MEM_WRITE);
        char *bytes = pinion_user_alloc(30000);
        struct exposed open = expose(server, bytes + 7, 20100, MEM_READWRITE);
        WSABUFEX from[] = {part_of(source, 0, 1), part_of(source, 1, 19999)};
        WSABUFEX to[] = {part_of(target, 0, 9000), part_of(target, 9000, 11000)};

        fill_pattern(source.buf, 20000, 1);
        assert_int_equal(write_to(&open, 100, from, 2), 20000);
        assert_true(is_filled_with(bytes, 107, 0) && has_pattern(bytes + 107, 20000, 1) &&
                    is_filled_with(bytes + 20107, 9893, 0));
        assert_int_equal(read_from(&open, 100, to, 2), 20000);
        assert_true(has_pattern(target.buf, 20000, 1));

        assert_int_equal(write_to(&open, 101, from, 2), -WSAEINVAL);
        assert_int_equal(read_from(&open, 20101, NULL, 0), -WSAEINVAL);
        open.length--;
        assert_int_equal(read_from(&open, 0, to, 1), -WSAEINVAL);
    }
}

static void never_called(DWORD error, DWORD length, LPWSAOVERLAPPED overlapped, DWORD flags)
{
    (void)error, (void)length, (void)overlapped, (void)flags;
    fail();
}

/* SAN-23 */
TEST(a_transfer_is_overlapped_and_has_no_routine)
{
    WSAOVERLAPPED overlapped = POLLED;
    DWORD length;

    start_pair("default", NULL);
    assert_int_equal(post_send(client, NULL, 0, NULL), WSAEINVAL);
    assert_error(
        wsp.lpWSPSend(client, NULL, 0, &length, 0, &overlapped, never_called, NULL, &wsa_error),
        WSAEINVAL);
    assert_error(wsp.lpWSPSend(client, NULL, 0, &length, 1, &overlapped, NULL, NULL, &wsa_error),
                 WSAEOPNOTSUPP);
    assert_int_equal(post_send(client, NULL, 1, &overlapped), WSAEFAULT);
    assert_int_equal(post_send(listener, NULL, 0, &overlapped), WSAENOTCONN);
    assert_int_equal(post_send(0, NULL, 0, &overlapped), WSAENOTSOCK);

    assert_int_equal(post_receive(server, NULL, 0, &overlapped), WSA_IO_PENDING);
    assert_int_equal(overlapped.Internal, WSS_OPERATION_IN_PROGRESS);
    assert_fails_with(
        wsp.lpWSPGetOverlappedResult(server, &overlapped, &length, FALSE, NULL, &wsa_error), FALSE,
        WSA_IO_INCOMPLETE);
    assert_ok(wsp.lpWSPCloseSocket(server, &wsa_error));
}

/* SAN-24 */
TEST(the_low_bit_chooses_polling_over_an_upcall)
{
    WSAOVERLAPPED sent = POLLED, received = NOTIFIED;

    start_pair("default", NULL);
    WSABUFEX source = registered(client, 10, MEM_READ), target = registered(server, 99, MEM_WRITE);

    assert_int_equal(post_receive(server, &target, 1, &received), WSA_IO_PENDING);
    assert_int_equal(post_send(client, &source, 1, &sent), WSA_IO_PENDING);

    struct upcall upcall = take_upcall();
    assert_int_equal(upcall.handle, SWITCH_HANDLE(server));
    assert_ptr_equal(upcall.overlapped, &received);
    assert_true(upcall.error == 0 && upcall.length == 10);
    assert_int_equal(result_of(server, &received), 10);
    assert_int_equal(result_of(client, &sent), 10);

    /* Upcalls keep their order, so one for the send would come before this one. */
    assert_ok(wsp.lpWSPCloseSocket(client, &wsa_error));
    assert_null(take_upcall().overlapped);
}

/* SAN-49 */
TEST(the_first_message_waits_for_a_receive)
{
    WSAOVERLAPPED sent = POLLED, received = POLLED;

    start_pair("default", NULL);
    WSABUFEX source = registered(client, 256, MEM_READ);

    fill_pattern(source.buf, 256, 1);
    assert_int_equal(post_send(client, &source, 1, &sent), WSA_IO_PENDING);

    WSABUFEX target = registered(server, 256, MEM_WRITE);
    assert_int_equal(post_receive(server, &target, 1, &received), WSA_IO_PENDING);
    assert_int_equal(result_of(server, &received), 256);
    assert_int_equal(result_of(client, &sent), 256);
    assert_true(has_pattern(target.buf, 256, 1));
}

TEST(a_full_queue_refuses_and_completes_in_order)
{
    static WSAOVERLAPPED sent[256], received[257];

    start_pair("late", NULL);
    WSABUFEX source = registered(client, 256, MEM_READ),
             target = registered(server, 256, MEM_WRITE);

    fill_pattern(source.buf, 256, 1);
    for (ULONG i = 0; i < 256; i++) {
        WSABUFEX byte = part_of(target, i, 1);

        assert_int_equal(post_receive(server, &byte, 1, &received[i]), WSA_IO_PENDING);
    }
    assert_int_equal(post_receive(server, &target, 1, &received[256]), WSAENOBUFS);
    for (ULONG i = 0; i < 256; i++) {
        WSABUFEX byte = part_of(source, i, 1);

        sent[i] = POLLED;
        assert_int_equal(post_send(client, &byte, 1, &sent[i]), WSA_IO_PENDING);
    }
    for (ULONG i = 0; i < 256; i++) {
        assert_ptr_equal(take_upcall().overlapped, &received[i]);
        assert_int_equal(result_of(client, &sent[i]), 1);
    }
    assert_true(has_pattern(target.buf, 256, 1));
}

static void *to_free;
static bool was_freed;

static void free_the_buffer(void)
{
    was_freed = pinion_user_free(to_free);
}

/* SAN-25 */
TEST(a_close_releases_memory_and_then_aborts_transfers)
{
    WSAOVERLAPPED notified = NOTIFIED, polled = POLLED, peers = POLLED;

    start_pair("default", NULL);
    WSABUFEX buffer = registered(client, 64, MEM_WRITE);

    assert_int_equal(post_receive(client, &buffer, 1, &notified), WSA_IO_PENDING);
    assert_int_equal(post_receive(client, &buffer, 1, &polled), WSA_IO_PENDING);
    assert_int_equal(post_receive(server, NULL, 0, &peers), WSA_IO_PENDING);
    to_free = buffer.buf;
    on_completion = free_the_buffer;
    assert_ok(wsp.lpWSPCloseSocket(client, &wsa_error));
    assert_true(was_freed);
    assert_int_equal(upcalls_waiting(), 2);
    assert_int_equal(take_upcall().error, WSA_OPERATION_ABORTED);
    assert_int_equal(polled.OffsetHigh, WSA_OPERATION_ABORTED);

    struct upcall last = take_upcall();
    assert_true(last.handle == SWITCH_HANDLE(client) && !last.overlapped);
    assert_int_equal(result_of(server, &peers), -WSAECONNRESET);
    assert_error(wsp.lpWSPCloseSocket(client, &wsa_error), WSAENOTSOCK);
}

static int errors_in_upcall[3];

static void call_back_in(void)
{
    wsp.lpWSPAccept(listener, NULL, NULL, NULL, 0, &errors_in_upcall[0]);
    wsp.lpWSPCleanup(&errors_in_upcall[1]);
    wsp.lpWSPCloseSocket(server, &errors_in_upcall[2]);
}

TEST(an_upcall_may_close_but_not_block)
{
    WSAOVERLAPPED sent = POLLED, received = NOTIFIED;

    start_pair("default", NULL);
    on_completion = call_back_in;
    assert_int_equal(post_receive(server, NULL, 0, &received), WSA_IO_PENDING);
    assert_int_equal(post_send(client, NULL, 0, &sent), WSA_IO_PENDING);
    assert_ptr_equal(take_upcall().overlapped, &received);
    assert_int_equal(take_upcall().handle, SWITCH_HANDLE(server));
    assert_memory_equal(errors_in_upcall, ((int[]){WSAEINVAL, WSAEINVAL, 0}), 3 * sizeof(int));
    result_of(client, &sent);
}

/* SAN-50 */
TEST(a_close_follows_the_sends_that_have_completed)
{
    WSAOVERLAPPED sent = POLLED, received = POLLED;

    start_pair("default", NULL);
    WSABUFEX source = registered(client, 1 << 20, MEM_READ);
    WSABUFEX sink = registered(server, source.len, MEM_WRITE);

    fill_pattern(source.buf, source.len, 5);
    assert_int_equal(post_receive(server, &sink, 1, &received), WSA_IO_PENDING);
    assert_int_equal(post_send(client, &source, 1, &sent), WSA_IO_PENDING);
    assert_int_equal(result_of(client, &sent), source.len);
    assert_ok(wsp.lpWSPCloseSocket(client, &wsa_error));
    assert_int_equal(result_of(server, &received), source.len);
    assert_true(has_pattern(sink.buf, sink.len, 5));
}

/* SAN-51. The keepalive's read takes no place of the switch's, and gives it no result. */
TEST(an_idle_connection_stays_open)
{
    WSAOVERLAPPED sent = POLLED, received = POLLED;

    start_pair("nic0.max_initiator_depth=2", NULL);
    assert_int_equal(post_receive(server, NULL, 0, &received), WSA_IO_PENDING);
    KeDelayExecutionThread(KernelMode, FALSE, &(LARGE_INTEGER){.QuadPart = -12000000});
    assert_int_equal(post_send(client, NULL, 0, &sent), WSA_IO_PENDING);
    assert_int_equal(result_of(client, &sent), 0);
    assert_int_equal(result_of(server, &received), 0);
    assert_int_equal(upcalls_waiting(), 0);
}

/* SAN-38 */
TEST(the_options_state_the_nics_limits)
{
    WSAOVERLAPPED overlapped = POLLED;
    DWORD value;

    start_pair("nic0.max_transfer_length=8K,nic0.max_read_sge=2", NULL);
    WSABUFEX buffer = registered(client, 8 * KIB + 1, MEM_READ);
    struct exposed open = expose(server, pinion_user_alloc(MIB), MIB, MEM_WRITE);
    WSABUFEX parts[] = {part_of(buffer, 0, 4 * KIB), part_of(buffer, 0, 4 * KIB), {0}};

    assert_int_equal(option(SO_MAX_MSG_SIZE), 8 * KIB);
    assert_int_equal(option(SO_MAX_RDMA_SIZE), 8 * KIB);
    assert_int_equal(option(SO_RDMA_THRESHOLD_SIZE), PAGE_SIZE);
    assert_int_equal(post_send(client, &buffer, 1, &overlapped), WSAEMSGSIZE);
    assert_int_equal(write_to(&open, 0, &buffer, 1), -WSAEMSGSIZE);
    assert_int_equal(write_to(&open, 0, parts, 3), -WSAENOBUFS);
    assert_int_equal(write_to(&open, 0, parts, 2), 8 * KIB);

    assert_error(wsp.lpWSPGetSockOpt(client, SOL_SOCKET, 1, (char *)&value, &(int){4}, &wsa_error),
                 WSAENOPROTOOPT);
    assert_error(wsp.lpWSPGetSockOpt(client, SOL_SOCKET, SO_MAX_MSG_SIZE, (char *)&value, &(int){3},
                                     &wsa_error),
                 WSAEFAULT);
}

TEST(a_message_that_is_too_long_resets)
{
    WSAOVERLAPPED sent = POLLED, received = POLLED, behind = POLLED;

    start_pair("rules.ndk-receive-too-small=off", NULL);
    WSABUFEX source = registered(client, 11, MEM_READ), target = registered(server, 10, MEM_WRITE);

    assert_int_equal(post_receive(server, &target, 1, &received), WSA_IO_PENDING);
    assert_int_equal(post_receive(server, &target, 1, &behind), WSA_IO_PENDING);
    assert_int_equal(post_send(client, &source, 1, &sent), WSA_IO_PENDING);
    assert_int_equal(result_of(server, &received), -WSAEMSGSIZE);
    assert_int_equal(result_of(server, &behind), -WSAECONNRESET);
    result_of(client, &sent);
}

TEST(the_end_of_the_process_ends_its_transfers)
{
    WSAOVERLAPPED received = POLLED;

    start_pair("default", NULL);
    WSABUFEX buffer = registered(server, 64, MEM_WRITE);

    assert_int_equal(post_receive(server, &buffer, 1, &received), WSA_IO_PENDING);
    assert_success(pinion_restart_process());
    assert_int_equal(result_of(server, &received), -WSA_OPERATION_ABORTED);
    assert_true(pinion_user_free(buffer.buf));
}

RUN_TESTS(SAN_CASE(rdma_gathers_and_scatters_at_an_offset),
          SAN_CASE(a_transfer_is_overlapped_and_has_no_routine),
          SAN_CASE(the_low_bit_chooses_polling_over_an_upcall),
          SAN_CASE(the_first_message_waits_for_a_receive),
          SAN_CASE(a_full_queue_refuses_and_completes_in_order),
          SAN_CASE(a_close_releases_memory_and_then_aborts_transfers),
          SAN_CASE(an_upcall_may_close_but_not_block), SAN_CASE(the_options_state_the_nics_limits),
          SAN_CASE(a_message_that_is_too_long_resets),
          SAN_CASE(a_close_follows_the_sends_that_have_completed),
          SAN_CASE(an_idle_connection_stays_open),
          SAN_CASE(the_end_of_the_process_ends_its_transfers))
