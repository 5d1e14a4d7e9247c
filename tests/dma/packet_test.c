/* Mapping transfers into map registers, bouncing, and flushing. */
#include "support/dma.h"

#define LENGTH (3 * PAGE_SIZE)
#define OFFSET 0x140 /* so that LENGTH spans four pages */

static PVOID base;
static ULONG count;
static PMDL mdl;

static union {
    SCATTER_GATHER_LIST list;
    UCHAR bytes[sizeof(SCATTER_GATHER_LIST) + 8 * sizeof(SCATTER_GATHER_ELEMENT)];
} room;

static void set_up(const char *machine, unsigned bits, BOOLEAN gathers, ULONG registers)
{
    DEVICE_DESCRIPTION description = bus_master(bits);
    UCHAR context[DMA_TRANSFER_CONTEXT_SIZE_V1];

    description.ScatterGather = gathers;
    start_described(machine, description);
    count = registers;
    mdl = user_buffer(OFFSET, LENGTH);
    assert_success(DMA(InitializeDmaTransferContext, context));
    AT_DISPATCH
        assert_success(DMA(AllocateAdapterChannelEx, pdo, context, count, DMA_SYNCHRONOUS_CALLBACK,
                           NULL, NULL, &base));
    DMA(FreeAdapterObject, DeallocateObjectKeepRegisters);
}

static void tear_down(void)
{
    AT_DISPATCH
        DMA(FreeMapRegisters, base, count);
    unlock_buffer(mdl);
}

static PHYSICAL_ADDRESS map(ptrdiff_t offset, ULONG length, BOOLEAN to_device)
{
    ULONG mapped = length;
    PHYSICAL_ADDRESS logical =
        DMA(MapTransfer, mdl, base, BYTES_OF(mdl) + offset, &mapped, to_device);

    assert_int_equal(mapped, length);
    return logical;
}

static BOOLEAN flush(size_t offset, ULONG length, BOOLEAN to_device)
{
    return DMA(FlushAdapterBuffers, mdl, base, BYTES_OF(mdl) + offset, length, to_device);
}

/* DMA-43, DMA-50, DMA-51, DMA-52, DMA-53 */
TEST(scattered_pages_are_one_range_to_a_device_without_scatter_gather)
{
    const char *const machines[] = {"default", "iommu", "fragmented", "nolowmem"};

    for (size_t i = 0; i < ARRAYSIZE(machines); i++) {
        set_up(machines[i], 32, FALSE, 4);
        KeFlushIoBuffers(mdl, FALSE, TRUE);
        assert_true(device_sees(map(0, LENGTH, TRUE), LENGTH, 1));
        assert_true(flush(0, LENGTH, TRUE));

        PHYSICAL_ADDRESS logical = map(0, LENGTH, FALSE);
        assert_in_range(logical.QuadPart, 1, 4 * GIB - LENGTH);
        device_fills(logical, LENGTH, 2);
        assert_true(flush(0, LENGTH, FALSE));
        assert_true(has_pattern(BYTES_OF(mdl), LENGTH, 2));
        assert_status(pinion_dma_write(pdo, logical, "x", 1), STATUS_ACCESS_VIOLATION);
        assert_finding("dma-after-release");
        tear_down();
    }
}

/* DMA-50, DMA-51, DMA-G23 */
TEST(a_device_with_scatter_gather_gets_one_run_at_a_time)
{
    set_up("default", 64, TRUE, 4);
    room.list.NumberOfElements = 0;
    for (ULONG done = 0, length; done < LENGTH; done += length) {
        length = LENGTH - done;

        PHYSICAL_ADDRESS logical = DMA(MapTransfer, mdl, base, BYTES_OF(mdl) + done, &length, TRUE);
        room.list.Elements[room.list.NumberOfElements++] =
            (SCATTER_GATHER_ELEMENT){logical, length};
    }
    assert_int_equal(room.list.NumberOfElements, 4);
    assert_true(device_sees_list(&room.list, LENGTH, 1));
    assert_true(flush(0, LENGTH, TRUE));

    /* Pieces of one page share a register, and may be flushed apart, or short. */
    for (ULONG piece = 0; piece < 6; piece++)
        map(piece * 100L, 100, TRUE);
    assert_true(flush(0, 100, TRUE));
    assert_true(flush(100, 150, TRUE));
    tear_down();
}

