#include "cli/project/paths.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "cli/support/files.h"

#define HOST_DRIVE "Z:"

static struct word_list parts_of(const char *path)
{
    return arena_split(path, "\\/");
}

static bool has_drive(const char *path)
{
    return isalpha((unsigned char)path[0]) && path[1] == ':';
}

bool path_is_rooted(const char *path)
{
    return has_drive(path) || path[0] == '\\' || path[0] == '/';
}

bool path_is_in_kits(const char *path)
{
    return starts_with(path, KITS_DRIVE);
}

bool path_has_wildcard(const char *path)
{
    return strpbrk(path, "*?");
}

char *path_from_host(const char *path)
{
    const char *real = arena_keep(realpath(path, NULL));

    return path_full(HOST_DRIVE, real ? real : path);
}

char *path_full(const char *folder, const char *path)
{
    const char *start = has_drive(path) ? ""
                        : *path == '/'  ? HOST_DRIVE
                        : *path == '\\' ? "C:"
                                        : folder;
    struct word_list parts = parts_of(arena_format("%s\\%s", start, path));
    size_t kept = 0;

    for (size_t i = 0; i < parts.count; i++) {
        if (same_text(parts.items[i], ".."))
            kept -= kept > 1;
        else if (!same_text(parts.items[i], "."))
            parts.items[kept++] = parts.items[i];
    }
    parts.count = kept;
    return arena_joined(&parts, "\\");
}

char *path_to_host(const char *full)
{
    if (strncasecmp(full, HOST_DRIVE, strlen(HOST_DRIVE)) != 0)
        return NULL;
    return arena_keep(windows_path("/", full + strlen(HOST_DRIVE)));
}

char *path_relative(const char *folder, const char *full)
{
    struct word_list from = parts_of(folder), to = parts_of(full), way = {0};
    size_t shared = 0;

    while (shared < from.count && shared < to.count &&
           same_text(from.items[shared], to.items[shared]))
        shared++;
    for (size_t i = shared; shared && i < from.count; i++)
        arena_add(&way, "..");
    for (size_t i = shared; i < to.count; i++)
        arena_add(&way, to.items[i]);
    if (!way.count)
        arena_add(&way, ".");
    return arena_joined(&way, "\\");
}

const char *path_shown(const char *host, const char *like)
{
    if (*like == '/')
        return host;

    const char *way = path_relative(path_from_host("."), path_full(HOST_DRIVE, host));
    return arena_keep(path_join(".", arena_replaced(way, "\\", "/")));
}

const char *path_name(const char *path)
{
    const char *name = strchr(path, '\0');

    while (name > path && name[-1] != '\\' && name[-1] != '/')
        name--;
    return name;
}

char *path_folder(const char *path)
{
    size_t length = (size_t)(path_name(path) - path);

    return arena_slice(path, length ? length - 1 : 0);
}

const char *path_extension(const char *path)
{
    const char *dot = strrchr(path_name(path), '.');

    return dot ? dot : strchr(path, '\0');
}

char *path_stem(const char *path)
{
    return arena_slice(path_name(path), (size_t)(path_extension(path) - path_name(path)));
}

char *path_fixed_part(const char *pattern)
{
    return path_folder(arena_slice(pattern, strcspn(pattern, "*?")));
}

/* On Windows a bracket is no wildcard, and `*.*` matches a name without a dot too. */
static struct word_list pattern_parts(const char *pattern)
{
    struct word_list parts = parts_of(arena_replaced(pattern, "[", "[[]"));

    for (size_t i = 0; i < parts.count; i++) {
        if (same_text(parts.items[i], "*.*"))
            parts.items[i] = "*";
    }
    return parts;
}

static bool parts_match(const struct word_list *pattern, const struct word_list *path)
{
    size_t wanted = 0, resume_wanted = 0, resume_at = 0;

    for (size_t at = 0; at < path->count;) {
        const char *part = wanted < pattern->count ? pattern->items[wanted] : NULL;

        if (part && same_text(part, "**")) {
            resume_wanted = ++wanted;
            resume_at = at;
        } else if (part && fnmatch(part, path->items[at], FNM_CASEFOLD) == 0) {
            wanted++;
            at++;
        } else if (resume_wanted) {
            wanted = resume_wanted;
            at = ++resume_at;
        } else {
            return false;
        }
    }
    return wanted == pattern->count;
}

bool path_matches(const char *pattern, const char *full)
{
    struct word_list wanted = pattern_parts(pattern), parts = parts_of(full);

    return parts_match(&wanted, &parts);
}

/* A link to a folder could lead in a circle. */
static bool is_plain_folder(const char *path)
{
    struct stat status;

    return lstat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool path_expand(const char *pattern, struct word_list *found)
{
    struct word_list wanted = pattern_parts(pattern), folders = {0};
    const char *top = path_to_host(path_fixed_part(pattern));
    bool is_deep = strstr(pattern, "**");
    size_t searched = 0;

    if (top)
        arena_add(&folders, top);
    for (size_t next = 0; next < folders.count && searched <= MAX_FILES_SEARCHED; next++) {
        struct word_list entries = folder_entries(folders.items[next]);

        searched += entries.count;
        for (size_t i = 0; i < entries.count; i++) {
            const char *host = arena_keep((char *)entries.items[i]);
            struct word_list parts = parts_of(arena_format(HOST_DRIVE "%s", host));

            if (parts_match(&wanted, &parts) && is_file(host))
                arena_add(found, arena_joined(&parts, "\\"));
            else if (is_deep ? is_plain_folder(host) : parts.count < wanted.count)
                arena_add(&folders, host);
        }
        words_free(&entries);
    }
    return searched <= MAX_FILES_SEARCHED;
}

const char *path_folder_above(const char *folder, const char *name)
{
    for (; *folder; folder = path_folder(folder)) {
        if (path_to_host(path_full(folder, name)))
            return folder;
    }
    return NULL;
}
