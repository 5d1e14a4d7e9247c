/* What the SAN provider's registration cache saves. */
#include <pinion.h>
#include <pinion/san.h>
#include <stdio.h>

#include "bench.h"

static WSPPROC_TABLE wsp;
static LPFN_WSPREGISTERMEMORY register_memory;
static LPFN_WSPDEREGISTERMEMORY deregister_memory;
static LPFN_WSPMEMORYREGISTRATIONCACHECALLBACK evict;
static SOCKET connected;
static int error;

static SOCKET same_handle(DWORD entry, DWORD_PTR context, LPINT unused)
{
    (void)entry, (void)unused;
    return context;
}

static int ignore_close(SOCKET handle, LPINT unused)
{
    (void)handle, (void)unused;
    return 0;
}

static int refuse_completion(SOCKET s, LPWSAOVERLAPPED overlapped, DWORD cause, DWORD length,
                             LPINT unused)
{
    (void)s, (void)overlapped, (void)cause, (void)length, (void)unused;
    bench_fail("no transfer", __FILE__, __LINE__);
}

static BOOL ignore_event(WSAEVENT event, LPINT unused)
{
    (void)event, (void)unused;
    return TRUE;
}

static void fetch(GUID id, void *routine)
{
    BENCH_REQUIRE(wsp.lpWSPIoctl(0, SIO_GET_EXTENSION_FUNCTION_POINTER, &id, sizeof id, routine,
                                 sizeof(void *), &(DWORD){0}, NULL, NULL, NULL, &error) == 0);
}

static void connect_to_self(void)
{
    WSPUPCALLTABLEEX upcalls = {.lpWPUCreateSocketHandle = same_handle,
                                .lpWPUCloseSocketHandle = ignore_close,
                                .lpWPUCompleteOverlappedRequest = refuse_completion,
                                .lpWPUSetEvent = ignore_event,
                                .lpWPUResetEvent = ignore_event};
    SOCKADDR_IN address = {AF_INET, 1, .sin_addr.S_un.S_un_b = {127, 0, 0, 1}};

    BENCH_REQUIRE(pinion_san_install(NULL) == STATUS_SUCCESS);
    BENCH_REQUIRE(WSPStartupEx(MAKEWORD(2, 2), &(WSPDATA){0}, NULL, &upcalls, &wsp) == 0);
    fetch((GUID)WSAID_REGISTERMEMORY, &register_memory);
    fetch((GUID)WSAID_DEREGISTERMEMORY, &deregister_memory);
    fetch((GUID)WSAID_MEMORYREGISTRATIONCACHECALLBACK, &evict);

    SOCKET listener = wsp.lpWSPSocket(AF_INET, SOCK_STREAM, 0, NULL, 0, 0, &error);
    SOCKET caller = wsp.lpWSPSocket(AF_INET, SOCK_STREAM, 0, NULL, 0, 0, &error);
    BENCH_REQUIRE(wsp.lpWSPBind(listener, (SOCKADDR *)&address, sizeof address, &error) == 0);
    BENCH_REQUIRE(wsp.lpWSPListen(listener, 1, &error) == 0);
    BENCH_REQUIRE(wsp.lpWSPEventSelect(caller, NULL, 0, &error) == 0);
    wsp.lpWSPConnect(caller, (SOCKADDR *)&address, sizeof address, NULL, NULL, NULL, NULL, &error);
    BENCH_REQUIRE(error == WSAEWOULDBLOCK);
    connected = wsp.lpWSPAccept(listener, NULL, NULL, NULL, 0, &error);
}

static void cached(void *context, size_t count)
{
    const WSABUF *buffer = context;

    while (count--) {
        HANDLE handle = register_memory(connected, buffer->buf, buffer->len, MEM_READWRITE, &error);

        BENCH_REQUIRE(handle && deregister_memory(connected, handle, &error) == 0);
    }
}

static void uncached(void *context, size_t count)
{
    const WSABUF *buffer = context;

    while (count--) {
        cached(context, 1);
        BENCH_REQUIRE(evict(buffer->buf, buffer->len, &error) == 0);
    }
}

BENCHMARK(san_registration)
{
    BENCH_REQUIRE(pinion_boot("verify=off") == STATUS_SUCCESS);
    connect_to_self();
    for (ULONG size = 4 << 10; size <= 1 << 20; size *= 256) {
        WSABUF kept = {size, pinion_user_alloc(size)}, evicted = {size, pinion_user_alloc(size)};
        struct contender both[] = {{cached, &kept, 1000}, {uncached, &evicted, 10}};
        char name[64];

        bench_race(both, 2);
        snprintf(name, sizeof name, "cached SAN registration, %u KiB", size >> 10);
        bench_report((struct target){name, "ns", both[0].nanoseconds, "uncached",
                                     both[1].nanoseconds, AT_MOST, 0.1});
    }
    BENCH_REQUIRE(wsp.lpWSPCleanup(&error) == 0);
    BENCH_REQUIRE(pinion_shutdown() == 0);
}
