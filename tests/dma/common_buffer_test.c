/* Allocated common buffers, alone, in domains and in vectors. */
#include "support/dma.h"

static PHYSICAL_ADDRESS logical;

static uint64_t physical(void *address)
{
    return (uint64_t)MmGetPhysicalAddress(address).QuadPart;
}

static void free_buffer(void *buffer, ULONG length)
{
    assert_non_null(buffer);
    DMA(FreeCommonBuffer, length, logical, buffer, TRUE);
}

/* DMA-34, DMA-35, DMA-37, DMA-72, DMA-73, DMA-G10, DMA-G11, DMA-G13 */
TEST(both_sides_see_the_same_contiguous_bytes)
{
    const char *const machines[] = {"iommu", "default", "nolowmem", "fragmented", "numa"};
    const ULONG length = 15 * PAGE_SIZE + 1;

    for (size_t i = 0; i < ARRAYSIZE(machines); i++) {
        start(machines[i], 32);

        UCHAR *buffer = DMA(AllocateCommonBuffer, length, &logical, FALSE);
        assert_false(is_filled_with(buffer, length, 0));
        assert_in_range(logical.QuadPart, 1, 4 * GIB - length);
        assert_int_equal(physical(buffer + length - 1), physical(buffer) + length - 1);
        assert_int_equal(physical(buffer) == (uint64_t)logical.QuadPart, i != 0);
        assert_int_equal(pinion_page_protection(buffer), PAGE_READWRITE);
        device_fills(logical, length, 2);
        assert_true(has_pattern(buffer, length, 2));
        fill_pattern(buffer, length, 3);
        assert_true(device_sees(logical, length, 3));
        free_buffer(buffer, length);
    }
}

/* DMA-35, DMA-G9, DMA-G11 */
TEST(a_request_that_cannot_be_met_gives_null)
{
    start("fragmented,rules.common-buffer-large=error", 64);
    assert_null(DMA(AllocateCommonBuffer, 65 * PAGE_SIZE, &logical, TRUE));
    pinion_fail_next(PINION_FAULT_FAIL);
    assert_null(DMA(AllocateCommonBuffer, 100, &logical, TRUE));
    assert_no_findings();
    assert_null(DMA(AllocateCommonBuffer, 66 * PAGE_SIZE, &logical, TRUE));
    assert_finding("common-buffer-large");
    assert_null(DMA(AllocateCommonBuffer, 0, &logical, TRUE));
    assert_finding("common-buffer-invalid");
    assert_null(DMA(AllocateCommonBuffer, 100, NULL, TRUE));
    assert_finding("bad-pointer");
}

/* DMA-38, DMA-G11 */
TEST(the_extended_form_takes_a_ceiling_a_node_and_a_cache_setting)
{
    PHYSICAL_ADDRESS ceiling = address_of(0xFFFFFFFF);

    start("numa", 64);

    void *buffer = DMA(AllocateCommonBufferEx, &ceiling, 100, &logical, FALSE, 0);
    assert_in_range(logical.QuadPart, 1, ceiling.QuadPart);
    assert_int_equal(pinion_physical_node(logical), 0);
    assert_true(pinion_page_protection(buffer) & PAGE_NOCACHE);
    free_buffer(buffer, 100);

    buffer = DMA(AllocateCommonBufferEx, NULL, 65 * MIB, &logical, TRUE, 0);
    assert_int_equal(pinion_physical_node(logical), 1);
    free_buffer(buffer, 65 * MIB);
}

