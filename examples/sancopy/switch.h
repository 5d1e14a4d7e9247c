/* The switch's hold on its one provider. Routines here and in session.h return 0 or an error. */
#pragma once

#include <pinion.h>
#include <pinion/san.h>

struct san {
    WSPPROC_TABLE wsp;
    LPFN_WSPREGISTERMEMORY register_memory;
    LPFN_WSPDEREGISTERMEMORY deregister_memory;
    LPFN_WSPREGISTERRDMAMEMORY expose;
    LPFN_WSPDEREGISTERRDMAMEMORY withdraw;
    LPFN_WSPRDMAWRITE write;
    LPFN_WSPRDMAREAD read; /* these two may be NULL */
    LPFN_WSPMEMORYREGISTRATIONCACHECALLBACK evict;
};

extern struct san san;

int switch_start(const struct pinion_san_options *options);
void switch_stop(void);

/* Listening fills in the port, if that was 0. Accepting closes the listener, whatever happens. */
int switch_listen(SOCKADDR_IN *address, SOCKET *listener);
int switch_accept(SOCKET listener, SOCKET *socket);
int switch_connect(const SOCKADDR_IN *address, SOCKET *socket);
void switch_close(SOCKET socket);

struct buffer {
    char *bytes;
    bool is_low;
    PHYSICAL_ADDRESS bus_address; /* of low memory */
};

/* Low memory if the machine has a long enough run of it, and otherwise any. */
int buffer_allocate(struct buffer *buffer, size_t length, enum pinion_san_route route);
void buffer_free(struct buffer *buffer);

const char *error_text(int error);
