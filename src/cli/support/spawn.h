/* Starting the process of a job. */
#pragma once

#include "cli/support/jobs.h"

/*
 * Sets job->process, and job->pipe, which is -1 for an attached job. The process inherits the
 * descriptor `shared`, unless that is -1. Exits on failure.
 */
void spawn(struct cli_job *job, int shared);

/* Sets job->pipe, and returns the end that the job is to write to. Exits on failure. */
int spawn_open_pipe(struct cli_job *job);
