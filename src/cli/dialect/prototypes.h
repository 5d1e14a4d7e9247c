/* Declarations in C that mean less to clang than to Microsoft's compiler, and copies that mend
 * them. */
#pragma once

#include "cli/dialect/unit.h"

/*
 * On Windows `extern inline` defines a function for other files too, as a bare `inline` does here.
 * The file's text with each such `extern` blanked, or NULL if it has none.
 */
char *with_bare_inlines(const struct source_text *file);

/*
 * On Windows a function that is defined with other parameter types than it was declared with gets
 * only a warning. For each such error in the compiler's `output` this warns, and gives the
 * definition another name, with the first as an alias. The source's text, or NULL for no change.
 */
char *with_lenient_prototypes(const struct translation_unit *unit, const char *output);
