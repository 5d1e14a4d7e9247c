#include "san/rig.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    MOST_UPCALLS = 1024
};

WSPPROC_TABLE wsp;
LPFN_WSPREGISTERMEMORY register_memory;
LPFN_WSPDEREGISTERMEMORY deregister_memory;
LPFN_WSPREGISTERRDMAMEMORY register_rdma;
LPFN_WSPDEREGISTERRDMAMEMORY deregister_rdma;
LPFN_WSPRDMAWRITE rdma_write;
LPFN_WSPRDMAREAD rdma_read;
LPFN_WSPMEMORYREGISTRATIONCACHECALLBACK cache_callback;
SOCKET client, server, listener;
SOCKADDR_IN listening_at;
_Thread_local int wsa_error;
void (*on_completion)(void);

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t noted = PTHREAD_COND_INITIALIZER;
static struct upcall upcalls[MOST_UPCALLS];
static size_t made, taken;

static int note(struct upcall upcall)
{
    pthread_mutex_lock(&lock);
    upcalls[made++ % MOST_UPCALLS] = upcall;
    pthread_cond_broadcast(&noted);
    pthread_mutex_unlock(&lock);
    return 0;
}

struct upcall take_upcall(void)
{
    pthread_mutex_lock(&lock);
    while (taken == made)
        pthread_cond_wait(&noted, &lock);

    struct upcall upcall = upcalls[taken++ % MOST_UPCALLS];
    pthread_mutex_unlock(&lock);
    return upcall;
}

size_t upcalls_waiting(void)
{
    pthread_mutex_lock(&lock);
    size_t count = made - taken;
    pthread_mutex_unlock(&lock);
    return count;
}

static SOCKET create_handle(DWORD entry, DWORD_PTR context, LPINT error)
{
    (void)entry, (void)error;
    return SWITCH_HANDLE(context);
}

static int close_handle(SOCKET handle, LPINT error)
{
    (void)error;
    return note((struct upcall){handle});
}

static int complete(SOCKET handle, LPWSAOVERLAPPED overlapped, DWORD cause, DWORD length,
                    LPINT error)
{
    (void)error;
    if (on_completion)
        on_completion();
    return note((struct upcall){handle, overlapped, cause, length});
}

static BOOL set_event(WSAEVENT event, LPINT error)
{
    (void)error;
    KeSetEvent(event, IO_NO_INCREMENT, FALSE);
    return TRUE;
}

static BOOL reset_event(WSAEVENT event, LPINT error)
{
    (void)error;
    KeClearEvent(event);
    return TRUE;
}

WSPUPCALLTABLEEX upcall_table = {
    .lpWPUCreateSocketHandle = create_handle,
    .lpWPUCloseSocketHandle = close_handle,
    .lpWPUCompleteOverlappedRequest = complete,
    .lpWPUSetEvent = set_event,
    .lpWPUResetEvent = reset_event,
};

WSANETWORKEVENTS await_network_events(SOCKET socket, KEVENT *event)
{
    WSANETWORKEVENTS events = {0};

    while (!events.lNetworkEvents) {
        KeWaitForSingleObject(event, UserRequest, KernelMode, FALSE, NULL);
        assert_ok(wsp.lpWSPEnumNetworkEvents(socket, event, &events, &wsa_error));
    }
    return events;
}

int stop_provider(void **state)
{
    while (wsp.lpWSPCleanup && wsp.lpWSPCleanup(&wsa_error) == 0)
        continue;
    on_completion = NULL;
    made = taken = 0;
    return shut_down_clean(state);
}

void boot_for_san(const char *layers)
{
    const char *extra = getenv("PINION_TEST_LAYERS");
    char machine[512];

    assert_ok(stop_provider(NULL));
    snprintf(machine, sizeof machine,
             "%s,nic0.receive_timeout_ms=60000,nic0.connect_timeout_ms=60000,%s", layers,
             extra ? extra : "seed=1");
    boot(machine);
}

int get_extension(GUID id, void *routine)
{
    DWORD size;

    *(void **)routine = NULL;
    return wsp.lpWSPIoctl(INVALID_SOCKET, SIO_GET_EXTENSION_FUNCTION_POINTER, &id, sizeof id,
                          routine, sizeof(void *), &size, NULL, NULL, NULL, &wsa_error);
}

void start_provider(const char *layers, const struct pinion_san_options *options)
{
    WSPDATA data;

    boot_for_san(layers);
    assert_success(pinion_san_install(options));
    assert_ok(WSPStartupEx(MAKEWORD(2, 2), &data, NULL, &upcall_table, &wsp));
    assert_ok(get_extension((GUID)WSAID_REGISTERMEMORY, &register_memory));
    assert_ok(get_extension((GUID)WSAID_DEREGISTERMEMORY, &deregister_memory));
    assert_ok(get_extension((GUID)WSAID_REGISTERRDMAMEMORY, &register_rdma));
    assert_ok(get_extension((GUID)WSAID_DEREGISTERRDMAMEMORY, &deregister_rdma));
    assert_ok(get_extension((GUID)WSAID_RDMAWRITE, &rdma_write));
    get_extension((GUID)WSAID_RDMAREAD, &rdma_read);
    get_extension((GUID)WSAID_MEMORYREGISTRATIONCACHECALLBACK, &cache_callback);
}

