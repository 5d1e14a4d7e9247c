/* The runs of a check: each machine plainly, then with each variation that the plan picks. */
#pragma once

#include "cli/build/build.h"
#include "cli/results/results.h"

/* Fills in results->machines, with every run judged. */
void sweep(struct check_results *results, const struct built_program *program,
           const struct word_list *machines);
