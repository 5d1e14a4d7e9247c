/* What a run of the program is given, alike under `check` and `run`. */
#pragma once

#include "cli/results/results.h"
#include "cli/support/jobs.h"

/*
 * Adds the program and its arguments to the job's command, and sets its environment and time limit.
 * Set job->attached first. Returns the path of the record, which the caller frees.
 */
char *launch_prepare(struct cli_job *job, const struct sweep_run *run, const char *program,
                     const struct cli_options *options);
