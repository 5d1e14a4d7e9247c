/* Reading the record that the library wrote: see verify/record.h. */
#pragma once

#include "cli/sweep/results.h"

/* Fills in the record's part of `run`. A program that wrote no record leaves it empty. */
void record_read(struct sweep_run *run, const char *path);
