#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "target.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

/* Where the bytes gather, beside the target so that a rename can put them in place; or empty. */
static char partial[PATH_MAX + 32];

/* A signal that comes while an old file is being overwritten takes effect afterwards. */
static volatile sig_atomic_t is_overwriting, deferred_signal;

static void remove_and_stop(int number)
{
    deferred_signal = number;
    if (is_overwriting)
        return;
    unlink(partial);
    signal(number, SIG_DFL);
    raise(number);
}

static void remove_partial_on(int number)
{
    if (signal(number, remove_and_stop) == SIG_IGN)
        signal(number, SIG_IGN);
}

static const char *create_partial(struct target *target)
{
    const char *slash = strrchr(target->path, '/');

    remove_partial_on(SIGHUP);
    remove_partial_on(SIGINT);
    remove_partial_on(SIGTERM);
    snprintf(partial, sizeof partial, "%.*ssancopy-XXXXXX.partial",
             slash ? (int)(slash + 1 - target->path) : 0, target->path);

    int fd = mkstemps(partial, strlen(".partial"));
    if (fd >= 0) {
        target->file = fdopen(fd, "w+b");
    } else {
        *partial = '\0';
        /* A file may be written though its folder may not. */
        target->file = target->old >= 0 ? tmpfile() : NULL;
    }
    return target->file ? NULL : strerror(errno);
}

const char *target_open(struct target *target, const char *path)
{
    int fd = open(path, O_WRONLY | O_NOCTTY | O_CLOEXEC);
    struct stat old;

    *target = (struct target){.old = -1};
    if (fd < 0 && errno != ENOENT)
        return strerror(errno);
    if (fd < 0 && lstat(path, &old) == 0)
        return "not writing through a dangling symbolic link";
    if (fd < 0) {
        snprintf(target->path, sizeof target->path, "%s", path);
        return create_partial(target);
    }
    /* A device or a pipe keeps no bytes that could be lost, so it takes them as they come. */
    if (fstat(fd, &old) == 0 && !S_ISREG(old.st_mode))
        return (target->file = fdopen(fd, "wb")) ? NULL : strerror(errno);
    target->old = fd;
    return realpath(path, target->path) ? create_partial(target) : strerror(errno);
}

/* Gives the new file the old one's owner and mode. False if it would still differ from that. */
static bool can_stand_in(int fresh, int old)
{
    struct stat status;

    return fstat(old, &status) == 0 && status.st_nlink == 1 && flistxattr(old, NULL, 0) <= 0 &&
           flistxattr(fresh, NULL, 0) <= 0 && fchown(fresh, status.st_uid, status.st_gid) == 0 &&
           fchmod(fresh, status.st_mode & 0777) == 0;
}

/* The room is taken first, so that a full disk leaves the old bytes as they are. */
static bool overwrite(int old, int fresh)
{
    off_t size = lseek(fresh, 0, SEEK_END);
    off_t done = 0;

    if (size && fallocate(old, FALLOC_FL_KEEP_SIZE, 0, size) != 0 && errno != EOPNOTSUPP)
        return false;
    is_overwriting = true;
    while (done < size && sendfile(old, fresh, &done, (size_t)(size - done)) > 0)
        continue;

    bool is_whole = done == size && ftruncate(old, size) == 0 && fsync(old) == 0;
    is_overwriting = false;
    if (deferred_signal)
        remove_and_stop(deferred_signal);
    return is_whole;
}

static bool put_in_place(const struct target *target, mode_t mode)
{
    int fd = fileno(target->file);
    mode_t mask = umask(0777);

    umask(mask);
    if (target->old >= 0 && !(*partial && can_stand_in(fd, target->old)))
        return overwrite(target->old, fd);
    if (target->old < 0)
        fchmod(fd, mode & 0777 & ~mask); /* some file systems have no modes */
    return fsync(fd) == 0 && rename(partial, target->path) == 0;
}

const char *target_commit(struct target *target, mode_t mode)
{
    bool is_regular = *target->path;

    return fflush(target->file) == 0 && (!is_regular || put_in_place(target, mode))
               ? NULL
               : strerror(errno);
}

void target_close(struct target *target)
{
    if (*partial)
        unlink(partial);
    *partial = '\0';
    if (target->file)
        fclose(target->file);
    if (target->old >= 0)
        close(target->old);
}
