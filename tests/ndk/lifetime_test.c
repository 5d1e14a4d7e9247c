/* Creating and closing objects, and when callbacks run. */
#include <pthread.h>
#include <string.h>

#include "support/ndk.h"

/* Asks for an object of one type. `client` has been made, and `srq` serves the last QP. */
static NTSTATUS create(NDK_OBJECT_TYPE type, NDK_SRQ *srq, struct calls *calls, void *out)
{
    const SOCKADDR_INET address = socket_address(own_ipv4(), 0);

    switch (type) {
    case NdkObjectTypeQp:
        return srq ? CALL(client.pd, NdkCreateQpWithSrq, client.cq, client.cq, srq, NULL, 1, 1, 0,
                          on_create, calls, out)
                   : CALL(client.pd, NdkCreateQp, client.cq, client.cq, NULL, 1, 1, 1, 1, 0,
                          on_create, calls, out);
    case NdkObjectTypeCq:
        return CALL(adapter, NdkCreateCq, 1, on_request, NULL, NULL, on_create, calls, out);
    case NdkObjectTypeMr:
        return CALL(client.pd, NdkCreateMr, FALSE, on_create, calls, out);
    case NdkObjectTypeMw:
        return CALL(client.pd, NdkCreateMw, on_create, calls, out);
    case NdkObjectTypePd:
        return CALL(adapter, NdkCreatePd, on_create, calls, out);
    case NdkObjectTypeSharedEndpoint:
        return CALL(adapter, NdkCreateSharedEndpoint, (const SOCKADDR *)&address, sizeof address,
                    on_create, calls, out);
    case NdkObjectTypeConnector:
        return CALL(adapter, NdkCreateConnector, on_create, calls, out);
    case NdkObjectTypeListener:
        return CALL(adapter, NdkCreateListener, on_connect, NULL, on_create, calls, out);
    default:
        return CALL(client.pd, NdkCreateSrq, 1, 1, 0, NULL, NULL, NULL, on_create, calls, out);
    }
}

static void *make(NDK_OBJECT_TYPE type, NDK_SRQ *srq)
{
    struct calls *calls = new_calls();
    void *object = NULL;

    assert_success(created(create(type, srq, calls, &object), calls, &object));
    return object;
}

#define FOR_EACH_TYPE(type)                                                                        \
    for (NDK_OBJECT_TYPE type = NdkObjectTypeQp; (type) < NdkObjectTypeMax; (type)++)              \
        if ((type) != NdkObjectTypeMw || link_has(WINDOWS))

/* NDK-15, NDK-21, NDK-139, NDK-141 */
TEST(each_object_has_a_header_and_a_full_table)
{
    static const size_t slots[] = {0, 9, 11, 7, 7, 3, 8, 3, 13, 5, 4};
    size_t total = slots[NdkObjectTypeAdapter];
    NDK_EXTENSION_INTERFACE extension;
    GUID id = {1};

    start_ndk("default");
    make_side(&client, adapter);
    assert_status(adapter->Dispatch->NdkQueryExtension(&adapter->Header, &id,
                                                       adapter->Header.Version, &extension),
                  STATUS_NOT_SUPPORTED);
    FOR_EACH_TYPE(type)
    {
        NDK_MW *object = make(type, NULL);
        NDK_OBJECT_HEADER *header = &object->Header;

        assert_int_equal(header->ObjectType, type);
        assert_true(header->Version.Major == 2 && header->Version.Minor == 1);
        assert_true(is_filled_with(&header->NdkReserved, sizeof header->NdkReserved, 0));
        for (size_t i = 0; i < slots[type]; i++, total++)
            assert_non_null(((void *const *)object->Dispatch)[i]);
        memset(&header->NdkReserved, 0x5A, sizeof header->NdkReserved);
        assert_status(object->Dispatch->NdkQueryExtension(header, &id, header->Version, &extension),
                      STATUS_NOT_SUPPORTED);
        pinion_fail_next(PINION_FAULT_FAIL);
        close_object(object);
        pinion_fail_next(PINION_FAULT_NONE);
        assert_true(is_filled_with(&header->NdkReserved, sizeof header->NdkReserved, 0x5A));

        assert_status(object->Dispatch->NdkQueryExtension(header, &id, header->Version, &extension),
                      STATUS_INVALID_PARAMETER);
        assert_finding("stale-object");
        close_object(object);
        assert_finding("stale-object");
    }
    assert_int_equal(total, link_has(WINDOWS) ? 70 : 70 - slots[NdkObjectTypeMw]);
}

