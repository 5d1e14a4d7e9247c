/* A list of host ranges, fit for memcpy or for a vectored system call. */
#pragma once

#include <stdbool.h>
#include <sys/uio.h>

/* Zero it before its first use. It is good only while the engine's lock stays held. */
struct pieces {
    struct iovec *items;
    size_t count;
    size_t capacity;
};

bool pieces_grow(struct pieces *pieces);
void pieces_free(struct pieces *pieces);

/* False if the host is out of memory. */
static inline bool pieces_add(struct pieces *pieces, char *bytes, size_t length)
{
    if (pieces->count) {
        struct iovec *last = &pieces->items[pieces->count - 1];

        if ((char *)last->iov_base + last->iov_len == bytes) {
            last->iov_len += length;
            return true;
        }
    }
    if (pieces->count == pieces->capacity && !pieces_grow(pieces))
        return false;
    pieces->items[pieces->count++] = (struct iovec){bytes, length};
    return true;
}

/* Copies the first `length` bytes, which both must have. The last of them lands last. */
void pieces_copy(const struct pieces *to, const struct pieces *from, size_t length);
