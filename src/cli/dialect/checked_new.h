/*
 * Microsoft's compiler skips the constructor when `new` gives NULL. Before version 17, clang does
 * that only for an operator that is noexcept, so it reads a copy of the file that says so.
 */
#pragma once

#include "cli/support/source_text.h"

/* The file's text with each `operator new` noexcept, on the same lines. NULL if none changes. */
char *with_checked_new(const struct source_text *file);
