#include "cli/build/sources.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "cli/support/terminal.h"

/* A pattern may match any run of whole components: a name, a folder or the full path. */
static bool matches(const char *pattern, const char *path)
{
    for (; path; path = strchr(path, '/'), path = path ? path + 1 : NULL) {
        if (fnmatch(pattern, path, FNM_LEADING_DIR) == 0)
            return true;
    }
    return false;
}

bool is_excluded(const struct cli_options *options, const char *path)
{
    for (size_t i = 0; i < options->excluded.count; i++) {
        if (matches(options->excluded.items[i], path))
            return true;
    }
    return false;
}

void require_at_most_one(const struct word_list *paths, const char *what)
{
    if (paths->count < 2)
        return;
    complain("there are %zu %s; name one, or leave the others out with --exclude:", paths->count,
             what);
    for (size_t i = 0; i < paths->count; i++)
        print_lines(stderr, "    ", paths->items[i]);
    exit(EXIT_USAGE);
}
