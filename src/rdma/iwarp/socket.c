#include "rdma/iwarp/socket.h"

#include <errno.h>
#include <linux/sockios.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "rdma/host_address.h"

enum {
    KEEPALIVE_SECONDS = 60
};

static void set_option(int fd, int level, int option, int value)
{
    setsockopt(fd, level, option, &value, sizeof value);
}

int socket_bind(const struct rdma_address *address, bool may_share)
{
    union host_address host = address_to_host(address);
    int fd = socket(host.any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

    if (fd < 0)
        return -1;
    set_option(fd, SOL_SOCKET, SO_REUSEADDR, may_share);
    if (bind(fd, &host.any, sizeof host) != 0) {
        int error = errno;

        close(fd);
        errno = error;
        return -1;
    }
    set_option(fd, SOL_SOCKET, SO_REUSEADDR, true);
    return fd;
}

bool socket_listen(int fd, uint64_t backlog)
{
    return listen(fd, (int)backlog) == 0;
}

int socket_accept(int fd, struct rdma_address *peer)
{
    union host_address host = {.v6 = {0}};
    int accepted = accept4(fd, &host.any, &(socklen_t){sizeof host}, SOCK_NONBLOCK | SOCK_CLOEXEC);

    if (accepted >= 0)
        *peer = address_from_host(&host);
    return accepted;
}

int socket_connect(int fd, const struct rdma_address *to)
{
    union host_address host = address_to_host(to);

    return connect(fd, &host.any, sizeof host) == 0 || errno == EINPROGRESS ? 0 : errno;
}

int socket_error(int fd)
{
    int error = 0;

    getsockopt(fd, SOL_SOCKET, SO_ERROR, &error, &(socklen_t){sizeof error});
    return error;
}

static void reset_on_close(int fd, bool resets)
{
    setsockopt(fd, SOL_SOCKET, SO_LINGER, &(struct linger){resets, 0}, sizeof(struct linger));
}

void socket_tune(int fd)
{
    set_option(fd, IPPROTO_TCP, TCP_NODELAY, true);
    set_option(fd, IPPROTO_TCP, TCP_KEEPIDLE, KEEPALIVE_SECONDS);
    set_option(fd, SOL_SOCKET, SO_KEEPALIVE, true);
    reset_on_close(fd, true);
}

/* Every Linux has Reno. It does not pace, as the host's own choice may. */
void socket_stop_pacing(int fd)
{
    setsockopt(fd, IPPROTO_TCP, TCP_CONGESTION, "reno", sizeof "reno");
}

void socket_close_gently(int fd)
{
    reset_on_close(fd, false);
}

size_t socket_segment_size(int fd)
{
    int size = 0;

    getsockopt(fd, IPPROTO_TCP, TCP_MAXSEG, &size, &(socklen_t){sizeof size});
    return (size_t)size;
}

size_t socket_unacknowledged(int fd)
{
    int count = 0;

    ioctl(fd, SIOCOUTQ, &count);
    return (size_t)count;
}

static ssize_t outcome(ssize_t count)
{
    if (count >= 0)
        return count;
    return errno == EAGAIN || errno == EINTR ? SOCKET_BUSY : SOCKET_BROKEN;
}

ssize_t socket_read(int fd, struct iovec *parts, size_t count)
{
    if (count == 1)
        return outcome(recv(fd, parts->iov_base, parts->iov_len, 0));
    return outcome(recvmsg(fd, &(struct msghdr){.msg_iov = parts, .msg_iovlen = count}, 0));
}

ssize_t socket_write(int fd, struct iovec *parts, size_t count)
{
    if (count == 1)
        return outcome(send(fd, parts->iov_base, parts->iov_len, MSG_NOSIGNAL));
    return outcome(
        sendmsg(fd, &(struct msghdr){.msg_iov = parts, .msg_iovlen = count}, MSG_NOSIGNAL));
}

ssize_t socket_discard(int fd, size_t most)
{
    /* TCP stores nothing under MSG_TRUNC. The sanitizers' recv would not believe that. */
    return outcome(syscall(SYS_recvfrom, fd, NULL, most, MSG_TRUNC, NULL, NULL));
}

void socket_shut(int fd)
{
    shutdown(fd, SHUT_WR);
}
