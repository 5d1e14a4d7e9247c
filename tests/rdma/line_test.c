/* Each kind of an NDK consumer's fault is reported at the consumer's own line. */
#include <stdio.h>

#include "support/ndk.h"

static int guilty_line;

/* Marks the call that the report must stand at. It has to fit on one line. */
#define GUILTY(call) (guilty_line = __LINE__, (call))

static void assert_named(const char *rule)
{
    char place[64];

    pinion_drain();
    snprintf(place, sizeof place, "line_test.c:%d: error: ", guilty_line);
    assert_contains(capture_end(), place);
    assert_finding(rule);
}

static void start(const char *layers)
{
    start_connected(layers);
    capture_begin();
}

TEST(an_mdl_changed_while_its_registration_pends)
{
    start("completion=late");
    PMDL mdl = new_buffer(NULL, PAGE_SIZE, 0)->mdl;
    NDK_MR *mr = new_mr(client.pd);
    struct calls *calls = new_calls();

    hold_callbacks();
    GUILTY(CALL(mr, NdkRegisterMr, mdl, PAGE_SIZE, 0, on_request, calls));
    mdl->ByteCount--;
    release_callbacks();
    await_calls(calls, 1);
    mdl->ByteCount++;
    assert_named("ndk-chain-changed");
    assert_success(REQUEST(mr, NdkDeregisterMr));
}

TEST(pages_unlocked_under_a_region)
{
    start("default");
    PMDL mdl = lock_buffer(pinion_user_alloc(PAGE_SIZE), PAGE_SIZE);
    NDK_MR *mr = new_mr(client.pd);

    assert_success(REQUEST(mr, NdkRegisterMr, mdl, PAGE_SIZE, 0));
    GUILTY(MmUnlockPages(mdl));
    assert_named("released-in-use");
    assert_success(REQUEST(mr, NdkDeregisterMr));
    IoFreeMdl(mdl);
}

TEST(a_read_sink_without_its_flag)
{
    start("read-sink");
    struct buffer *sink = new_buffer(client.pd, 8, NDK_MR_FLAG_ALLOW_LOCAL_WRITE);
    struct buffer *from = new_buffer(server.pd, 8, ALL_RIGHTS);

    GUILTY(CALL(client.qp, NdkRead, NULL, WHOLE(sink), 1, (UINT64)from->bytes, from->token, 0));
    assert_named("ndk-read-sink");
}

TEST(a_use_after_close)
{
    start("default");
    NDK_MR *mr = new_mr(client.pd);
    NDK_FN_GET_LOCAL_TOKEN_FROM_MR get_token = mr->Dispatch->NdkGetLocalTokenFromMr;

    close_object(mr);
    GUILTY(get_token(mr));
    assert_named("stale-object");
}

static NDK_PD *forgotten;

static VOID unload(PDRIVER_OBJECT driver)
{
    (void)driver;
}

static NTSTATUS open_and_forget(PDRIVER_OBJECT driver, PUNICODE_STRING path)
{
    (void)path;
    driver->DriverUnload = unload;
    return GUILTY(CALL(adapter, NdkCreatePd, on_create, new_calls(), &forgotten));
}

TEST(unloading_with_an_object_open)
{
    PDRIVER_OBJECT driver;

    start("completion=inline");
    assert_success(pinion_load_driver("consumer", open_and_forget, &driver));
    assert_success(pinion_unload_driver(driver));
    assert_named("leak");
    close_object(adopt(forgotten));
}

RUN_NDK_TESTS(NDK_CASE(an_mdl_changed_while_its_registration_pends),
              NDK_CASE(pages_unlocked_under_a_region), NDK_CASE(a_read_sink_without_its_flag),
              NDK_CASE(a_use_after_close), NDK_CASE(unloading_with_an_object_open))
