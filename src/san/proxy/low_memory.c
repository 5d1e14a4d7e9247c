/* Memory below 4 GiB for the caller, by either of the two routes that work under NOLOWMEM. */
#include "proxy.h"

typedef struct _LOW_BLOCK {
    SAN_OBJECT Object;
    SAN_ROUTE Route;
    ULONG Length; /* whole pages, since the caller sees whole pages */
    PVOID Kernel;
    PHYSICAL_ADDRESS BusAddress;
    PMDL Mdl;
    PVOID User;
} LOW_BLOCK;

/* The adapter serves only for low memory, so it claims 32 address bits whatever the NIC has. */
NTSTATUS SanGetDmaAdapter(SAN_DEVICE *Device)
{
    DEVICE_DESCRIPTION description;
    ULONG map_registers;

    RtlZeroMemory(&description, sizeof description);
    description.Version = DEVICE_DESCRIPTION_VERSION2;
    description.Master = TRUE;
    description.ScatterGather = TRUE;
    description.Dma32BitAddresses = TRUE;
    description.InterfaceType = PCIBus;
    description.MaximumLength = PAGE_SIZE;
    Device->Dma = IoGetDmaAdapter(Device->Pdo, &description, &map_registers);
    return Device->Dma != NULL ? STATUS_SUCCESS : STATUS_INSUFFICIENT_RESOURCES;
}

static VOID Allocate(LOW_BLOCK *Block)
{
    const PHYSICAL_ADDRESS none = {.QuadPart = 0}, below_4g = {.QuadPart = MAXULONG};
    PDMA_ADAPTER dma = Block->Object.Session->Device->Dma;

    if (Block->Route == SanRouteCommonBuffer) {
        Block->Kernel =
            dma->DmaOperations->AllocateCommonBuffer(dma, Block->Length, &Block->BusAddress, TRUE);
        return;
    }
    Block->Kernel =
        MmAllocateContiguousMemorySpecifyCache(Block->Length, none, below_4g, none, MmCached);
    if (Block->Kernel != NULL)
        Block->BusAddress = MmGetPhysicalAddress(Block->Kernel);
}

static VOID Free(const LOW_BLOCK *Block)
{
    PDMA_ADAPTER dma = Block->Object.Session->Device->Dma;

    if (Block->Route == SanRouteCommonBuffer)
        dma->DmaOperations->FreeCommonBuffer(dma, Block->Length, Block->BusAddress, Block->Kernel,
                                             TRUE);
    else
        MmFreeContiguousMemorySpecifyCache(Block->Kernel, Block->Length, MmCached);
}

static VOID MapToCaller(LOW_BLOCK *Block)
{
    /* Neither route clears the memory, which may hold anyone's data. */
    RtlZeroMemory(Block->Kernel, Block->Length);
    Block->Mdl = IoAllocateMdl(Block->Kernel, Block->Length, FALSE, FALSE, NULL);
    if (Block->Mdl == NULL)
        return;
    MmBuildMdlForNonPagedPool(Block->Mdl);
    __try {
        Block->User = MmMapLockedPagesSpecifyCache(Block->Mdl, UserMode, MmCached, NULL, FALSE,
                                                   NormalPagePriority | MdlMappingNoExecute);
    } __except (EXCEPTION_EXECUTE_HANDLER) {
        Block->User = NULL;
    }
}

NTSTATUS SanAllocateLow(SAN_CALL *Call)
{
    const SAN_ALLOCATE_LOW *request = Call->Input;
    SIZE_T length = ROUND_TO_PAGES((SIZE_T)request->Length);

    if (length == 0 || request->Route > SanRouteCommonBuffer)
        return STATUS_INVALID_PARAMETER;
    if (Call->Session->LowBytes + length > SAN_MAX_LOW_MEMORY)
        return STATUS_QUOTA_EXCEEDED;

    LOW_BLOCK *block = SanNewObject(Call->Session, SanKindLowBlock, sizeof *block);
    if (block == NULL)
        return STATUS_INSUFFICIENT_RESOURCES;
    block->Route = request->Route;
    block->Length = (ULONG)length;
    Call->Session->LowBytes += length;
    Allocate(block);
    if (block->Kernel != NULL)
        MapToCaller(block);
    if (block->User == NULL) {
        SanReleaseLowBlock(&block->Object);
        return STATUS_INSUFFICIENT_RESOURCES;
    }
    *(SAN_LOW_MEMORY *)Call->Output =
        (SAN_LOW_MEMORY){block->Object.Handle, (ULONG_PTR)block->User, block->BusAddress};
    return STATUS_SUCCESS;
}

NTSTATUS SanReleaseLowBlock(SAN_OBJECT *Object)
{
    LOW_BLOCK *block = (LOW_BLOCK *)Object;

    if (block->User != NULL) {
        /* A lock does not keep these pages from their next owner, as it does an application's. */
        if (SanIsRangeLocked(Object->Session, (ULONG_PTR)block->User, block->Length))
            return STATUS_DEVICE_BUSY;
        MmUnmapLockedPages(block->User, block->Mdl);
    }
    if (block->Mdl != NULL)
        IoFreeMdl(block->Mdl);
    if (block->Kernel != NULL)
        Free(block);
    Object->Session->LowBytes -= block->Length;
    SanDeleteObject(Object);
    return STATUS_SUCCESS;
}
