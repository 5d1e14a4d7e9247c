/* The frame of `make bench`. A target is a ratio between two figures from the same run. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Defines a benchmark. `pinion-bench WORD` runs only those whose name contains the word. */
#define BENCHMARK(name)                                                                            \
    static void name(void);                                                                        \
    __attribute__((constructor)) static void add_##name(void)                                      \
    {                                                                                              \
        bench_add(#name, name);                                                                    \
    }                                                                                              \
    static void name(void)

void bench_add(const char *name, void (*run)(void));

/* Ends the program if the code under measurement does not work. */
#define BENCH_REQUIRE(condition)                                                                   \
    ((condition) ? (void)0 : bench_fail(#condition, __FILE__, __LINE__))
_Noreturn void bench_fail(const char *condition, const char *file, int line);

/* In nanoseconds. */
double bench_now(void);

/* Sorts the values. */
double bench_median(double *values, size_t count);

/* Something to time: `run` does it `count` times. */
struct contender {
    void (*run)(void *context, size_t count);
    void *context;
    size_t count;
    double nanoseconds; /* the result: for doing it once, the median of all rounds */

    /*
     * Optional. The contender then has a process of its own, in which this runs first. So machines
     * can race each other, though a process has only one. The caller must have none running.
     */
    void (*prepare)(void *context);
};

/* Times the contenders in interleaved rounds, so that the host's moods touch them alike. */
void bench_race(struct contender *contenders, size_t count);

/* The same in fewer rounds, for contenders that take seconds. */
void bench_race_briefly(struct contender *contenders, size_t count, size_t rounds);

enum bound {
    AT_MOST,
    AT_LEAST
};

struct target {
    const char *name;
    const char *unit;
    double ours;
    const char *against; /* "memcpy", or "limit" for a fixed figure */
    double theirs;
    enum bound bound;
    double ratio; /* that `ours / theirs` must keep to */
};

/* Prints the target's row, which ends in `met` or `missed`. */
void bench_report(struct target target);

/* The row of a target that holds the verifier to three times the cost without it. */
void bench_report_verifier(const char *what, double on, double off);

/*
 * Races the contenders with `peer`, for which the array must have room, and prints the row that
 * holds the first one to its time. With no peer, the row says so.
 */
void bench_race_peer(struct contender *contenders, size_t count, const struct contender *peer,
                     const char *name, const char *against);
