/* The `iwarp` link between two processes on loopback, beside raw TCP, UCX and libfabric. */
#include <stdlib.h>

#include "bench.h"
#include "processes.h"
#include "raw_tcp.h"

enum {
    ROUNDS = 21,
    SMALL = 8,
    LARGE = 1 << 20,
    ROUND_TRIPS = 10000,
    LARGE_COUNT = 300,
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
    double times[ROUNDS];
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
    for (size_t round = 0; round < ROUNDS; round++) {
        for (size_t i = 0; i < count; i++)
            entrants[i]->times[round] = entrants[i]->time(entrants[i]);
    }
}

#define RACE(...)                                                                                  \
    race((struct entrant *[]){__VA_ARGS__},                                                        \
         sizeof((struct entrant *[]){__VA_ARGS__}) / sizeof(struct entrant *))

struct pair {
    double ours;
    double theirs;
};

/*
 * The round with the median ratio. A virtual machine's processors can change between a near and a
 * far placement, and two medians of their own might then each come from another.
 */
static struct pair median_round(const struct entrant *ours, const struct entrant *theirs)
{
    double ratios[ROUNDS];
    size_t round = 0;

    for (size_t i = 0; i < ROUNDS; i++)
        ratios[i] = ours->times[i] / theirs->times[i];
    for (double median = bench_median(ratios, ROUNDS);
         ours->times[round] / theirs->times[round] != median;)
        round++;
    return (struct pair){ours->times[round], theirs->times[round]};
}

static void report_latency(struct pair times, const char *against, double ratio)
{
    bench_report((struct target){"iwarp: 8-byte send, one way", "us", times.ours * 1e6, against,
                                 times.theirs * 1e6, AT_MOST, ratio});
}

static void race_latency(void)
{
    struct entrant ours = {time_pinion, "send latency", "nic0.crc=on", SMALL, ROUND_TRIPS};
    struct entrant tcp = {time_tcp_echo, .size = SMALL, ROUND_TRIPS};
    struct entrant ucx = {time_ucx, "tag_lat", "64K", SMALL, ROUND_TRIPS};
    struct entrant libfabric = {time_libfabric, .size = SMALL, ROUND_TRIPS};

    RACE(&ours, &tcp, &ucx, &libfabric);
    report_latency(median_round(&ours, &tcp), "raw TCP", 1.1);
    report_latency(median_round(&ours, &ucx), "UCX", 1);
    report_latency(median_round(&ours, &libfabric), "libfabric", 1);
}

static struct pair harder(struct pair one, struct pair other)
{
    return one.ours / one.theirs > other.ours / other.theirs ? one : other;
}

struct bandwidth_row {
    const char *name;
    const struct entrant *ours;
    const char *against;
    const struct entrant *theirs, *their_other_way;
    double ratio;
};

static void report_bandwidth(const struct bandwidth_row *rows, size_t count)
{
    for (const struct bandwidth_row *row = rows; row < rows + count; row++) {
        struct pair times = median_round(row->ours, row->theirs);

        if (row->their_other_way)
            times = harder(times, median_round(row->ours, row->their_other_way));
        bench_report((struct target){row->name, "GB/s", LARGE / times.ours / 1e9, row->against,
                                     LARGE / times.theirs / 1e9, AT_LEAST, row->ratio});
    }
}

/* These race at either MTU, each time in a new process. */
static struct entrant crc_write = {time_pinion, "write bandwidth", "nic0.crc=on", LARGE,
                                   LARGE_COUNT};
static struct entrant crc_read = {time_pinion, "read bandwidth", "nic0.crc=on", LARGE, LARGE_COUNT};
static struct entrant polled = {time_polled_tcp, .size = LARGE, LARGE_COUNT};
static struct entrant sleeping = {time_sleeping_tcp, .size = LARGE, LARGE_COUNT};
static struct entrant put = {time_ucx, "ucp_put_bw", "2M", LARGE, LARGE_COUNT};
static struct entrant tagged = {time_ucx, "tag_bw", "256K", LARGE, LARGE_COUNT};
static struct entrant get = {time_ucx, "ucp_get", "64K", LARGE, LARGE_COUNT / 10};
static struct entrant pingpong = {time_libfabric, .size = LARGE, LARGE_COUNT / 2};

