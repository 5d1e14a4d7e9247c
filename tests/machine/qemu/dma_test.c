/* QEMU's `edu` reaches memory as the machine allows, and a refusal is the finding that a model
 * gets. */
#include <stdlib.h>
#include <string.h>

#include "../../../examples/edu/hardware.h"
#include "support/pci.h"

enum {
    LENGTH = 1000
};

static char *registers;

static void acknowledge(void)
{
    WRITE_REGISTER_ULONG((PULONG)(registers + EDU_INTERRUPT_ACKNOWLEDGE), EDU_INTERRUPT_DMA);
}

static void start_edu(const char *machine)
{
    start_function(machine);
    registers = map_bar(0, PAGE_SIZE);
    connect_interrupts(acknowledge);
}

static void transfer(ULONG64 source, ULONG64 destination, ULONG64 direction)
{
    WRITE_REGISTER_ULONG64((PULONG64)(registers + EDU_SOURCE), source);
    WRITE_REGISTER_ULONG64((PULONG64)(registers + EDU_DESTINATION), destination);
    WRITE_REGISTER_ULONG64((PULONG64)(registers + EDU_COUNT), LENGTH);
    WRITE_REGISTER_ULONG64((PULONG64)(registers + EDU_COMMAND),
                           EDU_COMMAND_RUN | EDU_COMMAND_INTERRUPT | direction);
    await_interrupt(0);
}

static void device_reads(PHYSICAL_ADDRESS logical)
{
    transfer((ULONG64)logical.QuadPart, EDU_MEMORY_BASE, 0);
}

static void device_writes(PHYSICAL_ADDRESS logical)
{
    transfer(EDU_MEMORY_BASE, (ULONG64)logical.QuadPart, EDU_COMMAND_TO_RAM);
}

static void through_list(void *buffer, BOOLEAN to_device, void (*access)(PHYSICAL_ADDRESS))
{
    PMDL mdl = lock_buffer(buffer, LENGTH);
    PSCATTER_GATHER_LIST list = get_list(mdl, to_device);

    assert_int_equal(list->NumberOfElements, 1);
    access(list->Elements[0].Address);
    put_list(list, to_device);
    unlock_buffer(mdl);
}

/* The neighbours of the heap's buffer change while the device has its page. */
static void copy_between_owned_and_borrowed(void)
{
    char *owned = pinion_user_alloc(LENGTH), *heap = aligned_alloc(PAGE_SIZE, PAGE_SIZE);
    PMDL whole = lock_buffer(memset(heap, 0, PAGE_SIZE), PAGE_SIZE);

    fill_pattern(owned, LENGTH, 1);
    through_list(owned, TRUE, device_reads);
    heap[2] = 2;
    through_list(heap + 3, FALSE, device_writes);
    assert_true(has_pattern(heap + 3, LENGTH, 1) && heap[2] == 2 && heap[3 + LENGTH] == 0);

    fill_pattern(heap, LENGTH, 2);
    through_list(heap, TRUE, device_reads);
    through_list(owned, FALSE, device_writes);
    assert_true(has_pattern(owned, LENGTH, 2));
    unlock_buffer(whole);
    free(heap);
}

static void assert_only(const char *rule)
{
    assert_finding(rule);
    assert_no_findings();
}

static void reads_and_writes(PHYSICAL_ADDRESS logical)
{
    device_reads(logical);
    device_writes(logical);
}

static void break_the_common_rules(void)
{
    char *buffer = pinion_user_alloc(LENGTH);
    PHYSICAL_ADDRESS logical;

    through_list(buffer, TRUE, device_writes);
    assert_only("dma-direction");
    assert_true(is_filled_with(buffer, LENGTH, 0));
    through_list(buffer, TRUE, reads_and_writes);
    assert_only("dma-direction");

    void *gone = DMA(AllocateCommonBuffer, LENGTH, &logical, TRUE);
    device_reads(logical);
    DMA(FreeCommonBuffer, LENGTH, logical, gone, TRUE);
    device_reads(logical);
    assert_only("dma-after-release");
    device_writes(address_of(0x5000));
    assert_only("dma-unmapped");
}

TEST(without_remapping_resident_memory_is_open_and_the_rest_is_not)
{
    static _Alignas(PAGE_SIZE) char global[LENGTH];

    start_edu("nolowmem,nic0.qemu=edu");
    copy_between_owned_and_borrowed();
    break_the_common_rules();

    char *pool = ExAllocatePool2(POOL_FLAG_NON_PAGED, PAGE_SIZE, TEST_TAG);
    PHYSICAL_ADDRESS borrowed = MmGetPhysicalAddress(global);
    fill_pattern(global, LENGTH, 3);
    device_reads(borrowed);
    device_writes(MmGetPhysicalAddress(pool));
    assert_true(has_pattern(pool, LENGTH, 3));
    fill_pattern(global, LENGTH, 4);
    device_writes(borrowed);
    assert_true(has_pattern(global, LENGTH, 3));

    device_reads(address_of(MmGetPhysicalAddress(pool).LowPart));
    assert_only("dma-address-truncated");
    ExFreePool(pool);
}

TEST(with_remapping_only_mappings_are_open)
{
    start_edu("iommu,nic0.qemu=edu,nic0.max_messages=0");
    copy_between_owned_and_borrowed();
    break_the_common_rules();
    device_reads(MmGetPhysicalAddress(common_buffer(LENGTH).bytes));
    assert_only("dma-physical-address");
}

TEST(the_device_has_only_the_machines_address_bits)
{
    start_edu("nolowmem,nic0.qemu=edu,nic0.address_bits=32");
    through_list(pinion_user_alloc(LENGTH), TRUE, device_reads);
    assert_only("dma-out-of-reach");
}

RUN_TESTS(PCI_CASE(without_remapping_resident_memory_is_open_and_the_rest_is_not),
          PCI_CASE(with_remapping_only_mappings_are_open),
          PCI_CASE(the_device_has_only_the_machines_address_bits))
