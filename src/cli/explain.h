/* Sentences about a run that every report shares. The caller frees those that are not const. */
#pragma once

#include "cli/results.h"

/* The shell command that repeats `run`, from the same folder. It holds no control character. */
char *replay_command(const struct options *options, const struct run *run);

/* What the injected failure did: "ExAllocatePool2 was made to fail". */
char *describe_injection(const struct place *fault);

/* Why this run may prove less than it seems to, or NULL. */
char *describe_gap(const struct run *run);

/* A note for each failed call that the defect followed; none if it shows with no call failed. */
struct note *describe_injections(const struct defect *defect);

/* The machines that showed the defect, as words for a shell. */
char *describe_machines(const struct defect *defect);

/* How many places were failed on the machine, or why none were. */
char *describe_sweep(const struct machine_result *machine, const struct options *options);

/* The two halves of the last line: "2 faults", and " in 30 runs on 7 machines." */
char *describe_faults(const struct results *results);
char *describe_totals(const struct results *results);

const char *verdict_word(enum verdict verdict);

/* "error", "warning", "declined" or "suppressed". */
const char *problem_level(const struct problem *problem);
