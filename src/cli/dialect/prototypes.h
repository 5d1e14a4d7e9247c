/* Declarations in C that mean less to clang than to Microsoft's compiler. */
#pragma once

#include "cli/dialect/edits.h"
#include "cli/dialect/unit.h"

/* On Windows `extern inline` defines a function for other files too, as `inline` does here. */
void make_inlines_bare(struct text_edits *edits);

/*
 * On Windows a function that is defined with other parameter types than it was declared with gets
 * only a warning. For each such error in the compiler's `output` this warns, and gives the
 * definition another name, with the first as an alias. Returns whether there was one.
 */
bool allow_other_parameters(struct text_edits *edits, const struct translation_unit *unit,
                            const char *output);