/* NDK-16 */
TEST(the_consumer_may_replace_a_dispatch_pointer)
{
    start_connected("default");
    const NDK_QP_DISPATCH *table = client.qp->Dispatch;

    client.qp->Dispatch = NULL;
    assert_success(CALL(server.qp, NdkReceive, NULL, NULL, 0));
    assert_success(table->NdkSend(client.qp, NULL, NULL, 0, 0));
    assert_result(client.cq, STATUS_SUCCESS);
    assert_null(client.qp->Dispatch);
    client.qp->Dispatch = table;
}

/* NDK-17, NDK-18, NDK-20, NDK-127 */
TEST(a_routine_runs_exactly_if_its_call_pends)
{
    int pends = !completes("inline");
    int runs_at_once = completes("early");

    start_ndk("default");
    make_side(&client, adapter);
    FOR_EACH_TYPE(type)
    {
        struct calls *made = new_calls();
        struct calls *closed = new_calls();
        void *object = NULL;

        hold_callbacks();
        assert_status(create(type, NULL, made, &object), pends ? STATUS_PENDING : STATUS_SUCCESS);
        assert_int_equal(made->count, runs_at_once);
        release_callbacks();
        assert_int_equal(settled_count(made), pends);
        assert_int_equal(object == NULL, pends);

        hold_callbacks();
        assert_status(begin_close(pends ? made->object : object, closed),
                      pends ? STATUS_PENDING : STATUS_SUCCESS);
        assert_int_equal(closed->count, runs_at_once);
        release_callbacks();
        assert_int_equal(settled_count(closed), pends);
    }
}

/* NDK-19 */
TEST(each_create_fails_by_either_route)
{
    start_ndk("default");
    make_side(&client, adapter);
    FOR_EACH_TYPE(type)
    {
        struct calls *calls = new_calls();
        void *object = NULL;

        pinion_fail_next(PINION_FAULT_FAIL);
        assert_status(create(type, NULL, calls, &object), STATUS_INSUFFICIENT_RESOURCES);
        pinion_fail_next(PINION_FAULT_LATE);
        assert_status(create(type, NULL, calls, &object), STATUS_PENDING);
        assert_status(await_calls(calls, 1), STATUS_INSUFFICIENT_RESOURCES);
        assert_true(settled_count(calls) == 1 && !calls->object && !object);
    }
}

static VOID close_at_once(PVOID context, NTSTATUS status, NDK_OBJECT_HEADER *object)
{
    struct calls *closed = context;
    NDK_PD *pd = (NDK_PD *)object;

    /* The close must wait for this very routine. */
    if (!NT_SUCCESS(status) ||
        pd->Dispatch->NdkClosePd(object, on_close, closed) != STATUS_PENDING || closed->count)
        closed->count = 100;
}

/* NDK-20, NDK-22 */
TEST(a_completion_routine_may_close_its_object)
{
    start_ndk(completes("late") ? "late" : "completion=early");
    struct calls *closed = new_calls();
    NDK_PD *pd;

    assert_status(CALL(adapter, NdkCreatePd, close_at_once, closed, &pd), STATUS_PENDING);
    assert_int_equal(settled_count(closed), 1);
}

/* NDK-22 */
TEST(a_close_cancels_what_is_pending_and_silences_events)
{
    start_connected("default");
    struct calls *connected = new_calls();
    struct calls *closed = new_calls();
    struct side third = {0};

    assert_status(
        begin_connect(&third, adapter, &listen_on(adapter, own_ipv6())->address, connected),
        STATUS_PENDING);
    close_object(third.connector);
    assert_int_equal(connected->count, 1);
    assert_status(connected->status, STATUS_CANCELLED);

    assert_success(CALL(third.qp, NdkReceive, NULL, NULL, 0));
    close_object(third.qp);
    hold_callbacks();
    CALL(third.receive_cq, NdkArmCq, NDK_CQ_NOTIFY_ANY);
    assert_result(third.receive_cq, STATUS_CANCELLED);
    assert_status(begin_close(third.receive_cq, closed), STATUS_PENDING);
    release_callbacks();
    await_calls(closed, 1);
    assert_int_equal(settled_count(&third.receive_notified), 0);
}

static atomic_bool is_closing;

