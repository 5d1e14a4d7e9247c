/* Registering memory, and what each side may then do with it. */
#include <string.h>
#include <sys/mman.h>

#include "san/rig.h"

#define assert_refused(call, expected) assert_fails_with(call, NULL, expected)

/* SAN-12 */
TEST(extensions_come_by_guid_and_two_may_be_absent)
{
    void *routine;
    GUID documented = {0xC0B422FA, 0xF58C, 0x11D1, {0xAD, 0x6C, 0, 0xC0, 0x4F, 0xA3, 0x4A, 0x2D}};

    start_provider("default", NULL);
    assert_non_null(cache_callback);
    assert_ok(get_extension(documented, &routine));
    assert_ptr_equal(routine, rdma_read);
    assert_ptr_not_equal(rdma_read, rdma_write);
    documented.Data1++;
    assert_error(get_extension(documented, &routine), WSAEINVAL);
    assert_error(wsp.lpWSPIoctl(0, SIO_GET_EXTENSION_FUNCTION_POINTER, &documented,
                                sizeof documented - 1, &routine, sizeof routine, &(DWORD){0}, NULL,
                                NULL, NULL, &wsa_error),
                 WSAEFAULT);
    assert_error(wsp.lpWSPIoctl(0, 1, NULL, 0, NULL, 0, NULL, NULL, NULL, NULL, &wsa_error),
                 WSAEINVAL);

    start_provider("default", &(struct pinion_san_options){.no_rdma_read = true, .no_cache = true});
    assert_error(get_extension((GUID)WSAID_RDMAREAD, &routine), WSAEOPNOTSUPP);
    assert_error(get_extension((GUID)WSAID_MEMORYREGISTRATIONCACHECALLBACK, &routine),
                 WSAEOPNOTSUPP);
}

/* SAN-13 */
TEST(a_handle_serves_every_transfer_of_its_own_socket)
{
    WSAOVERLAPPED sent = POLLED, received = POLLED;

    start_pair("default", NULL);
    WSABUFEX mine = registered(client, 5000, MEM_READWRITE);
    WSABUFEX theirs = registered(server, 5000, MEM_READWRITE);
    struct exposed open = expose(server, pinion_user_alloc(5000), 5000, MEM_READWRITE);

    fill_pattern(theirs.buf, 5000, 1);
    assert_int_equal(post_receive(client, &mine, 1, &received), WSA_IO_PENDING);
    assert_int_equal(post_send(server, &theirs, 1, &sent), WSA_IO_PENDING);
    assert_int_equal(result_of(client, &received), 5000);
    assert_int_equal(result_of(server, &sent), 5000);
    assert_int_equal(write_to(&open, 0, &mine, 1), 5000);
    memset(mine.buf, 0, 5000);
    assert_int_equal(read_from(&open, 0, &mine, 1), 5000);
    assert_true(has_pattern(mine.buf, 5000, 1));

    assert_int_equal(post_send(client, &theirs, 1, &sent), WSAEFAULT);
}

