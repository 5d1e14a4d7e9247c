/*
 * Which files are the driver's, and so are read in its dialect, in a test too. A test that is
 * compiled by itself must agree with the driver as well, so the driver's sources are also looked
 * for near the files in doubt. docs/dialect.md gives the rules.
 */
#pragma once

#include "cli/dialect/unit.h"

/* Sets is_drivers in the text of each such file. The workspace must be open. */
void mark_drivers_files(struct translation_unit *const *units, size_t count);