static VOID rearm_once_closing(PVOID calls, NTSTATUS status)
{
    on_request(calls, status);
    while (!is_closing)
        pause_ms(1);
    CALL(client.cq, NdkArmCq, NDK_CQ_NOTIFY_ANY);
}

static VOID close_and_rearm(PVOID calls, NTSTATUS status)
{
    (void)status;
    begin_close(client.cq, calls);
    CALL(client.cq, NdkArmCq, NDK_CQ_NOTIFY_ANY);
}

/* NDK-21, NDK-22, NDK-150 */
TEST(a_running_callback_may_use_an_object_that_another_thread_closes)
{
    for (int closes_itself = 0; closes_itself < 2; closes_itself++) {
        start_ndk("default");
        struct calls *calls = new_calls();

        is_closing = false;
        assert_success(CREATE(&client.cq, adapter, NdkCreateCq, 1,
                              closes_itself ? close_and_rearm : rearm_once_closing, calls, NULL));
        CALL(client.cq, NdkArmCq, NDK_CQ_NOTIFY_ERRORS);
        assert_success(pinion_ndk_break(client.cq));
        while (calls->count == 0)
            pause_ms(1);
        if (!closes_itself)
            assert_status(begin_close(client.cq, calls), STATUS_PENDING);
        is_closing = true;
        assert_int_equal(settled_count(calls), 2 - closes_itself);
        assert_int_equal(pinion_take_findings("stale-object"), closes_itself);
    }
}

static void assert_waits_for(void *antecedent, void *dependant)
{
    struct calls *closed = new_calls();

    assert_status(begin_close(antecedent, closed), STATUS_PENDING);
    assert_int_equal(settled_count(closed), 0);
    close_object(dependant);
    assert_int_equal(settled_count(closed), 1);
}

/* NDK-23, NDK-24, NDK-138 */
TEST(a_close_pends_until_the_dependants_are_closed)
{
    static const NDK_OBJECT_TYPE under_pd[] = {NdkObjectTypeMr, NdkObjectTypeMw, NdkObjectTypeSrq,
                                               NdkObjectTypeQp};

    for (size_t i = 0; i < ARRAYSIZE(under_pd); i++) {
        if (under_pd[i] == NdkObjectTypeMw && !link_has(WINDOWS))
            continue;
        start_ndk("default");
        make_side(&client, adapter);
        close_object(client.qp);
        assert_waits_for(client.pd, make(under_pd[i], NULL));
    }

    start_ndk("default");
    struct listener *listener = listen_on(adapter, own_ipv4());
    connect_sides(&client, adapter, &server, listener);
    NDK_SRQ *srq = make(NdkObjectTypeSrq, NULL);
    assert_waits_for(srq, make(NdkObjectTypeQp, srq));
    assert_waits_for(client.qp, client.connector);
    assert_waits_for(listener->object, server.connector);
    assert_waits_for(server.cq, server.qp);
}

static VOID close_slowly(PVOID calls)
{
    pause_ms(30);
    on_close(calls);
}

static void *close_pd_later(void *calls)
{
    pause_ms(30);
    if (client.pd->Dispatch->NdkClosePd(&client.pd->Header, close_slowly, calls) != STATUS_PENDING)
        on_close(calls);
    return NULL;
}

/* NDK-25 */
TEST(closing_an_adapter_waits_for_its_objects_and_their_callbacks)
{
    start_ndk("late");
    struct calls *made = new_calls();
    struct calls *closed = new_calls();
    NDK_ADAPTER *second;
    pthread_t thread;

    assert_success(wsk_ndk.WskOpenNdkAdapter(wsk.Client, (NDK_VERSION){1, 2}, 1, &second));
    assert_success(outcome(CALL(second, NdkCreatePd, on_create, made, &client.pd), made));
    client.pd = made->object;
    assert_int_equal(pthread_create(&thread, NULL, close_pd_later, closed), 0);
    wsk_ndk.WskCloseNdkAdapter(wsk.Client, second);
    assert_int_equal(closed->count, 1);
    pthread_join(thread, NULL);
}

