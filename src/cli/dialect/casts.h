/* Casts and conversions that only Microsoft's compiler takes. */
#pragma once

#include "cli/dialect/edits.h"
#include "cli/dialect/unit.h"

/* For C++'s `unsigned short(x)`: makes one term of such a type, also where a macro stands for it.
 */
void join_type_words(struct text_edits *edits);

/* For `(__declspec(align(8)) UCHAR[]){...}`: clang takes only an attribute there. */
void align_in_casts(struct text_edits *edits);

/* For C's `*(test ? &a : &b)`, which has the type of `a` even if that of `b` differs. */
void convert_second_choices(struct text_edits *edits);

/* For C's `(PUCHAR)p += 4`, by the compiler's `output`. Returns whether it has mended a new one. */
bool allow_assignment_to_casts(struct translation_unit *unit, const char *output);
