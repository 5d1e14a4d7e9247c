/*
 * MSBuild's evaluation of one project: properties and imports, then item definitions, then items.
 * No target is run. Values are kept with MSBuild's %XX escapes, and all memory is the arena's.
 */
#pragma once

#include <setjmp.h>

#include "cli/project/document.h"

enum {
    MSBUILD_MAX_IMPORT_DEPTH = 64,
    MSBUILD_MAX_IMPORTS = 1000,
    MSBUILD_MAX_NESTING = 64, /* of parentheses in a condition, and of $(...) */
    MSBUILD_MAX_VALUE_MIB = 1,
    MSBUILD_MAX_MEMORY_MIB = 256,
};

struct msbuild_file {
    const char *full; /* see paths.h */
    const char *shown;
};

/* An element, for a later pass or for a message. */
struct msbuild_place {
    const struct msbuild_file *file;
    const struct xml_element *element;
    struct msbuild_place *prev, *next;
};

struct msbuild_item {
    const char *type;
    const char *identity; /* NULL in an item definition */
    const char *full;     /* the identity as a full path, without escapes */
    const char *recursive_folder;
    struct name_table *metadata;
    const struct msbuild_item *definition;
    struct msbuild_item *prev, *next;
};

struct msbuild {
    struct msbuild_file project;
    const char *folder;
    const char *problem;       /* why the evaluation stopped, or NULL */
    struct word_list warnings; /* what was left out although it may matter */
    struct word_list skipped;  /* what was left out by design */
    struct word_list imports;  /* full paths */

    /* The rest is for this folder's files. */
    struct name_table *properties;
    struct name_table *global_properties;
    struct name_table *unset_macros; /* see msbuild_unset_property_of */
    struct name_table *definitions;  /* of items, by type */
    struct name_table *items;        /* the first of each type */
    struct name_table *imported;
    struct name_table *noted;
    struct msbuild_place *definition_groups, *item_groups;
    struct msbuild_place at;
    bool has_toolset;
    int import_depth, nesting;
    size_t memory_at_start;
    jmp_buf give_up;
};

struct msbuild_request {
    const char *configuration; /* for x64 */
    const char *solution_folder;
};

struct msbuild *msbuild_evaluate(const char *path, const struct msbuild_request *request);

/* These give "" for what is not set. */
const char *msbuild_property(const struct msbuild *build, const char *name);
const char *msbuild_metadata(const struct msbuild_item *item, const char *name);

const struct msbuild_item *msbuild_items(const struct msbuild *build, const char *type);

/* The defaults for items of this type. */
struct msbuild_item *msbuild_definition(struct msbuild *build, const char *type);

/* For a macro that was defined as NAME=$(Property) while nothing set that property, its name. */
const char *msbuild_unset_property_of(const struct msbuild *build, const char *macro);

const char *msbuild_escape(const char *text);
const char *msbuild_unescape(const char *value);

/*
 * A value that could not be worked out carries the reason with it, through every property and
 * function that uses it, so that only one which matters is reported. Returns the reason, or NULL.
 */
const char *msbuild_why_unknown(const char *value);

/* Adds to build->warnings or build->skipped, unless that has the message already. */
void msbuild_note(struct msbuild *build, struct word_list *notes, const char *message);