/* NDK-23 */
TEST(closing_an_adapter_that_nobody_empties_is_a_finding)
{
    start_ndk("close_timeout_ms=20");
    struct calls *made = new_calls();
    NDK_ADAPTER *second;
    NDK_CQ *cq;

    assert_success(wsk_ndk.WskOpenNdkAdapter(wsk.Client, (NDK_VERSION){1, 2}, 1, &second));
    assert_success(CREATE(&cq, second, NdkCreateCq, 1, on_request, made, NULL));
    capture_begin();
    wsk_ndk.WskCloseNdkAdapter(wsk.Client, second);
    assert_contains(capture_end(), "this completion queue is open");
    assert_finding("ndk-endless-close");
}

TEST(objects_left_open_are_leaks_and_shutdown_frees_them)
{
    require(WINDOWS);
    start_connected("default");
    struct buffer *buffer = new_buffer(client.pd, PAGE_SIZE, ALL_RIGHTS);
    NDK_MW *mw = make(NdkObjectTypeMw, NULL);

    build_lam(buffer);
    fast_register(&client, new_fast_mr(client.pd, 1, TRUE), buffer, 0);
    assert_success(CALL(client.qp, NdkBind, NULL, buffer->mr, mw, buffer->bytes, 8, 0));
    assert_success(CALL(client.qp, NdkSend, NULL, WHOLE(buffer), 1, 0));
    assert_success(CALL(client.qp, NdkInvalidate, NULL, &mw->Header, NDK_OP_FLAG_DEFER));
    adapter = NULL;
    capture_begin();
    pinion_shutdown();
    const char *text = capture_end();
    assert_contains(text, "memory window from NdkCreateMw is leaked: no NdkCloseMw");
    assert_contains(text, "no NdkReleaseLAM");
    assert_contains(text, "no WskCloseNdkAdapter");
    /* WSK, the adapter, the listener, two sides of five, two regions, the window, the mapping. */
    assert_int_equal(pinion_take_findings("leak"), 17);
    pinion_take_findings(NULL);
}

TEST(a_wrong_handle_is_a_finding)
{
    start_connected("default");

    assert_status(client.qp->Dispatch->NdkSend((NDK_QP *)client.cq, NULL, NULL, 0, 0),
                  STATUS_INVALID_PARAMETER);
    assert_finding("bad-pointer");
    assert_status(client.qp->Dispatch->NdkReceive((NDK_QP *)0x1234560, NULL, NULL, 0),
                  STATUS_INVALID_PARAMETER);
    assert_finding("bad-pointer");
    assert_status(CALL(adapter, NdkCreatePd, on_create, NULL, NULL), STATUS_INVALID_PARAMETER);
    assert_finding("bad-pointer");
    assert_status(CALL(adapter, NdkCreatePd, NULL, NULL, &client.pd), STATUS_INVALID_PARAMETER);
    assert_finding("ndk-no-callback");
}

/* NDK-149 */
TEST(objects_mix_between_opens_of_one_device_but_not_between_devices)
{
    struct side stranger = {0};
    NDK_QP *qp;

    start_ndk("device=nic1,nic1.interface=2");
    make_side(&server, open_adapter(1));
    connect_sides(&client, adapter, &server, listen_on(adapter, own_ipv4()));
    send_empty(0);
    assert_result(server.receive_cq, STATUS_SUCCESS);

    make_side(&stranger, open_adapter(2));
    assert_status(CREATE(&qp, client.pd, NdkCreateQp, client.cq, stranger.cq, NULL, 1, 1, 1, 1, 0),
                  STATUS_INVALID_PARAMETER);
    assert_finding("bad-argument");
}

RUN_NDK_TESTS(NDK_CASE(each_object_has_a_header_and_a_full_table),
              NDK_CASE(the_consumer_may_replace_a_dispatch_pointer),
              NDK_CASE(a_routine_runs_exactly_if_its_call_pends),
              NDK_CASE(each_create_fails_by_either_route),
              NDK_CASE(a_completion_routine_may_close_its_object),
              NDK_CASE(a_close_cancels_what_is_pending_and_silences_events),
              NDK_CASE(a_running_callback_may_use_an_object_that_another_thread_closes),
              NDK_CASE(a_close_pends_until_the_dependants_are_closed),
              NDK_CASE(closing_an_adapter_waits_for_its_objects_and_their_callbacks),
              NDK_CASE(closing_an_adapter_that_nobody_empties_is_a_finding),
              NDK_CASE(objects_left_open_are_leaks_and_shutdown_frees_them),
              NDK_CASE(a_wrong_handle_is_a_finding),
              NDK_CASE(objects_mix_between_opens_of_one_device_but_not_between_devices))
