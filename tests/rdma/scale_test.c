/* Many regions, long scattered ones, and deep queues. */
#include <malloc.h>

#include "support/ndk.h"

TEST(each_token_finds_its_region_while_others_come_and_go)
{
    enum {
        REGIONS = 600
    };
    struct buffer *targets[REGIONS];

    start_connected("completion=inline");
    struct buffer *source = new_buffer(client.pd, 8, 0);
    for (size_t i = 0; i < REGIONS; i++) {
        targets[i] = new_buffer(server.pd, 8, ALL_RIGHTS);
        if (i % 3 == 2)
            deregister(targets[i / 3 * 2]);
    }
    for (unsigned i = 0; i < REGIONS; i++) {
        if (!targets[i]->token)
            continue;
        fill_pattern(source->bytes, 8, i);
        assert_success(write_to(WHOLE(source), targets[i]->bytes, targets[i]->token));
        assert_true(has_pattern(targets[i]->bytes, 8, i));
    }
}

TEST(any_range_of_a_region_of_many_runs_is_found)
{
    enum {
        PAGES = 37
    };
    NDK_LOGICAL_ADDRESS backwards[PAGES];

    start_connected("default");
    struct buffer *source = new_buffer(client.pd, PAGES * PAGE_SIZE, 0);
    struct buffer *target = new_buffer(NULL, PAGES * PAGE_SIZE, 0);
    NDK_MR *mr = new_fast_mr(server.pd, PAGES, TRUE);

    build_lam(target);
    const NDK_LOGICAL_ADDRESS *pages = target->lam->AdapterPageArray;
    for (size_t i = 0; i < PAGES; i++)
        backwards[i] = pages[PAGES - 1 - i];
    assert_success(CALL(server.qp, NdkFastRegister, NULL, mr, PAGES, backwards, 0, target->length,
                        NULL, REMOTE_OP_RIGHTS));
    assert_result(server.cq, STATUS_SUCCESS);

    UINT32 token = CALL(mr, NdkGetRemoteTokenFromMr);
    fill_pattern(source->bytes, source->length, 1);
    for (size_t offset = 0, length = 1; offset < source->length;
         offset += length, length = length * 3 / 2 + 1)
        assert_success(write_to(SGE(source, offset, min(length, source->length - offset)),
                                (void *)offset, token));
    for (size_t i = 0; i < PAGES; i++)
        assert_memory_equal(target->bytes + (PAGES - 1 - i) * PAGE_SIZE,
                            source->bytes + i * PAGE_SIZE, PAGE_SIZE);
}

static size_t heap_in_use(void)
{
    struct mallinfo2 heap = mallinfo2();

    return heap.uordblks + heap.hblkhd;
}

static void fill_and_empty(ULONG_PTR count)
{
    for (ULONG_PTR i = 0; i < count; i++)
        assert_success(CALL(client.qp, NdkReceive, (PVOID)i, NULL, 0));
    for (ULONG_PTR i = 0; i < count; i++)
        assert_int_equal((ULONG_PTR)next_result(client.cq).RequestContext, i);
}

TEST(a_queues_memory_follows_its_use)
{
    start_ndk("default");
    const NDK_ADAPTER_INFO info = adapter_info();
    size_t before = heap_in_use();

    if (before == 0)
        skip(); /* a sanitizer has taken over the heap */
    assert_success(CREATE(&client.pd, adapter, NdkCreatePd));
    assert_success(
        CREATE(&client.cq, adapter, NdkCreateCq, info.MaxCqDepth, on_request, NULL, NULL));
    assert_success(CREATE(&client.qp, client.pd, NdkCreateQp, client.cq, client.cq, NULL,
                          info.MaxReceiveQueueDepth, info.MaxInitiatorQueueDepth,
                          info.MaxReceiveRequestSge, info.MaxInitiatorRequestSge,
                          info.MaxInlineDataSize));
    assert_true(heap_in_use() < before + 32 * KIB);

    CALL(client.qp, NdkFlush); /* so each receive completes as it is posted */
    fill_and_empty(10000);
    assert_true(heap_in_use() > before + 256 * KIB);
    fill_and_empty(1);
    assert_true(heap_in_use() < before + 64 * KIB);
}

RUN_NDK_TESTS(NDK_CASE(each_token_finds_its_region_while_others_come_and_go),
              NDK_CASE(any_range_of_a_region_of_many_runs_is_found),
              NDK_CASE(a_queues_memory_follows_its_use))
