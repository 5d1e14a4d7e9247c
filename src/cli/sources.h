/* From the files, folders and projects on the command line to what must be built. */
#pragma once

#include "cli/options.h"
#include "cli/unit.h"

enum file_kind {
    FILE_C,
    FILE_CXX,
    FILE_HEADER,
    FILE_OBJECT, /* or a library */
    FILE_PROJECT,
    FILE_OTHER
};

enum file_kind file_kind_of(const char *path);

struct sources {
    struct words named; /* on the command line */
    struct words found; /* in a folder or a project */
    struct search_path search;
    struct words definitions;
    struct words forced_includes;

    struct unit **units; /* to compile */
    size_t unit_count;
    struct words to_link;
    bool has_cxx;
    const char *program; /* one that is built already; then there is nothing else */
};

/* Exits with one message for a file that is missing or of no use. */
void sources_gather(struct sources *sources, const struct options *options);

bool is_excluded(const struct options *options, const char *path);

/* Exits, listing them, if there are several. `what` is a plural. */
void require_at_most_one(const struct words *paths, const char *what);
