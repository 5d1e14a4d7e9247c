/* Merging the problems of all runs into defects. */
#pragma once

#include "cli/results/results.h"

/* Once every run is judged. It fills in the rest of `results`, in time linear in the problems. */
void results_conclude(struct check_results *results);
