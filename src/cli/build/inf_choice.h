/* Finding the driver's INF file, and handing what it installs to each run. */
#pragma once

#include "cli/build/sources.h"

/* An INF or INX file, by its name. */
bool is_inf(const char *path);

/* Sets the variable that every program which the command starts from now on inherits. */
void sources_install_inf(const struct build_sources *sources);
