/* Getting and putting adapters, and what each version offers. */
#include "support/dma.h"

static PDMA_ADAPTER get(DEVICE_DESCRIPTION description)
{
    ULONG registers;

    return IoGetDmaAdapter(pdo, &description, &registers);
}

/* DMA-1, DMA-2, DMA-3, DMA-9, DMA-10, DMA-11, DMA-12, DMA-13, DMA-G1 */
TEST(each_version_has_its_slots_and_no_others)
{
    const size_t slots[] = {12, 12, 15, 39};

    for (ULONG version = 0; version <= 3; version++) {
        DEVICE_DESCRIPTION description = bus_master(64);

        description.Version = version;
        start_described("default", description);

        void *const *table = (void *const *)dma_adapter->DmaOperations;
        assert_int_equal(dma_adapter->Version, 1);
        assert_int_equal(dma_adapter->DmaOperations->Size, (slots[version] + 1) * sizeof(void *));
        for (size_t slot = 1; slot <= 39; slot++)
            assert_int_equal(table[slot] != NULL, slot <= slots[version]);
    }
}

/* DMA-2, DMA-6, DMA-7, DMA-G2, DMA-G27 */
TEST(a_description_that_cannot_be_met_gives_null)
{
    DEVICE_DESCRIPTION description = bus_master(64);

    description.Version = DEVICE_DESCRIPTION_VERSION2;
    start_described("legacy", description);
    assert_null(get(bus_master(64)));
    start("default", 1);
    description.Master = FALSE;
    assert_null(get(description));
    pinion_fail_next(PINION_FAULT_FAIL);
    assert_null(get(bus_master(64)));
    assert_no_findings();

    assert_null(get(bus_master(0)));
    assert_null(get(bus_master(65)));
    assert_null(get((DEVICE_DESCRIPTION){.Master = TRUE, .Reserved1 = TRUE}));
    assert_int_equal(pinion_take_findings("bad-argument"), 3);
    description.Version = 4;
    assert_null(get(description));
    assert_finding("0xE6/25");
    assert_null(HalGetAdapter(&description, &register_limit));
    assert_finding("0xE6/1E");
    assert_null(IoGetDmaAdapter(pdo, NULL, &register_limit));
    assert_finding("bad-pointer");
    description = bus_master(64);
    assert_null(IoGetDmaAdapter(NULL, &description, &register_limit));
    assert_finding("bad-pointer");
}

/* DMA-4 */
TEST(registers_follow_the_length_unless_the_machine_is_short)
{
    DEVICE_DESCRIPTION plain = bus_master(64);

    start("default", 64);
    assert_int_equal(register_limit, 65);
    start("scarce", 64);
    assert_int_equal(register_limit, 16);
    start("fragmented", 64);
    assert_int_equal(register_limit, 65);
    plain.ScatterGather = FALSE;
    start_described("fragmented", plain);
    assert_int_equal(register_limit, 16);
}

/* DMA-5, DMA-6, DMA-7, DMA-G2 */
TEST(the_reach_is_what_the_description_says)
{
    const struct {
        DEVICE_DESCRIPTION description;
        uint64_t above, below;
    } cases[] = {
        {{.Version = 2, .Dma64BitAddresses = TRUE, .DmaAddressWidth = 20}, 4 * GIB, UINT64_MAX},
        {{.Version = 1, .Dma32BitAddresses = TRUE, .DemandMode = TRUE, .DmaWidth = Width8Bits},
         16 * MIB,
         4 * GIB},
        {{.ScatterGather = TRUE, .InterfaceType = PCIBus}, 16 * MIB, 4 * GIB},
        {{.Version = 2, .ScatterGather = TRUE, .InterfaceType = Isa}, 0, 16 * MIB},
        {{.Version = 3, .Dma64BitAddresses = TRUE, .DmaAddressWidth = 28}, 16 * MIB, 256 * MIB},
    };

    for (size_t i = 0; i < ARRAYSIZE(cases); i++) {
        DEVICE_DESCRIPTION description = cases[i].description;
        PHYSICAL_ADDRESS logical;

        description.Master = TRUE;
        start_described(cases[i].above >= 4 * GIB ? "nolowmem" : "default", description);

        void *buffer = DMA(AllocateCommonBuffer, PAGE_SIZE, &logical, TRUE);
        assert_in_range(logical.QuadPart, cases[i].above, cases[i].below - PAGE_SIZE);
        DMA(FreeCommonBuffer, PAGE_SIZE, logical, buffer, TRUE);
    }
}

