/* An application's memory that Pinion owns, and so can map twice and protect. */
#include <pinion.h>

#include "ke/call.h"
#include "machine/machine.h"
#include "mm/block.h"

struct user_buffer {
    struct ledger_row row;
    struct block block;
};

/* An application may free what a driver has locked: the pages just outlive their addresses. */
static void discard_user_buffer(struct ledger_row *row)
{
    LOCKED(&memory_lock);
    span_drop_user(((struct user_buffer *)row)->block.span);
}

static const struct ledger_kind user_buffer_kind = {
    .name = "user buffer",
    .is_memory = true,
    .discard = discard_user_buffer,
};

void *pinion_user_alloc(size_t length)
{
    KERNEL_CALL(HIGH_LEVEL);
    LOCKED(&memory_lock);
    struct user_buffer *buffer = ledger_new(&user_buffer_kind, sizeof *buffer);
    const struct block_request request = {
        .what = "user buffer",
        .kind = MEMORY_USER,
        .length = ROUND_TO_PAGES(length),
        .placement = ordinary_placement(current_node()),
        .cache = MmCached,
        .zeroed = true,
    };

    if (buffer && block_allocate(&buffer->block, &request)) {
        if (ledger_open(&buffer->row, buffer->block.address, length))
            return buffer->block.address;
        discard_user_buffer(&buffer->row);
    }
    free(buffer);
    return NULL;
}

bool pinion_user_free(void *buffer)
{
    KERNEL_CALL(HIGH_LEVEL);
    LOCKED(&memory_lock);
    struct ledger_row *row = buffer ? ledger_require(&user_buffer_kind, buffer) : NULL;

    if (!row)
        return false;
    discard_user_buffer(row);
    ledger_close(row);
    return true;
}
