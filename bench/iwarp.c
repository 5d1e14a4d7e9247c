/* The `iwarp` link between two processes on loopback, beside raw TCP, UCX and libfabric. */
#include <stdlib.h>
#include <sys/param.h>

#include "bench.h"
#include "processes.h"
#include "raw_tcp.h"

enum {
    ROUNDS = 15,
    SMALL = 8,
    LARGE = 1 << 20,
    ROUND_TRIPS = 10000,
    LARGE_COUNT = 500,
    COMMAND_SIZE = 256,
    UCX_PORT = 13337,
    LIBFABRIC_PORT = 47592
};

struct entrant {
    double (*time)(const struct entrant *entrant); /* seconds for one operation, as a mean */
    const char *what;
    const char *setting;
    size_t size;
    size_t count;
    double median;
};

static double time_pinion(const struct entrant *entrant)
{
    char command[COMMAND_SIZE];
    double microseconds;

    snprintf(command, sizeof command,
             "pinion perf %s --with %s --size %zu --count %zu --cpus %d,%d", entrant->what,
             entrant->setting, entrant->size, entrant->count, processor_of(CLIENT_SIDE),
             processor_of(SERVER_SIDE));

    const char *row = program_finish(program_start(EITHER_SIDE, PINION_COMMAND, command));
    BENCH_REQUIRE(sscanf(row, "%*s %*s %*u %*u %lf", &microseconds) == 1);
    return microseconds / 1e6;
}

static double time_tcp_echo(const struct entrant *entrant)
{
    return raw_tcp_time(&(struct tcp_run){entrant->size, entrant->count, .echoes = true});
}

static double time_polled_tcp(const struct entrant *entrant)
{
    return raw_tcp_time(&(struct tcp_run){entrant->size, entrant->count});
}

static double time_sleeping_tcp(const struct entrant *entrant)
{
    return raw_tcp_time(&(struct tcp_run){entrant->size, entrant->count, .sleeps = true});
}

/* Both tools take the same options at both ends, and are the client if they get an address. */
static double time_tool(const char *command, unsigned port, const char *format)
{
    struct program server = program_start(SERVER_SIDE, NULL, command);
    char client[COMMAND_SIZE + 16];
    double microseconds;

    await_listener(port);
    snprintf(client, sizeof client, "%s 127.0.0.1", command);

    const char *row = program_finish(program_start(CLIENT_SIDE, NULL, client));
    BENCH_REQUIRE(sscanf(row, format, &microseconds) == 1);
    program_finish(server);
    return microseconds / 1e6;
}

/* The setting is the segment size with which that test does best. */
static double time_ucx(const struct entrant *entrant)
{
    char command[COMMAND_SIZE];

    setenv("UCX_TLS", "tcp", true);
    setenv("UCX_NET_DEVICES", "lo", true);
    setenv("UCX_TCP_TX_SEG_SIZE", entrant->setting, true);
    setenv("UCX_TCP_RX_SEG_SIZE", entrant->setting, true);
    snprintf(command, sizeof command, "ucx_perftest -f -v -p %d -t %s -s %zu -n %zu -w %zu",
             UCX_PORT, entrant->what, entrant->size, entrant->count, entrant->count / 10);
    return time_tool(command, UCX_PORT, "%*u,%*f,%*f,%lf");
}

static double time_libfabric(const struct entrant *entrant)
{
    char command[COMMAND_SIZE];

    snprintf(command, sizeof command, "fi_pingpong -p tcp -e msg -d lo -S %zu -I %zu",
             entrant->size, entrant->count);
    return time_tool(command, LIBFABRIC_PORT, "%*s %*s %*s %*s %*s %*s %lf");
}

static void race(struct entrant *const *entrants, size_t count)
{
    double(*times)[ROUNDS] = calloc(count, sizeof *times);

    BENCH_REQUIRE(times);
    for (size_t round = 0; round < ROUNDS; round++) {
        for (size_t i = 0; i < count; i++)
            times[i][round] = entrants[i]->time(entrants[i]);
    }
    for (size_t i = 0; i < count; i++)
        entrants[i]->median = bench_median(times[i], ROUNDS);
    free(times);
}

#define RACE(...)                                                                                  \
    race((struct entrant *[]){__VA_ARGS__},                                                        \
         sizeof((struct entrant *[]){__VA_ARGS__}) / sizeof(struct entrant *))

