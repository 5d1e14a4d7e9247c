/*
 * Kinds of fault that have shipped in Windows drivers, each as a small driver. With Mended set, the
 * same routine is its correct twin. A comment marks each guilty line for shipped_test.py.
 */
#include <pinion.h>
#include <string.h>

#define TAG      'pihS'
#define DECLINED 77

static BOOLEAN Mended;
static PDEVICE_OBJECT Pdo;
static PDMA_ADAPTER Adapter;
static const PHYSICAL_ADDRESS Zero, Anywhere = {.QuadPart = -1}, Below4G = {.QuadPart = MAXULONG};

#define DMA(Routine, ...) Adapter->DmaOperations->Routine(Adapter, ##__VA_ARGS__)

/* The hardware: it receives a frame into the buffer that it was given. */
static NTSTATUS Receive(PHYSICAL_ADDRESS Buffer)
{
    return pinion_dma_write(Pdo, Buffer, "frame", 6);
}

static NTSTATUS WrongLength(void)
{
    const ULONG Used = 1500, Size = ROUND_TO_PAGES(Used);
    PHYSICAL_ADDRESS Logical;
    PVOID Ring = DMA(AllocateCommonBuffer, Size, &Logical, TRUE);

    if (!Ring)
        return STATUS_INSUFFICIENT_RESOURCES;
    DMA(FreeCommonBuffer, Mended ? Size : Used, Logical, Ring, TRUE); /* wrong-length */
    return STATUS_SUCCESS;
}

static NTSTATUS NullLogical(void)
{
    PHYSICAL_ADDRESS Logical;
    PVOID Ring = DMA(AllocateCommonBuffer, 64, &Logical, TRUE);

    if (!Ring)
        return STATUS_INSUFFICIENT_RESOURCES;
    DMA(FreeCommonBuffer, 64, Mended ? Logical : Zero, Ring, TRUE); /* null-logical */
    return STATUS_SUCCESS;
}

static NTSTATUS HighMemory(void)
{
    PVOID Ring = MmAllocateContiguousMemory(64, Mended ? Below4G : Anywhere); /* high-memory */

    if (!Ring)
        return STATUS_INSUFFICIENT_RESOURCES;

    NTSTATUS Status = Receive(MmGetPhysicalAddress(Ring));
    MmFreeContiguousMemory(Ring);
    return Status;
}

static NTSTATUS PhysicalAddress(void)
{
    PHYSICAL_ADDRESS Logical;
    PVOID Ring = DMA(AllocateCommonBuffer, 64, &Logical, TRUE);

    if (!Ring)
        return STATUS_INSUFFICIENT_RESOURCES;

    NTSTATUS Status = Receive(Mended ? Logical : MmGetPhysicalAddress(Ring)); /* physical */
    DMA(FreeCommonBuffer, 64, Logical, Ring, TRUE);
    return Status;
}

static NTSTATUS OneBigBlock(void)
{
    const ULONG Count = Mended ? 64 : 1, Size = (2 << 20) / Count;
    PHYSICAL_ADDRESS Logical[64];
    PVOID Blocks[64];
    ULONG Made = 0;

    for (; Made < Count; Made++) {
        Blocks[Made] = DMA(AllocateCommonBuffer, Size, &Logical[Made], TRUE); /* big-block */
        if (!Blocks[Made])
            break;
    }
    for (ULONG i = 0; i < Made; i++)
        DMA(FreeCommonBuffer, Size, Logical[i], Blocks[i], TRUE);
    return Made == Count ? STATUS_SUCCESS : STATUS_INSUFFICIENT_RESOURCES;
}

