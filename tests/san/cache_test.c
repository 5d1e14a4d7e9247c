/* The registration cache. A cached buffer is secured, which shows in that it cannot be freed. */
#include <sys/mman.h>

#include "san/rig.h"

static WSABUFEX cached(SOCKET socket, ULONG length)
{
    WSABUFEX buffer = registered(socket, length, MEM_READWRITE);

    assert_ok(deregister_memory(socket, buffer.handle, &wsa_error));
    return buffer;
}

static int evict(void *address, size_t length)
{
    return cache_callback(address, length, &wsa_error);
}

static void before_free(void *buffer, size_t length)
{
    evict(buffer, length);
}

/* Registering anew would have to acquire something, and so would meet the failure. */
static bool registers_for_free(SOCKET socket, const WSABUFEX *buffer, DWORD flags)
{
    pinion_fail_next(PINION_FAULT_FAIL);
    HANDLE handle = register_memory(socket, buffer->buf, buffer->len, flags, &wsa_error);
    pinion_fail_next(PINION_FAULT_NONE);
    if (handle)
        assert_ok(deregister_memory(socket, handle, &wsa_error));
    return handle != NULL;
}

/* SAN-8, SAN-26 */
TEST(a_cached_buffer_registers_with_no_work)
{
    start_pair("default", NULL);
    WSABUFEX buffer = cached(client, 5000);
    struct exposed open = expose(server, pinion_user_alloc(5000), 5000, MEM_READ);

    assert_false(pinion_user_free(buffer.buf));
    assert_true(registers_for_free(client, &buffer, MEM_READWRITE));
    assert_false(registers_for_free(server, &buffer, MEM_READWRITE));
    assert_false(registers_for_free(client, &buffer, MEM_READ));
    assert_false(registers_for_free(client, &(WSABUFEX){5001, buffer.buf}, MEM_READWRITE));

    fill_pattern(open.bytes, 5000, 1);
    buffer.handle = register_memory(client, buffer.buf, 5000, MEM_READWRITE, &wsa_error);
    assert_int_equal(read_from(&open, 0, &buffer, 1), 5000);
    assert_true(has_pattern(buffer.buf, 5000, 1));
}

/* SAN-19, SAN-27 */
TEST(a_cached_buffer_is_closed_to_the_peer)
{
    start_pair("default", NULL);
    WSABUFEX mine = registered(client, 64, MEM_READ);
    struct exposed first = expose(server, pinion_user_alloc(64), 64, MEM_WRITE);

    assert_ok(withdraw(server, &first));
    assert_false(pinion_user_free(first.bytes));

    struct exposed second = expose(server, first.bytes, 64, MEM_WRITE);
    assert_memory_not_equal(first.descriptor, second.descriptor, first.length);
    assert_error(withdraw(server, &first), WSAEINVAL);
    fill_pattern(mine.buf, 64, 1);
    assert_int_equal(write_to(&second, 0, &mine, 1), 64);
    assert_ok(withdraw(server, &second));

    fill_pattern(mine.buf, 64, 2);
    assert_int_equal(write_to(&second, 0, &mine, 1), -WSAECONNRESET);
    assert_true(has_pattern(first.bytes, 64, 1));
    pinion_drain();
    assert_finding("ndk-stale-token");
    pinion_take_findings("ndk-remote-access"); /* on iWARP the writer hears of it too */
}

/* SAN-2, SAN-28 */
TEST(without_the_callback_nothing_is_cached)
{
    start_pair("default", &(struct pinion_san_options){.no_cache = true});
    WSABUFEX buffer = registered(client, 64, MEM_READWRITE);

    assert_null(cache_callback);
    assert_false(pinion_user_free(buffer.buf));
    assert_ok(deregister_memory(client, buffer.handle, &wsa_error));
    assert_false(registers_for_free(client, &buffer, MEM_READWRITE));
    assert_true(pinion_user_free(buffer.buf));
}

