/* Starting jobs from the fork servers that earlier jobs have left: see verify/fork_server.h. */
#pragma once

#include "cli/support/jobs.h"

/* Has an idle server fork the job, or else starts the program as a new server. */
void fork_client_start(struct cli_job *job);

/* Readable when the job's server has news. -1 if it has no server. */
int fork_client_descriptor(const struct cli_job *job);

/*
 * Takes that news, and returns whether the job has ended; job->wait_status is then set. If the
 * server has gone, the job is left without one, and job->process is the command's own child.
 */
bool fork_client_has_ended(struct cli_job *job);
