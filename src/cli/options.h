/* The command lines of `pinion check` and `pinion run`. */
#pragma once

#include "cli/base.h"

enum command {
    COMMAND_CHECK = 1,
    COMMAND_RUN = 2
};

enum report_format {
    REPORT_JUNIT,
    REPORT_SARIF,
    REPORT_HTML,
    REPORT_FORMATS
};

struct options {
    struct words files;
    struct words excluded;
    struct words compile_flags;
    struct words library_folders;
    struct words libraries;
    struct words build_words; /* the options that shape the build, for a replay to repeat */
    struct words arguments;   /* the program's own */

    struct words machines;
    struct words extra_layers;
    const char *reports[REPORT_FORMATS]; /* the files to write, or NULL */
    const char *fault;
    double timeout; /* seconds for each run; 0: no limit */
    size_t jobs;
    bool allow_missing;
    bool no_faults;
    bool stress_hardware;
    bool strict;
    bool gdb;
};

/* argv[0] is the command's name. Exits after --help, or on a mistake. */
void options_parse(struct options *options, enum command command, int argc, char **argv);
