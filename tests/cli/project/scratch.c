#include "scratch.h"

#include <ftw.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/support/files.h"

static char *folder;

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static void remove_folder(void)
{
    nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

const char *scratch_file(const char *name, const char *text)
{
    if (!folder) {
        const char *parent = getenv("TMPDIR");

        folder = text_format("%s/pinion-test-XXXXXX", parent ? parent : "/tmp");
        if (!mkdtemp(folder) || chdir(folder) != 0)
            die("cannot make %s", folder);
        atexit(remove_folder);
    }
    file_write(name, text);
    return name;
}
