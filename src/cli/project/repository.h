/* The tree of files that a project belongs to. */
#pragma once

#include "cli/project/project.h"

/* The full path of the nearest folder with a solution that lists the project, or of its own. */
const char *solution_folder_of(const char *project_path);

/*
 * The files with one of these extensions anywhere in the project's repository, the nearest to the
 * project first. Without a `.git` above it, the repository is the folder that holds the project's
 * solution and all that the project refers to.
 */
struct word_list repository_files(const struct msbuild_project *project,
                                  const char *const *extensions);

/* How many folders two full paths have in common. */
size_t shared_depth(const char *one, const char *other);
