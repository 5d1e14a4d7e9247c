/* Visual Studio projects (.vcxproj), as they build for Debug on x64. Imports are not followed. */
#pragma once

#include "cli/support/base.h"

struct msbuild_project {
    const char *path;
    const char *problem; /* why it could not be read, or NULL */
    bool is_library;
    /* Paths are as this machine spells them. A header or folder that is not there is left out. */
    struct word_list sources;
    struct word_list lost_sources; /* as the project spells them */
    struct word_list include_folders;
    struct word_list forced_includes;
    struct word_list definitions;
    struct word_list trace_functions;
    struct word_list trace_headers;
};

struct msbuild_project *project_read(const char *path);

bool project_lists(const struct msbuild_project *project, const char *source);

/* A project that lists the source: one read before, or else one in its folder. NULL if none. */
const struct msbuild_project *project_listing(const char *source);