/* DMA-44, DMA-52, DMA-G12 */
TEST(without_a_flush_bounced_data_never_arrives)
{
    set_up("nolowmem", 32, FALSE, 4);
    device_fills(map(0, LENGTH, FALSE), LENGTH, 2);
    AT_DISPATCH
        DMA(FreeMapRegisters, base, count);
    assert_finding("0xE6/10");
    assert_true(has_pattern(BYTES_OF(mdl), LENGTH, 1));
    unlock_buffer(mdl);
}

static IO_ALLOCATION_ACTION map_and_deallocate(PDEVICE_OBJECT device, PIRP irp, PVOID registers,
                                               PVOID context)
{
    (void)device;
    (void)irp;
    (void)context;
    base = registers;
    map(0, 100, TRUE);
    return DeallocateObject;
}

/* DMA-48 */
TEST(a_bus_master_that_gives_its_registers_back_at_once_is_told_so)
{
    start("default", 64);
    mdl = user_buffer(0, 100);
    capture_begin();
    AT_DISPATCH
        DMA(AllocateAdapterChannel, pdo, 1, map_and_deallocate, NULL);
    assert_contains(capture_end(), "AdapterControl returned DeallocateObject");
    assert_finding("dma-registers-mapped");
    unlock_buffer(mdl);
}

TEST(a_map_stays_inside_its_mdl)
{
    set_up("default", 64, FALSE, 8);
    map(-1, 10, TRUE);
    map(LENGTH, 10, TRUE);
    map(0, LENGTH + PAGE_SIZE, TRUE);
    assert_int_equal(pinion_take_findings("dma-outside-mdl"), 3);
    map(0, LENGTH + 1, TRUE);
    assert_finding("0xE6/24");
    map(0, 0, TRUE);
    assert_finding("0xE6/21");
    map(LENGTH - 1, 1, TRUE);
    flush(LENGTH - 1, 1, TRUE);
    tear_down();
}

TEST(a_map_stays_inside_its_registers)
{
    set_up("default", 64, FALSE, 3);
    map(0, LENGTH, TRUE);
    assert_finding("0xE6/00");
    flush(0, LENGTH, TRUE);

    map(0, 3 * PAGE_SIZE - OFFSET, TRUE);
    assert_no_findings();
    map(3 * PAGE_SIZE - OFFSET, OFFSET, TRUE);
    assert_finding("0xE6/0D");
    flush(0, LENGTH, TRUE);

    map(0, 100, TRUE);
    map(99, 100, TRUE);
    assert_finding("0xE6/1D");
    flush(99, 100, TRUE);
    flush(0, 100, TRUE);
    tear_down();
}

/* DMA-51 */
TEST(a_flush_names_what_was_mapped)
{
    set_up("default", 64, FALSE, 1);
    assert_false(flush(0, 100, TRUE));
    assert_finding("0xE6/16");
    map(0, 100, TRUE);
    assert_false(flush(1, 99, TRUE));
    assert_finding("0xE6/20");
    flush(0, 101, TRUE);
    assert_finding("0xE6/20");
    map(0, 100, TRUE);
    flush(0, LENGTH, TRUE);
    assert_finding("0xE6/00");
    map(0, 100, TRUE);
    flush(0, 100, FALSE);
    assert_finding("dma-direction-mismatch");
    tear_down();
}

/* DMA-G21 */
TEST(two_checks_are_made_only_on_request)
{
    set_up("rules.dma-unaligned=error,rules.dma-no-system-address=error", 64, FALSE, 1);
    map(0, 64, TRUE);
    assert_finding("0xE6/22");
    MmGetSystemAddressForMdlSafe(mdl, NormalPagePriority);
    map(64, 64, TRUE);
    assert_no_findings();
    map(128, 63, TRUE);
    assert_finding("dma-unaligned");
    flush(0, 191, TRUE);
    tear_down();
}

