/* CreateCommonBufferFromMdl, with remapping and without. */
#include "support/dma.h"

#define LENGTH (4 * PAGE_SIZE)

typedef DMA_COMMON_BUFFER_EXTENDED_CONFIGURATION config;

static PHYSICAL_ADDRESS logical;

static config limits(uint64_t lowest, uint64_t highest)
{
    return (config){CommonBufferConfigTypeLogicalAddressLimits,
                    .LogicalAddressLimits = {address_of(lowest), address_of(highest)}};
}

static config subsection(uint64_t offset, ULONG length)
{
    return (config){CommonBufferConfigTypeSubSection, .SubSection = {offset, length}};
}

static config permission(DMA_COMMON_BUFFER_EXTENDED_CONFIGURATION_ACCESS_TYPE access)
{
    return (config){CommonBufferConfigTypeHardwareAccessPermissions, .HardwareAccessType = access};
}

#define CREATE(mdl, ...)                                                                           \
    DMA(CreateCommonBufferFromMdl, mdl, (config[]){__VA_ARGS__},                                   \
        sizeof((config[]){__VA_ARGS__}) / sizeof(config), &logical)

static NTSTATUS create(PMDL mdl)
{
    return DMA(CreateCommonBufferFromMdl, mdl, NULL, 0, &logical);
}

static UCHAR *system_address(PMDL mdl)
{
    return MmGetSystemAddressForMdlSafe(mdl, NormalPagePriority);
}

static PMDL mapped_buffer(size_t offset, size_t length)
{
    PMDL mdl = user_buffer(offset, length);

    assert_non_null(system_address(mdl));
    return mdl;
}

static PMDL contiguous_pages(void)
{
    PMDL mdl = MmAllocatePagesForMdlEx(address_of(4 * GIB), address_of(UINT64_MAX), address_of(0),
                                       LENGTH, MmCached, MM_ALLOCATE_REQUIRE_CONTIGUOUS_CHUNKS);

    assert_non_null(system_address(mdl));
    return mdl;
}

static void free_pages(PMDL mdl)
{
    MmUnmapLockedPages(system_address(mdl), mdl);
    MmFreePagesFromMdl(mdl);
    ExFreePool(mdl);
}

static void use_and_free(UCHAR *address, ULONG length)
{
    device_fills(logical, length, 2);
    assert_true(has_pattern(address, length, 2));
    fill_pattern(address, length, 3);
    assert_true(device_sees(logical, length, 3));
    DMA(FreeCommonBuffer, length, logical, address, TRUE);
}

static void assert_rejected(NTSTATUS status)
{
    assert_status(status, STATUS_INVALID_PARAMETER);
    assert_finding("common-buffer-invalid");
}

/* DMA-14, DMA-16, DMA-26, DMA-27, DMA-28 */
TEST(remapping_joins_the_scattered_pages_of_each_kind_of_mdl)
{
    start("iommu,nolowmem", 32);

    void *pool = ExAllocatePool2(POOL_FLAG_NON_PAGED, LENGTH, TEST_TAG);
    PMDL mdls[] = {IoAllocateMdl(pool, LENGTH, FALSE, FALSE, NULL), mapped_buffer(0, LENGTH),
                   contiguous_pages()};

    MmBuildMdlForNonPagedPool(mdls[0]);
    for (size_t i = 0; i < ARRAYSIZE(mdls); i++) {
        assert_success(create(mdls[i]));
        assert_in_range(logical.QuadPart, 1, 4 * GIB - LENGTH);
        use_and_free(system_address(mdls[i]), LENGTH);
    }
    IoFreeMdl(mdls[0]);
    ExFreePool(pool);
    unlock_buffer(mdls[1]);
    free_pages(mdls[2]);
}

/* DMA-20, DMA-21, DMA-24, DMA-29, DMA-32, DMA-G4 */
TEST(without_remapping_the_pages_must_lie_right)
{
    start("default", 64);

    PMDL scattered = mapped_buffer(0, LENGTH);
    PMDL mdl = contiguous_pages();
    uint64_t first = MmGetMdlPfnArray(mdl)[0] * PAGE_SIZE;

    assert_status(create(scattered), STATUS_INVALID_PARAMETER);
    assert_status(CREATE(mdl, limits(first + 1, UINT64_MAX)), STATUS_INVALID_PARAMETER);
    assert_status(CREATE(mdl, limits(first, first + LENGTH - 2)), STATUS_INVALID_PARAMETER);
    assert_status(CREATE(mdl, permission(CommonBufferHardwareAccessReadOnly)),
                  STATUS_NOT_SUPPORTED);
    assert_status(CREATE(scattered, permission(CommonBufferHardwareAccessWriteOnly)),
                  STATUS_NOT_SUPPORTED);
    assert_success(CREATE(mdl, limits(first, first + LENGTH - 1),
                          permission(CommonBufferHardwareAccessReadWrite)));
    assert_int_equal(logical.QuadPart, first);
    use_and_free(system_address(mdl), LENGTH);
    assert_success(CREATE(scattered, subsection(PAGE_SIZE, PAGE_SIZE)));
    use_and_free(system_address(scattered) + PAGE_SIZE, PAGE_SIZE);
    unlock_buffer(scattered);
    free_pages(mdl);

    start("default", 32);
    mdl = contiguous_pages();
    assert_status(CREATE(mdl, limits(0, UINT64_MAX)), STATUS_INVALID_PARAMETER);
    free_pages(mdl);
}

