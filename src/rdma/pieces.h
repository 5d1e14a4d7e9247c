/* A list of host ranges, fit for memcpy or for a vectored system call. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/uio.h>

/* Zero it before its first use. It is good only while the engine's lock stays held. */
struct rdma_pieces {
    struct iovec *items;
    size_t count;
    size_t capacity;
};

bool pieces_grow(struct rdma_pieces *pieces);
void pieces_free(struct rdma_pieces *pieces);

/* False if the host is out of memory. */
static inline bool pieces_add(struct rdma_pieces *pieces, char *bytes, size_t length)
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

/* A consumer may watch a buffer's last byte, and memmove promises no order. `length` is not 0. */
static inline void copy_ending_last(char *to, const char *from, size_t length)
{
    uint64_t word;

    /* One aligned store has no order to get wrong. */
    if (length == sizeof word && (uintptr_t)to % sizeof word == 0) {
        memcpy(&word, from, sizeof word);
        __atomic_store_n((uint64_t *)to, word, __ATOMIC_RELEASE);
        return;
    }

    char last = from[length - 1];
    memmove(to, from, length - 1);
    __atomic_store_n(&to[length - 1], last, __ATOMIC_RELEASE);
}

/* Copies the first `length` bytes, which both must have. The last of them lands last. */
void pieces_copy(const struct rdma_pieces *to, const struct rdma_pieces *from, size_t length);
