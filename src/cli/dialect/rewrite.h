/*
 * What no flag can make clang read as Microsoft's compiler does, it reads from a changed copy of
 * the file. A copy has the same lines, and clang reports it under the file's own name.
 */
#pragma once

#include "cli/dialect/edits.h"
#include "cli/dialect/unit.h"

/* The copy, which the caller frees; or NULL if the file can be read as it is. */
char *rewritten_text(const struct translation_unit *unit, const struct unit_file *file);

/*
 * Looks in the compiler's `output` for errors that Microsoft's compiler would not give. Returns
 * whether the next copies will be different.
 */
bool mend_errors(struct translation_unit *unit, const char *output);

/* Whether the file would be changed if it were the driver's. */
bool depends_on_dialect(const struct translation_unit *unit, const struct source_text *file);

/* gcc reads no copies. Exits, naming clang, if the unit would mean something else without them. */
void refuse_what_gcc_misreads(const struct translation_unit *unit);
