/* Which of a project's configurations is built, and the macros that the WDK defines for it. */
#pragma once

#include "cli/project/project.h"

/* Evaluates the project, and sets its `build`, `configuration` and `configurations`. */
void configuration_choose(struct msbuild_project *project, const char *wanted,
                          const char *solution_folder);

/* Each as NAME or NAME=VALUE. */
struct word_list configuration_macros(const struct msbuild_project *project);