/* DMA-39, DMA-40, DMA-G8 */
TEST(bounds_are_inclusive_and_large_pages_are_aligned)
{
    const char *const machines[] = {"default", "iommu"};
    PHYSICAL_ADDRESS low = address_of(GIB), high = address_of(GIB + PAGE_SIZE - 1);
    MEMORY_CACHING_TYPE cache = MmWriteCombined;
    PHYSICAL_ADDRESS other;

    for (size_t i = 0; i < ARRAYSIZE(machines); i++) {
        start(machines[i], 64);

        void *buffer =
            DMA(AllocateCommonBufferWithBounds, &low, &high, PAGE_SIZE, 0, NULL, 0, &logical);
        assert_int_equal(logical.QuadPart, GIB);
        assert_null(
            DMA(AllocateCommonBufferWithBounds, &low, &high, PAGE_SIZE, 0, NULL, 0, &other));
        free_buffer(buffer, PAGE_SIZE);

        buffer = DMA(AllocateCommonBufferWithBounds, NULL, NULL, 100,
                     DOMAIN_COMMON_BUFFER_LARGE_PAGE, NULL, 0, &logical);
        assert_int_equal(logical.QuadPart % (2 * MIB), 0);
        assert_int_equal(physical(buffer) % (2 * MIB), 0);
        free_buffer(buffer, 100);
    }
    assert_null(DMA(AllocateCommonBufferWithBounds, &high, &low, 1, 0, NULL, 0, &logical));
    assert_null(DMA(AllocateCommonBufferWithBounds, NULL, NULL, 1, 2, NULL, 0, &logical));
    assert_null(DMA(AllocateCommonBufferWithBounds, NULL, NULL, 1, 0, &cache, 0, &logical));
    assert_int_equal(pinion_take_findings("common-buffer-invalid"), 3);
}

/* DMA-36, DMA-42, DMA-G21 */
TEST(a_free_must_match_its_allocation)
{
    start("default", 64);
    capture_begin();
    free_buffer(DMA(AllocateCommonBuffer, 4096, &logical, TRUE), 2048);
    assert_contains(capture_end(), "freed with length 2048, but allocated with 4096");
    assert_finding("common-buffer-mismatch");

    UCHAR *buffer = DMA(AllocateCommonBuffer, 100, &logical, TRUE);
    DMA(FreeCommonBuffer, 100, address_of(0), buffer, TRUE);
    assert_finding("common-buffer-mismatch");
    free_buffer(buffer, 100);
    assert_finding("common-buffer-freed-twice");
    DMA(FreeCommonBuffer, 100, address_of(0), NULL, TRUE);
    assert_finding("0xE6/03");
}

__attribute__((no_sanitize("address"))) static void write_unseen(UCHAR *byte)
{
    *byte = 0;
}

/* DMA-36 */
TEST(a_write_past_the_length_shows_at_the_free)
{
    start("default", 64);
    for (size_t at = 99; at <= 100; at++) {
        UCHAR *buffer = DMA(AllocateCommonBuffer, 100, &logical, TRUE);

        write_unseen(buffer + at);
        free_buffer(buffer, 100);
        assert_int_equal(pinion_take_findings("dma-stray-write"), at == 100);
    }
}

/* DMA-41, DMA-72, DMA-74, DMA-G18 */
TEST(a_device_sees_the_buffers_of_the_domain_that_it_has_joined)
{
    DEVICE_DESCRIPTION description = bus_master(64);
    ULONG registers;
    void *buffer;
    char byte;

    start("iommu,device=peer,device=plain,plain.remapping=off", 64);

    PDMA_ADAPTER peer = IoGetDmaAdapter(pinion_device("peer"), &description, &registers);
    PDMA_ADAPTER plain = IoGetDmaAdapter(pinion_device("plain"), &description, &registers);
    PDMA_OPERATIONS operations = peer->DmaOperations;
    HANDLE domain = DMA(GetDmaDomain);

    assert_success(
        DMA(AllocateDomainCommonBuffer, domain, NULL, 100, 0, NULL, 0, &logical, &buffer));
    *(char *)buffer = 'x';
    assert_status(operations->JoinDmaDomain(plain, domain), STATUS_NOT_SUPPORTED);
    assert_success(operations->JoinDmaDomain(peer, domain));
    assert_ptr_equal(operations->GetDmaDomain(peer), domain);
    assert_success(pinion_dma_read(pinion_device("peer"), logical, &byte, 1));
    assert_int_equal(byte, 'x');
    assert_success(operations->LeaveDmaDomain(peer));
    assert_no_findings();

    assert_status(pinion_dma_read(pinion_device("peer"), logical, &byte, 1),
                  STATUS_ACCESS_VIOLATION);
    assert_finding("dma-unmapped");
    assert_status(DMA(JoinDmaDomain, operations->GetDmaDomain(peer)), STATUS_INVALID_DEVICE_STATE);
    assert_finding("dma-domain-in-use");
    assert_status(DMA(JoinDmaDomain, peer), STATUS_INVALID_PARAMETER);
    assert_finding("bad-pointer");
    operations->FreeCommonBuffer(peer, 100, logical, buffer, TRUE);
    assert_finding("common-buffer-mismatch");
    operations->PutDmaAdapter(peer);
    operations->PutDmaAdapter(plain);
}

