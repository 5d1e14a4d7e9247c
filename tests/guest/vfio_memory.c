/* What the host's IOMMU lets a real device reach. VFIO reports no faults, so memory must tell. */
#include <linux/mempolicy.h>
#include <linux/vfio.h>
#include <ndis.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "guest/card.h"

#define CONFIG          DMA_COMMON_BUFFER_EXTENDED_CONFIGURATION
#define MAPPINGS_LIMIT  "/sys/module/vfio_iommu_type1/parameters/dma_entry_limit"
#define INTERRUPT_START 0xFEE00000ULL /* a megabyte that no x86 IOMMU maps */

enum {
    LENGTH = 1000,
    CARRIED = 7 /* the seed of what the device carries */
};

static size_t unmapped_while[2]; /* by whether the device was a bus master */

/* The library's calls come here, which shows in what order it lets go. */
int ioctl(int fd, unsigned long request, ...)
{
    va_list arguments;

    va_start(arguments, request);
    void *argument = va_arg(arguments, void *);
    va_end(arguments);
    if (request == VFIO_IOMMU_UNMAP_DMA)
        unmapped_while[is_bus_master(EDU)]++;
    return (int)syscall(SYS_ioctl, fd, request, argument);
}

static size_t pinned_pages(void)
{
    FILE *status = fopen("/proc/self/status", "r");
    char line[256];
    size_t kib = 0;

    while (fgets(line, sizeof line, status))
        sscanf(line, "VmLck: %zu", &kib);
    fclose(status);
    return kib * KIB / PAGE_SIZE;
}

static void load_device(const struct card *edu)
{
    PHYSICAL_ADDRESS logical;
    void *buffer = DMA(AllocateCommonBuffer, LENGTH, &logical, TRUE);

    fill_pattern(buffer, LENGTH, CARRIED);
    edu_reads(edu, logical, LENGTH);
    DMA(FreeCommonBuffer, LENGTH, logical, buffer, TRUE);
}

static bool device_has(unsigned seed)
{
    PHYSICAL_ADDRESS logical;
    void *buffer = DMA(AllocateCommonBuffer, LENGTH, &logical, TRUE);

    edu_writes(&card, logical, LENGTH);

    bool has = has_pattern(buffer, LENGTH, seed);
    DMA(FreeCommonBuffer, LENGTH, logical, buffer, TRUE);
    return has;
}

static bool write_lands(PHYSICAL_ADDRESS logical, void *memory)
{
    fill_pattern(memory, LENGTH, 1);
    edu_writes(&card, logical, LENGTH);
    assert_true(has_pattern(memory, LENGTH, 1) || has_pattern(memory, LENGTH, CARRIED));
    return has_pattern(memory, LENGTH, CARRIED);
}

static NTSTATUS try_sharing(PMDL mdl, CONFIG config, PHYSICAL_ADDRESS *logical)
{
    assert_non_null(MmGetSystemAddressForMdlSafe(mdl, NormalPagePriority | MdlMappingNoExecute));
    return DMA(CreateCommonBufferFromMdl, mdl, &config, 1, logical);
}

static PHYSICAL_ADDRESS share(PMDL mdl, CONFIG config)
{
    PHYSICAL_ADDRESS logical;

    assert_success(try_sharing(mdl, config, &logical));
    return logical;
}

static void stop_sharing(PMDL mdl, PHYSICAL_ADDRESS logical)
{
    DMA(FreeCommonBuffer, mdl->ByteCount, logical, mdl->MappedSystemVa, TRUE);
}

static CONFIG with_access(DMA_COMMON_BUFFER_EXTENDED_CONFIGURATION_ACCESS_TYPE access)
{
    return (CONFIG){CommonBufferConfigTypeHardwareAccessPermissions, .HardwareAccessType = access};
}

static CONFIG between(uint64_t lowest, uint64_t highest)
{
    return (CONFIG){CommonBufferConfigTypeLogicalAddressLimits,
                    .LogicalAddressLimits = {address_of(lowest), address_of(highest)}};
}

static PHYSICAL_ADDRESS past(PHYSICAL_ADDRESS logical, size_t offset)
{
    return address_of((uint64_t)logical.QuadPart + offset);
}

static PMDL boot_with_pages(size_t count)
{
    card_boot(REAL(EDU));
    load_device(&card);
    return user_buffer(0, count * PAGE_SIZE);
}

