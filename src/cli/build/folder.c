#include "cli/build/folder.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "cli/project/project.h"
#include "cli/support/files.h"

struct contents {
    struct word_list sources;
    struct word_list projects;
    struct word_list header_folders;
};

static bool is_link(const char *path)
{
    struct stat status;

    return lstat(path, &status) == 0 && S_ISLNK(status.st_mode);
}

/* CMake leaves sources of its own in a build tree. */
static bool is_worth_entering(const char *folder)
{
    return !is_link(folder) && !same_text(basename(folder), "CMakeFiles");
}

static struct contents contents_of(const char *top, const struct cli_options *options)
{
    struct contents contents = {0};
    struct word_list folders = {0};

    words_add(&folders, top);
    for (size_t next = 0; next < folders.count; next++) {
        struct word_list entries = folder_entries(folders.items[next]);
        bool has_headers = false;

        for (size_t i = 0; i < entries.count; i++) {
            const char *path = entries.items[i];
            enum file_kind kind = is_file(path) ? file_kind_of(path) : FILE_OTHER;

            if (is_excluded(options, path))
                continue;
            if (is_folder(path) && is_worth_entering(path))
                words_add(&folders, path);
            else if (kind == FILE_C || kind == FILE_CXX)
                words_add(&contents.sources, path);
            else if (kind == FILE_PROJECT)
                words_add(&contents.projects, path);
            has_headers |= kind == FILE_HEADER;
        }
        if (has_headers)
            words_add(&contents.header_folders, folders.items[next]);
        words_free(&entries);
    }
    words_free(&folders);
    return contents;
}

static struct msbuild_project *read_or_die(const char *path)
{
    struct msbuild_project *project = project_read(path);

    if (project->problem)
        die("%s", project->problem);
    return project;
}

static bool builds_a_driver(const struct msbuild_project *project)
{
    for (size_t i = 0; i < project->sources.count && !project->is_library; i++) {
        const struct source_text *source = source_text_of(project->sources.items[i]);

        if (source && defines_function(source, "DriverEntry"))
            return true;
    }
    return false;
}

static void add_project(struct build_sources *sources, const struct cli_options *options,
                        const struct msbuild_project *project)
{
    for (size_t i = 0; i < project->lost_sources.count; i++)
        complain("%s lists %s, which is not there", project->path, project->lost_sources.items[i]);
    for (size_t i = 0; i < project->sources.count; i++) {
        if (!is_excluded(options, project->sources.items[i]))
            words_add(&sources->found, project->sources.items[i]);
    }
    words_add_list(&sources->search.first, project->include_folders.items);
    words_add_list(&sources->settings.forced_includes, project->forced_includes.items);
    for (size_t i = 0; i < project->definitions.count; i++)
        words_add(&sources->settings.flags, text_format("-D%s", project->definitions.items[i]));
}

void sources_add_project(struct build_sources *sources, const struct cli_options *options,
                         const char *path)
{
    const struct msbuild_project *project = read_or_die(path);
    struct contents around = contents_of(folder_of(path), options);

    add_project(sources, options, project);
    words_add_list(&sources->search.last, around.header_folders.items);
}

static struct translation_unit *scan(const struct build_sources *sources, const char *path)
{
    return unit_scan(path, file_kind_of(path) == FILE_CXX, &sources->search, &sources->settings);
}

static bool is_kernel_library(const struct build_sources *sources,
                              const struct msbuild_project *project)
{
    for (size_t i = 0; i < project->sources.count && project->is_library; i++) {
        if (scan(sources, project->sources.items[i])->is_driver)
            return true;
    }
    return false;
}

/* Takes the driver's project with the libraries beside it. */
static void add_projects(struct build_sources *sources, const struct cli_options *options,
                         const struct word_list *paths)
{
    struct word_list drivers = {0};

    for (size_t i = 0; i < paths->count; i++) {
        const struct msbuild_project *project = read_or_die(paths->items[i]);

        if (builds_a_driver(project))
            words_add(&drivers, project->path);
        if (builds_a_driver(project) || is_kernel_library(sources, project))
            add_project(sources, options, project);
    }
    require_at_most_one(&drivers, "projects that build a driver");
    words_free(&drivers);
}

void sources_add_folder(struct build_sources *sources, const struct cli_options *options,
                        const char *path)
{
    struct contents contents = contents_of(path, options);
    size_t count_before = sources->found.count;

    words_add_list(&sources->search.last, contents.header_folders.items);
    add_projects(sources, options, &contents.projects);

    bool has_project = sources->found.count > count_before;
    for (size_t i = 0; i < contents.sources.count; i++) {
        const struct translation_unit *unit = scan(sources, contents.sources.items[i]);

        if (has_project ? unit->is_test : !unit->is_application)
            words_add(&sources->found, unit->path);
    }
    if (sources->found.count == count_before)
        die("%s holds no C or C++ source of a driver or a test", path);
}
