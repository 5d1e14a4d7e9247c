#include "cli/report/report_files.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/report/formats.h"
#include "cli/support/files.h"

static const struct format {
    const char *option;
    void (*write)(FILE *to, const struct check_results *results);
} formats[REPORT_FORMATS] = {
    [REPORT_COVERAGE] = {"--coverage", lcov_write},
    [REPORT_JUNIT] = {"--junit", junit_write},
    [REPORT_SARIF] = {"--sarif", sarif_write},
    [REPORT_HTML] = {"--html", html_write},
};

/* The file that `path` names or would name, with no symbolic link on the way. */
static char *destination_of(const char *path)
{
    char *whole = realpath(path, NULL);

    if (whole)
        return whole;

    char *folder = folder_of(path);
    char *real_folder = realpath(folder, NULL);
    whole = real_folder ? path_join(real_folder, basename(path)) : text_copy(path);
    free(real_folder);
    free(folder);
    return whole;
}

static bool is_same_file(const char *one, const char *other)
{
    char *first = destination_of(one);
    char *second = destination_of(other);
    bool is_same = same_text(first, second);

    free(first);
    free(second);
    return is_same;
}

/* A pipe, a device or the command's own output is written to, and never replaced. */
static bool is_stream(const char *path)
{
    struct stat status;

    return stat(path, &status) == 0 &&
           (!S_ISREG(status.st_mode) || is_same_file(path, "/dev/stdout") ||
            is_same_file(path, "/dev/stderr"));
}

/* It lies beside its destination, so that a rename can put it in place. */
static char *draft_for(const char *destination)
{
    char *folder = folder_of(destination);
    char *draft = text_format("%s/.pinion-report-%d", folder, getpid());

    free(folder);
    return draft;
}

/* 0, or the error that writing would meet. */
static int obstacle_to(const char *path)
{
    if (is_folder(path) || !*basename(path))
        return EISDIR;
    if (access(path, W_OK) != 0 && errno != ENOENT)
        return errno;
    if (is_stream(path))
        return 0;

    char *destination = destination_of(path);
    char *draft = draft_for(destination);
    FILE *trial = fopen(draft, "wxe");
    int error = trial ? 0 : errno;
    if (trial) {
        fclose(trial);
        unlink(draft);
    }
    free(draft);
    free(destination);
    return error;
}

/* In `pinion check --html *.c`, the option takes the first source for its value. */
static bool is_input(const char *path, const struct cli_options *options)
{
    static const char *const suffixes[] = {".c",   ".cc", ".cpp", ".cxx", ".h",      ".hpp",
                                           ".ini", ".o",  ".a",   ".so",  ".vcxproj"};
    const char *suffix = strrchr(basename(path), '.');

    for (size_t i = 0; suffix && i < COUNT_OF(suffixes); i++) {
        if (strcasecmp(suffix, suffixes[i]) == 0)
            return true;
    }
    for (size_t i = 0; i < options->files.count; i++) {
        if (is_same_file(path, options->files.items[i]))
            return true;
    }
    return false;
}

void report_files_check(const struct cli_options *options)
{
    for (size_t i = 0; i < REPORT_FORMATS; i++) {
        const char *path = options->reports[i];

        if (!path)
            continue;
        if (is_file(path) && is_input(path, options))
            die("%s would overwrite %s; give it the name of the report", formats[i].option, path);
        for (size_t other = 0; other < i; other++) {
            if (options->reports[other] && !is_stream(path) &&
                is_same_file(path, options->reports[other]))
                die("%s and %s both name %s", formats[other].option, formats[i].option, path);
        }

        int error = obstacle_to(path);
        if (error)
            die("%s: cannot write %s: %s", formats[i].option, path, strerror(error));
    }
}

static bool write_text(const char *path, const char *mode, const char *text)
{
    FILE *file = fopen(path, mode);

    if (!file)
        return false;

    bool written = fputs(text, file) >= 0;
    return fclose(file) == 0 && written;
}

/* 0, or the error. */
static int replace(const char *path, const char *text)
{
    char *destination = destination_of(path);
    char *draft = draft_for(destination);
    struct stat earlier;
    bool replaced = write_text(draft, "wxe", text);

    if (replaced && stat(destination, &earlier) == 0)
        chmod(draft, earlier.st_mode & ACCESSPERMS);
    replaced = replaced && rename(draft, destination) == 0;

    int error = replaced ? 0 : errno;
    if (error)
        unlink(draft);
    free(draft);
    free(destination);
    return error;
}

static int deliver(const char *path, const char *text)
{
    if (is_same_file(path, "/dev/stdout"))
        return fputs(text, stdout) < 0 ? errno : 0;
    if (is_stream(path))
        return write_text(path, "ae", text) ? 0 : errno;
    return replace(path, text);
}

bool report_files_write(const struct check_results *results)
{
    bool all_written = true;

    for (size_t i = 0; i < REPORT_FORMATS; i++) {
        const char *path = results->options->reports[i];
        struct text_stream stream;

        if (!path)
            continue;
        formats[i].write(text_begin(&stream), results);

        char *text = text_end(&stream);
        int error = deliver(path, text);
        if (error)
            complain("%s: cannot write %s: %s", formats[i].option, path, strerror(error));
        all_written &= !error;
        free(text);
    }
    return all_written;
}
