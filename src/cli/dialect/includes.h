/* Following a unit's #include lines, whatever conditionals they are under. */
#pragma once

#include "cli/dialect/unit.h"

/* A unit with its source and all that this includes. What it is remains to be found. */
struct translation_unit *unit_open(const char *path, bool is_cxx, const struct include_path *search,
                                   const struct compile_settings *settings);

/* Adds the files that its settings force on it. */
void unit_add_forced(struct translation_unit *unit);

/* Finds the file that a link of `file` names, and adds it. */
void unit_follow(struct translation_unit *unit, struct unit_file *file, struct unit_link *link);
