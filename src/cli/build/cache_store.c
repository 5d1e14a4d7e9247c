#include "cli/build/cache_store.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "cli/support/files.h"

struct stored_entry {
    const char *path;
    struct stat status;
};

/* Each file ends with a checksum, since a host that loses power may keep only part of it. */
char *cache_store_get(const char *path, size_t *length)
{
    char *bytes = file_read(path, length);
    XXH64_hash_t sum;

    if (bytes && *length >= sizeof sum) {
        *length -= sizeof sum;
        memcpy(&sum, bytes + *length, sizeof sum);
        if (sum == XXH3_64bits(bytes, *length)) {
            utimensat(AT_FDCWD, path, NULL, 0);
            return bytes;
        }
    }
    free(bytes);
    return NULL;
}

void cache_store_put(const char *path, const char *bytes, size_t length)
{
    XXH64_hash_t sum = XXH3_64bits(bytes, length);
    char *whole = reallocate(NULL, length + sizeof sum);

    memcpy(mempcpy(whole, bytes, length), &sum, sizeof sum);
    file_try_write(path, whole, length + sizeof sum);
    free(whole);
}

static int by_latest_use(const void *one, const void *other)
{
    const struct timespec *a = &((const struct stored_entry *)one)->status.st_mtim;
    const struct timespec *b = &((const struct stored_entry *)other)->status.st_mtim;

    if (a->tv_sec != b->tv_sec)
        return a->tv_sec < b->tv_sec ? 1 : -1;
    return (a->tv_nsec < b->tv_nsec) - (a->tv_nsec > b->tv_nsec);
}

void cache_store_trim(const char *folder, size_t limit)
{
    struct word_list paths = folder_entries(folder);
    struct stored_entry *entries = allocate((paths.count + 1) * sizeof *entries);
    size_t total = 0;

    for (size_t i = 0; i < paths.count; i++) {
        entries[i].path = paths.items[i];
        lstat(paths.items[i], &entries[i].status);
    }
    qsort(entries, paths.count, sizeof *entries, by_latest_use);
    for (size_t i = 0; i < paths.count; i++) {
        total += (size_t)entries[i].status.st_size;
        if (total > limit)
            unlink(entries[i].path);
    }
    free(entries);
    words_free_all(&paths);
}
