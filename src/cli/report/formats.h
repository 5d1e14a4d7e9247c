/* The reports that `pinion check` can write to files. docs/reports.md describes each. */
#pragma once

#include <stdio.h>

#include "cli/results/results.h"

void junit_write(FILE *to, const struct check_results *results);
void sarif_write(FILE *to, const struct check_results *results);
void html_write(FILE *to, const struct check_results *results);

#define LCOV_START "TN:pinion\n"
void lcov_write(FILE *to, const struct check_results *results);
