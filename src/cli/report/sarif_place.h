/* Places in SARIF's terms. Code scanning knows a file only by its path in the repository. */
#pragma once

#include <jansson.h>

#include "cli/results/results.h"

#define SOURCE_ROOT "%SRCROOT%"

/* An artifactLocation for the top of the Git checkout, or else for the working folder. */
json_t *sarif_root(void);

/* A physicalLocation. A file outside the root gets an absolute URI. */
json_t *sarif_place(const char *file, int line);

/*
 * What identifies a result from one commit to the next (3.27.17): its rule, file and function, and
 * the text of its line, but not the number. `taken` starts empty, and tells look-alikes apart.
 */
json_t *sarif_fingerprints(const struct result_problem *problem, struct text_table **taken);
