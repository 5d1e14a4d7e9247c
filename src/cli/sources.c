#include "cli/sources.h"

#include <errno.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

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
    };

    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (fnmatch(kinds[i].pattern, basename(path), FNM_EXTMATCH) == 0)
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

static bool is_excluded(const struct options *options, const char *path)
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
    if (S_ISDIR(status.st_mode))
        die("%s is a folder: name the source files in it", path);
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
        words_add(&sources->to_compile, path);
    else if (kind == FILE_OBJECT)
        words_add(&sources->to_link, path);
    else if (kind == FILE_OTHER)
        add_program(sources, options, path);
    sources->has_cxx |= kind == FILE_CXX;
}

void sources_gather(struct sources *sources, const struct options *options)
{
    *sources = (struct sources){0};
    for (size_t i = 0; i < options->files.count; i++) {
        if (!is_excluded(options, options->files.items[i]))
            add_file(sources, options, options->files.items[i]);
    }
    if (!sources->program && !sources->to_compile.count && !sources->to_link.count)
        die("nothing to build: each file is a header, or is excluded");
}
