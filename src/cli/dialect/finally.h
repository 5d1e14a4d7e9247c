/* Jumps out of __try and __finally blocks, which the macros of excpt.h cannot follow alone. */
#pragma once

#include "cli/dialect/unit.h"

/* Whether a jump may pass through a __finally, so that the unit is compiled as Objective-C. */
bool unit_needs_objective_c(const struct translation_unit *unit);

/* Puts the PINION_JUMPS macros round each statement that a jump may leave. */
void follow_jumps(struct text_edits *edits, const struct translation_unit *unit);

/* The first `return` in a __try block that has a __finally, or NULL. */
const char *find_return_through_finally(const struct source_text *file);
