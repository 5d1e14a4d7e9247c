#include "cli/support/installation.h"

#include <dlfcn.h>
#include <errno.h>
#include <libgen.h>
#include <pinion.h>
#include <stdlib.h>
#include <string.h>

#include "cli/support/files.h"

static char *resolve(const char *path)
{
    char *found = realpath(path, NULL);

    if (!found)
        die("Pinion is not installed whole: %s: %s", path, strerror(errno));
    return found;
}

const char *header_folder(void)
{
    static const char *folder;

    if (!folder) {
        char *command = resolve("/proc/self/exe");
        char *expected = text_format("%s/include/pinion", dirname(dirname(command)));

        folder = resolve(expected);
        free(expected);
        free(command);
    }
    return folder;
}

/* The folder's name varies with the distribution, but the loader has already found it. */
const char *library_folder(void)
{
    static const char *folder;
    Dl_info library;

    if (!folder) {
        if (!dladdr((void *)pinion_boot, &library))
            die("cannot tell where libpinion was loaded from");
        folder = dirname(resolve(library.dli_fname));
    }
    return folder;
}

const char *cache_folder(void)
{
    static const char *folder;
    const char *cache = getenv("XDG_CACHE_HOME");
    const char *home = getenv("HOME");

    if (!folder)
        folder = cache && *cache ? path_join(cache, "pinion")
                                 : path_join(home && *home ? home : ".", ".cache/pinion");
    return folder;
}
