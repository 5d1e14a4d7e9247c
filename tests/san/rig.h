/* The test plays the switch, with two connected sockets. It notes each upcall. */
#pragma once

#include <pinion/san.h>

#include "support/test.h"

extern WSPPROC_TABLE wsp;
extern WSPUPCALLTABLEEX upcall_table;
extern LPFN_WSPREGISTERMEMORY register_memory;
extern LPFN_WSPDEREGISTERMEMORY deregister_memory;
extern LPFN_WSPREGISTERRDMAMEMORY register_rdma;
extern LPFN_WSPDEREGISTERRDMAMEMORY deregister_rdma;
extern LPFN_WSPRDMAWRITE rdma_write;
extern LPFN_WSPRDMAREAD rdma_read;
extern LPFN_WSPMEMORYREGISTRATIONCACHECALLBACK cache_callback;

extern SOCKET client, server, listener;
extern SOCKADDR_IN listening_at;

/* Where the calls below store their error. */
extern _Thread_local int wsa_error;

#define assert_ok(call) assert_int_equal(call, 0)
#define assert_fails_with(call, failure, expected)                                                 \
    (wsa_error = 0, assert_true((call) == (failure)), assert_int_equal(wsa_error, expected))
#define assert_error(call, expected) assert_fails_with(call, SOCKET_ERROR, expected)

/* The switch's handle for a socket differs from the provider's. */
#define SWITCH_HANDLE(socket) ((socket) + 0x1000)

struct upcall {
    SOCKET handle;
    LPWSAOVERLAPPED overlapped; /* NULL for WPUCloseSocketHandle */
    DWORD error;
    DWORD length;
};

/* Taking waits for the next completion or close. */
struct upcall take_upcall(void);
size_t upcalls_waiting(void);

/* If it is set, it runs inside WPUCompleteOverlappedRequest. */
extern void (*on_completion)(void);

/* A WSAEVENT is a KEVENT here. Awaiting one gives the socket's network events. */
WSANETWORKEVENTS await_network_events(SOCKET socket, KEVENT *event);

/* Boots with $PINION_TEST_LAYERS added. Each of the others begins with the one before it. */
void boot_for_san(const char *layers);
void start_provider(const char *layers, const struct pinion_san_options *options);
void start_listening(const char *layers, const struct pinion_san_options *options);
void start_pair(const char *layers, const struct pinion_san_options *options);
int stop_provider(void **state);
#define SAN_CASE(name) cmocka_unit_test_teardown(name, stop_provider)

SOCKET new_socket(void);
int connect_to(SOCKET socket, const SOCKADDR_IN *address);
void connect_pair(SOCKET *active, SOCKET *passive);
int get_extension(GUID id, void *routine);

/* A new buffer from pinion_user_alloc, registered. */
WSABUFEX registered(SOCKET socket, ULONG length, DWORD flags);

struct exposed {
    char *bytes;
    UCHAR descriptor[64];
    DWORD length;
};

struct exposed expose(SOCKET socket, void *bytes, ULONG length, DWORD flags);
int withdraw(SOCKET socket, struct exposed *exposed);

#define POLLED   ((WSAOVERLAPPED){.hEvent = (WSAEVENT)1})
#define NOTIFIED ((WSAOVERLAPPED){0})

/* These return the error of a post, which is WSA_IO_PENDING if it is accepted. */
int post_send(SOCKET socket, WSABUFEX *buffers, DWORD count, WSAOVERLAPPED *overlapped);
int post_receive(SOCKET socket, WSABUFEX *buffers, DWORD count, WSAOVERLAPPED *overlapped);
int post_rdma(LPFN_WSPRDMAWRITE routine, SOCKET socket, WSABUFEX *buffers, DWORD count,
              struct exposed *target, DWORD offset, WSAOVERLAPPED *overlapped);

/* Waits, and gives the length moved, or the error negated. */
long result_of(SOCKET socket, WSAOVERLAPPED *overlapped);

/*
 * The outcome of RDMA from the client, as result_of gives it. A write is followed by a message,
 * since on iWARP its own result does not say that it has landed.
 */
long write_to(struct exposed *target, DWORD offset, WSABUFEX *buffers, DWORD count);
long read_from(struct exposed *source, DWORD offset, WSABUFEX *buffers, DWORD count);
