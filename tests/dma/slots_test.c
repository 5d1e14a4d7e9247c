/* What all 39 routines have in common: each checks its IRQL, its adapter and its pointers. */
#include "support/dma.h"

#define SLOT(name) offsetof(DMA_OPERATIONS, name)

#define ONLY_PASSIVE   PASSIVE_LEVEL, PASSIVE_LEVEL
#define ONLY_DISPATCH  DISPATCH_LEVEL, DISPATCH_LEVEL
#define UP_TO_DISPATCH PASSIVE_LEVEL, DISPATCH_LEVEL
#define ANY_IRQL       PASSIVE_LEVEL, HIGH_LEVEL

static const struct slot {
    size_t offset;
    KIRQL lowest, highest;
} slots[] = {
    {SLOT(PutDmaAdapter), UP_TO_DISPATCH},
    {SLOT(AllocateCommonBuffer), ONLY_PASSIVE},
    {SLOT(FreeCommonBuffer), ONLY_PASSIVE},
    {SLOT(AllocateAdapterChannel), ONLY_DISPATCH},
    {SLOT(FlushAdapterBuffers), UP_TO_DISPATCH},
    {SLOT(FreeAdapterChannel), ONLY_DISPATCH},
    {SLOT(FreeMapRegisters), ONLY_DISPATCH},
    {SLOT(MapTransfer), UP_TO_DISPATCH},
    {SLOT(GetDmaAlignment), ONLY_PASSIVE},
    {SLOT(ReadDmaCounter), UP_TO_DISPATCH},
    {SLOT(GetScatterGatherList), ONLY_DISPATCH},
    {SLOT(PutScatterGatherList), ONLY_DISPATCH},
    {SLOT(CalculateScatterGatherList), ANY_IRQL},
    {SLOT(BuildScatterGatherList), ONLY_DISPATCH},
    {SLOT(BuildMdlFromScatterGatherList), UP_TO_DISPATCH},
    {SLOT(GetDmaAdapterInfo), UP_TO_DISPATCH},
    {SLOT(GetDmaTransferInfo), UP_TO_DISPATCH},
    {SLOT(InitializeDmaTransferContext), UP_TO_DISPATCH},
    {SLOT(AllocateCommonBufferEx), ONLY_PASSIVE},
    {SLOT(AllocateAdapterChannelEx), ONLY_DISPATCH},
    {SLOT(ConfigureAdapterChannel), UP_TO_DISPATCH},
    {SLOT(CancelAdapterChannel), UP_TO_DISPATCH},
    {SLOT(MapTransferEx), UP_TO_DISPATCH},
    {SLOT(GetScatterGatherListEx), UP_TO_DISPATCH},
    {SLOT(BuildScatterGatherListEx), ONLY_DISPATCH},
    {SLOT(FlushAdapterBuffersEx), UP_TO_DISPATCH},
    {SLOT(FreeAdapterObject), UP_TO_DISPATCH},
    {SLOT(CancelMappedTransfer), UP_TO_DISPATCH},
    {SLOT(AllocateDomainCommonBuffer), ONLY_PASSIVE},
    {SLOT(FlushDmaBuffer), UP_TO_DISPATCH},
    {SLOT(JoinDmaDomain), ONLY_PASSIVE},
    {SLOT(LeaveDmaDomain), ONLY_PASSIVE},
    {SLOT(GetDmaDomain), ONLY_PASSIVE},
    {SLOT(AllocateCommonBufferWithBounds), ONLY_PASSIVE},
    {SLOT(AllocateCommonBufferVector), ONLY_PASSIVE},
    {SLOT(GetCommonBufferFromVectorByIndex), UP_TO_DISPATCH},
    {SLOT(FreeCommonBufferFromVector), ONLY_PASSIVE},
    {SLOT(FreeCommonBufferVector), ONLY_PASSIVE},
    {SLOT(CreateCommonBufferFromMdl), ONLY_PASSIVE},
};

C_ASSERT(ARRAYSIZE(slots) == 39);

/* On x86-64 each argument is one word, and a routine ignores those that it does not have. */
typedef void any_routine(PDMA_ADAPTER adapter, ...);

static void call(const struct slot *slot, KIRQL irql, PDMA_ADAPTER adapter, uintptr_t word)
{
    any_routine *routine = *(any_routine **)((char *)dma_adapter->DmaOperations + slot->offset);
    KIRQL before;

    KeRaiseIrql(irql, &before);
    routine(adapter, word, word, word, word, word, word, word, word, word, word, word, word, word,
            word);
    KeLowerIrql(before);
}

/* DMA-9, DMA-10, DMA-11, DMA-12, DMA-G19 */
TEST(each_routine_knows_its_irql)
{
    start("default", 64);
    for (const struct slot *slot = slots; slot < slots + ARRAYSIZE(slots); slot++) {
        for (KIRQL irql = PASSIVE_LEVEL; irql <= DISPATCH_LEVEL + 1; irql++) {
            call(slot, irql, NULL, 0);
            assert_int_equal(pinion_take_findings("dma-irql") + pinion_take_findings("vector-irql"),
                             irql < slot->lowest || irql > slot->highest);
            assert_int_equal(pinion_take_findings(NULL), 1);
        }
    }
}

TEST(a_pointer_to_nothing_is_a_finding)
{
    const uintptr_t words[] = {0, 0xDEAD0000DEAD, UINTPTR_MAX};

    start("default", 64);
    for (const struct slot *slot = slots + 1; slot < slots + ARRAYSIZE(slots); slot++) {
        bool has_no_pointer = slot->offset == SLOT(GetDmaAlignment) ||
                              slot->offset == SLOT(LeaveDmaDomain) ||
                              slot->offset == SLOT(GetDmaDomain);

        for (size_t i = 0; i < ARRAYSIZE(words); i++) {
            call(slot, slot->lowest, dma_adapter, words[i]);
            assert_int_equal(pinion_take_findings(NULL), !has_no_pointer);
        }
    }
}

RUN_TESTS(DMA_CASE(each_routine_knows_its_irql), DMA_CASE(a_pointer_to_nothing_is_a_finding))
