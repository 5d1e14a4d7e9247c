/* Visual Studio projects (.vcxproj), as they build for Debug on x64. Imports are not followed. */
#pragma once

#include "cli/base.h"

struct project {
    const char *path;
    const char *problem; /* why it could not be read, or NULL */
    bool is_library;
    /* Paths are as this machine spells them. A header or folder that is not there is left out. */
    struct words sources;
    struct words lost_sources; /* as the project spells them */
    struct words include_folders;
    struct words forced_includes;
    struct words definitions;
    struct words trace_functions;
    struct words trace_headers;
};

struct project *project_read(const char *path);

bool project_lists(const struct project *project, const char *source);

/* A project that lists the source: one read before, or else one in its folder. NULL if none. */
const struct project *project_listing(const char *source);
