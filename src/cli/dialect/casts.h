/* In C++, Microsoft's compiler takes a type of several words in a cast: `unsigned short(x)`. */
#pragma once

#include "cli/dialect/edits.h"

/* Makes one term of each such type that a parenthesis follows, or that a macro stands for. */
void join_type_words(struct text_edits *edits);
