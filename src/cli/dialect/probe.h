/* Asking the preprocessor which of a unit's #include lines it reaches. */
#pragma once

#include "cli/dialect/unit.h"

/*
 * Sets is_active in each link, as for a source of the driver's or of a test's, and follows the
 * includes whose names come from macros. `places` point into the source's code. Returns whether
 * any of them is reached.
 */
bool probe_unit(struct translation_unit *unit, bool as_driver, const struct word_list *places);
