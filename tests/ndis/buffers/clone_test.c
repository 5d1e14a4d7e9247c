/* Clones of a NET_BUFFER_LIST. */
#include "support/miniport.h"

static char *bytes;

static PNET_BUFFER_LIST start_with_list(void)
{
    start_miniport("default");
    bytes = ExAllocatePool2(POOL_FLAG_NON_PAGED, 100, TEST_TAG);

    PNET_BUFFER_LIST list = list_over(bytes, 100);
    NdisAdvanceNetBufferDataStart(list->FirstNetBuffer, 10, FALSE, NULL);
    return list;
}

static void end_list(PNET_BUFFER_LIST list)
{
    free_list_over(list);
    ExFreePool(bytes);
}

TEST(a_clone_describes_the_same_bytes)
{
    PNET_BUFFER_LIST list = start_with_list();

    for (ULONG flags = 0; flags <= NDIS_CLONE_FLAGS_USE_ORIGINAL_MDLS; flags += 2) {
        PNET_BUFFER_LIST clone = NdisAllocateCloneNetBufferList(list, NULL, NULL, flags);
        PNET_BUFFER buffer = clone->FirstNetBuffer;

        assert_ptr_equal(NdisGetDataBuffer(buffer, 90, NULL, 1, 0), bytes + 10);
        assert_int_equal(buffer->DataOffset, flags ? 10 : 0);
        assert_int_equal(buffer->MdlChain == list->FirstNetBuffer->MdlChain, flags != 0);
        NdisFreeCloneNetBufferList(clone, flags);
    }
    end_list(list);
}

TEST(a_clone_ends_as_it_was_made)
{
    PNET_BUFFER_LIST list = start_with_list();
    PNET_BUFFER_LIST clone = NdisAllocateCloneNetBufferList(list, list->NdisPoolHandle, NULL, 0);

    assert_reports("bad-argument", NdisFreeNetBufferList(clone));
    assert_reports("ndis-pool-not-empty", NdisFreeNetBufferListPool(list->NdisPoolHandle));
    assert_reports("bad-argument",
                   NdisFreeCloneNetBufferList(clone, NDIS_CLONE_FLAGS_USE_ORIGINAL_MDLS));
    assert_non_null(
        NdisAllocateCloneNetBufferList(list, NULL, NULL, NDIS_CLONE_FLAGS_USE_ORIGINAL_MDLS));
    end_list(list);
    assert_int_equal(pinion_shutdown(), 1);
    assert_finding("leak");
}

TEST(only_what_goes_with_a_received_frame_is_copied)
{
    NET_BUFFER_LIST from = {0}, to = {0};

    boot("default");
    NET_BUFFER_LIST_SET_HASH_VALUE(&from, 7);
    NET_BUFFER_LIST_CANCEL_ID(&from) = &from;
    NdisCopyReceiveNetBufferListInfo(&to, &from);
    assert_int_equal(NET_BUFFER_LIST_GET_HASH_VALUE(&to), 7);
    assert_null(NET_BUFFER_LIST_CANCEL_ID(&to));
}

RUN_TESTS(CASE(a_clone_describes_the_same_bytes), CASE(a_clone_ends_as_it_was_made),
          CASE(only_what_goes_with_a_received_frame_is_copied))
