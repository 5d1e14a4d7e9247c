/* Reading the record that the library wrote: see verify/record.h. */
#pragma once

#include "cli/results.h"

/* Fills in the record's part of `run`. A program that wrote no record leaves it empty. */
void record_read(struct run *run, const char *path);