TEST(a_write_after_the_free_leaves_memory_unchanged)
{
    PMDL mdl = boot_with_pages(2);
    PHYSICAL_ADDRESS logical = share(mdl, between(0, UINT64_MAX));

    assert_int_equal(pinned_pages(), 2);
    assert_true(write_lands(past(logical, PAGE_SIZE), BYTES_OF(mdl) + PAGE_SIZE));
    stop_sharing(mdl, logical);
    assert_int_equal(pinned_pages(), 0);
    assert_false(write_lands(past(logical, PAGE_SIZE), BYTES_OF(mdl) + PAGE_SIZE));
    unlock_buffer(mdl);
}

TEST(a_list_allows_its_direction_until_it_is_put)
{
    PMDL mdl = boot_with_pages(3);
    UCHAR *last = BYTES_OF(mdl) + 2 * PAGE_SIZE;
    PSCATTER_GATHER_LIST list = get_list(mdl, FALSE);
    PHYSICAL_ADDRESS logical = list->Elements[2].Address;

    assert_int_equal(pinned_pages(), 3);
    edu_writes(&card, logical, LENGTH);
    put_list(list, FALSE);
    assert_true(has_pattern(last, LENGTH, CARRIED));
    assert_false(write_lands(logical, last));

    list = get_list(mdl, TRUE);
    edu_writes(&card, list->Elements[2].Address, LENGTH);
    put_list(list, TRUE);
    assert_true(has_pattern(last, LENGTH, 1));
    unlock_buffer(mdl);
}

/* DMA-32 */
TEST(a_read_only_buffer_can_be_read_but_not_written)
{
    PMDL mdl = boot_with_pages(1);
    PHYSICAL_ADDRESS logical = share(mdl, with_access(CommonBufferHardwareAccessReadOnly));

    assert_false(write_lands(logical, BYTES_OF(mdl)));
    edu_reads(&card, logical, LENGTH);
    assert_true(device_has(1));
    stop_sharing(mdl, logical);

    assert_status(try_sharing(mdl, with_access(CommonBufferHardwareAccessWriteOnly), &logical),
                  STATUS_NOT_SUPPORTED);
    logical = share(mdl, with_access(CommonBufferHardwareAccessReadWrite));
    fill_pattern(BYTES_OF(mdl), LENGTH, 2);
    edu_writes(&card, logical, LENGTH);
    assert_true(has_pattern(BYTES_OF(mdl), LENGTH, 1));
    stop_sharing(mdl, logical);
    unlock_buffer(mdl);
}

