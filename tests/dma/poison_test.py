"""Under the sanitizer, a buffer that the device writes is the device's alone. Proves DMA-56."""
import unittest

from command import CommandTest, program

SOURCE = program("""
    DEVICE_DESCRIPTION description = {.Version = 3, .Master = TRUE, .ScatterGather = TRUE,
                                      .DmaAddressWidth = 32, .MaximumLength = 8192};
    PDEVICE_OBJECT pdo = pinion_device(NULL);
    ULONG registers;
    PDMA_ADAPTER adapter = IoGetDmaAdapter(pdo, &description, &registers);
    char *own = MODE("heap") ? malloc(200) : MODE("user") ? pinion_user_alloc(200) : ALLOCATE(200);
    PMDL mdl = IoAllocateMdl(own + 19, 100, FALSE, FALSE, NULL);
    PSCATTER_GATHER_LIST list;
    volatile char seen;

    MmProbeAndLockPages(mdl, KernelMode, IoWriteAccess);
    if (!MODE("later-alias"))
        MmGetSystemAddressForMdlSafe(mdl, NormalPagePriority);
    KIRQL irql = KeRaiseIrqlToDpcLevel();
    adapter->DmaOperations->GetScatterGatherList(adapter, pdo, mdl, own + 19, 100, keep, &list,
                                                 MODE("to-device"));
    char *alias = MmGetSystemAddressForMdlSafe(mdl, NormalPagePriority);
    KeLowerIrql(irql);

    seen = own[18] + own[119];
    if (MODE("pool") || MODE("user") || MODE("to-device"))
        seen = own[50]; /* own */
    if (MODE("alias") || MODE("later-alias"))
        seen = alias[50]; /* alias */
    if (!MODE("to-device"))
        assert(pinion_dma_write(pdo, list->Elements[0].Address, "x", 1) == STATUS_SUCCESS);

    irql = KeRaiseIrqlToDpcLevel();
    adapter->DmaOperations->PutScatterGatherList(adapter, list, MODE("to-device"));
    KeLowerIrql(irql);
    if (MODE("list"))
        seen = list->NumberOfElements; /* list */
    assert(MODE("to-device") || (own[19] == 'x' && alias[0] == 'x'));
    memset(own, 0, 200);
    memset(alias, 0, 100);
    MmUnlockPages(mdl);
    IoFreeMdl(mdl);
    MODE("heap") ? free(own) : MODE("user") ? (void)pinion_user_free(own) : ExFreePool(own);
    adapter->DmaOperations->PutDmaAdapter(adapter);
""", before="""
    static VOID keep(PDEVICE_OBJECT device, PIRP irp, PSCATTER_GATHER_LIST list, PVOID context)
    {
        *(PSCATTER_GATHER_LIST *)context = list;
    }
""")

SMALL_BLOCKS = program("""
    char *neighbour = ALLOCATE(100);
    char *block = ALLOCATE(100); /* allocated */
    PHYSICAL_ADDRESS physical = MmGetPhysicalAddress(block);
    static char frame[101];

    if (MODE("freed"))
        ExFreePool(block); /* freed */
    pinion_dma_write(pinion_device(NULL), physical, frame, MODE("long") ? 101 : 100);
    if (!MODE("freed"))
        ExFreePool(block);
    ExFreePool(neighbour);
""")


class Poison(CommandTest):
    def test_only_the_bytes_that_the_device_writes_are_closed(self):
        built = self.build(SOURCE)

        def run(machine, mode, status):
            return self.pinion("run", "--machine", machine, built, "--", mode, status=status)

        for machine, mode, mark, cause in [
            ("iommu", "pool", "own", "the device owns the buffer"),
            ("nolowmem", "user", "own", "the device owns the buffer"),
            ("iommu", "alias", "alias", "the device owns the buffer"),
            ("iommu", "later-alias", "alias", "the device owns the buffer"),
            ("iommu", "list", "list", "use after free"),
        ]:
            with self.subTest(mode=mode):
                output = run(machine, mode, 1)
                self.assertRegex(output, f"{self.place('t.c', mark)}: .*{cause}")
                self.assertEqual("note: mapped here" in output, mode != "list")
        for machine, mode in [("iommu", "none"), ("nolowmem", "none"), ("nolowmem", "heap"),
                              ("iommu", "to-device"),
                              ("iommu,rules.dma-buffer-in-use=off", "pool")]:
            with self.subTest(machine=machine, mode=mode):
                run(machine, mode, 0)

    def test_a_device_keeps_to_a_live_block_within_a_shared_page(self):
        built = self.build(SMALL_BLOCKS)
        self.pinion("run", built)
        for mode, mark, rule in [("freed", "freed", "dma-after-release"),
                                 ("long", "allocated", "dma-overrun")]:
            self.assertRegex(self.pinion("run", built, "--", mode, status=1),
                             f"{self.place('t.c', mark)}: error: .*{rule}")


if __name__ == "__main__":
    unittest.main()
