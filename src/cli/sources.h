/* Sorting the files on the command line. */
#pragma once

#include "cli/options.h"

enum file_kind {
    FILE_C,
    FILE_CXX,
    FILE_HEADER,
    FILE_OBJECT, /* or a library */
    FILE_OTHER
};

enum file_kind file_kind_of(const char *path);

struct sources {
    struct words to_compile;
    struct words to_link;
    bool has_cxx;
    const char *program; /* one that is built already; then there is nothing else */
};

/* Exits with one message for a file that is missing or of no use. */
void sources_gather(struct sources *sources, const struct options *options);