static NTSTATUS map_ex(size_t offset, ULONG *length, size_t elements)
{
    ULONG size = (ULONG)(sizeof room.list + elements * sizeof(SCATTER_GATHER_ELEMENT));

    return DMA(MapTransferEx, mdl, base, offset, 0, length, TRUE, &room.list, size, NULL, NULL);
}

/* DMA-60, DMA-68, DMA-69 */
TEST(version_3_maps_a_chain_in_as_many_parts_as_it_takes)
{
    const struct {
        const char *machine;
        BOOLEAN gathers;
        ULONG registers, elements, parts;
    } cases[] = {{"default", TRUE, 8, 8, 1},
                 {"default", TRUE, 3, 8, 3},
                 {"iommu", TRUE, 8, 2, 4},
                 {"iommu", FALSE, 5, 1, 2}};
    static UCHAR seen[2 * LENGTH];

    for (size_t i = 0; i < ARRAYSIZE(cases); i++) {
        ULONG parts = 0;

        set_up(cases[i].machine, 64, cases[i].gathers, cases[i].registers);
        mdl->Next = user_buffer(OFFSET, LENGTH);
        for (ULONG done = 0, length; done < sizeof seen; done += length, parts++) {
            length = sizeof seen - done;
            assert_success(map_ex(done, &length, cases[i].elements));
            assert_in_range(room.list.NumberOfElements, 1, cases[i].elements);
            assert_int_equal(device_reads_list(&room.list, seen + done), length);
            assert_success(DMA(FlushAdapterBuffersEx, mdl, base, done, length, TRUE));
        }
        assert_int_equal(parts, cases[i].parts);
        assert_true(has_pattern(seen, LENGTH, 1) && has_pattern(seen + LENGTH, LENGTH, 1));
        unlock_buffer(mdl->Next);
        tear_down();
    }
}

/* DMA-60, DMA-69, DMA-G16, DMA-G17 */
TEST(version_3_needs_a_list_buffer_and_a_flush_each_time)
{
    ULONG length = 0;

    set_up("default", 64, TRUE, 4);
    assert_success(map_ex(0, &length, 1));
    assert_success(DMA(FlushAdapterBuffersEx, mdl, base, 0, 0, TRUE));
    length = 100;
    assert_status(map_ex(0, &length, 0), STATUS_INVALID_PARAMETER);
    assert_finding("bad-argument");
    assert_status(DMA(MapTransferEx, mdl, base, 0, 0, &length, TRUE, NULL, 0, NULL, NULL),
                  STATUS_INVALID_PARAMETER);
    assert_finding("bad-pointer");
    assert_status(map_ex(LENGTH - 99, &length, 1), STATUS_INVALID_PARAMETER);
    assert_finding("0xE6/24");
    assert_success(map_ex(0, &length, 1));
    assert_success(map_ex(LENGTH - 100, &length, 1));
    assert_finding("0xE6/0D");
    assert_success(DMA(FlushAdapterBuffersEx, mdl, base, LENGTH - 100, 100, TRUE));
    tear_down();
}

RUN_TESTS(DMA_CASE(scattered_pages_are_one_range_to_a_device_without_scatter_gather),
          DMA_CASE(a_device_with_scatter_gather_gets_one_run_at_a_time),
          DMA_CASE(without_a_flush_bounced_data_never_arrives),
          DMA_CASE(a_bus_master_that_gives_its_registers_back_at_once_is_told_so),
          DMA_CASE(a_map_stays_inside_its_mdl), DMA_CASE(a_map_stays_inside_its_registers),
          DMA_CASE(a_flush_names_what_was_mapped), DMA_CASE(two_checks_are_made_only_on_request),
          DMA_CASE(version_3_maps_a_chain_in_as_many_parts_as_it_takes),
          DMA_CASE(version_3_needs_a_list_buffer_and_a_flush_each_time))
