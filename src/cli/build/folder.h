/* Choosing what to build from a folder or a project. docs/projects.md gives the rules. */
#pragma once

#include "cli/build/sources.h"

/* Each exits with a message that says what to do, if there is no one right choice. */
void sources_add_folder(struct build_sources *sources, const char *path);
void sources_add_project(struct build_sources *sources, const char *path);
