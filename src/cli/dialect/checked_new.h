/*
 * Microsoft's compiler skips the constructor when `new` gives NULL. Before version 17, clang does
 * that only for an operator that is noexcept, so it reads a copy of the file that says so.
 */
#pragma once

#include "cli/dialect/edits.h"

/* Makes each `operator new` noexcept. */
void check_each_new(struct text_edits *edits);