static void race_bandwidth(void)
{
    struct entrant write = {time_pinion, "write bandwidth", "nic0.crc=off", LARGE, LARGE_COUNT};
    struct entrant read = {time_pinion, "read bandwidth", "nic0.crc=off", LARGE, LARGE_COUNT};
    const struct bandwidth_row rows[] = {
        {"iwarp: 1 MiB write", &write, "raw TCP", &polled, &sleeping, 0.9},
        {"iwarp: 1 MiB write", &write, "UCX put", &put, NULL, 1},
        {"iwarp: 1 MiB write", &write, "UCX tagged", &tagged, NULL, 1},
        {"iwarp: 1 MiB write", &write, "libfabric", &pingpong, NULL, 1},
        {"iwarp: 1 MiB read", &read, "raw TCP", &polled, &sleeping, 0.9},
        {"iwarp: 1 MiB read", &read, "UCX get", &get, NULL, 1},
        {"iwarp: 1 MiB read", &read, "UCX tagged", &tagged, NULL, 1},
        {"iwarp: 1 MiB read", &read, "libfabric", &pingpong, NULL, 1},
        {"iwarp: 1 MiB write with CRC", &crc_write, "raw TCP", &polled, &sleeping, 0.8},
        {"iwarp: 1 MiB read with CRC", &crc_read, "raw TCP", &polled, &sleeping, 0.8},
    };

    RACE(&put, &tagged, &write, &polled, &read, &crc_write, &sleeping, &crc_read, &pingpong, &get);
    report_bandwidth(rows, sizeof rows / sizeof *rows);
}

/* An ordinary network and default settings: Ethernet's segments, with CRC. */
static void race_at_mtu_1500(void)
{
    const struct bandwidth_row rows[] = {
        {"iwarp: 1 MiB write, MTU 1500", &crc_write, "raw TCP", &polled, &sleeping, 0.8},
        {"iwarp: 1 MiB write, MTU 1500", &crc_write, "UCX put", &put, NULL, 1},
        {"iwarp: 1 MiB write, MTU 1500", &crc_write, "UCX tagged", &tagged, NULL, 1},
        {"iwarp: 1 MiB write, MTU 1500", &crc_write, "libfabric", &pingpong, NULL, 1},
        {"iwarp: 1 MiB read, MTU 1500", &crc_read, "raw TCP", &polled, &sleeping, 0.8},
        {"iwarp: 1 MiB read, MTU 1500", &crc_read, "UCX get", &get, NULL, 1},
        {"iwarp: 1 MiB read, MTU 1500", &crc_read, "UCX tagged", &tagged, NULL, 1},
        {"iwarp: 1 MiB read, MTU 1500", &crc_read, "libfabric", &pingpong, NULL, 1},
    };

    set_loopback_mtu(1500);
    RACE(&put, &tagged, &crc_write, &polled, &crc_read, &sleeping, &pingpong, &get);
    report_bandwidth(rows, sizeof rows / sizeof *rows);
}

static void race_rate(void)
{
    struct entrant ours = {time_pinion, "write bandwidth", "nic0.crc=on", SMALL, 500000};
    struct entrant ucx = {time_ucx, "ucp_put_bw", "64K", SMALL, 20000};

    RACE(&ours, &ucx);

    const struct pair times = median_round(&ours, &ucx);
    bench_report((struct target){"iwarp: 8-byte writes, many in flight", "M/s", 1e-6 / times.ours,
                                 "UCX put", 1e-6 / times.theirs, AT_LEAST, 20});
}

BENCHMARK(iwarp_latency)
{
    run_in_own_network(race_latency);
}

BENCHMARK(iwarp_bandwidth)
{
    run_in_own_network(race_bandwidth);
}

BENCHMARK(iwarp_mtu_1500)
{
    run_in_own_network(race_at_mtu_1500);
}

BENCHMARK(iwarp_rate)
{
    run_in_own_network(race_rate);
}
