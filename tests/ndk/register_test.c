/* NdkRegisterMr and NdkDeregisterMr. */
#include <stdlib.h>
#include <string.h>

#include "support/ndk.h"

#define REGISTER(mr, mdl, length, flags) REQUEST(mr, NdkRegisterMr, mdl, length, flags)

/* An MDL over `bytes` that claims to lie at `address`. */
static PMDL renumbered(UCHAR *bytes, size_t length, ULONG_PTR address)
{
    PMDL mdl = IoAllocateMdl(bytes, (ULONG)length, FALSE, FALSE, NULL);

    assert_int_equal(BYTE_OFFSET(bytes), BYTE_OFFSET(address));
    MmBuildMdlForNonPagedPool(mdl);
    mdl->StartVa = PAGE_ALIGN(address);
    return mdl;
}

static UCHAR *pool_pages(size_t count)
{
    return ExAllocatePool2(POOL_FLAG_NON_PAGED, count * PAGE_SIZE, TEST_TAG);
}

/* NDK-28, NDK-37, NDK-40, NDK-42, NDK-68 */
TEST(a_peer_reaches_exactly_the_registered_bytes)
{
    require(REFUSAL_STATUS);
    start_connected("default");
    struct buffer *local = new_buffer(client.pd, 3 * PAGE_SIZE, ALL_RIGHTS);
    UCHAR *heap = calloc(4, PAGE_SIZE);
    PMDL mdl = lock_buffer(heap + 100, 3 * PAGE_SIZE);
    NDK_MR *mr = new_mr(server.pd);

    assert_success(REGISTER(mr, mdl, 9000, ALL_RIGHTS));
    UINT32 token = CALL(mr, NdkGetRemoteTokenFromMr);
    fill_pattern(local->bytes, 9000, 1);
    assert_success(write_to(SGE(local, 0, 9000), heap + 100, token));
    assert_true(is_filled_with(heap, 100, 0) && has_pattern(heap + 100, 9000, 1));
    assert_true(is_filled_with(heap + 9100, 4 * PAGE_SIZE - 9100, 0));

    fill_pattern(heap + 5000, 4100, 2);
    assert_success(read_from(SGE(local, 7, 4100), heap + 5000, token));
    assert_true(has_pattern(local->bytes + 7, 4100, 2));

    assert_status(write_to(SGE(local, 0, 2), heap + 9099, token), STATUS_REMOTE_RESOURCES);
    assert_finding("ndk-remote-access");
    assert_true(has_pattern(heap + 5000, 4100, 2) && heap[9100] == 0);
    assert_success(REQUEST(mr, NdkDeregisterMr));
    unlock_buffer(mdl);
    free(heap);
}

/* NDK-29, NDK-30, NDK-31, NDK-118, NDK-122, MM-26 */
TEST(a_chain_is_numbered_from_its_first_mdl_and_reached_by_its_frames)
{
    enum {
        HEAD = 5000,
        TAIL = 6000
    };
    const ULONG_PTR base = 0x12340000 + 8;
    start_connected("default");
    struct buffer *local = new_buffer(client.pd, HEAD + TAIL, 0);
    UCHAR *pages = pool_pages(8);
    UCHAR *head = pages + 4 * PAGE_SIZE + 8;
    UCHAR *tail = pages + BYTE_OFFSET(base + HEAD);
    PMDL chain[] = {renumbered(head, HEAD, base), renumbered(tail, TAIL, base + HEAD),
                    renumbered(pages, 1, 0x5000)};
    NDK_MR *mr = new_mr(server.pd);

    chain[0]->Next = chain[1];
    assert_status(REGISTER(mr, chain[0], HEAD + TAIL + 1, ALL_RIGHTS), STATUS_INVALID_PARAMETER);
    assert_finding("ndk-bad-chain");
    chain[1]->Next = chain[2];
    assert_status(REGISTER(mr, chain[0], HEAD + TAIL + 1, ALL_RIGHTS), STATUS_INVALID_PARAMETER);
    assert_finding("ndk-bad-chain");
    assert_status(REGISTER(mr, chain[0], HEAD + TAIL, ALL_RIGHTS),
                  link_has(SUB_PAGE_CHAINS) ? STATUS_SUCCESS : STATUS_NOT_SUPPORTED);
    for (size_t i = 0; i < ARRAYSIZE(chain); i++)
        IoFreeMdl(chain[i]);
    if (!link_has(SUB_PAGE_CHAINS))
        ExFreePool(pages);
    require(SUB_PAGE_CHAINS);

    fill_pattern(local->bytes, HEAD + TAIL, 3);
    assert_success(write_to(WHOLE(local), (void *)base, CALL(mr, NdkGetRemoteTokenFromMr)));
    assert_memory_equal(head, local->bytes, HEAD);
    assert_memory_equal(tail, local->bytes + HEAD, TAIL);
    assert_success(REQUEST(mr, NdkDeregisterMr));
    ExFreePool(pages);
}

