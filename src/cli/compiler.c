#include "cli/compiler.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/installation.h"

static char *find_program(const char *name)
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

/* $CC is of no use here: it may well be `pinion cc`. */
static const char *choose_compiler(void)
{
    const char *named = getenv(COMPILER_VARIABLE);
    const char *path;

    if (named && *named) {
        path = find_program(named);
        if (!path)
            die("cannot find the compiler '%s', which " COMPILER_VARIABLE " names", named);
        return path;
    }
    path = find_program("clang");
    if (!path)
        path = find_program("gcc");
    if (!path)
        die("cannot find a compiler: install clang or gcc, or set " COMPILER_VARIABLE);
    return path;
}

const char *compiler_path(void)
{
    static const char *path;

    if (!path)
        path = choose_compiler();
    return path;
}

void add_dialect_flags(struct words *command)
{
    WORDS_ADD(command, "-isystem", header_folder());
    /* Findings get their stacks from frame pointers, and their lines from debug information. */
    WORDS_ADD(command, "-g", "-fno-omit-frame-pointer");
    WORDS_ADD(command, "-fshort-wchar", "-fms-extensions", "-fno-strict-aliasing", "-fwrapv");
    /* Pool tags are multi-character constants, and the kernel's formats are not printf's. */
    WORDS_ADD(command, "-Wno-multichar", "-Wno-format");
}

void add_sanitizer_exceptions(struct words *command)
{
    /* Drivers add offsets to a null StartVa, and copy zero bytes from a null buffer. */
    words_add(command,
              "-fno-sanitize=alignment,shift-base,null,pointer-overflow,nonnull-attribute");
}

void add_library_folder(struct words *command, const char *folder)
{
    /* -Wl would split the path at its commas. */
    WORDS_ADD(command, "-L", folder, "-Xlinker", "-rpath", "-Xlinker", folder);
}

void add_link_flags(struct words *command)
{
    add_library_folder(command, library_folder());
    WORDS_ADD(command, "-lpinion", "-pthread");
}
