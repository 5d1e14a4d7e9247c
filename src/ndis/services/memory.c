/*
 * NDIS's pool and MDLs. They are the kernel's, with a second row for what NDIS adds: the handle,
 * the first length, and the routine that must free them.
 */
#include "ndis/services/memory.h"

#include <stdlib.h>

#include "ke/call.h"
#include "mm/mdl_state.h"
#include "mm/pool.h"
#include "ndis/client.h"
#include "verify/fault.h"

struct allocation {
    struct ledger_row row;
    NDIS_HANDLE allocator;
};

static const struct ledger_kind ndis_memory_kind = {
    .name = "NDIS memory",
    .release = "NdisFreeMemory",
    .stale_rule = RULE_POOL_DOUBLE_FREE,
    .leak_rule = RULE_POOL_LEAK,
};

static const struct ledger_kind ndis_mdl_kind = {
    .name = "NDIS MDL",
    .release = "NdisFreeMdl",
    .stale_rule = RULE_POOL_DOUBLE_FREE,
    .leak_rule = RULE_POOL_LEAK,
};

/* Adds the second row, which takes over the report of a leak from the first. */
static bool adopt(const struct ledger_kind *kind, struct ledger_row *first, NDIS_HANDLE allocator,
                  size_t length)
{
    struct allocation *allocation = ledger_new(kind, sizeof *allocation);

    if (!allocation || !ledger_open(&allocation->row, first->key.address, length)) {
        free(allocation);
        return false;
    }
    allocation->allocator = allocator;
    first->leak_reported = true;
    return true;
}

void ndis_memory_adopt(NDIS_HANDLE allocator, const void *block)
{
    struct ledger_row *row = ledger_find(&pool_kind, block);

    if (row && !ledger_find(&ndis_memory_kind, block) &&
        !adopt(&ndis_memory_kind, row, allocator, row->length))
        stop_exhausted("a list of resource requirements");
}

void ndis_memory_disown(const void *block)
{
    struct ledger_row *second = ledger_find(&ndis_memory_kind, block);
    struct ledger_row *first = ledger_find(&pool_kind, block);

    if (second)
        ledger_close(second);
    if (second && first)
        first->leak_reported = false;
}

static void *allocate(NDIS_HANDLE handle, UINT length, ULONG tag, EX_POOL_PRIORITY priority)
{
    OWNED_BY(client_owner(handle));
    void *memory = pool_allocate_by_type(NonPagedPoolNx, length, tag, priority);

    if (!memory || adopt(&ndis_memory_kind, ledger_find(&pool_kind, memory), handle, length))
        return memory;
    ExFreePool(memory);
    return NULL;
}

PVOID NdisAllocateMemoryWithTagPriority(NDIS_HANDLE NdisHandle, UINT Length, ULONG Tag,
                                        EX_POOL_PRIORITY Priority)
{
    KERNEL_CALL(HIGH_LEVEL); /* the pool checks it */
    return client_require_optional(NdisHandle) ? allocate(NdisHandle, Length, Tag, Priority) : NULL;
}

NDIS_STATUS NdisAllocateMemoryWithTag(PVOID *VirtualAddress, UINT Length, ULONG Tag)
{
    KERNEL_CALL(HIGH_LEVEL); /* the pool checks it */
    if (!REQUIRE_POINTER(VirtualAddress))
        return NDIS_STATUS_FAILURE;
    *VirtualAddress = allocate(NULL, Length, Tag, HighPoolPriority);
    return *VirtualAddress ? NDIS_STATUS_SUCCESS : NDIS_STATUS_FAILURE;
}

static void free_memory(struct allocation *allocation, ULONG tag)
{
    void *memory = (void *)allocation->row.key.address;

    ledger_close(&allocation->row);
    ExFreePoolWithTag(memory, tag);
}

VOID NdisFreeMemoryWithTagPriority(NDIS_HANDLE NdisHandle, PVOID VirtualAddress, ULONG Tag)
{
    KERNEL_CALL(HIGH_LEVEL); /* the pool checks it */
    struct allocation *allocation = ledger_require(&ndis_memory_kind, VirtualAddress);

    if (!allocation)
        return;
    if (NdisHandle != allocation->allocator)
        report_about(RULE_NDIS_WRONG_HANDLE, &allocation->row,
                     "memory freed with handle %p, but allocated with %p", NdisHandle,
                     allocation->allocator);
    free_memory(allocation, Tag);
}

VOID NdisFreeMemoryWithTag(PVOID VirtualAddress, ULONG Tag)
{
    KERNEL_CALL(HIGH_LEVEL); /* the pool checks it */
    struct allocation *allocation = ledger_require(&ndis_memory_kind, VirtualAddress);

    if (allocation)
        free_memory(allocation, Tag);
}

VOID NdisFreeMemory(PVOID VirtualAddress, UINT Length, UINT MemoryFlags)
{
    KERNEL_CALL(HIGH_LEVEL); /* the pool checks it */
    struct allocation *allocation = ledger_require(&ndis_memory_kind, VirtualAddress);

    (void)Length;
    if (!allocation)
        return;
    if (MemoryFlags)
        report_about(RULE_BAD_ARGUMENT, &allocation->row,
                     "MemoryFlags is 0x%X, but must be 0 for this memory", MemoryFlags);
    free_memory(allocation, 0);
}

PMDL NdisAllocateMdl(NDIS_HANDLE NdisHandle, PVOID VirtualAddress, UINT Length)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    if (!client_require_optional(NdisHandle) || fault_injected())
        return NULL;

    OWNED_BY(client_owner(NdisHandle));
    PMDL mdl = mdl_allocate(VirtualAddress, Length);
    if (!mdl)
        return NULL;
    MmBuildMdlForNonPagedPool(mdl);
    if (adopt(&ndis_mdl_kind, ledger_find(&mdl_kind, mdl), NdisHandle, Length))
        return mdl;
    IoFreeMdl(mdl);
    return NULL;
}

VOID NdisAdjustMdlLength(PMDL Mdl, UINT Length)
{
    KERNEL_CALL(HIGH_LEVEL);
    const struct ledger_row *row = ledger_find(&ndis_mdl_kind, Mdl);

    if (!mdl_require(Mdl))
        return;
    if (row && Length > row->length)
        report_about(RULE_NDIS_MDL_LENGTH, row,
                     "MDL lengthened to %u bytes, but allocated with %zu", Length, row->length);
    else
        Mdl->ByteCount = Length;
}

VOID NdisFreeMdl(PMDL Mdl)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    struct ledger_row *row = ledger_require(&ndis_mdl_kind, Mdl);

    if (!row || !mdl_require(Mdl))
        return;
    if (Mdl->ByteCount != row->length)
        report_about(RULE_NDIS_MDL_NOT_RESTORED, row,
                     "MDL freed with length %u, but allocated with %zu", Mdl->ByteCount,
                     row->length);
    ledger_close(row);
    IoFreeMdl(Mdl);
}