/* NDK-32, NDK-124 */
TEST(a_region_is_never_zero_based)
{
    require(REFUSAL_STATUS);
    start_connected("default");
    struct buffer *local = new_buffer(client.pd, 8, 0);
    struct buffer *remote = new_buffer(server.pd, PAGE_SIZE, ALL_RIGHTS);
    UCHAR *page = pool_pages(1);
    PMDL mdl = renumbered(page, PAGE_SIZE, 0);
    NDK_MR *mr = new_mr(server.pd);

    assert_status(REGISTER(mr, mdl, PAGE_SIZE, 0), STATUS_INVALID_PARAMETER);
    assert_finding("ndk-bad-chain");
    assert_status(write_to(WHOLE(local), NULL, remote->token), STATUS_REMOTE_RESOURCES);
    assert_finding("ndk-remote-access");
    IoFreeMdl(mdl);
    ExFreePool(page);
}

/* NDK-11, NDK-26, NDK-27, NDK-119, NDK-123 */
TEST(bad_arguments_are_refused_inline)
{
    require(WINDOWS);
    start_ndk("nic0.max_registration_size=8K");
    make_side(&client, adapter);
    struct buffer *buffer = new_buffer(NULL, 3 * PAGE_SIZE, 0);
    PMDL unlocked = IoAllocateMdl(buffer->bytes, 8, FALSE, FALSE, NULL);
    NDK_MR *mr = new_mr(client.pd);
    const struct {
        NDK_MR *mr;
        PMDL mdl;
        SIZE_T length;
        ULONG flags;
        NDK_FN_REQUEST_COMPLETION routine;
        const char *rule;
    } cases[] = {
        {mr, buffer->mdl, 0, 0, on_request, "bad-argument"},
        {mr, buffer->mdl, 8 * KIB + 1, 0, on_request, "bad-argument"},
        {mr, buffer->mdl, 8, 0x10, on_request, "bad-argument"},
        {mr, buffer->mdl, 8, 0x4, on_request, "bad-argument"},
        {new_fast_mr(client.pd, 1, TRUE), buffer->mdl, 8, 0, on_request, "bad-argument"},
        {mr, unlocked, 8, 0, on_request, "mdl-not-pinned"},
        {mr, NULL, 8, 0, on_request, "bad-pointer"},
        {NULL, buffer->mdl, 8, 0, on_request, "bad-pointer"},
        {mr, buffer->mdl, 8, 0, NULL, "ndk-no-callback"},
    };

    for (size_t i = 0; i < ARRAYSIZE(cases); i++) {
        assert_status(mr->Dispatch->NdkRegisterMr(cases[i].mr, cases[i].mdl, cases[i].length,
                                                  cases[i].flags, cases[i].routine, NULL),
                      STATUS_INVALID_PARAMETER);
        assert_finding(cases[i].rule);
    }
    assert_success(REGISTER(mr, buffer->mdl, 8 * KIB, 0));
    assert_success(REQUEST(mr, NdkDeregisterMr));
    IoFreeMdl(unlocked);
}

/* NDK-33, NDK-128 */
TEST(each_right_admits_only_its_own_access)
{
    static const ULONG flag_sets[] = {0, 1, 2, 3, 5, 7, 8, 15};

    require(REFUSAL_STATUS);
    for (size_t i = 0; i < 2 * ARRAYSIZE(flag_sets); i++) {
        ULONG flags = flag_sets[i / 2];
        bool is_write = i % 2;
        start_connected("default");
        struct buffer *local = new_buffer(client.pd, 64, ALL_RIGHTS);
        struct buffer *remote = new_buffer(server.pd, 64, flags);
        bool is_allowed = flags & (is_write ? 4 : 2);

        memset((is_write ? local : remote)->bytes, 0xAB, 64);
        assert_status((is_write ? write_to : read_from)(WHOLE(local), remote->bytes, remote->token),
                      is_allowed ? STATUS_SUCCESS : STATUS_REMOTE_RESOURCES);
        assert_true(is_filled_with((is_write ? remote : local)->bytes, 64, is_allowed ? 0xAB : 0));
        assert_int_equal(pinion_take_findings("ndk-remote-access"), !is_allowed);
    }
}

