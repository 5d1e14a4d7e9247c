/* What must be built, and the settings that it is built with. */
#pragma once

#include "cli/dialect/unit.h"
#include "cli/support/file_kind.h"
#include "cli/support/options.h"

struct build_sources {
    struct word_list named; /* on the command line */
    struct word_list found; /* in a folder or a project */
    struct include_path search;
    struct compile_settings settings;

    struct translation_unit **units; /* to compile */
    size_t unit_count;
    struct word_list to_link;
    bool has_cxx;
    const char *program; /* one that is built already; then there is nothing else */
};

bool is_excluded(const struct cli_options *options, const char *path);

/* Exits, listing them, if there are several. `what` is a plural. */
void require_at_most_one(const struct word_list *paths, const char *what);
