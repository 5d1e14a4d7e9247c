#include "raw_tcp.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "bench.h"
#include "processes.h"

enum {
    WARM_UP_SHARE = 10,
    PAGE = 4096
};

struct end {
    const struct tcp_run *run;
    int fd;
    char *bytes;
};

static void transfer(const struct end *end, size_t length, bool sends)
{
    int flags = end->run->sleeps ? 0 : MSG_DONTWAIT;

    for (size_t done = 0; done < length;) {
        ssize_t count = sends ? send(end->fd, end->bytes + done, length - done, flags)
                              : recv(end->fd, end->bytes + done, length - done, flags);

        BENCH_REQUIRE(count > 0 || (count < 0 && errno == EAGAIN));
        done += count > 0 ? (size_t)count : 0;
    }
}

/* It ends with a byte from the server, which then has everything. */
static void exchange(const struct end *end, size_t count, bool is_client)
{
    for (size_t i = 0; i < count; i++) {
        transfer(end, end->run->size, is_client);
        if (end->run->echoes)
            transfer(end, end->run->size, !is_client);
    }
    transfer(end, 1, !is_client);
}

static double play(const struct tcp_run *run, int fd, bool is_client)
{
    const struct end end = {run, fd, aligned_alloc(PAGE, (run->size / PAGE + 1) * PAGE)};

    BENCH_REQUIRE(fd >= 0 && end.bytes);
    BENCH_REQUIRE(setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)) == 0);
    memset(end.bytes, 1, run->size);
    exchange(&end, 1 + run->count / WARM_UP_SHARE, is_client);

    double began = bench_now();
    exchange(&end, run->count, is_client);

    double seconds = (bench_now() - began) / 1e9;
    free(end.bytes);
    close(fd);
    return seconds / (double)run->count / (run->echoes ? 2 : 1);
}

double raw_tcp_time(const struct tcp_run *run)
{
    struct sockaddr_in address = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
    int listener = socket(AF_INET, SOCK_STREAM, 0);

    BENCH_REQUIRE(
        bind(listener, (struct sockaddr *)&address, sizeof address) == 0 &&
        listen(listener, 1) == 0 &&
        getsockname(listener, (struct sockaddr *)&address, &(socklen_t){sizeof address}) == 0);

    pid_t server = process_fork();
    if (server == 0) {
        process_stay_at(SERVER_SIDE);
        play(run, accept(listener, NULL, NULL), false);
        _exit(0);
    }
    close(listener);
    process_stay_at(CLIENT_SIDE);

    int fd = socket(AF_INET, SOCK_STREAM, 0);
    BENCH_REQUIRE(connect(fd, (struct sockaddr *)&address, sizeof address) == 0);

    double seconds = play(run, fd, true);
    process_stay_at(EITHER_SIDE);
    process_await(server);
    return seconds;
}
