#include "cli/build/compiler.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/support/installation.h"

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
    char *real_path = realpath(compiler_path(), NULL);
    bool is_clang = strstr(basename(compiler_path()), "clang") ||
                    (real_path && strstr(basename(real_path), "clang"));

    free(real_path);
    return is_clang;
}

/* These are about what Microsoft's compiler takes in silence. */
static void add_warning_exceptions(struct word_list *command)
{
    /* Pool tags are multi-character constants, and the kernel's formats are not printf's. */
    WORDS_ADD(command, "-Wno-multichar", "-Wno-format", "-Wno-unknown-pragmas", "-Wno-pragmas");
    WORDS_ADD(command, "-Wno-endif-labels", "-Wno-attributes");
    if (!compiler_is_clang())
        return;
    WORDS_ADD(command, "-Wno-microsoft", "-Wno-invalid-token-paste", "-Wno-pragma-pack");
    WORDS_ADD(command, "-Wno-invalid-source-encoding", "-Wno-incompatible-ms-struct");
    /* Open-ended structures end in ANYSIZE_ARRAY. A real overrun is found when it happens. */
    WORDS_ADD(command, "-Wno-array-bounds", "-Wno-gnu-variable-sized-type-not-at-end");
}

void add_dialect_flags(struct word_list *command)
{
    WORDS_ADD(command, "-isystem", header_folder());
    /* Findings get their stacks from frame pointers, and their lines from debug information. */
    WORDS_ADD(command, "-g", "-fno-omit-frame-pointer");
    WORDS_ADD(command, "-fshort-wchar", "-fms-extensions", "-fno-strict-aliasing", "-fwrapv");
    WORDS_ADD(command, "-mms-bitfields", "-include", "wdk/dialect.h");
    add_warning_exceptions(command);
}

void add_language_flags(struct word_list *command, bool is_cxx, bool is_driver)
{
    /* A bare `inline` then defines the function, as it does on Windows. */
    if (!is_cxx)
        words_add(command, "-fgnu89-inline");
    if (!is_driver)
        return;
    /* Without built-in functions, a driver's own `logf` is not taken for the C library's. */
    WORDS_ADD(command, "-DPINION_DRIVER_SOURCE", "-fno-builtin");
    if (is_cxx)
        WORDS_ADD(command, "-Wno-write-strings", "-Wno-narrowing", "-fsized-deallocation");
    else
        WORDS_ADD(command, "-Wno-pointer-sign", "-Wno-error=implicit-function-declaration",
                  "-Wno-error=incompatible-pointer-types", "-Wno-error=int-conversion");
    if (compiler_is_clang()) {
        /* The first flag takes away two macros that the C library's headers need. */
        WORDS_ADD(command, "-fms-compatibility", "-fgnuc-version=4.2.1", "-D__STDC__=1");
        WORDS_ADD(command, "-fms-compatibility-version=19.30", "-Wno-switch");
    }
    if (is_cxx && compiler_is_clang())
        WORDS_ADD(command, "-fdelayed-template-parsing", "-Wno-implicit-exception-spec-mismatch");
    else if (is_cxx)
        WORDS_ADD(command, "-fpermissive", "-fcheck-new");
}

void add_sanitizer_exceptions(struct word_list *command)
{
    /* Drivers add offsets to a null StartVa, and copy zero bytes from a null buffer. */
    words_add(command,
              "-fno-sanitize=alignment,shift-base,null,pointer-overflow,nonnull-attribute");
    /* Drivers in C++ keep flags in enumerations, and cast objects and callbacks freely. */
    words_add(command, "-fno-sanitize=enum,vptr");
    if (compiler_is_clang())
        words_add(command, "-fno-sanitize=function");
}

void add_library_folder(struct word_list *command, const char *folder)
{
    /* -Wl would split the path at its commas. */
    WORDS_ADD(command, "-L", folder, "-Xlinker", "-rpath", "-Xlinker", folder);
}

void add_link_flags(struct word_list *command)
{
    add_library_folder(command, library_folder());
    WORDS_ADD(command, "-lpinion_main", "-lpinion", "-pthread");
}
