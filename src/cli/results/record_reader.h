/* Reading the record that the library wrote: see verify/record.h. */
#pragma once

#include "cli/results/results.h"

/* Fills in the record's part of `run`. Exits if there was no room to write the record. */
void record_read(struct sweep_run *run, const char *path);
