/* Telling a driver's leaks from what a test that stopped early had no chance to release. */
#pragma once

#include "cli/results/results.h"
#include "cli/support/jobs.h"

/* Drops the latter from the run's problems, and counts them. docs/testing.md gives the rules. */
void judge_leaks(struct sweep_run *run, const struct cli_job *job);
