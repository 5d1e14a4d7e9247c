/* The table of routines, and those that have nothing to do for a bus master on x86-64. */
#include "dma/operations.h"

#include <string.h>

#include "dma/adapter.h"
#include "mm/mdl.h"

void operations_fill(DMA_OPERATIONS *operations, unsigned version)
{
#define FILL_SLOT(name) .name = (name),
    static const DMA_OPERATIONS all = {DMA_SLOTS(FILL_SLOT)};
#undef FILL_SLOT
    static const ULONG sizes[] = {
        [1] = RTL_SIZEOF_THROUGH_FIELD(DMA_OPERATIONS, PutScatterGatherList),
        [2] = RTL_SIZEOF_THROUGH_FIELD(DMA_OPERATIONS, BuildMdlFromScatterGatherList),
        [3] = sizeof all,
    };

    memcpy(operations, &all, sizes[version]);
    operations->Size = sizes[version];
}

ULONG GetDmaAlignment(PDMA_ADAPTER DmaAdapter)
{
    DMA_CALL(PASSIVE_LEVEL);
    dma_adapter_require(DmaAdapter);
    return 1;
}

/* Caches are coherent, and a bounce buffer is copied only by the flush that ends its transfer. */
NTSTATUS FlushDmaBuffer(PDMA_ADAPTER DmaAdapter, PMDL Mdl, BOOLEAN ReadOperation)
{
    DMA_CALL(DISPATCH_LEVEL);
    (void)ReadOperation;
    if (!dma_adapter_require(DmaAdapter) || !mdl_require(Mdl) ||
        !mdl_require_pinned(Mdl, RULE_DMA_NOT_LOCKED))
        return STATUS_INVALID_PARAMETER;
    return STATUS_SUCCESS;
}

static void report_system_dma_only(PDMA_ADAPTER handle)
{
    if (dma_adapter_require(handle))
        report(RULE_DMA_SYSTEM_ONLY, "%s is for system DMA, but the adapter is a bus master's",
               current_routine());
}

ULONG ReadDmaCounter(PDMA_ADAPTER DmaAdapter)
{
    DMA_CALL(DISPATCH_LEVEL);
    report_system_dma_only(DmaAdapter);
    return 0;
}

NTSTATUS ConfigureAdapterChannel(PDMA_ADAPTER DmaAdapter, ULONG FunctionNumber, PVOID Context)
{
    DMA_CALL(DISPATCH_LEVEL);
    (void)FunctionNumber;
    (void)Context;
    report_system_dma_only(DmaAdapter);
    return STATUS_NOT_IMPLEMENTED;
}

NTSTATUS CancelMappedTransfer(PDMA_ADAPTER DmaAdapter, PVOID DmaTransferContext)
{
    DMA_CALL(DISPATCH_LEVEL);
    (void)DmaTransferContext;
    report_system_dma_only(DmaAdapter);
    return STATUS_NOT_SUPPORTED;
}
