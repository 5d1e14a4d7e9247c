/* How a project has one of its sources compiled. */
#pragma once

#include "cli/support/base.h"

/* Paths are as this machine spells them. A folder that is not there is left out. */
struct compile_settings {
    struct word_list flags; /* -D, -U and -std, each as one word, in the order that they apply */
    struct word_list include_folders;
    struct word_list forced_includes;
    struct word_list trace_functions;
    struct word_list trace_headers;
    bool is_drivers;     /* the project builds the driver, or a library for it */
    const char *library; /* the name of that library, or NULL */
    /* The macros that are empty because nothing set a property, and that property for each. */
    struct word_list unset_macros;
    struct word_list unset_properties;
};

/*
 * Adds to `flags`, which are then in the arena. A -D or -U replaces an earlier one for its macro,
 * so that the compiler does not warn of a second definition.
 */
void compile_settings_add(struct compile_settings *settings, const char *flag);
