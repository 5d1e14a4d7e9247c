/* The host's TCP sockets. None of them blocks. */
#pragma once

#include <sys/uio.h>

#include "rdma/endpoint.h"

/* What a transfer gives when it has moved no bytes. */
enum {
    SOCKET_ENDED = 0,
    SOCKET_BUSY = -1,
    SOCKET_BROKEN = -2
};

/*
 * A socket at the address, or -1 and errno. Unless `may_share`, no other socket has that address
 * now; later ones of ours may come to share it either way.
 */
int socket_bind(const struct rdma_address *address, bool may_share);
bool socket_listen(int fd, uint64_t backlog);

/* -1 and errno if nobody is waiting. */
int socket_accept(int fd, struct rdma_address *peer);

/* These give 0 or an error number: of starting to connect, and of how that went. */
int socket_connect(int fd, const struct rdma_address *to);
int socket_error(int fd);

/* From now on a close resets, so that a process that dies does not seem to leave. */
void socket_tune(int fd);

/* For a peer on this host, where no network can be congested. */
void socket_stop_pacing(int fd);

void socket_close_gently(int fd);

/* The current MSS. It follows the peer's option, the path's MTU and half of the peer's window. */
size_t socket_segment_size(int fd);
size_t socket_unacknowledged(int fd);

ssize_t socket_read(int fd, struct iovec *parts, size_t count);
ssize_t socket_write(int fd, struct iovec *parts, size_t count);
ssize_t socket_discard(int fd, size_t most);
void socket_shut(int fd);
