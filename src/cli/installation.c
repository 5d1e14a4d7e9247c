#include "cli/installation.h"

#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>

#include "cli/base.h"

static char *find_under_prefix(const char *folder)
{
    char *command = realpath("/proc/self/exe", NULL);

    if (!command)
        die("cannot find the command's own folder: /proc/self/exe: %s", strerror(errno));

    char *expected = text_format("%s/%s", dirname(dirname(command)), folder);
    char *found = realpath(expected, NULL);
    if (!found)
        die("Pinion is not installed whole: %s: %s", expected, strerror(errno));
    free(expected);
    free(command);
    return found;
}

const char *header_folder(void)
{
    static const char *folder;

    if (!folder)
        folder = find_under_prefix("include/pinion");
    return folder;
}

const char *library_folder(void)
{
    static const char *folder;

    if (!folder)
        folder = find_under_prefix("lib");
    return folder;
}