/* NDK-34, NDK-35, NDK-36, NDK-126 */
TEST(a_read_sink_needs_its_flag_where_the_adapter_says_so)
{
    enum {
        WRITE = NDK_MR_FLAG_ALLOW_LOCAL_WRITE,
        SINK = NDK_MR_FLAG_RDMA_READ_SINK
    };
    static const struct {
        const char *machine;
        bool asks;
        ULONG flags;
        NTSTATUS status;
        const char *rule;
    } cases[] = {
        {"read-sink", true, WRITE | SINK, STATUS_SUCCESS, NULL},
        {"read-sink", true, WRITE, STATUS_ACCESS_VIOLATION, "ndk-read-sink"},
        {"read-sink", true, SINK, STATUS_ACCESS_VIOLATION, "ndk-local-access"},
        {"default", false, WRITE | SINK, STATUS_SUCCESS, NULL},
        {"default", true, WRITE, STATUS_SUCCESS, NULL},
        {"default", false, WRITE, STATUS_SUCCESS, "ndk-read-sink-assumed"},
    };

    for (size_t i = 0; i < ARRAYSIZE(cases); i++) {
        if (card_is("siw") && strcmp(cases[i].machine, "default") == 0)
            continue; /* iWARP always needs the flag */
        start_connected(cases[i].machine);
        struct buffer *sink = new_buffer(client.pd, 64, cases[i].flags);
        struct buffer *source = new_buffer(server.pd, 64, ALL_RIGHTS);

        if (cases[i].asks)
            adapter_info();
        fill_pattern(source->bytes, 64, 4);
        assert_status(read_from(WHOLE(sink), source->bytes, source->token), cases[i].status);
        assert_int_equal(has_pattern(sink->bytes, 64, 4), NT_SUCCESS(cases[i].status));
        if (cases[i].rule)
            assert_finding(cases[i].rule);
    }
}

/* NDK-17, NDK-37, NDK-38 */
TEST(a_registration_fails_by_either_route_and_holds_nothing)
{
    start_ndk("default");
    make_side(&client, adapter);
    struct buffer *buffer = new_buffer(NULL, PAGE_SIZE, 0);
    NDK_MR *mr = new_mr(client.pd);
    struct calls *calls = new_calls();

    pinion_fail_next(PINION_FAULT_FAIL);
    assert_status(CALL(mr, NdkRegisterMr, buffer->mdl, 8, 0, on_request, calls),
                  STATUS_INSUFFICIENT_RESOURCES);
    assert_int_equal(settled_count(calls), 0);
    pinion_fail_next(PINION_FAULT_LATE);
    assert_status(CALL(mr, NdkRegisterMr, buffer->mdl, 8, 0, on_request, calls), STATUS_PENDING);
    assert_status(await_calls(calls, 1), STATUS_INSUFFICIENT_RESOURCES);
    unlock_buffer(buffer->mdl);
    assert_no_findings();

    buffer->mdl = lock_buffer(buffer->bytes, 8);
    assert_success(REGISTER(mr, buffer->mdl, 8, 0));
    pinion_fail_next(PINION_FAULT_FAIL);
    assert_success(REQUEST(mr, NdkDeregisterMr));
}

/* NDK-41, NDK-42, NDK-120, NDK-125 */
TEST(a_region_is_registered_and_deregistered_in_turn)
{
    start_ndk("default");
    make_side(&client, adapter);
    struct buffer *buffer = new_buffer(client.pd, PAGE_SIZE, 0);
    UINT32 first = buffer->token;

    assert_int_not_equal(first, 0);
    assert_int_equal(CALL(buffer->mr, NdkGetRemoteTokenFromMr), first);
    assert_status(REGISTER(buffer->mr, buffer->mdl, 8, 0), STATUS_INVALID_DEVICE_STATE);
    assert_finding("ndk-region-state");
    deregister(buffer);
    assert_status(REQUEST(buffer->mr, NdkDeregisterMr), STATUS_INVALID_DEVICE_STATE);
    assert_finding("ndk-region-state");
    assert_int_equal(CALL(buffer->mr, NdkGetLocalTokenFromMr), 0);
    assert_finding("ndk-region-state");

    assert_success(REGISTER(buffer->mr, buffer->mdl, 8, 0));
    assert_int_not_equal(CALL(buffer->mr, NdkGetRemoteTokenFromMr), first);
    close_object(buffer->mr);
    assert_finding("ndk-closed-registered");
}

