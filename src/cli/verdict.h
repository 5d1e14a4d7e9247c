/* Judging one run of a check. docs/testing.md has the table of verdicts. */
#pragma once

#include "cli/jobs.h"
#include "cli/results.h"

/* With the record read: adds what the job's end shows, drops what does not count, and judges. */
void judge_run(struct run *run, const struct job *job, bool strict);