static NTSTATUS ShortMdl(void)
{
    const ULONG Size = 8 * PAGE_SIZE;
    PMDL Mdl = MmAllocatePagesForMdl(Zero, Anywhere, Zero, Size);

    if (!Mdl)
        return STATUS_INSUFFICIENT_RESOURCES;

    PUCHAR Bytes = MmGetSystemAddressForMdlSafe(Mdl, NormalPagePriority);
    if (Bytes) {
        for (ULONG At = 0; At < (Mended ? MmGetMdlByteCount(Mdl) : Size); At += PAGE_SIZE)
            Bytes[At] = 1; /* short-mdl */
        MmUnmapLockedPages(Bytes, Mdl);
    }
    MmFreePagesFromMdl(Mdl);
    ExFreePool(Mdl);
    return STATUS_SUCCESS;
}

static NTSTATUS Unchecked(void)
{
    PHYSICAL_ADDRESS Logical;
    PULONG Head = DMA(AllocateCommonBuffer, sizeof *Head, &Logical, TRUE);

    if (Mended && !Head)
        return STATUS_INSUFFICIENT_RESOURCES;
    *Head = 0; /* unchecked */
    DMA(FreeCommonBuffer, sizeof *Head, Logical, Head, TRUE);
    return STATUS_SUCCESS;
}

static NTSTATUS MdlKept(void)
{
    PMDL Mdl = MmAllocatePagesForMdl(Zero, Anywhere, Zero, PAGE_SIZE); /* mdl-kept */

    if (!Mdl)
        return STATUS_INSUFFICIENT_RESOURCES;
    MmFreePagesFromMdl(Mdl);
    if (Mended)
        ExFreePool(Mdl);
    return STATUS_SUCCESS;
}

static NTSTATUS MdlAfterFree(void)
{
    static UCHAR Header[64];

    for (PMDL Mdl = IoAllocateMdl(Header, sizeof Header, FALSE, FALSE, NULL); Mdl;) {
        PMDL Next = Mdl->Next;

        IoFreeMdl(Mdl);
        Mdl = Mended ? Next : Mdl->Next; /* mdl-after-free */
    }
    return STATUS_SUCCESS;
}

static NTSTATUS (*Work)(void);

static VOID Unload(PDRIVER_OBJECT Driver)
{
    UNREFERENCED_PARAMETER(Driver);
    DMA(PutDmaAdapter);
}

static NTSTATUS Entry(PDRIVER_OBJECT Driver, PUNICODE_STRING RegistryPath)
{
    DEVICE_DESCRIPTION Description = {.Version = DEVICE_DESCRIPTION_VERSION2,
                                      .Master = TRUE,
                                      .ScatterGather = TRUE,
                                      .Dma64BitAddresses = TRUE,
                                      .MaximumLength = 8 * PAGE_SIZE};
    ULONG Registers;

    UNREFERENCED_PARAMETER(RegistryPath);
    Driver->DriverUnload = Unload;
    Adapter = IoGetDmaAdapter(Pdo, &Description, &Registers);
    if (!Adapter)
        return STATUS_INSUFFICIENT_RESOURCES;

    NTSTATUS Status = Work();
    if (!NT_SUCCESS(Status))
        Unload(Driver);
    return Status;
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        NTSTATUS (*work)(void);
    } drivers[] = {
        {"WrongLength", WrongLength},   {"NullLogical", NullLogical},
        {"HighMemory", HighMemory},     {"PhysicalAddress", PhysicalAddress},
        {"OneBigBlock", OneBigBlock},   {"ShortMdl", ShortMdl},
        {"Unchecked", Unchecked},       {"MdlKept", MdlKept},
        {"MdlAfterFree", MdlAfterFree},
    };

    for (size_t i = 0; i < ARRAYSIZE(drivers); i++) {
        if (strcmp(argv[1], drivers[i].name) == 0)
            Work = drivers[i].work;
    }
    Mended = argc > 2;
    pinion_boot(NULL);
    Pdo = pinion_device(NULL);

    NTSTATUS status = pinion_load_driver(argv[1], Entry, NULL);
    pinion_shutdown();
    return status == STATUS_INSUFFICIENT_RESOURCES ? DECLINED : !NT_SUCCESS(status);
}
