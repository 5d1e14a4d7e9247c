/* Choosing the machines to run on. */
#pragma once

#include "cli/options.h"

/* Adds the layers of --with to `machine`. Exits with one message if the result is not valid, or
 * if the host cannot give it a real device. */
const char *machine_prepare(const struct options *options, const char *machine);

/* Whether a prepared machine has a real device. */
bool machine_has_hardware(const char *machine);

/*
 * Those of --machine, or else the built-in ones, each prepared, and each only once. A real device
 * from --with gets only the first of the latter, short of --stress-hardware.
 */
struct words machines_to_check(const struct options *options);
