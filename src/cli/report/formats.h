/* The reports that `pinion check` can write to files. docs/reports.md describes each. */
#pragma once

#include <stdio.h>

#include "cli/results.h"

void junit_write(FILE *to, const struct results *results);
void sarif_write(FILE *to, const struct results *results);
void html_write(FILE *to, const struct results *results);