TEST(the_device_sees_what_is_written_later_to_an_untouched_page)
{
    void *page = mmap(NULL, PAGE_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    card_boot(REAL(EDU));

    PMDL mdl = IoAllocateMdl(page, PAGE_SIZE, FALSE, FALSE, NULL);
    MmProbeAndLockPages(mdl, UserMode, IoReadAccess);

    PHYSICAL_ADDRESS logical = share(mdl, with_access(CommonBufferHardwareAccessReadOnly));
    fill_pattern(page, LENGTH, 3);
    edu_reads(&card, logical, LENGTH);
    assert_true(device_has(3));
    stop_sharing(mdl, logical);
    unlock_buffer(mdl);
    munmap(page, PAGE_SIZE);
}

static void swap_frames(PMDL mdl)
{
    PFN_NUMBER *frames = MmGetMdlPfnArray(mdl);
    PFN_NUMBER first = frames[0];

    frames[0] = frames[1];
    frames[1] = first;
}

TEST(pages_that_lie_apart_in_the_host_are_one_range)
{
    card_boot(REAL(EDU));
    load_device(&card);

    PMDL mdl = MmAllocatePagesForMdlEx(address_of(0), address_of(UINT64_MAX), address_of(0),
                                       3 * PAGE_SIZE, MmCached, MM_ALLOCATE_FULLY_REQUIRED);
    swap_frames(mdl);

    PHYSICAL_ADDRESS logical = share(mdl, between(0, UINT64_MAX));
    for (size_t offset = PAGE_SIZE - 300; offset < 2 * PAGE_SIZE; offset += PAGE_SIZE)
        assert_true(write_lands(past(logical, offset), (char *)mdl->MappedSystemVa + offset));
    stop_sharing(mdl, logical);
    MmUnmapLockedPages(mdl->MappedSystemVa, mdl);
    swap_frames(mdl);
    MmFreePagesFromMdl(mdl);
    ExFreePool(mdl);
}

TEST(limits_are_met_inside_the_ranges_of_the_iommu)
{
    const uint64_t after = INTERRUPT_START + MIB;
    const uint64_t end = 1ULL << 39; /* of what QEMU's IOMMU translates */
    PMDL mdl = boot_with_pages(2);
    PHYSICAL_ADDRESS logical = share(mdl, between(INTERRUPT_START - PAGE_SIZE, MAXULONG));

    assert_int_equal(logical.QuadPart, after);
    assert_true(write_lands(logical, BYTES_OF(mdl)));
    stop_sharing(mdl, logical);

    logical = share(mdl, between(end - 2 * PAGE_SIZE, UINT64_MAX));
    assert_int_equal(logical.QuadPart, end - 2 * PAGE_SIZE);
    assert_true(write_lands(past(logical, PAGE_SIZE), BYTES_OF(mdl) + PAGE_SIZE));
    stop_sharing(mdl, logical);

    capture_begin();
    assert_status(try_sharing(mdl, between(INTERRUPT_START - PAGE_SIZE, after), &logical),
                  STATUS_INSUFFICIENT_RESOURCES);
    assert_status(try_sharing(mdl, between(end - PAGE_SIZE, UINT64_MAX), &logical),
                  STATUS_INSUFFICIENT_RESOURCES);
    assert_string_equal(capture_end(), ""); /* the kernel was not even asked */
    unlock_buffer(mdl);
}

TEST(a_machine_with_more_ram_than_the_iommu_can_address_works)
{
    card_boot("ram=1T," REAL(EDU));
    load_device(&card);
    assert_true(device_has(CARRIED));
}

static NDIS_STATUS allocate_block(size_t pages, SCATTER_GATHER_LIST *list, void **address,
                                  NDIS_HANDLE *block)
{
    NDIS_SHARED_MEMORY_PARAMETERS parameters = {
        .Header = {NDIS_OBJECT_TYPE_DEFAULT, NDIS_SHARED_MEMORY_PARAMETERS_REVISION_2,
                   NDIS_SIZEOF_SHARED_MEMORY_PARAMETERS_REVISION_2},
        .PreferredNode = MM_ANY_NODE_OK,
        .Usage = NdisSharedMemoryUsageReceive,
        .Length = (ULONG)pages * PAGE_SIZE,
        .SGListBufferLength = PAGE_SIZE,
        .SGListBuffer = list,
    };
    NDIS_STATUS status = NdisAllocateSharedMemory(pinion_ndis_adapter(pdo), &parameters, block);

    *address = parameters.VirtualAddress;
    return status;
}

/* Eight pages, each a mapping of its own, fail part of the way; four then have room. */
static void assert_room_for_four_pages(const char *cause, const char *cure)
{
    static ULONG64 storage[PAGE_SIZE / sizeof(ULONG64)];
    SCATTER_GATHER_LIST *list = (SCATTER_GATHER_LIST *)storage;
    NDIS_HANDLE block;
    void *address;

    load_device(&card);
    capture_begin();
    assert_status(allocate_block(8, list, &address, &block), NDIS_STATUS_RESOURCES);

    const char *message = capture_end();
    assert_contains(message, cause);
    assert_contains(message, cure);
    assert_int_equal(pinned_pages(), 0);

    assert_success(allocate_block(4, list, &address, &block));
    assert_int_equal(pinned_pages(), 4);
    assert_true(write_lands(list->Elements[3].Address, (char *)address + 3 * PAGE_SIZE));
    NdisFreeSharedMemory(pinion_ndis_adapter(pdo), block);
    assert_int_equal(pinned_pages(), 0);
}

TEST(too_low_a_locked_memory_limit_is_explained)
{
    card_boot(REAL(EDU));
    setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){4 * PAGE_SIZE, RLIM_INFINITY});
    assert_room_for_four_pages("may lock only 16 KiB", "raise `ulimit -l`");
    setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){RLIM_INFINITY, RLIM_INFINITY});
}

static void set_in_host(const char *path, int value)
{
    FILE *file = fopen(path, "w");

    fprintf(file, "%d\n", value);
    assert_int_equal(fclose(file), 0);
}

TEST(too_many_mappings_are_explained)
{
    set_in_host(MAPPINGS_LIMIT, 4);
    card_boot(REAL(EDU));
    set_in_host(MAPPINGS_LIMIT, 65535);
    assert_room_for_four_pages("VFIO allows no more mappings", "raise " MAPPINGS_LIMIT);
}

