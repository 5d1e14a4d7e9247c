#include "cli/build/gather.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/build/folder.h"
#include "cli/support/files.h"

static void require_file(const char *path)
{
    struct stat status;

    if (stat(path, &status) != 0 || access(path, R_OK) != 0)
        die("%s: %s", path, strerror(errno));
    if (!S_ISREG(status.st_mode))
        die("%s is not a regular file", path);
}

static void add_program(struct build_sources *sources, const struct cli_options *options,
                        const char *path)
{
    if (access(path, X_OK) != 0)
        die("%s is not C or C++ source, an object, a library or a program", path);
    if (options->files.count > 1)
        die("%s is a built program, so it must be the only file; its arguments go after --", path);
    if (options->compile_flags.count || options->libraries.count || options->library_folders.count)
        die("%s is built already, so -I, -D, -L and -l cannot apply", path);
    sources->program = strchr(path, '/') ? path : text_format("./%s", path);
}

static void add_file(struct build_sources *sources, const struct cli_options *options,
                     const char *path)
{
    enum file_kind kind = file_kind_of(path);

    require_file(path);
    /* To a compiler, @FILE is a file of options. */
    if (path[0] == '@')
        path = text_format("./%s", path);
    if (kind == FILE_C || kind == FILE_CXX)
        words_add(&sources->named, path);
    else if (kind == FILE_OBJECT)
        words_add(&sources->to_link, path);
    else if (kind == FILE_PROJECT)
        sources_add_project(sources, options, path);
    else if (kind == FILE_OTHER)
        add_program(sources, options, path);
}

static void add_unit(struct build_sources *sources, const char *path)
{
    struct translation_unit *unit =
        unit_scan(path, file_kind_of(path) == FILE_CXX, &sources->search, &sources->settings);

    for (size_t i = 0; i < sources->unit_count; i++) {
        if (sources->units[i]->source == unit->source)
            return;
    }
    sources->units = reallocate(sources->units, (sources->unit_count + 1) * sizeof *sources->units);
    sources->units[sources->unit_count++] = unit;
}

static bool is_included_by_another(const struct build_sources *sources,
                                   const struct translation_unit *unit)
{
    for (size_t i = 0; i < sources->unit_count; i++) {
        if (unit_includes(sources->units[i], unit->source))
            return true;
    }
    return false;
}

static bool named_source_defines(const struct build_sources *sources, const char *function)
{
    for (size_t i = 0; i < sources->named.count; i++) {
        if (defines_function(source_text_of(sources->named.items[i]), function))
            return true;
    }
    return false;
}

/* A source that was only found gives way to one that includes it, and to a test that is named. */
static void add_units(struct build_sources *sources)
{
    for (size_t i = 0; i < sources->named.count; i++)
        add_unit(sources, sources->named.items[i]);

    size_t kept = sources->unit_count;
    bool has_main = named_source_defines(sources, "main");
    for (size_t i = 0; i < sources->found.count; i++)
        add_unit(sources, sources->found.items[i]);
    for (size_t i = kept; i < sources->unit_count; i++) {
        struct translation_unit *unit = sources->units[i];

        if (!is_included_by_another(sources, unit) &&
            !(has_main && defines_function(unit->source, "main")))
            sources->units[kept++] = unit;
    }
    sources->unit_count = kept;
}

static void require_one_definition(const struct build_sources *sources, const char *function)
{
    struct word_list definers = {0};

    for (size_t i = 0; i < sources->unit_count; i++) {
        if (defines_function(sources->units[i]->source, function))
            words_add(&definers, sources->units[i]->path);
    }
    require_at_most_one(&definers, text_format("sources that define %s", function));
    words_free(&definers);
}

void sources_gather(struct build_sources *sources, const struct cli_options *options)
{
    *sources = (struct build_sources){0};
    for (size_t i = 0; i < options->compile_flags.count; i++) {
        if (starts_with(options->compile_flags.items[i], "-I"))
            words_add(&sources->search.first, options->compile_flags.items[i] + 2);
        else
            words_add(&sources->settings.flags, options->compile_flags.items[i]);
    }
    for (size_t i = 0; i < options->files.count; i++) {
        const char *path = options->files.items[i];

        if (is_excluded(options, path))
            continue;
        if (is_folder(path))
            sources_add_folder(sources, options, path);
        else
            add_file(sources, options, path);
    }
    add_units(sources);
    if (!sources->program && !sources->unit_count && !sources->to_link.count)
        die("nothing to build: each file is a header, or is excluded");
    /* Sources that the user chose may well have these under conditionals. */
    if (sources->found.count) {
        require_one_definition(sources, "DriverEntry");
        require_one_definition(sources, "main");
    }
    for (size_t i = 0; i < sources->unit_count; i++)
        sources->has_cxx |= sources->units[i]->is_cxx;
}
