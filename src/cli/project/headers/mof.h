/* The classes that a .mof file declares. */
#pragma once

#include "cli/project/document.h"

/* A class, or one of its properties or methods, or one of a method's parameters. */
struct mof_declaration {
    const char *type; /* for a class, "class" */
    const char *name;
    struct name_table *qualifiers; /* a struct word_list of each one's values */
    bool is_method;
    bool is_array;
    const char *count; /* of an array; NULL if it varies */
    int line;
    struct mof_declaration *members;
    struct mof_declaration *prev, *next;
};

/* Sets `problem`, to NULL if all is well. */
struct mof_declaration *mof_read(const char *path, const char **problem);

/* The first value of a qualifier, "" if it has none, or NULL if the declaration lacks it. */
const char *mof_qualifier(const struct mof_declaration *declaration, const char *name);