/* DMA-25, DMA-29, DMA-31, DMA-33, DMA-G3 */
TEST(remapping_honours_limits_and_permissions)
{
    char byte = 0;

    start("iommu", 64);

    PMDL mdl = mapped_buffer(0, LENGTH);
    pinion_fail_next(PINION_FAULT_FAIL);
    assert_status(create(mdl), STATUS_INSUFFICIENT_RESOURCES);
    assert_status(CREATE(mdl, limits(MIB, MIB + LENGTH - 2)), STATUS_INSUFFICIENT_RESOURCES);
    assert_success(
        CREATE(mdl, limits(MIB, MIB + LENGTH - 1), permission(CommonBufferHardwareAccessReadOnly)));
    assert_int_equal(logical.QuadPart, MIB);
    assert_status(pinion_dma_write(pdo, logical, &byte, 1), STATUS_ACCESS_VIOLATION);
    assert_finding("dma-direction");
    assert_true(device_sees(logical, LENGTH, 1));

    /* The same pages may be in two buffers at once. */
    assert_success(CREATE(mdl, permission(CommonBufferHardwareAccessWriteOnly)));
    assert_status(pinion_dma_read(pdo, logical, &byte, 1), STATUS_ACCESS_VIOLATION);
    assert_finding("dma-direction");
    device_fills(logical, LENGTH, 2);
    assert_true(device_sees(address_of(MIB), LENGTH, 2));
    DMA(FreeCommonBuffer, LENGTH, address_of(MIB), system_address(mdl), TRUE);
    DMA(FreeCommonBuffer, LENGTH, logical, system_address(mdl), TRUE);
    unlock_buffer(mdl);
}

/* DMA-17, DMA-18, DMA-19, DMA-30, DMA-G5, DMA-G6 */
TEST(a_subsection_picks_whole_pages_from_one_mdl_of_a_chain)
{
    start("iommu", 64);

    PMDL head = mapped_buffer(0, LENGTH);
    head->Next = mapped_buffer(0, LENGTH + 10);
    assert_rejected(create(head));
    assert_rejected(create(head->Next));
    assert_rejected(CREATE(head, subsection(LENGTH - PAGE_SIZE, 2 * PAGE_SIZE)));
    assert_rejected(CREATE(head, subsection(2 * LENGTH, PAGE_SIZE)));
    assert_rejected(CREATE(head, subsection(-(uint64_t)PAGE_SIZE, 2 * PAGE_SIZE)));
    assert_rejected(CREATE(head, subsection(8, PAGE_SIZE)));
    assert_rejected(CREATE(head, subsection(0, 8)));
    assert_rejected(CREATE(head, subsection(0, 0)));
    assert_success(CREATE(head, subsection(LENGTH + PAGE_SIZE, 2 * PAGE_SIZE)));
    use_and_free(system_address(head->Next) + PAGE_SIZE, 2 * PAGE_SIZE);
    unlock_buffer(head->Next);
    unlock_buffer(head);
}

/* DMA-15, DMA-17, DMA-22, DMA-23, DMA-G3 */
TEST(an_unfit_mdl_or_configuration_is_rejected)
{
    start("iommu", 64);

    PMDL unaligned = mapped_buffer(8, LENGTH);
    PMDL mdl = user_buffer(0, LENGTH);

    assert_rejected(create(unaligned));
    assert_rejected(create(mdl));
    assert_non_null(system_address(mdl));
    assert_rejected(DMA(CreateCommonBufferFromMdl, mdl, NULL, 1, &logical));
    assert_rejected(CREATE(mdl, limits(0, GIB), limits(0, GIB)));
    assert_rejected(CREATE(mdl, limits(GIB, 0)));
    assert_rejected(CREATE(mdl, {CommonBufferConfigTypeMax}));
    assert_rejected(CREATE(mdl, permission(CommonBufferHardwareAccessMax)));
    MmUnlockPages(mdl);
    assert_rejected(create(mdl));
    IoFreeMdl(mdl);
    unlock_buffer(unaligned);
}

/* DMA-15, DMA-26, DMA-G7 */
TEST(the_pages_outlive_the_buffer_which_ends_by_its_system_address)
{
    start("iommu", 64);

    PMDL mdl = mapped_buffer(0, LENGTH);
    void *address = system_address(mdl);

    assert_success(create(mdl));
    DMA(FreeCommonBuffer, LENGTH, logical, BYTES_OF(mdl), TRUE);
    assert_finding("common-buffer-mismatch");
    assert_success(create(mdl));
    unlock_buffer(mdl);
    assert_finding("released-in-use");
    DMA(FreeCommonBuffer, LENGTH, logical, address, TRUE);
}

RUN_TESTS(DMA_CASE(remapping_joins_the_scattered_pages_of_each_kind_of_mdl),
          DMA_CASE(without_remapping_the_pages_must_lie_right),
          DMA_CASE(remapping_honours_limits_and_permissions),
          DMA_CASE(a_subsection_picks_whole_pages_from_one_mdl_of_a_chain),
          DMA_CASE(an_unfit_mdl_or_configuration_is_rejected),
          DMA_CASE(the_pages_outlive_the_buffer_which_ends_by_its_system_address))
