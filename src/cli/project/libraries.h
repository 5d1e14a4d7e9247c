/* The static libraries that a project references or names, wherever they lie in its repository. */
#pragma once

#include "cli/project/project.h"

struct project_library {
    const struct msbuild_project *project; /* which may have a `problem` */
    struct project_library *prev, *next;
};

/* Those of its libraries too, each once. A library that is not found is named in a warning. */
struct project_library *project_libraries(const struct msbuild_project *project);
