/* Judging one run of a check. docs/testing.md has the table of verdicts. */
#pragma once

#include "cli/results/results.h"
#include "cli/support/jobs.h"

/* With the record read: adds what the job's end shows, drops what does not count, and judges. */
void judge_run(struct sweep_run *run, const struct cli_job *job, bool strict);
