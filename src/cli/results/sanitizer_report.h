/* Reading a sanitizer's report, printed without symbols, in a program's output. */
#pragma once

#include "cli/results/results.h"

struct sanitizer_report {
    struct result_problem *problem; /* NULL if there is no report */
    bool is_abort;                  /* it only tells where SIGABRT arrived */
    const char *start;              /* where it starts in the output, or the output's end */
};

/* A test framework that forks can give several. Any other is preferred to that of an abort. */
struct sanitizer_report sanitizer_report_read(const char *output);
