/* NET_BUFFERs, their lists and their pools. */
#include <string.h>

#include "support/miniport.h"

static NDIS_HANDLE list_pool(BOOLEAN gives_buffers, USHORT context_size, ULONG data_size)
{
    NET_BUFFER_LIST_POOL_PARAMETERS parameters = {
        HEADER(DEFAULT, parameters), .fAllocateNetBuffer = gives_buffers,
        .ContextSize = context_size, .DataSize = data_size};

    return NdisAllocateNetBufferListPool(miniport.handle, &parameters);
}

static NDIS_HANDLE buffer_pool(ULONG data_size)
{
    NET_BUFFER_POOL_PARAMETERS parameters = {HEADER(DEFAULT, parameters), .DataSize = data_size};

    return NdisAllocateNetBufferPool(NULL, &parameters);
}

TEST(a_pool_gives_what_it_was_made_for_and_must_be_empty_at_its_end)
{
    start_miniport("default");
    assert_reports("ndis-bad-parameters", assert_null(list_pool(FALSE, 0, 100)));
    assert_reports("bad-argument", assert_null(list_pool(FALSE, 3, 0)));

    NDIS_HANDLE bare = list_pool(FALSE, 0, 0);
    NDIS_HANDLE full = list_pool(TRUE, 0, 100);
    PNET_BUFFER_LIST list = NdisAllocateNetBufferList(bare, 0, 0);

    assert_null(list->FirstNetBuffer);
    assert_reports("ndis-pool-not-empty", NdisFreeNetBufferListPool(bare));
    NdisFreeNetBufferList(list);
    assert_reports("stale-object", NdisFreeNetBufferList(list));
    assert_reports("bad-argument",
                   assert_null(NdisAllocateNetBufferAndNetBufferList(full, 0, 0, NULL, 0, 0)));
    pinion_fail_next(PINION_FAULT_FAIL);
    assert_null(NdisAllocateNetBufferList(full, 0, 0));
    list = NdisAllocateNetBufferList(full, 0, 0);
    assert_int_equal(MmGetMdlByteCount(list->FirstNetBuffer->CurrentMdl), 100);
    assert_reports("bad-argument", NdisFreeNetBuffer(list->FirstNetBuffer));
    NdisFreeNetBufferList(list);
    NdisFreeNetBufferListPool(full);
}

TEST(a_leaked_list_is_one_leak_whatever_its_parts)
{
    start_miniport("default");

    PNET_BUFFER_LIST list = NdisAllocateNetBufferList(list_pool(TRUE, 16, 100), 16, 0);
    assert_success(NdisRetreatNetBufferDataStart(list->FirstNetBuffer, 10, 0, NULL));
    assert_int_equal(pinion_shutdown(), 2); /* and its pool */
    assert_int_equal(pinion_take_findings("leak"), 2);
}

TEST(context_space_is_a_stack)
{
    start_miniport("default");

    NDIS_HANDLE pool = list_pool(FALSE, 32, 0);
    PNET_BUFFER_LIST list = NdisAllocateNetBufferList(pool, 16, 0);
    PUCHAR first = NET_BUFFER_LIST_CONTEXT_DATA_START(list);

    memset(first, 1, 16);
    assert_success(NdisAllocateNetBufferListContext(list, 16, 0, TEST_TAG));
    assert_ptr_equal(NET_BUFFER_LIST_CONTEXT_DATA_START(list), first - 16);
    assert_success(NdisAllocateNetBufferListContext(list, 64, 8, TEST_TAG));
    memset(NET_BUFFER_LIST_CONTEXT_DATA_START(list), 2, 64);
    assert_reports("bad-argument", NdisFreeNetBufferListContext(list, 72));
    NdisFreeNetBufferListContext(list, 64);
    NdisFreeNetBufferListContext(list, 16);
    assert_ptr_equal(NET_BUFFER_LIST_CONTEXT_DATA_START(list), first);
    assert_true(is_filled_with(first, 16, 1));
    NdisFreeNetBufferList(list);
    NdisFreeNetBufferListPool(pool);
}

static char *data_of(PNET_BUFFER buffer, ULONG length)
{
    static char storage[200];

    return NdisGetDataBuffer(buffer, length, storage, 1, 0);
}

