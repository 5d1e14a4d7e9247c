/* The routines behind the slots of DMA_OPERATIONS. Each has the name and type of its slot. */
#pragma once

#include "ke/call.h"

#define DMA_SLOTS(SLOT)                                                                            \
    SLOT(PutDmaAdapter)                                                                            \
    SLOT(AllocateCommonBuffer)                                                                     \
    SLOT(FreeCommonBuffer)                                                                         \
    SLOT(AllocateAdapterChannel)                                                                   \
    SLOT(FlushAdapterBuffers)                                                                      \
    SLOT(FreeAdapterChannel)                                                                       \
    SLOT(FreeMapRegisters)                                                                         \
    SLOT(MapTransfer)                                                                              \
    SLOT(GetDmaAlignment)                                                                          \
    SLOT(ReadDmaCounter)                                                                           \
    SLOT(GetScatterGatherList)                                                                     \
    SLOT(PutScatterGatherList)                                                                     \
    SLOT(CalculateScatterGatherList)                                                               \
    SLOT(BuildScatterGatherList)                                                                   \
    SLOT(BuildMdlFromScatterGatherList)                                                            \
    SLOT(GetDmaAdapterInfo)                                                                        \
    SLOT(GetDmaTransferInfo)                                                                       \
    SLOT(InitializeDmaTransferContext)                                                             \
    SLOT(AllocateCommonBufferEx)                                                                   \
    SLOT(AllocateAdapterChannelEx)                                                                 \
    SLOT(ConfigureAdapterChannel)                                                                  \
    SLOT(CancelAdapterChannel)                                                                     \
    SLOT(MapTransferEx)                                                                            \
    SLOT(GetScatterGatherListEx)                                                                   \
    SLOT(BuildScatterGatherListEx)                                                                 \
    SLOT(FlushAdapterBuffersEx)                                                                    \
    SLOT(FreeAdapterObject)                                                                        \
    SLOT(CancelMappedTransfer)                                                                     \
    SLOT(AllocateDomainCommonBuffer)                                                               \
    SLOT(FlushDmaBuffer)                                                                           \
    SLOT(JoinDmaDomain)                                                                            \
    SLOT(LeaveDmaDomain)                                                                           \
    SLOT(GetDmaDomain)                                                                             \
    SLOT(AllocateCommonBufferWithBounds)                                                           \
    SLOT(AllocateCommonBufferVector)                                                               \
    SLOT(GetCommonBufferFromVectorByIndex)                                                         \
    SLOT(FreeCommonBufferFromVector)                                                               \
    SLOT(FreeCommonBufferVector)                                                                   \
    SLOT(CreateCommonBufferFromMdl)

#define DECLARE_SLOT(name) __typeof__ (*((DMA_OPERATIONS *)0)->name)(name);
DMA_SLOTS(DECLARE_SLOT)
#undef DECLARE_SLOT

/* Fills in the slots of a version, 1 to 3, and leaves the others as they are. */
void operations_fill(DMA_OPERATIONS *operations, unsigned version);

/* These open a slot's routine, as KERNEL_CALL does. */
#define DMA_CALL(highest_irql) KERNEL_CALL_RULED(highest_irql, RULE_DMA_IRQL)
#define DMA_CALL_AT_DISPATCH()                                                                     \
    DMA_CALL(DISPATCH_LEVEL);                                                                      \
    require_irql_at_least(DISPATCH_LEVEL, RULE_DMA_IRQL)
