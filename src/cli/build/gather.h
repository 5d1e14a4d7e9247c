/* From the files, folders and projects on the command line to what must be built. */
#pragma once

#include "cli/build/sources.h"

/* Exits with one message for a file that is missing or of no use. */
void sources_gather(struct build_sources *sources, const struct cli_options *options);
