/* The files that --junit, --sarif, --html and --coverage name. */
#pragma once

#include "cli/results/results.h"

/* Exits with one message if a report could not, or should not, be written. It changes no file. */
void report_files_check(const struct cli_options *options);

/* Each replaces its file whole, or leaves it as it was. False, with a message, if any failed. */
bool report_files_write(const struct check_results *results);