/* NDK-22, NDK-39, NDK-42, NDK-120 */
TEST(a_pending_registration_is_left_alone)
{
    start_ndk("late");
    make_side(&client, adapter);
    struct buffer *buffer = new_buffer(NULL, 2 * PAGE_SIZE, 0);
    NDK_MR *mr = new_mr(client.pd);
    struct calls *calls = new_calls();

    hold_callbacks();
    assert_status(CALL(mr, NdkRegisterMr, buffer->mdl, 8, 0, on_request, calls), STATUS_PENDING);
    assert_int_equal(CALL(mr, NdkGetRemoteTokenFromMr), 0);
    assert_status(CALL(mr, NdkDeregisterMr, on_request, calls), STATUS_INVALID_DEVICE_STATE);
    assert_int_equal(pinion_take_findings("ndk-region-state"), 2);
    buffer->mdl->ByteCount--;
    release_callbacks();
    assert_success(await_calls(calls, 1));
    assert_finding("ndk-chain-changed");
    buffer->mdl->ByteCount++;
    assert_success(REQUEST(mr, NdkDeregisterMr));

    UCHAR *page = pool_pages(1);
    PMDL freed = renumbered(page, 8, (ULONG_PTR)page);
    hold_callbacks();
    assert_status(CALL(mr, NdkRegisterMr, freed, 8, 0, on_request, calls), STATUS_PENDING);
    IoFreeMdl(freed);
    assert_status(begin_close(mr, new_calls()), STATUS_PENDING);
    release_callbacks();
    assert_status(await_calls(calls, 2), STATUS_CANCELLED);
    assert_finding("ndk-chain-changed");
    ExFreePool(page);
}

/* NDK-122 */
TEST(pages_stay_locked_under_a_region)
{
    start_ndk("default");
    make_side(&client, adapter);
    struct buffer *buffer = new_buffer(client.pd, PAGE_SIZE, 0);

    unlock_buffer(buffer->mdl);
    buffer->mdl = NULL;
    assert_finding("released-in-use");
}

TEST(every_frame_of_a_long_locked_mdl_is_judged_by_itself)
{
    enum {
        PAGES = 200,
        ODD = 150
    };

    require(CHOSEN_IOVA);
    start_connected("default");
    struct buffer *local = new_buffer(client.pd, 2 * PAGE_SIZE, 0);
    struct buffer *remote = new_buffer(NULL, PAGES * PAGE_SIZE, 0);
    struct buffer *other = new_buffer(NULL, PAGE_SIZE, 0);
    PMDL unlocked = lock_buffer(pinion_user_alloc(PAGE_SIZE), PAGE_SIZE);
    PFN_NUMBER *odd = &MmGetMdlPfnArray(remote->mdl)[ODD];
    const PFN_NUMBER own = *odd;
    UCHAR *target = remote->bytes + ODD * PAGE_SIZE;
    NDK_MR *mr = new_mr(server.pd);

    *odd = *MmGetMdlPfnArray(unlocked);
    unlock_buffer(unlocked);
    assert_status(REGISTER(mr, remote->mdl, remote->length, ALL_RIGHTS), STATUS_INVALID_PARAMETER);
    assert_finding("mdl-not-pinned");

    *odd = *MmGetMdlPfnArray(other->mdl);
    assert_success(REGISTER(mr, remote->mdl, remote->length, ALL_RIGHTS));
    fill_pattern(local->bytes, local->length, 3);
    assert_success(write_to(WHOLE(local), target, CALL(mr, NdkGetRemoteTokenFromMr)));
    assert_memory_equal(other->bytes, local->bytes, PAGE_SIZE);
    assert_true(is_filled_with(target, PAGE_SIZE, 0));
    assert_memory_equal(target + PAGE_SIZE, local->bytes + PAGE_SIZE, PAGE_SIZE);
    assert_success(REQUEST(mr, NdkDeregisterMr));
    *odd = own;
}

