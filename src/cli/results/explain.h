/* Sentences about a run that every report shares. The caller frees those that are not const. */
#pragma once

#include "cli/results/results.h"

/* The shell command that repeats `run`, from the same folder. It holds no control character. */
char *replay_command(const struct cli_options *options, const struct sweep_run *run);

/* What the injected failure did: "ExAllocatePool2 was made to fail". */
char *describe_injection(const struct sweep_variation *variation);

/* Why this run may prove less than it seems to, or NULL. */
char *describe_gap(const struct sweep_run *run);

/* A note for each failed call that the defect followed; none if it shows with no call failed. */
struct result_note *describe_injections(const struct result_defect *defect);

/* The machines that showed the defect, as words for a shell. */
char *describe_machines(const struct result_defect *defect);

/* How many places were failed on the machine, or why none were. */
char *describe_sweep(const struct machine_result *machine, const struct cli_options *options);

/* Counts, among the remarks, what tests that stopped early left, and runs with no leak check. */
void remark_on_early_stops(struct check_results *results);

/* A sentence on the variations that got no run, or NULL. */
char *describe_untried(const struct check_results *results);

/* The two halves of the last line: "2 faults", and " in 30 runs on 7 machines." */
char *describe_faults(const struct check_results *results);
char *describe_totals(const struct check_results *results);

const char *verdict_word(enum run_verdict verdict);

/* "error", "warning", "declined" or "suppressed". */
const char *problem_level(const struct result_problem *problem);
