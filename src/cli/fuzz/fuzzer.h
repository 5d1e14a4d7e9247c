/* Running a program that was linked with libFuzzer. The workspace must be open. */
#pragma once

#include "cli/support/options.h"

struct fuzzer {
    const struct cli_options *options;
    const char *program;
    const char *machine;
    const char *seeds; /* a folder of first inputs, which stays as it is */

    /* What came of it. */
    size_t runs;
    double seconds;
    const char *failure; /* the input that failed, in the workspace; or NULL */
    char *output;        /* of the round in which it did */
};

/* Runs until an input fails or the time is up, and shows its progress. Shrinks that input. */
void fuzzer_run(struct fuzzer *fuzzer);
