#include "cli/sources.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/files.h"
#include "cli/folder.h"
#include "cli/terminal.h"

enum file_kind file_kind_of(const char *path)
{
    static const struct {
        const char *pattern;
        enum file_kind kind;
    } kinds[] = {
        {"*.c", FILE_C},
        {"*.@(cc|cpp|cxx)", FILE_CXX},
        {"*.@(h|hh|hpp|hxx)", FILE_HEADER},
        {"*.@(o|a|so|so.[0-9]*)", FILE_OBJECT},
        {"*.vcxproj", FILE_PROJECT},
    };

    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (fnmatch(kinds[i].pattern, basename(path), FNM_EXTMATCH | FNM_CASEFOLD) == 0)
            return kinds[i].kind;
    }
    return FILE_OTHER;
}

/* A pattern may match any run of whole components: a name, a folder or the full path. */
static bool matches(const char *pattern, const char *path)
{
    for (; path; path = strchr(path, '/'), path = path ? path + 1 : NULL) {
        if (fnmatch(pattern, path, FNM_LEADING_DIR) == 0)
            return true;
    }
    return false;
}

bool is_excluded(const struct options *options, const char *path)
{
    for (size_t i = 0; i < options->excluded.count; i++) {
        if (matches(options->excluded.items[i], path))
            return true;
    }
    return false;
}

static void require_file(const char *path)
{
    struct stat status;

    if (stat(path, &status) != 0 || access(path, R_OK) != 0)
        die("%s: %s", path, strerror(errno));
    if (!S_ISREG(status.st_mode))
        die("%s is not a regular file", path);
}

static void add_program(struct sources *sources, const struct options *options, const char *path)
{
    if (access(path, X_OK) != 0)
        die("%s is not C or C++ source, an object, a library or a program", path);
    if (options->files.count > 1)
        die("%s is a built program, so it must be the only file; its arguments go after --", path);
    if (options->compile_flags.count || options->libraries.count || options->library_folders.count)
        die("%s is built already, so -I, -D, -L and -l cannot apply", path);
    sources->program = strchr(path, '/') ? path : text_format("./%s", path);
}

static void add_file(struct sources *sources, const struct options *options, const char *path)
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

void require_at_most_one(const struct words *paths, const char *what)
{
    if (paths->count < 2)
        return;
    complain("there are %zu %s; name one, or leave the others out with --exclude:", paths->count,
             what);
    for (size_t i = 0; i < paths->count; i++)
        print_lines(stderr, "    ", paths->items[i]);
    exit(EXIT_USAGE);
}

static void add_unit(struct sources *sources, const char *path)
{
    struct unit *unit = unit_scan(path, file_kind_of(path) == FILE_CXX, &sources->search);

    for (size_t i = 0; i < sources->unit_count; i++) {
        if (sources->units[i]->source == unit->source)
            return;
    }
    sources->units = reallocate(sources->units, (sources->unit_count + 1) * sizeof *sources->units);
    sources->units[sources->unit_count++] = unit;
}

static bool is_included_by_another(const struct sources *sources, const struct unit *unit)
{
    for (size_t i = 0; i < sources->unit_count; i++) {
        for (const struct unit_file *file = sources->units[i]->files->next; file;
             file = file->next) {
            if (file->text == unit->source)
                return true;
        }
    }
    return false;
}

static bool named_source_defines(const struct sources *sources, const char *function)
{
    for (size_t i = 0; i < sources->named.count; i++) {
        if (defines_function(source_text_of(sources->named.items[i]), function))
            return true;
    }
    return false;
}

/* A source that was only found gives way to one that includes it, and to a test that is named. */
static void add_units(struct sources *sources)
{
    for (size_t i = 0; i < sources->named.count; i++)
        add_unit(sources, sources->named.items[i]);

    size_t kept = sources->unit_count;
    bool has_main = named_source_defines(sources, "main");
    for (size_t i = 0; i < sources->found.count; i++)
        add_unit(sources, sources->found.items[i]);
    for (size_t i = kept; i < sources->unit_count; i++) {
        struct unit *unit = sources->units[i];

        if (!is_included_by_another(sources, unit) &&
            !(has_main && defines_function(unit->source, "main")))
            sources->units[kept++] = unit;
    }
    sources->unit_count = kept;
}

static void require_one_definition(const struct sources *sources, const char *function)
{
    struct words definers = {0};

    for (size_t i = 0; i < sources->unit_count; i++) {
        if (defines_function(sources->units[i]->source, function))
            words_add(&definers, sources->units[i]->path);
    }
    require_at_most_one(&definers, text_format("sources that define %s", function));
    words_free(&definers);
}

void sources_gather(struct sources *sources, const struct options *options)
{
    *sources = (struct sources){0};
    for (size_t i = 0; i < options->compile_flags.count; i++) {
        if (starts_with(options->compile_flags.items[i], "-I"))
            words_add(&sources->search.first, options->compile_flags.items[i] + 2);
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
