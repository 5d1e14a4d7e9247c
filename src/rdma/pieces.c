#include "rdma/pieces.h"

#include <stdlib.h>
#include <sys/param.h>

enum {
    FIRST_CAPACITY = 16
};

bool pieces_grow(struct rdma_pieces *pieces)
{
    size_t capacity = MAX(pieces->capacity * 2, FIRST_CAPACITY);
    struct iovec *items = reallocarray(pieces->items, capacity, sizeof *items);

    if (!items)
        return false;
    pieces->items = items;
    pieces->capacity = capacity;
    return true;
}

void pieces_free(struct rdma_pieces *pieces)
{
    free(pieces->items);
    *pieces = (struct rdma_pieces){0};
}

void pieces_copy(const struct rdma_pieces *to, const struct rdma_pieces *from, size_t length)
{
    const struct iovec *target = to->items;
    const struct iovec *source = from->items;
    size_t written = 0;
    size_t read = 0;

    while (length) {
        size_t step = MIN(length, MIN(target->iov_len - written, source->iov_len - read));

        copy_ending_last((char *)target->iov_base + written, (char *)source->iov_base + read, step);
        length -= step;
        if ((written += step) == target->iov_len) {
            target++;
            written = 0;
        }
        if ((read += step) == source->iov_len) {
            source++;
            read = 0;
        }
    }
}
