/* What a run of the program is given, alike under `check` and `run`. */
#pragma once

#include "cli/jobs.h"
#include "cli/results.h"

/*
 * Adds the program and its arguments to the job's command, and sets its environment and time limit.
 * Set job->attached first. Returns the path of the record, which the caller frees.
 */
char *launch_prepare(struct job *job, const struct run *run, const char *program,
                     const struct options *options);
