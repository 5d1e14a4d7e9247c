/*
 * The file that a copy makes. It ends up as `cp` would leave it, but the bytes gather in a private
 * file first, so a copy that fails leaves no part of one. A process has one target at a time.
 */
#pragma once

#include <limits.h>
#include <stdio.h>
#include <sys/types.h>

struct target {
    FILE *file;          /* takes the bytes */
    int old;             /* the regular file that was there, open for writing; or -1 */
    char path[PATH_MAX]; /* past any symbolic links */
};

/* These give NULL, or the cause of a failure. Close the target in either case. */
const char *target_open(struct target *target, const char *path);

/* Puts the bytes in place. A new file gets `mode`, less the umask. */
const char *target_commit(struct target *target, mode_t mode);
void target_close(struct target *target);
