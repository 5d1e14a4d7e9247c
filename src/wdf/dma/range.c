/* Ranges of bytes in a chain of MDLs. */
#include "mm/mdl.h"
#include "wdf/dma/transaction.h"

struct transaction_range wdf_range_part(struct transaction_range range, size_t skipped,
                                        size_t length)
{
    range.offset += skipped;
    range.length = min(length, range.length - skipped);
    while (range.offset >= range.mdl->ByteCount && range.mdl->Next) {
        range.offset -= range.mdl->ByteCount;
        range.mdl = range.mdl->Next;
    }
    return range;
}

static size_t bytes_in_first(struct transaction_range range)
{
    return min(range.length, range.mdl->ByteCount - range.offset);
}

static size_t pages_in_first(struct transaction_range range)
{
    size_t bytes = bytes_in_first(range);

    return bytes ? pages_spanned(BYTE_OFFSET(range_address(range)), bytes) : 0;
}

static struct transaction_range after_first(struct transaction_range range)
{
    return (struct transaction_range){range.mdl->Next, 0, range.length - bytes_in_first(range)};
}

size_t wdf_range_pages(struct transaction_range range)
{
    size_t pages = 0;

    for (; range.length && range.mdl; range = after_first(range))
        pages += pages_in_first(range);
    return pages;
}

struct transaction_range wdf_range_within_pages(struct transaction_range range, size_t pages)
{
    struct transaction_range rest = range;

    for (; rest.length && rest.mdl && pages_in_first(rest) <= pages; rest = after_first(rest))
        pages -= pages_in_first(rest);
    range.length -= rest.length;
    return range;
}

size_t wdf_range_bytes_present(struct transaction_range range)
{
    struct transaction_range rest = range;

    for (; rest.length && rest.mdl; rest = after_first(rest)) {
        if (!mdl_require(rest.mdl))
            return 0;
    }
    return range.length - rest.length;
}
