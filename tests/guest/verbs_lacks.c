/* What an adapter lacks is refused, and the rest works. verbs_test.py runs this on siw. */
#include "support/ndk.h"

TEST(without_windows_only_local_fast_registration_is_left)
{
    NDK_MR *mr = NULL;
    NDK_MW *mw;

    start_ndk("default");
    make_side(&client, adapter);
    assert_int_equal(adapter_info().MaxWindowSize, 0);
    assert_status(CREATE(&mw, client.pd, NdkCreateMw), STATUS_NOT_SUPPORTED);
    assert_success(CREATE(&mr, client.pd, NdkCreateMr, TRUE));
    assert_status(REQUEST(mr, NdkInitializeFastRegisterMr, 1, TRUE), STATUS_NOT_SUPPORTED);
    assert_success(REQUEST(mr, NdkInitializeFastRegisterMr, 1, FALSE));
}

static NTSTATUS try_to_register(PMDL mdl, ULONG rights)
{
    NDK_MR *mr = new_mr(client.pd);
    NTSTATUS status = REQUEST(mr, NdkRegisterMr, mdl, PAGE_SIZE, rights);

    if (NT_SUCCESS(status))
        assert_success(REQUEST(mr, NdkDeregisterMr));
    return status;
}

TEST(without_a_chosen_iova_a_peer_gets_bytes_only_at_their_own_address)
{
    start_ndk("default");
    make_side(&client, adapter);
    void *page = ExAllocatePool2(POOL_FLAG_NON_PAGED, PAGE_SIZE, TEST_TAG);
    PMDL mdl = IoAllocateMdl(page, PAGE_SIZE, FALSE, FALSE, NULL);

    MmBuildMdlForNonPagedPool(mdl);
    assert_success(try_to_register(mdl, ALL_RIGHTS));
    mdl->StartVa = (PVOID)0x12340000;
    assert_status(try_to_register(mdl, ALL_RIGHTS), STATUS_NOT_SUPPORTED);
    assert_success(try_to_register(mdl, NDK_MR_FLAG_ALLOW_LOCAL_WRITE));
    IoFreeMdl(mdl);
    ExFreePool(page);
}

/* On iWARP the answer to a read is a write by the peer, which the sink's region must admit. */
TEST(a_read_fills_a_sink_that_is_named_by_logical_address)
{
    start_connected("default");
    struct buffer *source = new_buffer(server.pd, PAGE_SIZE, ALL_RIGHTS);
    struct buffer *sink = new_buffer(NULL, PAGE_SIZE, 0);

    build_lam(sink);
    fill_pattern(source->bytes, PAGE_SIZE, 1);

    UINT32 token = fast_register(&client, new_fast_mr(client.pd, 1, FALSE), sink,
                                 NDK_OP_FLAG_ALLOW_LOCAL_WRITE | NDK_OP_FLAG_RDMA_READ_SINK);
    assert_success(
        read_from(&(NDK_SGE){{sink->bytes}, PAGE_SIZE, token}, source->bytes, source->token));
    assert_true(has_pattern(sink->bytes, PAGE_SIZE, 1));
    assert_success(CALL(client.qp, NdkRead, NULL, NULL, 0, 0, 0, 0));
    assert_result(client.cq, STATUS_SUCCESS);

    /* NDK-49: the privileged token has no such right. */
    const NDK_SGE element = {
        {.LogicalAddress = sink->lam->AdapterPageArray[0]}, PAGE_SIZE, privileged_token(client.pd)};
    assert_status(read_from(&element, source->bytes, source->token), STATUS_ACCESS_VIOLATION);
    assert_finding("ndk-read-sink");
}

RUN_NDK_TESTS(NDK_CASE(a_read_fills_a_sink_that_is_named_by_logical_address),
              NDK_CASE(without_windows_only_local_fast_registration_is_left),
              NDK_CASE(without_a_chosen_iova_a_peer_gets_bytes_only_at_their_own_address))