TEST(data_is_found_and_copied_across_mdls)
{
    start_miniport("default");

    NDIS_HANDLE plain = buffer_pool(0), full = buffer_pool(150);
    char *bytes =
        NdisAllocateMemoryWithTagPriority(miniport.handle, 200, TEST_TAG, NormalPoolPriority);
    PMDL head = NdisAllocateMdl(miniport.handle, bytes, 50);
    ULONG copied;

    head->Next = NdisAllocateMdl(miniport.handle, bytes + 50, 150);
    fill_pattern(bytes + 20, 180, 1);
    assert_reports("bad-argument", assert_null(NdisAllocateNetBufferMdlAndData(plain)));
    assert_reports("bad-argument", assert_null(NdisAllocateNetBuffer(plain, head, 0, 4 * GIB)));

    PNET_BUFFER from = NdisAllocateNetBuffer(plain, head, 20, 180);
    PNET_BUFFER to = NdisAllocateNetBufferMdlAndData(full);

    assert_int_equal(NdisQueryNetBufferPhysicalCount(from), 2);
    assert_ptr_equal(data_of(from, 30), bytes + 20);
    assert_null(NdisGetDataBuffer(from, 30, NULL, 8, 0));
    assert_null(data_of(from, 181));
    assert_success(NdisCopyFromNetBufferToNetBuffer(to, 10, 500, from, 0, &copied));
    assert_int_equal(copied, 140);
    assert_true(has_pattern(data_of(to, 150) + 10, 140, 1));
    from->DataOffset = 60;

    KIRQL before = KfRaiseIrql(HIGH_LEVEL);
    NdisAdjustNetBufferCurrentMdl(from);
    KeLowerIrql(before);
    assert_ptr_equal(from->CurrentMdl, head->Next);
    assert_int_equal(from->CurrentMdlOffset, 10);
    NdisFreeNetBuffer(from);
    NdisFreeNetBuffer(to);
    NdisFreeMdl(head->Next);
    NdisFreeMdl(head);
    NdisFreeMemoryWithTag(bytes, TEST_TAG);
    NdisFreeNetBufferPool(plain);
    NdisFreeNetBufferPool(full);
}

static PMDL allocate_mdl(PULONG size)
{
    void *bytes;

    assert_success(NdisAllocateMemoryWithTag(&bytes, *size, TEST_TAG));
    return NdisAllocateMdl(miniport.handle, bytes, *size);
}

static VOID free_mdl(PMDL mdl)
{
    void *bytes = MmGetMdlVirtualAddress(mdl);

    NdisFreeMdl(mdl);
    NdisFreeMemory(bytes, 0, 0);
}

TEST(retreating_adds_adjacent_space_and_advancing_takes_it_back)
{
    start_miniport("default");

    NDIS_HANDLE pool = list_pool(TRUE, 0, 100);
    PNET_BUFFER_LIST list = NdisAllocateNetBufferList(pool, 0, 0);
    PNET_BUFFER buffer = list->FirstNetBuffer;
    PMDL own = buffer->MdlChain;

    NdisAdvanceNetBufferListDataStart(list, 14, FALSE, NULL);
    assert_success(NdisRetreatNetBufferDataStart(buffer, 4, 0, NULL));
    assert_ptr_equal(buffer->MdlChain, own);
    fill_pattern(data_of(buffer, 90), 90, 2);
    for (int has_handlers = 0; has_handlers < 2; has_handlers++) {
        assert_success(NdisRetreatNetBufferListDataStart(list, 30, 8,
                                                         has_handlers ? allocate_mdl : NULL, NULL));
        assert_int_equal(buffer->DataOffset, 8);
        assert_non_null(NdisGetDataBuffer(buffer, 30, NULL, 1, 0));
        assert_true(has_pattern(data_of(buffer, 120) + 30, 90, 2));
        NdisAdvanceNetBufferDataStart(buffer, 30, TRUE, has_handlers ? free_mdl : NULL);
        assert_ptr_equal(buffer->MdlChain, own);
        assert_int_equal(buffer->CurrentMdlOffset, 10);
    }
    pinion_fail_next(PINION_FAULT_FAIL);
    assert_status(NdisRetreatNetBufferListDataStart(list, 30, 0, NULL, NULL),
                  NDIS_STATUS_RESOURCES);
    assert_reports("bad-argument", NdisAdvanceNetBufferDataStart(buffer, 91, FALSE, NULL));
    assert_int_equal(buffer->DataLength, 90);
    assert_success(NdisRetreatNetBufferDataStart(buffer, 30, 0, NULL));
    NdisFreeNetBufferList(list);
    NdisFreeNetBufferListPool(pool);
}

RUN_TESTS(CASE(a_pool_gives_what_it_was_made_for_and_must_be_empty_at_its_end),
          CASE(a_leaked_list_is_one_leak_whatever_its_parts), CASE(context_space_is_a_stack),
          CASE(data_is_found_and_copied_across_mdls),
          CASE(retreating_adds_adjacent_space_and_advancing_takes_it_back))
