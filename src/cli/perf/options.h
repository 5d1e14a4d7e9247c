/* The command line of `pinion perf`. */
#pragma once

#include "cli/perf/plan.h"
#include "cli/perf/request.h"

enum perf_role {
    ROLE_BOTH,
    ROLE_SERVER,
    ROLE_CLIENT
};

struct perf_options {
    enum perf_role role;
    SOCKADDR_INET server;
    const char *machine;
    ULONG interface_index; /* its first device's */
    bool is_local;         /* its link reaches no other process */

    unsigned operations; /* a bit for each, as in the next */
    unsigned figures;
    uint32_t size; /* this and the next two are 0 for the default */
    size_t count;
    uint32_t depth;

    int processors[2]; /* for the client and the server; -1 for any */
};

extern const char *const operation_names[OPERATION_COUNT];
extern const char *const figure_names[FIGURE_COUNT];

/* Exits for help, and with one message for bad usage. */
void perf_options_parse(struct perf_options *options, int argc, char **argv);