/* NDK-40 */
TEST(a_stale_token_moves_nothing_and_is_named_at_its_post)
{
    require(REFUSAL_STATUS);
    for (int is_remote = 0; is_remote < 2; is_remote++) {
        start_connected("default");
        struct buffer *local = new_buffer(client.pd, 64, 0);
        struct buffer *remote = new_buffer(server.pd, 64, ALL_RIGHTS);
        const NDK_SGE source = *WHOLE(local);
        UINT32 token = remote->token;

        /* Having been admitted before counts for nothing. */
        assert_success(write_to(&source, remote->bytes, token));
        fill_pattern(local->bytes, 64, 5);
        deregister(is_remote ? remote : local);
        capture_begin();
        assert_success(
            CALL(client.qp, NdkWrite, NULL, &source, 1, (UINT64)remote->bytes, token, 0));
        NTSTATUS status = next_fate(&client);
        const char *text = capture_end();
        assert_status(status, is_remote ? STATUS_REMOTE_RESOURCES : STATUS_ACCESS_VIOLATION);
        assert_true(is_filled_with(remote->bytes, 64, 0));
        assert_finding("ndk-stale-token");
        assert_contains(text, "register_test.c:");
        assert_contains(text, "ended here");
    }
}

/* NDK-132 */
TEST(a_token_works_only_in_its_protection_domain)
{
    require(REFUSAL_STATUS);
    start_connected("default");
    struct buffer *local = new_buffer(client.pd, 64, ALL_RIGHTS);

    assert_status(write_to(SGE(local, 0, 8), local->bytes + 8, local->token),
                  STATUS_REMOTE_RESOURCES);
    assert_finding("ndk-remote-access");

    start_connected("default");
    struct buffer *remote = new_buffer(server.pd, 64, ALL_RIGHTS);
    assert_status(write_to(SGE(remote, 0, 8), remote->bytes + 8, remote->token),
                  STATUS_ACCESS_VIOLATION);
    assert_finding("ndk-local-access");
}

/* NDK-144 */
TEST(a_writable_region_over_read_locked_pages_is_a_warning)
{
    start_ndk("default");
    make_side(&client, adapter);
    PMDL mdl = IoAllocateMdl(pinion_user_alloc(64), 64, FALSE, FALSE, NULL);
    NDK_MR *mr = new_mr(client.pd);

    MmProbeAndLockPages(mdl, KernelMode, IoReadAccess);
    assert_success(REGISTER(mr, mdl, 64, NDK_MR_FLAG_ALLOW_REMOTE_READ));
    assert_success(REQUEST(mr, NdkDeregisterMr));
    assert_no_findings();
    assert_success(REGISTER(mr, mdl, 64, NDK_MR_FLAG_ALLOW_LOCAL_WRITE));
    assert_finding("ndk-read-locked");
    assert_success(REQUEST(mr, NdkDeregisterMr));
    unlock_buffer(mdl);
}

TEST(protection_does_not_depend_on_the_verifier)
{
    require(REFUSAL_STATUS);
    start_connected("verify=off");
    struct buffer *local = new_buffer(client.pd, 64, 0);
    struct buffer *remote = new_buffer(server.pd, 64, ALL_RIGHTS);

    fill_pattern(local->bytes, 64, 6);
    assert_success(write_to(WHOLE(local), remote->bytes, remote->token));
    assert_status(write_to(WHOLE(local), (void *)(UINT64_MAX - 8), remote->token),
                  STATUS_REMOTE_RESOURCES);
    assert_true(has_pattern(remote->bytes, 64, 6));
    pinion_take_findings("ndk-remote-access");
}

RUN_NDK_TESTS(NDK_CASE(a_peer_reaches_exactly_the_registered_bytes),
              NDK_CASE(a_chain_is_numbered_from_its_first_mdl_and_reached_by_its_frames),
              NDK_CASE(a_region_is_never_zero_based), NDK_CASE(bad_arguments_are_refused_inline),
              NDK_CASE(each_right_admits_only_its_own_access),
              NDK_CASE(a_read_sink_needs_its_flag_where_the_adapter_says_so),
              NDK_CASE(a_registration_fails_by_either_route_and_holds_nothing),
              NDK_CASE(a_region_is_registered_and_deregistered_in_turn),
              NDK_CASE(a_pending_registration_is_left_alone),
              NDK_CASE(pages_stay_locked_under_a_region),
              NDK_CASE(every_frame_of_a_long_locked_mdl_is_judged_by_itself),
              NDK_CASE(a_stale_token_moves_nothing_and_is_named_at_its_post),
              NDK_CASE(a_token_works_only_in_its_protection_domain),
              NDK_CASE(a_writable_region_over_read_locked_pages_is_a_warning),
              NDK_CASE(protection_does_not_depend_on_the_verifier))
