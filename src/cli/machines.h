/* Choosing the machines to run on. */
#pragma once

#include "cli/options.h"

/* Adds the layers of --with to `machine`. Exits with one message if the result is not valid. */
const char *machine_prepare(const struct options *options, const char *machine);

/* Those of --machine, or else the built-in ones, each prepared, and each only once. */
struct words machines_to_check(const struct options *options);
