/* MmAllocateNonCachedMemory: whole pages that need not be contiguous. */
#include "ke/call.h"
#include "machine/machine.h"
#include "mm/pool.h"
#include "verify/fault.h"

static void discard_noncached(struct ledger_row *row)
{
    LOCKED(&memory_lock);
    block_free(&((struct pool_block *)row)->block, row);
}

static const struct ledger_kind noncached_kind = {
    .name = "noncached memory",
    .release = "MmFreeNonCachedMemory",
    .is_memory = true,
    .discard = discard_noncached,
};

PVOID MmAllocateNonCachedMemory(SIZE_T NumberOfBytes)
{
    KERNEL_CALL(APC_LEVEL);
    struct mm_block_request request = {noncached_kind.name, MEMORY_NONPAGED, NumberOfBytes,
                                       .cache = MmNonCached};

    if (!NumberOfBytes) {
        report(RULE_BAD_ARGUMENT, "%s got a size of zero", current_routine());
        return NULL;
    }
    placement_on_node(&request.placement, MM_ANY_NODE_OK);

    struct pool_block *memory =
        fault_injected() ? NULL : ledger_new(&noncached_kind, sizeof *memory);
    LOCKED(&memory_lock);
    if (memory && block_allocate(&memory->block, &request)) {
        if (ledger_open(&memory->row, memory->block.address, NumberOfBytes))
            return memory->block.address;
        block_free(&memory->block, &memory->row);
    }
    free(memory);
    return NULL;
}

VOID MmFreeNonCachedMemory(PVOID BaseAddress, SIZE_T NumberOfBytes)
{
    KERNEL_CALL(APC_LEVEL);
    LOCKED(&memory_lock);
    struct ledger_row *row = ledger_require(&noncached_kind, BaseAddress);

    if (!row)
        return;
    if (BYTES_TO_PAGES(NumberOfBytes) != BYTES_TO_PAGES(row->length))
        report_about(RULE_BAD_ARGUMENT, row, "%s got %zu bytes, but %zu were allocated",
                     current_routine(), NumberOfBytes, row->length);
    discard_noncached(row);
    ledger_close(row);
}
