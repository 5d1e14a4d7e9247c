/* `pinion fuzz` against the harness that examples/fuzz has written by hand, on the same driver. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench.h"

#define EXAMPLE "'" SOURCE_FOLDER "/../examples/fuzz'"
#define PINION  "'" PINION_COMMAND "'"
#define FOLDER  "'" BUILD_FOLDER "/fuzz'"
#define SECONDS "6"

enum {
    ROUNDS = 3
};

/* Runs a command, and returns the number after `label` in the last of its lines that has one. */
static double figure_from(const char *command, const char *label)
{
    FILE *output = popen(command, "re"); /* NOLINT(cert-env33-c): the commands are constants */
    char line[512];
    double figure = 0;

    BENCH_REQUIRE(output);
    while (fgets(line, sizeof line, output)) {
        if (strstr(line, label))
            figure = strtod(strstr(line, label) + strlen(label), NULL);
    }
    BENCH_REQUIRE(pclose(output) == 0 && figure > 0);
    return figure;
}

BENCHMARK(fuzz)
{
    double ours[ROUNDS];
    double theirs[ROUNDS];

    for (int i = 0; i < ROUNDS; i++) {
        theirs[i] = figure_from("rm -rf " FOLDER " && mkdir " FOLDER " && cd " FOLDER " && " PINION
                                " cc -fsanitize=fuzzer,address,undefined " EXAMPLE "/*.c -o by_hand"
                                " && ./by_hand -print_final_stats=1 -print_funcs=0"
                                " -max_total_time=" SECONDS " 2>&1",
                                "stat::average_exec_per_sec:");
        ours[i] = figure_from(
            "cd " FOLDER " && " PINION " fuzz --time " SECONDS " " EXAMPLE "/store.c", " runs, ");
    }
    bench_report((struct target){"pinion fuzz on examples/fuzz", "/s", bench_median(ours, ROUNDS),
                                 "by hand", bench_median(theirs, ROUNDS), AT_LEAST, 0.5});
}
