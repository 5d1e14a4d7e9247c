/*
 * To Microsoft's compiler __FUNCTION__ is a string literal, which can be joined to others. To gcc
 * and clang it is a variable. So a unit that joins it gets a macro, which picks a literal by line.
 */
#pragma once

#include "cli/dialect/unit.h"

/* The text of a header that defines that macro, or NULL if the unit can do without. */
char *function_names_header(const struct translation_unit *unit);
