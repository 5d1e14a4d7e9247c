/* Applying a machine's suppressions to what only the command sees, such as a sanitizer's report. */
#pragma once

#include "cli/results/results.h"

/* Marks each of the run's problems that its machine suppresses. */
void suppress_problems(struct sweep_run *run);

/* Adds a remark for each suppression that no run needed. */
void remark_on_unused_suppressions(struct check_results *results);
