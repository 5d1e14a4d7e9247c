/* A switch of the scheduler's, against the cheapest way in which Linux threads can take turns. */
#include <stdio.h>
#include <unistd.h>

#include "bench.h"
#include "processes.h"

enum {
    HAND_OVERS = 20 * 1000 /* beside which starting the program is little */
};

static void hand_over(void *schedule, size_t count)
{
    char number[24];
    pid_t child = process_fork();

    if (child == 0) {
        snprintf(number, sizeof number, "%zu", count);
        execle(BUILD_FOLDER "/ping_pong", "ping_pong", number, NULL, (char *[]){schedule, NULL});
        _exit(1);
    }
    process_await(child);
}

BENCHMARK(switch_threads)
{
    struct contender contenders[] = {{hand_over, "PINION_SCHEDULE=0", HAND_OVERS},
                                     {hand_over, NULL, HAND_OVERS}};

    bench_race(contenders, 2);
    bench_report((struct target){"a switch of the scheduler's", "ns", contenders[0].nanoseconds,
                                 "futex", contenders[1].nanoseconds, AT_MOST, 2});
}
