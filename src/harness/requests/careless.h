/* The application as the sweep has it: each request may be varied, cancelled or left behind. */
#pragma once

#include "io/irp/file.h"

/* As request_begin. Requests that share a call stack are told apart by `name`, which is optional.
 */
struct pinion_request *careless_begin(PFILE_OBJECT file, const struct io_request_arguments *meant,
                                      const char *name);

/* The same, but never varied. */
struct pinion_request *plain_begin(PFILE_OBJECT file, const struct io_request_arguments *meant);

/* As request_end, but it does not wait for ever for what an earlier variation has prevented. */
IO_STATUS_BLOCK careless_end(struct pinion_request *request);

/* True, once, for a file that a variation has closed already. */
bool careless_forget_file(const FILE_OBJECT *file);

/* Whether the request has finished by the end of that time. */
bool finishes_within(struct pinion_request *request, unsigned milliseconds);
