/* The runs of a check: each machine plainly, then once for each place that it reached. */
#pragma once

#include "cli/sweep/results.h"

/* Fills in results->machines, with every run judged. */
void sweep(struct check_results *results, const char *program, const struct word_list *machines);
