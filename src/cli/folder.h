/* Choosing what to build from a folder or a project. docs/dialect.md gives the rules. */
#pragma once

#include "cli/sources.h"

/* Each exits with a message that says what to do, if there is no one right choice. */
void sources_add_folder(struct sources *sources, const struct options *options, const char *path);
void sources_add_project(struct sources *sources, const struct options *options, const char *path);
