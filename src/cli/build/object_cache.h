/*
 * Objects that earlier commands compiled, in the user's cache folder. An entry is found by the
 * compiler, its command, the working folder and the source; and is used only if every header still
 * reads the same. A cache that cannot be read or written only costs time.
 */
#pragma once

#include "cli/support/jobs.h"

#define CACHE_SIZE_VARIABLE "PINION_CACHE_MIB"

/* Asks the compiler who it is, so no job may be waiting. */
void object_cache_open(bool has_cxx);

/*
 * As jobs_add, for a command that compiles `source` and still lacks its "-o `object`". If the cache
 * has the object, the job is finished at once, with the output that it had then.
 */
void object_cache_add_job(struct cli_job *job, const char *source, const char *object);
