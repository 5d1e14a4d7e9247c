/*
 * Building the program under test. Fault ids are made of code addresses, so `check` and `run` must
 * build alike: both come here, and nothing but the files and options->build_words has any effect.
 */
#pragma once

#include "cli/support/options.h"

/* The path of the program, which lasts until the workspace closes. Exits if the build fails. */
const char *build_program(const struct cli_options *options);