static PDMA_COMMON_BUFFER_VECTOR new_vector(ULONG count)
{
    PDMA_COMMON_BUFFER_VECTOR vector;

    assert_success(DMA(AllocateCommonBufferVector, address_of(0), address_of(0xFFFFFFFF), MmCached,
                       0, 0, count, 5000, &vector));
    return vector;
}

TEST(a_vector_of_more_pages_than_ram_is_refused)
{
    PDMA_COMMON_BUFFER_VECTOR vector;

    start("default", 64);
    assert_status(DMA(AllocateCommonBufferVector, address_of(0), address_of(UINT64_MAX), MmCached,
                      0, 0, MAXULONG, 1, &vector),
                  STATUS_INSUFFICIENT_RESOURCES);
    assert_null(vector);
}

/* DMA-G19 */
TEST(a_vector_has_equal_buffers)
{
    void *buffers[3];

    start("iommu", 64);

    PDMA_COMMON_BUFFER_VECTOR vector = new_vector(3);
    for (ULONG i = 0; i < 3; i++) {
        AT_DISPATCH
            DMA(GetCommonBufferFromVectorByIndex, vector, i, &buffers[i], &logical);
        assert_in_range(logical.QuadPart, 1, 4 * GIB - 5000);
        device_fills(logical, 5000, i);
    }
    for (ULONG i = 0; i < 3; i++) {
        assert_true(has_pattern(buffers[i], 5000, i));
        DMA(FreeCommonBufferFromVector, vector, i);
    }
    DMA(FreeCommonBufferVector, vector);
    assert_status(DMA(AllocateCommonBufferVector, address_of(PAGE_SIZE), address_of(4 * PAGE_SIZE),
                      MmCached, 0, 0, 3, 5000, &vector),
                  STATUS_INSUFFICIENT_RESOURCES);
    assert_null(vector);
}

/* DMA-G19 */
TEST(misuse_of_a_vector_has_its_code)
{
    void *buffer = &buffer;

    start("default", 64);

    PDMA_COMMON_BUFFER_VECTOR vector = new_vector(2);
    AT_DISPATCH
        DMA(FreeCommonBufferFromVector, vector, 0);
    assert_finding("0x1DC/01");
    DMA(GetCommonBufferFromVectorByIndex, vector, 2, &buffer, &logical);
    assert_finding("0x1DC/03");
    assert_null(buffer);
    DMA(FreeCommonBufferFromVector, vector, 0);
    assert_finding("0x1DC/04");
    DMA(FreeCommonBufferVector, vector);
    assert_finding("0x1DC/02");

    new_vector(2);
    dma_adapter = NULL;
    pinion_shutdown();
    assert_finding("0x1DC/05");
    assert_finding("dma-adapter-leak");
}

RUN_TESTS(DMA_CASE(both_sides_see_the_same_contiguous_bytes),
          DMA_CASE(a_request_that_cannot_be_met_gives_null),
          DMA_CASE(the_extended_form_takes_a_ceiling_a_node_and_a_cache_setting),
          DMA_CASE(bounds_are_inclusive_and_large_pages_are_aligned),
          DMA_CASE(a_free_must_match_its_allocation),
          DMA_CASE(a_device_sees_the_buffers_of_the_domain_that_it_has_joined),
          DMA_CASE(a_write_past_the_length_shows_at_the_free),
          DMA_CASE(a_vector_of_more_pages_than_ram_is_refused),
          DMA_CASE(a_vector_has_equal_buffers), DMA_CASE(misuse_of_a_vector_has_its_code))
