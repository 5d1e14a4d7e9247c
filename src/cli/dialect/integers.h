/* Windows' integer types, for a compiler whose own differ. */
#pragma once

#include "cli/dialect/edits.h"

/* `long` becomes `int`, and a constant loses its L. Lines and columns stay. */
void narrow_long(struct text_edits *edits);

/* `long long` becomes the host's `long`, so that it is LONGLONG's type. So with LL and i64. */
void rename_long_long(struct text_edits *edits);

/* Each enumeration becomes a signed int of 32 bits, also where it is used before it is defined. */
void make_enumerations_int(struct text_edits *edits, bool is_cxx);

/* The first enumeration that is used as a type, and that the host would make unsigned; or NULL. */
const char *find_unsigned_enumeration(const struct source_text *file);