SOCKET new_socket(void)
{
    SOCKET socket = wsp.lpWSPSocket(AF_INET, SOCK_STREAM, IPPROTO_TCP, NULL, 0, WSA_FLAG_OVERLAPPED,
                                    &wsa_error);

    assert_true(socket != INVALID_SOCKET);
    return socket;
}

void start_listening(const char *layers, const struct pinion_san_options *options)
{
    int size = sizeof listening_at;

    start_provider(layers, options);
    listening_at = (SOCKADDR_IN){AF_INET, .sin_addr.s_addr = RtlUlongByteSwap(INADDR_LOOPBACK)};
    listener = new_socket();
    assert_ok(wsp.lpWSPBind(listener, (SOCKADDR *)&listening_at, size, &wsa_error));
    assert_ok(wsp.lpWSPListen(listener, 2, &wsa_error));
    assert_ok(wsp.lpWSPGetSockName(listener, (SOCKADDR *)&listening_at, &size, &wsa_error));
}

int connect_to(SOCKET socket, const SOCKADDR_IN *address)
{
    return wsp.lpWSPConnect(socket, (const SOCKADDR *)address, sizeof *address, NULL, NULL, NULL,
                            NULL, &wsa_error);
}

void connect_pair(SOCKET *active, SOCKET *passive)
{
    KEVENT event;

    KeInitializeEvent(&event, NotificationEvent, FALSE);
    *active = new_socket();
    assert_ok(wsp.lpWSPEventSelect(*active, &event, FD_CONNECT, &wsa_error));
    assert_error(connect_to(*active, &listening_at), WSAEWOULDBLOCK);
    *passive = wsp.lpWSPAccept(listener, NULL, NULL, NULL, 0, &wsa_error);
    assert_true(*passive != INVALID_SOCKET);
    assert_ok(await_network_events(*active, &event).iErrorCode[FD_CONNECT_BIT]);
    assert_ok(wsp.lpWSPEventSelect(*active, NULL, 0, &wsa_error));
}

void start_pair(const char *layers, const struct pinion_san_options *options)
{
    start_listening(layers, options);
    connect_pair(&client, &server);
}

WSABUFEX registered(SOCKET socket, ULONG length, DWORD flags)
{
    WSABUFEX buffer = {length, pinion_user_alloc(length)};

    buffer.handle = register_memory(socket, buffer.buf, length, flags, &wsa_error);
    assert_non_null(buffer.handle);
    return buffer;
}

struct exposed expose(SOCKET socket, void *bytes, ULONG length, DWORD flags)
{
    struct exposed exposed = {bytes, .length = sizeof exposed.descriptor};

    assert_ok(register_rdma(socket, bytes, length, flags, exposed.descriptor, &exposed.length,
                            &wsa_error));
    return exposed;
}

int withdraw(SOCKET socket, struct exposed *exposed)
{
    return deregister_rdma(socket, exposed->descriptor, exposed->length, &wsa_error);
}

static int error_of_post(int returned)
{
    assert_int_equal(returned, SOCKET_ERROR);
    return wsa_error;
}

int post_send(SOCKET socket, WSABUFEX *buffers, DWORD count, WSAOVERLAPPED *overlapped)
{
    return error_of_post(wsp.lpWSPSend(socket, (LPWSABUF)buffers, count, &(DWORD){0}, 0, overlapped,
                                       NULL, NULL, &wsa_error));
}

int post_receive(SOCKET socket, WSABUFEX *buffers, DWORD count, WSAOVERLAPPED *overlapped)
{
    return error_of_post(wsp.lpWSPRecv(socket, (LPWSABUF)buffers, count, &(DWORD){0}, &(DWORD){0},
                                       overlapped, NULL, NULL, &wsa_error));
}

int post_rdma(LPFN_WSPRDMAWRITE routine, SOCKET socket, WSABUFEX *buffers, DWORD count,
              struct exposed *target, DWORD offset, WSAOVERLAPPED *overlapped)
{
    return error_of_post(routine(socket, buffers, count, target->descriptor, target->length, offset,
                                 &(DWORD){0}, 0, overlapped, NULL, NULL, &wsa_error));
}

long result_of(SOCKET socket, WSAOVERLAPPED *overlapped)
{
    DWORD length, flags;

    return wsp.lpWSPGetOverlappedResult(socket, overlapped, &length, TRUE, &flags, &wsa_error)
               ? (long)length
               : -wsa_error;
}

static long outcome(int posted, SOCKET socket, WSAOVERLAPPED *overlapped)
{
    return posted == WSA_IO_PENDING ? result_of(socket, overlapped) : -posted;
}

long write_to(struct exposed *target, DWORD offset, WSABUFEX *buffers, DWORD count)
{
    WSAOVERLAPPED sent = POLLED, received = POLLED;
    long written = outcome(post_rdma(rdma_write, client, buffers, count, target, offset, &sent),
                           client, &sent);

    if (written < 0)
        return written;

    int receiving = post_receive(server, NULL, 0, &received);
    long sending = outcome(post_send(client, NULL, 0, &sent), client, &sent);
    return outcome(receiving, server, &received) ?: sending ?: written;
}

long read_from(struct exposed *source, DWORD offset, WSABUFEX *buffers, DWORD count)
{
    WSAOVERLAPPED read = POLLED;

    return outcome(post_rdma(rdma_read, client, buffers, count, source, offset, &read), client,
                   &read);
}
