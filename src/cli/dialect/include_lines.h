/* The #include lines of one file, as far as its text tells. */
#pragma once

#include "cli/support/source_text.h"

struct include_line {
    const char *start; /* its `#`, in the file's code */
    size_t length;     /* through the name, or through `include` if a macro gives the name */
    const char *name;  /* NULL if a macro gives it */
    bool is_quoted;
    bool is_conditional; /* under an #if other than the file's include guard */
};

struct include_lines {
    struct include_line *items;
    size_t count;
};

/* They are found once for each file, and kept. */
const struct include_lines *include_lines_of(const struct source_text *file);

/* Whether the code at `at` is under an #if other than the file's include guard. */
bool is_conditional(const struct source_text *file, const char *at);

/* Reads "name" or <name> from `text` into the line. False if neither is there. */
bool read_header_name(struct include_line *line, const char *text);