/* SAN-6, SAN-14, SAN-15, SAN-47, SAN-48 */
TEST(a_failed_registration_names_its_cause)
{
    struct exposed open = {.length = sizeof open.descriptor};

    start_pair("nic0.max_registration_size=64K", NULL);
    char *bytes = pinion_user_alloc(128 * KIB);
    char *read_only = mmap(NULL, PAGE_SIZE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    void *pool = ExAllocatePool2(POOL_FLAG_NON_PAGED, 64, TEST_TAG);
    const struct {
        SOCKET socket;
        void *address;
        DWORD length, flags;
        int error;
    } cases[] = {
        {client, NULL, 8, MEM_READ, WSAEFAULT},
        {client, bytes, 0, MEM_READ, WSAEFAULT},
        {client, (void *)-4, 8, MEM_READ, WSAEFAULT},
        {client, pool, 64, MEM_READ, WSAEFAULT},
        {client, read_only, 8, MEM_WRITE, WSAEFAULT},
        {client, bytes, 8, 0, WSAEINVAL},
        {client, bytes, 8, 4, WSAEINVAL},
        {new_socket(), bytes, 8, MEM_READ, WSAENOTCONN},
        {listener, bytes, 8, MEM_READ, WSAENOTCONN},
        {0, bytes, 8, MEM_READ, WSAENOTSOCK},
        {client, bytes, 64 * KIB + 1, MEM_READ, WSAENOBUFS},
        {client, bytes, MAXULONG, MEM_READ, WSAENOBUFS},
    };

    for (size_t i = 0; i < ARRAYSIZE(cases); i++) {
        assert_refused(register_memory(cases[i].socket, cases[i].address, cases[i].length,
                                       cases[i].flags, &wsa_error),
                       cases[i].error);
        assert_error(register_rdma(cases[i].socket, cases[i].address, cases[i].length,
                                   cases[i].flags, open.descriptor, &open.length, &wsa_error),
                     cases[i].error);
    }
    pinion_fail_next(PINION_FAULT_LATE);
    assert_refused(register_memory(client, bytes, 8, MEM_READ, &wsa_error), WSAENOBUFS);
    assert_true(pinion_user_free(bytes));

    for (DWORD flags = 1; flags <= 3; flags++)
        registered(client, 64 * KIB, flags);
    HANDLE handle = register_memory(client, read_only, 8, MEM_READ, &wsa_error);
    assert_ok(deregister_memory(client, handle, &wsa_error));
    munmap(read_only, PAGE_SIZE);
    ExFreePool(pool);
}

/* SAN-7, SAN-16, SAN-47, SAN-48 */
TEST(a_local_buffer_needs_its_registration_range_and_right)
{
    WSAOVERLAPPED overlapped = POLLED;

    start_pair("default", NULL);
    WSABUFEX source = registered(client, 100, MEM_READ);
    WSABUFEX target = registered(client, 100, MEM_WRITE);
    struct exposed open = expose(server, pinion_user_alloc(200), 200, MEM_READWRITE);
    WSABUFEX strays[] = {
        {100, source.buf, NULL},
        {101, source.buf, source.handle},
        {1, source.buf - 1, source.handle},
        {1, source.buf + 100, source.handle},
        target,
    };

    for (size_t i = 0; i < ARRAYSIZE(strays); i++) {
        assert_int_equal(post_send(client, &strays[i], 1, &overlapped), WSAEFAULT);
        assert_int_equal(write_to(&open, 0, &strays[i], 1), -WSAEFAULT);
    }
    assert_int_equal(post_receive(client, &source, 1, &overlapped), WSAEFAULT);
    assert_int_equal(read_from(&open, 0, &source, 1), -WSAEFAULT);

    assert_int_equal(write_to(&open, 0, &source, 1), 100);
    assert_int_equal(read_from(&open, 0, &target, 1), 100);
}

/* SAN-16, SAN-48 */
TEST(a_peer_without_the_right_is_reset)
{
    for (DWORD granted = MEM_READ; granted <= MEM_WRITE; granted++) {
        start_pair("default", NULL);
        WSABUFEX mine = registered(client, 100, MEM_READWRITE);
        struct exposed open = expose(server, pinion_user_alloc(100), 100, granted);
        __typeof__(write_to) *allowed = granted == MEM_READ ? read_from : write_to;
        __typeof__(write_to) *denied = granted == MEM_READ ? write_to : read_from;

        assert_int_equal(allowed(&open, 0, &mine, 1), 100);
        fill_pattern(mine.buf, 100, 1);
        fill_pattern(open.bytes, 100, 2);
        assert_int_equal(denied(&open, 0, &mine, 1), -WSAECONNRESET);
        assert_true(has_pattern(mine.buf, 100, 1) && has_pattern(open.bytes, 100, 2));
        pinion_drain();
        assert_true(pinion_take_findings("ndk-remote-access") > 0);
    }
}

/* SAN-17, SAN-18, SAN-46 */
TEST(a_short_descriptor_buffer_learns_the_size)
{
    UCHAR descriptor[64];
    DWORD size = 0;

    start_pair("default", NULL);
    void *bytes = pinion_user_alloc(8);
    assert_error(register_rdma(server, bytes, 8, MEM_READ, NULL, &size, &wsa_error), WSAEFAULT);
    assert_int_equal(size--, 24);
    memset(descriptor, 0xEE, sizeof descriptor);
    assert_error(register_rdma(server, bytes, 8, MEM_READ, descriptor, &size, &wsa_error),
                 WSAEFAULT);
    assert_true(size == 24 && is_filled_with(descriptor, sizeof descriptor, 0xEE));
    assert_error(register_rdma(server, bytes, 8, MEM_READ, descriptor, NULL, &wsa_error),
                 WSAEFAULT);

    size = sizeof descriptor;
    assert_ok(register_rdma(server, bytes, 8, MEM_READ, descriptor, &size, &wsa_error));
    assert_true(size == 24 && is_filled_with(descriptor + size, sizeof descriptor - size, 0xEE));
    assert_ok(deregister_rdma(server, descriptor, size, &wsa_error));
}

/* SAN-19 */
TEST(a_descriptor_admits_one_peer_while_it_is_connected)
{
    SOCKET other_client, other_server;
    WSAOVERLAPPED overlapped = POLLED;

    start_pair("default", NULL);
    connect_pair(&other_client, &other_server);
    struct exposed open = expose(server, pinion_user_alloc(64), 64, MEM_READ);
    WSABUFEX mine = registered(client, 64, MEM_WRITE);
    WSABUFEX other = registered(other_client, 64, MEM_WRITE);

    fill_pattern(open.bytes, 64, 1);
    assert_int_equal(post_rdma(rdma_read, other_client, &other, 1, &open, 0, &overlapped),
                     WSA_IO_PENDING);
    assert_int_equal(result_of(other_client, &overlapped), -WSAECONNRESET);
    assert_true(is_filled_with(other.buf, 64, 0));
    pinion_drain();
    assert_true(pinion_take_findings("ndk-remote-access") > 0);

    assert_int_equal(read_from(&open, 0, &mine, 1), 64);
    assert_ok(wsp.lpWSPCloseSocket(server, &wsa_error));
    memset(mine.buf, 0, 64);
    assert_int_equal(read_from(&open, 0, &mine, 1), -WSAECONNRESET);
    assert_true(is_filled_with(mine.buf, 64, 0));
}

/* SAN-20 */
TEST(only_the_last_deregistration_releases)
{
    start_pair("default", NULL);
    WSABUFEX mine = registered(client, 64, MEM_WRITE);
    struct exposed open = expose(server, pinion_user_alloc(64), 64, MEM_READ);
    struct exposed again = expose(server, open.bytes, 64, MEM_READ);

    assert_ptr_equal(register_memory(client, mine.buf, 64, MEM_WRITE, &wsa_error), mine.handle);
    assert_memory_equal(again.descriptor, open.descriptor, open.length);
    assert_ok(deregister_memory(client, mine.handle, &wsa_error));
    assert_ok(withdraw(server, &open));
    assert_int_equal(read_from(&open, 0, &mine, 1), 64);

    assert_ok(deregister_memory(client, mine.handle, &wsa_error));
    assert_int_equal(read_from(&open, 0, &mine, 1), -WSAEFAULT);
    assert_ok(withdraw(server, &open));
    assert_error(withdraw(server, &open), WSAEINVAL);
    assert_error(deregister_memory(client, mine.handle, &wsa_error), WSAEINVAL);
}

/* SAN-21 */
TEST(deregistering_needs_the_socket_and_an_idle_buffer)
{
    WSAOVERLAPPED sent = POLLED, received = POLLED;

    start_pair("default", NULL);
    WSABUFEX mine = registered(client, 64, MEM_WRITE);
    struct exposed open = expose(server, pinion_user_alloc(64), 64, MEM_READ);

    assert_error(deregister_memory(server, mine.handle, &wsa_error), WSAEINVAL);
    assert_error(deregister_memory(client, &mine, &wsa_error), WSAEINVAL);
    assert_error(deregister_memory(0, mine.handle, &wsa_error), WSAENOTSOCK);
    assert_error(withdraw(client, &open), WSAEINVAL);
    assert_error(deregister_rdma(server, open.descriptor, open.length - 1, &wsa_error), WSAEINVAL);
    for (DWORD i = 0; i < open.length; i++) {
        struct exposed forged = open;

        forged.descriptor[i] ^= 1;
        assert_error(withdraw(server, &forged), WSAEINVAL);
    }
    assert_ok(withdraw(server, &open));

    assert_int_equal(post_receive(client, &mine, 1, &received), WSA_IO_PENDING);
    assert_error(deregister_memory(client, mine.handle, &wsa_error), WSAEINVAL);
    assert_int_equal(post_send(server, NULL, 0, &sent), WSA_IO_PENDING);
    assert_int_equal(result_of(client, &received), 0);
    assert_int_equal(result_of(server, &sent), 0);
    assert_ok(deregister_memory(client, mine.handle, &wsa_error));
}

/* SAN-3, SAN-40, SAN-41 */
TEST(low_memory_carries_rdma)
{
    for (enum pinion_san_route route = 0; route <= PINION_SAN_COMMON_BUFFER; route++) {
        PHYSICAL_ADDRESS bus;

        start_pair("nolowmem", NULL);
        char *low = pinion_san_alloc_low(MIB, route, &bus, &wsa_error);
        WSABUFEX mine = registered(client, MIB, MEM_READ);
        struct exposed open = expose(server, low, MIB, MEM_WRITE);

        assert_true(bus.QuadPart + MIB <= 4 * GIB);
        assert_true(MmGetPhysicalAddress(mine.buf).QuadPart >= (LONGLONG)(4 * GIB));
        fill_pattern(mine.buf, MIB, 3);
        assert_int_equal(write_to(&open, 0, &mine, 1), MIB);
        assert_true(has_pattern(low, MIB, 3));

        assert_int_equal(pinion_san_free_low(low), WSAEFAULT);
        assert_ok(withdraw(server, &open));
        assert_int_equal(pinion_san_free_low(low + 1), WSAEINVAL);
        assert_ok(pinion_san_free_low(low));
        assert_int_equal(pinion_san_free_low(low), WSAEINVAL);
        assert_refused(pinion_san_alloc_low(65 * MIB, route, NULL, &wsa_error), WSAENOBUFS);
        assert_refused(pinion_san_alloc_low(4 * GIB + 1, route, NULL, &wsa_error), WSAENOBUFS);
        assert_refused(pinion_san_alloc_low(0, route, NULL, &wsa_error), WSAEINVAL);
        assert_non_null(pinion_san_alloc_low(1, route, NULL, &wsa_error)); /* left to the cleanup */
    }
}

RUN_TESTS(SAN_CASE(extensions_come_by_guid_and_two_may_be_absent),
          SAN_CASE(a_handle_serves_every_transfer_of_its_own_socket),
          SAN_CASE(a_failed_registration_names_its_cause),
          SAN_CASE(a_local_buffer_needs_its_registration_range_and_right),
          SAN_CASE(a_peer_without_the_right_is_reset),
          SAN_CASE(a_short_descriptor_buffer_learns_the_size),
          SAN_CASE(a_descriptor_admits_one_peer_while_it_is_connected),
          SAN_CASE(only_the_last_deregistration_releases),
          SAN_CASE(deregistering_needs_the_socket_and_an_idle_buffer),
          SAN_CASE(low_memory_carries_rdma))