/* SAN-28, SAN-29, SAN-30, SAN-43 */
TEST(the_callback_evicts_whatever_overlaps)
{
    start_pair("default", NULL);
    char *bytes = pinion_user_alloc(3 * PAGE_SIZE);
    WSABUFEX middle = {PAGE_SIZE, bytes + PAGE_SIZE};

    assert_error(evict(bytes, 3 * PAGE_SIZE), WSAEINVAL);
    for (int last = 0; last <= 1; last++) {
        struct exposed open = expose(server, middle.buf, middle.len, MEM_READ);

        middle.handle = register_memory(client, middle.buf, middle.len, MEM_READ, &wsa_error);
        assert_ok(deregister_memory(client, middle.handle, &wsa_error));
        assert_ok(withdraw(server, &open));
        assert_error(evict(bytes, PAGE_SIZE), WSAEINVAL);
        assert_error(evict(bytes + 2 * PAGE_SIZE, SIZE_MAX), WSAEINVAL);
        assert_error(evict(middle.buf + 1, 0), WSAEINVAL);
        assert_true(registers_for_free(client, &middle, MEM_READ));
        assert_ok(last ? evict(middle.buf + PAGE_SIZE - 1, 1) : evict(bytes, PAGE_SIZE + 1));
        assert_false(registers_for_free(client, &middle, MEM_READ));
    }
    assert_true(pinion_user_free(bytes));
}

/* SAN-29, SAN-30, SAN-43, SAN-45 */
TEST(a_free_runs_the_callback_and_fails_only_under_a_registration)
{
    start_pair("default", NULL);
    WSABUFEX buffer = registered(client, 64, MEM_READ);

    pinion_on_secured_free(before_free);
    assert_error(evict(buffer.buf, 1), WSAEFAULT);
    assert_false(pinion_user_free(buffer.buf));
    assert_ok(deregister_memory(client, buffer.handle, &wsa_error));
    assert_true(pinion_user_free(buffer.buf));
    assert_error(evict(buffer.buf, 1), WSAEINVAL);

    start_pair("default", NULL); /* a shutdown takes the callback away */
    assert_false(pinion_user_free(cached(client, 64).buf));
}

/* SAN-31 */
TEST(a_close_releases_that_sockets_entries)
{
    start_pair("default", NULL);
    WSABUFEX mine = cached(client, 64), theirs = cached(server, 64);

    assert_ok(wsp.lpWSPCloseSocket(client, &wsa_error));
    assert_true(pinion_user_free(mine.buf));
    assert_false(pinion_user_free(theirs.buf));
}

/* SAN-44 */
TEST(memory_that_can_go_unseen_is_not_cached)
{
    start_pair("default", NULL);
    WSABUFEX borrowed = {PAGE_SIZE, mmap(NULL, PAGE_SIZE, PROT_READ | PROT_WRITE,
                                         MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)};
    WSABUFEX low = {64, pinion_san_alloc_low(64, PINION_SAN_CONTIGUOUS, NULL, &wsa_error)};

    borrowed.handle = register_memory(client, borrowed.buf, borrowed.len, MEM_READ, &wsa_error);
    low.handle = register_memory(client, low.buf, low.len, MEM_READ, &wsa_error);
    assert_ok(deregister_memory(client, borrowed.handle, &wsa_error));
    assert_ok(deregister_memory(client, low.handle, &wsa_error));
    assert_false(registers_for_free(client, &borrowed, MEM_READ));
    assert_true(registers_for_free(client, &low, MEM_READ));
    munmap(borrowed.buf, PAGE_SIZE);

    char *owned = pinion_user_alloc(2 * PAGE_SIZE);
    assert_true(pinion_is_user_buffer(owned + 1, 2 * PAGE_SIZE - 1));
    assert_false(pinion_is_user_buffer(owned + 1, 2 * PAGE_SIZE));
}

TEST(the_least_recently_used_entry_makes_way)
{
    start_pair("default", NULL);
    WSABUFEX first = cached(client, 1), second = cached(client, 1);

    for (int i = 2; i < 256; i++)
        cached(client, 1);
    assert_true(registers_for_free(client, &first, MEM_READWRITE));
    assert_false(pinion_user_free(second.buf));
    cached(client, 1);
    assert_true(pinion_user_free(second.buf));
    assert_false(pinion_user_free(first.buf));
}

RUN_TESTS(SAN_CASE(a_cached_buffer_registers_with_no_work),
          SAN_CASE(a_cached_buffer_is_closed_to_the_peer),
          SAN_CASE(without_the_callback_nothing_is_cached),
          SAN_CASE(the_callback_evicts_whatever_overlaps),
          SAN_CASE(a_free_runs_the_callback_and_fails_only_under_a_registration),
          SAN_CASE(a_close_releases_that_sockets_entries),
          SAN_CASE(memory_that_can_go_unseen_is_not_cached),
          SAN_CASE(the_least_recently_used_entry_makes_way))
