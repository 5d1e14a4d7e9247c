#include "bench.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    ROUNDS = 31,
    MOST_CONTENDERS = 8,
    MOST_BENCHMARKS = 64
};

static struct {
    const char *name;
    void (*run)(void);
} benchmarks[MOST_BENCHMARKS];
static size_t benchmark_count;

void bench_add(const char *name, void (*run)(void))
{
    BENCH_REQUIRE(benchmark_count < MOST_BENCHMARKS);
    benchmarks[benchmark_count].name = name;
    benchmarks[benchmark_count++].run = run;
}

void bench_fail(const char *condition, const char *file, int line)
{
    fprintf(stderr, "%s:%d: the benchmark needs %s\n", file, line, condition);
    exit(1);
}

static double now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

static int compare_doubles(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

void bench_race(struct contender *contenders, size_t count)
{
    double times[MOST_CONTENDERS][ROUNDS];

    BENCH_REQUIRE(count <= MOST_CONTENDERS);
    for (size_t round = 0; round < ROUNDS; round++) {
        for (size_t i = 0; i < count; i++) {
            double start = now();

            contenders[i].run(contenders[i].context, contenders[i].count);
            times[i][round] = (now() - start) / (double)contenders[i].count;
        }
    }
    for (size_t i = 0; i < count; i++) {
        qsort(times[i], ROUNDS, sizeof times[i][0], compare_doubles);
        contenders[i].nanoseconds = times[i][ROUNDS / 2];
    }
}

void bench_report(struct target target)
{
    double ratio = target.ours / target.theirs;
    bool met = target.bound == AT_MOST ? ratio <= target.ratio : ratio >= target.ratio;

    printf("%-44s %9.2f %-5s %-12s %9.2f %-5s %7.2f  %s %-5.2f  %s\n", target.name, target.ours,
           target.unit, target.against, target.theirs, target.unit, ratio,
           target.bound == AT_MOST ? "<=" : ">=", target.ratio, met ? "met" : "missed");
    fflush(stdout);
}

int main(int argc, char **argv)
{
    size_t ran = 0;

    printf("%-44s %9s %-5s %-28s %7s  %s\n", "target", "Pinion", "", "against", "ratio", "wanted");
    for (size_t i = 0; i < benchmark_count; i++) {
        if (argc > 1 && !strstr(benchmarks[i].name, argv[1]))
            continue;
        benchmarks[i].run();
        ran++;
    }
    if (!ran)
        fprintf(stderr, "no benchmark has '%s' in its name\n", argc > 1 ? argv[1] : "");
    return ran ? 0 : 2;
}
