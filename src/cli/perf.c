/* `pinion perf`: who plays which end, and the table. It uses the library as any driver would. */
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/perf/client.h"
#include "cli/perf/end.h"
#include "cli/perf/limits.h"
#include "cli/perf/options.h"
#include "cli/perf/server.h"
#include "cli/support/base.h"

enum {
    LATENCY_SIZE = 8,
    BANDWIDTH_SIZE = 1 << 20,
    BANDWIDTH_DEPTH = 512,

    /* The default count moves this much, and takes an operation to cost as much as these bytes. */
    MEBIBYTES_TO_MOVE = 4096,
    ROUND_TRIP_BYTES = 64 * 1024,
    POST_BYTES = 2 * 1024
};

/* Threads that start later inherit it. */
static void stay_on(int processor)
{
    cpu_set_t set;

    if (processor < 0)
        return;
    CPU_ZERO(&set);
    CPU_SET(processor, &set);
    if (sched_setaffinity(0, sizeof set, &set) != 0)
        die("cannot stay on processor %d: %s", processor, strerror(errno));
}

static size_t default_count(const struct perf_plan *plan)
{
    size_t overhead = plan->figure == FIGURE_LATENCY ? ROUND_TRIP_BYTES : POST_BYTES;

    return ((size_t)MEBIBYTES_TO_MOVE << 20) / (plan->size + overhead);
}

static void measure_row(const struct perf_options *options, struct perf_plan plan)
{
    bool is_latency = plan.figure == FIGURE_LATENCY;

    plan.size = options->size ?: is_latency ? LATENCY_SIZE : BANDWIDTH_SIZE;
    plan.depth = is_latency ? 1 : options->depth ?: BANDWIDTH_DEPTH;
    if (!options->depth)
        fit_depth(&plan);
    if (!check_limits(&plan))
        exit(EXIT_USAGE);

    size_t count = options->count ?: default_count(&plan);
    struct perf_timing timing = client_measure(&options->server, &plan, count);
    printf("%-5s %-9s %9u %9zu %10.3f", operation_names[plan.operation], figure_names[plan.figure],
           plan.size, count, timing.mean * 1e6);
    if (is_latency)
        printf(" %10.3f %10.3f\n", timing.median * 1e6, timing.percentile_99 * 1e6);
    else
        printf(" %21s %8.3f %10.0f\n", "", plan.size / timing.mean / 1e9, 1 / timing.mean);
    fflush(stdout);
}

static void run_client(const struct perf_options *options)
{
    printf("%-15s %9s %9s %10s %10s %10s %8s %10s\n", "", "bytes", "count", "mean us", "median us",
           "99% us", "GB/s", "per second");
    for (uint32_t figure = 0; figure < FIGURE_COUNT; figure++) {
        for (uint32_t operation = 0; operation < OPERATION_COUNT; operation++) {
            unsigned figures_left = options->figures >> figure;
            unsigned operations_left = options->operations >> operation;

            if (figures_left & operations_left & 1)
                measure_row(options,
                            (struct perf_plan){PLAN_MAGIC, operation, figure,
                                               .is_last = (figures_left | operations_left) == 1});
        }
    }
}

static void run_server(struct perf_options *options)
{
    server_listen(&options->server);
    printf("listening on port %u\n", RtlUshortByteSwap(options->server.Ipv4.sin_port));
    fflush(stdout);
    server_run();
}

static void *serve_in_thread(void *processor)
{
    stay_on(*(int *)processor);
    server_run();
    return NULL;
}

static void run_both_in_threads(struct perf_options *options)
{
    pthread_t server;

    server_listen(&options->server);
    if ((errno = pthread_create(&server, NULL, serve_in_thread, &options->processors[1])))
        die("cannot start the server: %s", strerror(errno));
    stay_on(options->processors[0]);
    run_client(options);
    pthread_join(server, NULL);
}

static _Noreturn void serve_in_child(struct perf_options *options, int to_parent)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    stay_on(options->processors[1]);
    adapter_open(options->machine, options->interface_index);
    server_listen(&options->server);
    if (write(to_parent, &options->server, sizeof options->server) < 0)
        exit(EXIT_USAGE);
    server_run();
    adapter_close();
    exit(EXIT_CLEAN);
}

/* Returns once the server listens, with its port filled in. */
static pid_t start_server(struct perf_options *options)
{
    int ends[2];
    pid_t child = pipe(ends) == 0 ? fork() : -1;

    if (child < 0)
        die("cannot start the server: %s", strerror(errno));
    close(ends[child != 0]);
    if (child == 0)
        serve_in_child(options, ends[1]);
    /* A server that has failed has said why. */
    if (read(ends[0], &options->server, sizeof options->server) <= 0)
        exit(EXIT_USAGE);
    close(ends[0]);
    return child;
}

int command_perf(int argc, char **argv)
{
    static struct perf_options options;
    int status = 0;

    perf_options_parse(&options, argc, argv);

    pid_t server = options.role == ROLE_BOTH && !options.is_local ? start_server(&options) : 0;
    if (!options.is_local)
        stay_on(options.processors[0]);
    adapter_open(options.machine, options.interface_index);
    if (options.is_local)
        run_both_in_threads(&options);
    else if (options.role == ROLE_SERVER)
        run_server(&options);
    else
        run_client(&options);
    adapter_close();
    if (server)
        waitpid(server, &status, 0);
    return status ? EXIT_FAULTS : EXIT_CLEAN;
}
