/*
 * The SAN service provider: the part that runs in the application, and reaches the NIC only through
 * its proxy's IOCTLs.
 *
 * One lock guards all of it, and all that is declared here expects that lock, unless it is a WSP
 * routine. No upcall is made under it. Inner routines return 0 or a Winsock error.
 */
#pragma once

#include <pinion.h>
#include <pinion/san.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <utlist.h>

#define HASH_NONFATAL_OOM 1
#include <uthash.h>

#include "../ioctl.h"

/* An upcall that is owed. The pump makes them in order, and then frees `owner`. */
struct san_notice {
    enum {
        NOTICE_COMPLETION,
        NOTICE_EVENT,
        NOTICE_CLOSE
    } kind;
    SOCKET switch_handle;
    WSAEVENT event;
    LPWSAOVERLAPPED overlapped;
    DWORD error;
    DWORD length;
    void *owner;
    struct san_notice *prev, *next; /* `prev` is NULL unless it is queued */
};

enum san_socket_state {
    SOCKET_NEW,
    SOCKET_LISTENING,
    SOCKET_CONNECTING, /* or being accepted */
    SOCKET_CONNECTED,
    SOCKET_RESET,
};

struct san_socket {
    SOCKET id; /* never used twice, so a thread that has let go of the lock can look it up again */
    SOCKET switch_handle;
    SAN_HANDLE proxy_handle;
    enum san_socket_state state;
    SOCKADDR_INET local;
    bool is_bound;

    bool is_nonblocking;
    LONG selected;
    WSANETWORKEVENTS happened;
    int connect_error;
    struct san_notice event_notice;
    struct san_notice close_notice;

    struct transfer *transfers;
    struct san_registration *by_range;
    struct san_registration *by_handle;
    UT_hash_handle hh;
};

/* With no `users`, it is in the cache. */
struct san_registration {
    SAN_LOCK range; /* the key; `Access` includes SAN_ACCESS_REMOTE */
    HANDLE handle;
    struct san_socket *socket;
    SAN_HANDLE buffer;
    SAN_HANDLE region; /* 0 while a buffer for the peer is cached */
    ULONG token;
    size_t users;
    size_t transfers;
    struct san_registration *prev, *next; /* in the cache, least recently used first */
    UT_hash_handle range_hh, handle_hh;
};

/* What a peer needs to reach a buffer, in little-endian order. */
struct san_descriptor {
    USHORT version;
    USHORT access;
    ULONG token;
    ULONG64 address;
    ULONG64 length;
};

C_ASSERT(sizeof(struct san_descriptor) == 24 && sizeof(SAN_LOCK) == 16);

struct san_provider {
    pthread_mutex_t lock;
    pthread_cond_t changed; /* some transfer, socket or notice has moved on */
    struct pinion_san_options options;
    WSPUPCALLTABLEEX upcalls;
    size_t startups;
    PFILE_OBJECT proxy;
    SAN_LIMITS limits;
    ULONG64 last_id; /* of sockets and registrations */
    struct san_socket *sockets;
};

extern struct san_provider provider;

static inline void unlock_provider(pthread_mutex_t *const *lock)
{
    pthread_mutex_unlock(*lock);
}

/* Holds the lock for the rest of the block. */
#define LOCK_PROVIDER()                                                                            \
    pthread_mutex_t *const held __attribute__((cleanup(unlock_provider), unused)) =                \
        (pthread_mutex_lock(&provider.lock), &provider.lock)

/* proxy_call.c */
NTSTATUS proxy_call(ULONG code, const void *input, ULONG input_size, void *output,
                    ULONG output_size);
#define PROXY_CALL(code, input, output)                                                            \
    error_of(proxy_call(code, input, sizeof *(input), output, sizeof *(output)))
void proxy_release(SAN_HANDLE handle);
int error_of(NTSTATUS status);

/* Ends a WSP routine: 0, or SOCKET_ERROR with the error stored. */
static inline int conclude(int error, LPINT lpErrno)
{
    if (error && lpErrno)
        *lpErrno = error;
    return error ? SOCKET_ERROR : 0;
}

