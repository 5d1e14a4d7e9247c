/*
 * Paths as a project sees them. This machine's files are its drive Z, so that a path from the root
 * of some other drive, which is what an empty property leaves, names nothing here.
 */
#pragma once

#include "cli/project/arena.h"

/* The drive of Visual Studio and the WDK, whose part Pinion plays. */
#define KITS_DRIVE "K:"

enum {
    MAX_FILES_SEARCHED = 200000
};

/* The full Windows path of one of this machine's files or folders. */
char *path_from_host(const char *path);

/* `path` from `folder`, which is full, with only backslashes and with no `.` or `..`. */
char *path_full(const char *folder, const char *path);

/* What a full path names here, in any case; or NULL. */
char *path_to_host(const char *full);

/* The way from one full path, a folder's, to another. */
char *path_relative(const char *folder, const char *full);

/* The path of a file here as a report gives it: from the current folder, if `like` is relative. */
const char *path_shown(const char *host, const char *like);

/* The parts of any path. The folder has no backslash at its end, and the extension has its dot. */
const char *path_name(const char *path);
char *path_folder(const char *path);
char *path_stem(const char *path);
const char *path_extension(const char *path);

bool path_is_rooted(const char *path);
bool path_is_in_kits(const char *path);
bool path_has_wildcard(const char *path);

/* The folder that a pattern's wildcards start in. */
char *path_fixed_part(const char *pattern);

/* Both are full. The wildcards are `?`, `*`, and `**` for any number of folders. */
bool path_matches(const char *pattern, const char *full);

/* Adds the full paths of the files that match. False after MAX_FILES_SEARCHED. */
bool path_expand(const char *pattern, struct word_list *found);

/* The nearest folder, from `folder` up, that has a file or folder of this name; or NULL. */
const char *path_folder_above(const char *folder, const char *name);