static int host_node_of_buffer(NODE_REQUIREMENT preferred)
{
    const ULONG length = 60 * PAGE_SIZE;
    PHYSICAL_ADDRESS logical;
    char *buffer = DMA(AllocateCommonBufferEx, NULL, length, &logical, TRUE, preferred);
    int node = -1;

    assert_int_equal(
        syscall(SYS_get_mempolicy, &node, NULL, 0, buffer + length - 1, MPOL_F_NODE | MPOL_F_ADDR),
        0);
    DMA(FreeCommonBuffer, length, logical, buffer, TRUE);
    return node;
}

TEST(a_preferred_node_is_the_hosts_own)
{
    USHORT node;

    set_in_host("/sys/bus/pci/devices/" EDU "/numa_node", 1);
    card_boot(REAL(EDU));
    assert_int_equal(KeQueryHighestNodeNumber(), 1);
    assert_success(IoGetDeviceNumaNode(pdo, &node));
    assert_int_equal(node, 1);
    assert_int_equal(host_node_of_buffer(MM_ANY_NODE_OK), 1);

    /* Enough of them that memory which was on one node is used again for the other. */
    for (int i = 0; i < 80; i++)
        assert_int_equal(host_node_of_buffer(i % 2), i % 2);
}

TEST(only_devices_of_one_group_share_a_domain)
{
    DEVICE_DESCRIPTION description = bus_master(64);
    struct card twin;
    struct card stranger;

    card_boot(REAL(TWIN_A) ",device=twin,twin.vfio=" TWIN_B ",device=far,far.vfio=" EDU);
    card_open(&twin, "twin");
    card_open(&stranger, "far");
    load_device(&twin);
    load_device(&stranger);

    PMDL mdl = user_buffer(0, PAGE_SIZE);
    PHYSICAL_ADDRESS logical = share(mdl, between(0, UINT64_MAX));
    edu_writes(&stranger, logical, LENGTH);
    assert_true(has_pattern(BYTES_OF(mdl), LENGTH, 1));
    edu_writes(&twin, logical, LENGTH);
    assert_true(has_pattern(BYTES_OF(mdl), LENGTH, CARRIED));
    stop_sharing(mdl, logical);
    unlock_buffer(mdl);

    for (struct card *each = &twin; each; each = each == &twin ? &stranger : NULL) {
        PDMA_ADAPTER other = IoGetDmaAdapter(each->pdo, &description, &register_limit);

        assert_status(other->DmaOperations->JoinDmaDomain(other, DMA(GetDmaDomain)),
                      each == &twin ? STATUS_SUCCESS : STATUS_NOT_SUPPORTED);
        other->DmaOperations->PutDmaAdapter(other);
        card_close(each);
    }
}

TEST(bus_mastering_stops_before_a_leaked_buffer_goes)
{
    PHYSICAL_ADDRESS logical;

    card_boot(REAL(EDU));
    assert_non_null(DMA(AllocateCommonBuffer, LENGTH, &logical, TRUE));
    card_close(&card);
    dma_adapter = NULL;
    assert_true(is_bus_master(EDU));
    unmapped_while[false] = unmapped_while[true] = 0;

    capture_begin();
    pinion_shutdown();
    assert_contains(capture_end(), "no FreeCommonBuffer");
    pinion_take_findings(NULL);
    assert_int_equal(unmapped_while[true], 0);
    assert_int_equal(unmapped_while[false], 1);
    assert_int_equal(pinned_pages(), 0);
}

RUN_TESTS(CARD_CASE(a_write_after_the_free_leaves_memory_unchanged),
          CARD_CASE(a_list_allows_its_direction_until_it_is_put),
          CARD_CASE(a_read_only_buffer_can_be_read_but_not_written),
          CARD_CASE(the_device_sees_what_is_written_later_to_an_untouched_page),
          CARD_CASE(pages_that_lie_apart_in_the_host_are_one_range),
          CARD_CASE(limits_are_met_inside_the_ranges_of_the_iommu),
          CARD_CASE(a_machine_with_more_ram_than_the_iommu_can_address_works),
          CARD_CASE(too_low_a_locked_memory_limit_is_explained),
          CARD_CASE(too_many_mappings_are_explained), CARD_CASE(a_preferred_node_is_the_hosts_own),
          CARD_CASE(only_devices_of_one_group_share_a_domain),
          CARD_CASE(bus_mastering_stops_before_a_leaked_buffer_goes))
