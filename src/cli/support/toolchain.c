#include "cli/support/toolchain.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

char *find_program(const char *name)
{
    if (strchr(name, '/'))
        return access(name, X_OK) == 0 ? text_copy(name) : NULL;

    const char *variable = getenv("PATH");
    char *folders = text_copy(variable ? variable : "/usr/bin");
    char *found = NULL;
    for (char *rest = folders; rest && !found;) {
        const char *folder = strsep(&rest, ":");
        char *path = text_format("%s/%s", *folder ? folder : ".", name);

        if (access(path, X_OK) == 0)
            found = path;
        else
            free(path);
    }
    free(folders);
    return found;
}

static const char *chosen;

/* $CC is of no use here: it may well be `pinion cc`. */
char *compiler_missing(void)
{
    const char *named = getenv(COMPILER_VARIABLE);
    bool is_named = named && *named;

    if (!chosen)
        chosen = find_program(is_named ? named : "clang");
    if (!chosen && !is_named)
        chosen = find_program("gcc");
    if (chosen)
        return NULL;
    if (is_named)
        return text_format("cannot find the compiler '%s', which " COMPILER_VARIABLE " names",
                           named);
    return text_copy("cannot find a compiler: install clang or gcc, or set " COMPILER_VARIABLE);
}

const char *compiler_path(void)
{
    const char *why_none = compiler_missing();

    if (why_none)
        die("%s", why_none);
    return chosen;
}

/* `cc` is usually a link to the one or the other. */
bool compiler_is_clang(void)
{
    static const char *real_path;

    if (!real_path)
        real_path = realpath(compiler_path(), NULL);
    return strstr(basename(compiler_path()), "clang") ||
           (real_path && strstr(basename(real_path), "clang"));
}
