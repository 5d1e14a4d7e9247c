/* Noncached memory, and MDLs that describe a device's memory. */
#include "support/io.h"

TEST(noncached_memory_has_a_routine_of_its_own_to_free_it)
{
    boot("default");
    PUCHAR memory = required(MmAllocateNonCachedMemory(PAGE_SIZE + 1));
    assert_int_equal(BYTE_OFFSET(memory), 0);
    assert_int_not_equal(MmGetPhysicalAddress(memory + PAGE_SIZE).QuadPart, 0);
    assert_reports("bad-argument", MmFreeNonCachedMemory(memory, 1));
    assert_reports("stale-object", MmFreeNonCachedMemory(memory, PAGE_SIZE + 1));
    pinion_fail_next(PINION_FAULT_FAIL);
    assert_null(MmAllocateNonCachedMemory(1));
    assert_true((PVOID)&memory <= MmHighestUserAddress);
}

static PHYSICAL_ADDRESS bar;

DISPATCH(note_bar)
{
    const IO_STACK_LOCATION *request = IoGetCurrentIrpStackLocation(irp);

    if (request->MinorFunction == IRP_MN_START_DEVICE)
        bar = request->Parameters.StartDevice.AllocatedResourcesTranslated->List[0]
                  .PartialResourceList.PartialDescriptors[0]
                  .u.Memory.Start;
    return pass_pnp_down(device, irp);
}

static void start_device(void)
{
    static const struct pinion_model model = {.vendor_id = 1, .bars = {{4 * PAGE_SIZE, true}}};

    boot("default");
    assert_success(pinion_attach_model(pinion_device(NULL), &model, NULL));
    assert_success(pinion_add_device(load_pnp_driver("function", note_bar), pinion_device(NULL)));
    assert_success(pinion_start_device(pinion_device(NULL)));
}

TEST(each_mapping_shows_the_pages_of_the_bar_in_the_order_of_the_list)
{
    PMDL mdl;

    start_device();
    MM_PHYSICAL_ADDRESS_LIST ranges[] = {{address_of(bar.QuadPart + 2 * PAGE_SIZE), 2 * PAGE_SIZE},
                                         {bar, PAGE_SIZE}};
    assert_success(MmAllocateMdlForIoSpace(ranges, 2, &mdl));

    PUCHAR user = required(
        MmMapLockedPagesSpecifyCache(mdl, UserMode, MmNonCached, NULL, FALSE, NormalPagePriority));
    PUCHAR system =
        required(MmGetSystemAddressForMdlSafe(mdl, NormalPagePriority | MdlMappingNoExecute));
    PUCHAR registers = required(MmMapIoSpace(bar, 4 * PAGE_SIZE, MmNonCached));
    user[PAGE_SIZE] = 1;
    system[2 * PAGE_SIZE] = 2;
    assert_int_equal(registers[3 * PAGE_SIZE], 1);
    assert_int_equal(registers[0], 2);
    MmUnmapIoSpace(registers, 4 * PAGE_SIZE);
    MmUnmapLockedPages(system, mdl);
    MmUnmapLockedPages(user, mdl);
    assert_reports("stale-object", MmUnmapLockedPages(user, mdl));
    IoFreeMdl(mdl);
}

TEST(a_range_must_be_whole_pages_of_a_bar)
{
    PMDL mdl;

    start_device();
    assert_status(MmAllocateMdlForIoSpace(&(MM_PHYSICAL_ADDRESS_LIST){bar, 100}, 1, &mdl),
                  STATUS_INVALID_PARAMETER_1);
    assert_reports(
        "register-out-of-range",
        MmAllocateMdlForIoSpace(&(MM_PHYSICAL_ADDRESS_LIST){bar, 5 * PAGE_SIZE}, 1, &mdl));
}

RUN_TESTS(CASE(noncached_memory_has_a_routine_of_its_own_to_free_it),
          CASE(each_mapping_shows_the_pages_of_the_bar_in_the_order_of_the_list),
          CASE(a_range_must_be_whole_pages_of_a_bar))
