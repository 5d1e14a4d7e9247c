/*
 * A structure's last array may run on as far as the allocation does. clang's bounds check allows
 * that only for an array of one element or none, so it must not see the others indexed.
 */
#pragma once

#include "cli/dialect/unit.h"

/* Sets unit->last_arrays. */
void find_last_arrays(struct translation_unit *unit);

/* Wraps each `pointer->array` that is indexed, and has one of those names, in PINION_RUNS_ON. */
void let_last_arrays_run_on(struct text_edits *edits, const struct translation_unit *unit);