/* pump.c. Stopping and awaiting let go of the lock while they wait. */
int pump_start(void);
void pump_stop(void);
bool is_on_pump(void);
void collect_events(SAN_HANDLE connection);
void queue_notice(struct san_notice *notice);
void await_notices(void);

/* socket.c. Opening lets go of the lock for an upcall; on failure the socket is not made. */
int socket_find(SOCKET id, struct san_socket **socket);
int socket_open(SOCKET id, ADDRESS_FAMILY family, struct san_socket **socket);
void socket_close(struct san_socket *socket);
void socket_note_event(struct san_socket *socket, int bit, int error);
int address_in(const struct sockaddr *name, int length, const struct san_socket *socket,
               SOCKADDR_INET *address);
int address_out(const SOCKADDR_INET *address, struct sockaddr *name, LPINT length);

/* transfer.c */
void transfer_complete(struct san_socket *socket, const SAN_EVENT *event);
void transfers_abort(struct san_socket *socket);

/* registration.c. Finding gives one that is in use, for this side; or NULL. */
struct san_registration *registration_find(const struct san_socket *socket, HANDLE handle);
void registration_delete(struct san_registration *registration);
void registrations_end(struct san_socket *socket);
bool descriptor_in(const void *bytes, DWORD length, struct san_descriptor *descriptor);

/* cache.c. Offering an unused registration either keeps it or deletes it. */
void cache_offer(struct san_registration *registration);
void cache_remove(struct san_registration *registration);
int cache_evict_range(uintptr_t start, size_t length);

/* low_memory.c */
bool is_low_memory(uintptr_t start, size_t length);
void low_memory_forget(void);

/* The entry points. The switch gets them from WSPStartupEx and WSPIoctl, and not by name. */
#define WSP_ROUTINE(type, name) __typeof__(*(type)NULL) name
WSP_ROUTINE(LPWSPSOCKET, WSPSocket);
WSP_ROUTINE(LPWSPCLOSESOCKET, WSPCloseSocket);
WSP_ROUTINE(LPWSPBIND, WSPBind);
WSP_ROUTINE(LPWSPGETSOCKNAME, WSPGetSockName);
WSP_ROUTINE(LPWSPEVENTSELECT, WSPEventSelect);
WSP_ROUTINE(LPWSPENUMNETWORKEVENTS, WSPEnumNetworkEvents);
WSP_ROUTINE(LPWSPGETSOCKOPT, WSPGetSockOpt);
WSP_ROUTINE(LPWSPIOCTL, WSPIoctl);
WSP_ROUTINE(LPWSPLISTEN, WSPListen);
WSP_ROUTINE(LPWSPACCEPT, WSPAccept);
WSP_ROUTINE(LPWSPCONNECT, WSPConnect);
WSP_ROUTINE(LPWSPSEND, WSPSend);
WSP_ROUTINE(LPWSPRECV, WSPRecv);
WSP_ROUTINE(LPWSPGETOVERLAPPEDRESULT, WSPGetOverlappedResult);
WSP_ROUTINE(LPFN_WSPREGISTERMEMORY, WSPRegisterMemory);
WSP_ROUTINE(LPFN_WSPDEREGISTERMEMORY, WSPDeregisterMemory);
WSP_ROUTINE(LPFN_WSPREGISTERRDMAMEMORY, WSPRegisterRdmaMemory);
WSP_ROUTINE(LPFN_WSPDEREGISTERRDMAMEMORY, WSPDeregisterRdmaMemory);
WSP_ROUTINE(LPFN_WSPRDMAWRITE, WSPRdmaWrite);
WSP_ROUTINE(LPFN_WSPRDMAREAD, WSPRdmaRead);
WSP_ROUTINE(LPFN_WSPMEMORYREGISTRATIONCACHECALLBACK, WSPMemoryRegistrationCacheCallback);
