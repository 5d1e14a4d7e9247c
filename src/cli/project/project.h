/* Visual Studio projects (.vcxproj), as they build for x64. docs/projects.md gives the rules. */
#pragma once

#include "cli/project/compile_settings.h"
#include "cli/project/msbuild/msbuild.h"

struct project_source {
    const char *path; /* as this machine spells it */
    bool is_cxx;
    struct compile_settings settings;
    struct project_source *prev, *next;
};

struct msbuild_project {
    const char *path;
    const char *problem;   /* why it could not be read, or NULL; then nothing below is set */
    struct msbuild *build; /* with the warnings, and what was skipped */
    struct word_list configurations;
    const char *configuration;
    const char *target_name;
    bool is_library;
    bool is_for_user_mode; /* an application or a DLL */
    struct project_source *sources;
    struct msbuild_project *next;
};

/*
 * In `configuration` if the project has that one, and otherwise in its default one. The project is
 * in the arena.
 */
struct msbuild_project *project_evaluate(const char *path, const char *configuration);

/* The same, but each project is evaluated once for each configuration that is asked for. */
struct msbuild_project *project_read(const char *path, const char *configuration);

/* The settings from a project that lists the source: one read before, or one in its folder. */
const struct compile_settings *project_settings_of(const char *source);

/* The file or folder that a value names from the project's folder, as reports give it; or NULL. */
const char *project_path(const struct msbuild_project *project, const char *value);

/*
 * The parts of a list in an item's metadata, without their escapes. One that could not be evaluated
 * is left out, with a warning.
 */
struct word_list project_list(const struct msbuild_project *project,
                              const struct msbuild_item *item, const char *name);

bool project_item_is_built(const struct msbuild_project *project, const struct msbuild_item *item);

/* Each puts the project's path before the message. Only --verbose shows what is skipped. */
void project_warn(const struct msbuild_project *project, const char *message);
void project_skip(const struct msbuild_project *project, const char *message);