/* DMA-61, DMA-71, DMA-G19, DMA-G20, DMA-G25 */
TEST(the_adapter_describes_a_bus_master)
{
    DMA_ADAPTER_INFO info = {.Version = DMA_ADAPTER_INFO_VERSION1};

    start("default", 40);
    assert_int_equal(DMA(GetDmaAlignment), 1);
    assert_success(DMA(GetDmaAdapterInfo, &info));
    assert_int_equal(info.V1.DmaAddressWidth, 40);
    assert_int_equal(info.V1.ScatterGatherLimit, register_limit);
    assert_false(info.V1.ReadDmaCounterAvailable);
    info.Version = 2;
    assert_status(DMA(GetDmaAdapterInfo, &info), STATUS_NOT_SUPPORTED);

    PMDL mdl = user_buffer(0, 100);
    assert_success(DMA(FlushDmaBuffer, mdl, TRUE));
    unlock_buffer(mdl);
    assert_no_findings();

    assert_int_equal(DMA(ReadDmaCounter), 0);
    assert_status(DMA(ConfigureAdapterChannel, 0, NULL), STATUS_NOT_IMPLEMENTED);
    assert_status(DMA(CancelMappedTransfer, NULL), STATUS_NOT_SUPPORTED);
    assert_int_equal(pinion_take_findings("dma-system-only"), 3);
}

/* DMA-8, DMA-9, DMA-G21 */
TEST(an_adapter_is_used_between_get_and_put_at_the_right_irql)
{
    start("default", 64);
    AT_DISPATCH
        DMA(GetDmaAlignment);
    assert_finding("0xE6/13");
    dma_adapter->DmaOperations->GetDmaAlignment(NULL);
    assert_finding("0xE6/19");

    PDMA_ADAPTER stale = dma_adapter;
    AT_DISPATCH
        put_adapter();
    assert_no_findings();
    stale->DmaOperations->PutDmaAdapter(stale);
    assert_finding("0xE6/18");

    assert_non_null(get(bus_master(64)));
    pinion_shutdown();
    assert_finding("0xE6/11");
}

/* DMA-8 */
TEST(what_is_left_on_an_adapter_is_reported_once_for_each_kind)
{
    PHYSICAL_ADDRESS logical;

    start("default", 64);
    DMA(AllocateCommonBuffer, 100, &logical, TRUE);

    void *buffer = DMA(AllocateCommonBuffer, 100, &logical, TRUE);
    PMDL mdl = IoAllocateMdl(buffer, 100, FALSE, FALSE, NULL);
    MmBuildMdlForNonPagedPool(mdl);
    get_list(mdl, TRUE);
    put_adapter();
    assert_finding("0xE6/07");
    assert_finding("0xE6/0A");
    IoFreeMdl(mdl);
}

RUN_TESTS(DMA_CASE(each_version_has_its_slots_and_no_others),
          DMA_CASE(a_description_that_cannot_be_met_gives_null),
          DMA_CASE(registers_follow_the_length_unless_the_machine_is_short),
          DMA_CASE(the_reach_is_what_the_description_says),
          DMA_CASE(the_adapter_describes_a_bus_master),
          DMA_CASE(an_adapter_is_used_between_get_and_put_at_the_right_irql),
          DMA_CASE(what_is_left_on_an_adapter_is_reported_once_for_each_kind))
