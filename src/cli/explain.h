/* Sentences about a run that every report shares. The caller frees each. */
#pragma once

#include "cli/results.h"

/* The shell command that repeats `run`, from the same folder. It holds no control character. */
char *replay_command(const struct options *options, const struct run *run);

/* What the injected failure did: "ExAllocatePool2 was made to fail". */
char *describe_injection(const struct place *fault);

/* Why this run may prove less than it seems to, or NULL. */
char *describe_gap(const struct run *run);
