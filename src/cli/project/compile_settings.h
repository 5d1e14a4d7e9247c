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
    bool is_drivers; /* the project builds the driver, or a library for it */
};
