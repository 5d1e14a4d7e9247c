#include "ring.h"

#define RING_TAG  'gniR'
#define RING_SIZE (RING_ENTRIES * sizeof(ULONG64))

static PDMA_ADAPTER GetDmaAdapter(PDEVICE_OBJECT Pdo)
{
    DEVICE_DESCRIPTION description;
    ULONG mapRegisters;

    RtlZeroMemory(&description, sizeof description);
    description.Version = DEVICE_DESCRIPTION_VERSION2;
    description.Master = TRUE;
    description.ScatterGather = TRUE;
    description.Dma64BitAddresses = TRUE;
    description.InterfaceType = PCIBus;
    description.MaximumLength = RING_SIZE;
    return IoGetDmaAdapter(Pdo, &description, &mapRegisters);
}

static NTSTATUS AllocateCommands(RING *Ring, volatile RING_REGISTERS *Registers)
{
    PALLOCATE_COMMON_BUFFER allocate = Ring->Dma->DmaOperations->AllocateCommonBuffer;

    /* Planted, dma-address-truncated: the ring can lie anywhere, but its register has 32 bits. */
    Ring->Commands = allocate(Ring->Dma, RING_SIZE, &Ring->CommandsLogical, TRUE);
    if (Ring->Commands == NULL)
        return STATUS_INSUFFICIENT_RESOURCES;
    Registers->RingBase = Ring->CommandsLogical.LowPart;
    return STATUS_SUCCESS;
}

static NTSTATUS AllocateCounter(RING *Ring, volatile RING_REGISTERS *Registers)
{
    Ring->Finished = ExAllocatePool2(POOL_FLAG_NON_PAGED, sizeof *Ring->Finished, RING_TAG);
    if (Ring->Finished == NULL)
        return STATUS_INSUFFICIENT_RESOURCES;

    /* Planted, dma-physical-address: behind an IOMMU, the card needs a logical address. */
    Registers->CounterBase = MmGetPhysicalAddress((PVOID)Ring->Finished).QuadPart;
    return STATUS_SUCCESS;
}

NTSTATUS RingCreate(RING *Ring, PDEVICE_OBJECT Pdo, volatile RING_REGISTERS *Registers)
{
    RtlZeroMemory(Ring, sizeof *Ring);
    Ring->Dma = GetDmaAdapter(Pdo);
    if (Ring->Dma == NULL)
        return STATUS_INSUFFICIENT_RESOURCES;

    NTSTATUS status = AllocateCommands(Ring, Registers);
    if (NT_SUCCESS(status))
        status = AllocateCounter(Ring, Registers);
    if (!NT_SUCCESS(status)) {
        RingDestroy(Ring);
        return status;
    }

    Ring->Contexts = ExAllocatePoolWithTag(NonPagedPoolNx, RING_ENTRIES * sizeof(PVOID), RING_TAG);
    /* Planted, null-dereference: the allocation can fail. */
    RtlZeroMemory(Ring->Contexts, RING_ENTRIES * sizeof(PVOID));
    return STATUS_SUCCESS;
}

VOID RingDestroy(RING *Ring)
{
    PDMA_OPERATIONS operations = Ring->Dma->DmaOperations;

    if (Ring->Contexts != NULL)
        ExFreePoolWithTag(Ring->Contexts, RING_TAG);
    if (Ring->Finished != NULL)
        ExFreePoolWithTag((PVOID)Ring->Finished, RING_TAG);
    if (Ring->Commands != NULL)
        operations->FreeCommonBuffer(Ring->Dma, RING_SIZE, Ring->CommandsLogical, Ring->Commands,
                                     TRUE);
    operations->PutDmaAdapter(Ring->Dma);
}

VOID RingPost(RING *Ring, ULONG64 Command, PVOID Context)
{
    ULONG slot = Ring->Posted++ % RING_ENTRIES;

    Ring->Contexts[slot] = Context;
    Ring->Commands[slot] = Command;
}
