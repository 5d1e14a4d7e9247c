/* Starting the process of a job. */
#pragma once

#include "cli/support/jobs.h"

/* Sets job->process, and job->pipe, which is -1 for an attached job. Exits on failure. */
void spawn(struct cli_job *job);
