/* Starting the process of a job. */
#pragma once

#include "cli/jobs.h"

/* Sets job->process, and job->pipe, which is -1 for an attached job. Exits on failure. */
void spawn(struct job *job);
