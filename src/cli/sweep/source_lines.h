/* The source line of an address in a program or library that is no longer running. */
#pragma once

#include "cli/sweep/results.h"

/* Adds the frame at `offset` in the file `module` to `stack`. False if the file has no line. */
bool stack_add_address(struct result_frame **stack, const char *module, uint64_t offset);

/* `file` as findings name it: relative to the working folder, if it lies inside it. */
const char *short_path(const char *file);