static void report_latency(const struct entrant *ours, const char *against, double theirs,
                           double ratio)
{
    bench_report((struct target){"iwarp: 8-byte send, one way", "us", ours->median * 1e6, against,
                                 theirs * 1e6, AT_MOST, ratio});
}

static void race_latency(void)
{
    struct entrant ours = {time_pinion, "send latency", "nic0.crc=on", SMALL, ROUND_TRIPS};
    struct entrant tcp = {time_tcp_echo, .size = SMALL, ROUND_TRIPS};
    struct entrant ucx = {time_ucx, "tag_lat", "64K", SMALL, ROUND_TRIPS};
    struct entrant libfabric = {time_libfabric, .size = SMALL, ROUND_TRIPS};

    RACE(&ours, &tcp, &ucx, &libfabric);
    report_latency(&ours, "raw TCP", tcp.median, 1.1);
    report_latency(&ours, "UCX", ucx.median, 1);
    report_latency(&ours, "libfabric", libfabric.median, 1);
}

static void report_bandwidth(const char *name, const struct entrant *ours, const char *against,
                             double theirs, double ratio)
{
    bench_report((struct target){name, "GB/s", LARGE / ours->median / 1e9, against,
                                 LARGE / theirs / 1e9, AT_LEAST, ratio});
}

/* Raw TCP is taken at the better of its two ways to wait. */
static void race_bandwidth(void)
{
    struct entrant write = {time_pinion, "write bandwidth", "nic0.crc=off", LARGE, LARGE_COUNT};
    struct entrant read = {time_pinion, "read bandwidth", "nic0.crc=off", LARGE, LARGE_COUNT};
    struct entrant crc_write = {time_pinion, "write bandwidth", "nic0.crc=on", LARGE, LARGE_COUNT};
    struct entrant crc_read = {time_pinion, "read bandwidth", "nic0.crc=on", LARGE, LARGE_COUNT};
    struct entrant polled = {time_polled_tcp, .size = LARGE, LARGE_COUNT};
    struct entrant sleeping = {time_sleeping_tcp, .size = LARGE, LARGE_COUNT};
    struct entrant put = {time_ucx, "ucp_put_bw", "2M", LARGE, LARGE_COUNT};
    struct entrant tagged = {time_ucx, "tag_bw", "256K", LARGE, LARGE_COUNT};
    struct entrant get = {time_ucx, "ucp_get", "64K", LARGE, LARGE_COUNT / 10};
    struct entrant libfabric = {time_libfabric, .size = LARGE, LARGE_COUNT / 2};

    RACE(&write, &polled, &read, &put, &crc_write, &sleeping, &crc_read, &tagged, &get, &libfabric);

    double tcp = MIN(polled.median, sleeping.median);
    report_bandwidth("iwarp: 1 MiB write", &write, "raw TCP", tcp, 0.9);
    report_bandwidth("iwarp: 1 MiB write", &write, "UCX put", put.median, 1);
    report_bandwidth("iwarp: 1 MiB write", &write, "UCX tagged", tagged.median, 1);
    report_bandwidth("iwarp: 1 MiB write", &write, "libfabric", libfabric.median, 1);
    report_bandwidth("iwarp: 1 MiB read", &read, "raw TCP", tcp, 0.9);
    report_bandwidth("iwarp: 1 MiB read", &read, "UCX get", get.median, 1);
    report_bandwidth("iwarp: 1 MiB read", &read, "UCX tagged", tagged.median, 1);
    report_bandwidth("iwarp: 1 MiB read", &read, "libfabric", libfabric.median, 1);
    report_bandwidth("iwarp: 1 MiB write with CRC", &crc_write, "raw TCP", tcp, 0.8);
    report_bandwidth("iwarp: 1 MiB read with CRC", &crc_read, "raw TCP", tcp, 0.8);
}

static void race_rate(void)
{
    struct entrant ours = {time_pinion, "write bandwidth", "nic0.crc=on", SMALL, 500000};
    struct entrant ucx = {time_ucx, "ucp_put_bw", "64K", SMALL, 20000};

    RACE(&ours, &ucx);
    bench_report((struct target){"iwarp: 8-byte writes, many in flight", "M/s", 1e-6 / ours.median,
                                 "UCX put", 1e-6 / ucx.median, AT_LEAST, 20});
}

BENCHMARK(iwarp_latency)
{
    run_in_own_network(race_latency);
}

BENCHMARK(iwarp_bandwidth)
{
    run_in_own_network(race_bandwidth);
}

BENCHMARK(iwarp_rate)
{
    run_in_own_network(race_rate);
}
