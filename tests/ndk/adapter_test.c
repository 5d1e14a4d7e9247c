/* Reaching an adapter through WSK, and what it says of itself. */
#include <ndis.h>
#include <netioapi.h>
#include <string.h>

#include "support/ndk.h"

/* NDK-1 */
TEST(wsk_hands_out_the_ndk_table_and_nothing_else)
{
    start_ndk("default");
    WSK_PROVIDER_NDK_DISPATCH table = {0};
    PFN_WSK_CONTROL_CLIENT control = wsk.Dispatch->WskControlClient;
    SIZE_T size = 0;

    assert_status(control(wsk.Client, 'NDKE', 0, NULL, sizeof table, &table, NULL, NULL),
                  STATUS_NOT_SUPPORTED);
    assert_status(control(wsk.Client, 'NDKD', 0, NULL, 8, &table, NULL, NULL),
                  STATUS_INVALID_PARAMETER);
    assert_finding("bad-argument");
    assert_null(table.WskOpenNdkAdapter);
    assert_success(control(wsk.Client, 'NDKD', 0, NULL, sizeof table, &table, &size, NULL));
    assert_int_equal(size, sizeof table);
    assert_memory_equal(&table, &wsk_ndk, sizeof table);
}

TEST(each_capture_is_released_before_deregistering)
{
    start_ndk("close_timeout_ms=20");
    WSK_CLIENT_DISPATCH dispatch = {MAKE_WSK_VERSION(2, 0)};
    WSK_PROVIDER_CHARACTERISTICS versions;
    WSK_REGISTRATION registration;
    WSK_PROVIDER_NPI npi;

    assert_success(WskRegister(&(WSK_CLIENT_NPI){NULL, &dispatch}, &registration));
    assert_status(WskCaptureProviderNPI(&registration, WSK_INFINITE_WAIT, &npi),
                  STATUS_NOINTERFACE);
    assert_success(WskQueryProviderCharacteristics(&registration, &versions));
    WskReleaseProviderNPI(&registration);
    assert_finding("bad-argument");
    WskDeregister(&registration);
    assert_status(WskCaptureProviderNPI(&registration, WSK_NO_WAIT, &npi), STATUS_DEVICE_NOT_READY);
    assert_no_findings();

    dispatch.Version = versions.HighestVersion;
    assert_success(WskRegister(&(WSK_CLIENT_NPI){NULL, &dispatch}, &registration));
    assert_success(WskCaptureProviderNPI(&registration, WSK_NO_WAIT, &npi));
    WskDeregister(&registration);
    assert_finding("ndk-endless-close");
}

/* NDK-2, NDK-4, NDK-117 */
TEST(an_adapter_runs_at_the_highest_minor_of_the_major_asked_for)
{
    static const NDK_VERSION good[][2] = {
        {{1, 0}, {1, 2}}, {{1, 2}, {1, 2}}, {{2, 0}, {2, 1}}, {{2, 1}, {2, 1}}};
    static const NDK_VERSION bad[] = {{0, 0}, {1, 3}, {2, 2}, {3, 0}};
    NDK_ADAPTER_INFO info;
    NDK_ADAPTER *opened;

    start_ndk("default");
    for (size_t i = 0; i < ARRAYSIZE(good); i++) {
        assert_status(wsk_ndk.WskOpenNdkAdapter(wsk.Client, bad[i], 1, &opened),
                      NDIS_STATUS_BAD_VERSION);
        assert_success(wsk_ndk.WskOpenNdkAdapter(wsk.Client, good[i][0], 1, &opened));
        assert_success(CALL(opened, NdkQueryAdapterInfo, &info, &(ULONG){sizeof info}));
        assert_memory_equal(&info.Version, &good[i][1], sizeof info.Version);
        assert_memory_equal(&opened->Header.Version, &good[i][1], sizeof info.Version);
        wsk_ndk.WskCloseNdkAdapter(wsk.Client, opened);
    }
    assert_status(CALL(opened, NdkQueryAdapterInfo, &info, &(ULONG){sizeof info}),
                  STATUS_INVALID_PARAMETER);
    assert_finding("stale-object");
    assert_status(wsk_ndk.WskOpenNdkAdapter(wsk.Client, good[0][0], 2, &opened), STATUS_NOT_FOUND);
    pinion_fail_next(PINION_FAULT_FAIL);
    assert_status(wsk_ndk.WskOpenNdkAdapter(wsk.Client, good[0][0], 1, &opened),
                  STATUS_INSUFFICIENT_RESOURCES);
}

/* NDK-8 */
TEST(only_opening_querying_and_closing_an_adapter_need_passive_level)
{
    start_ndk("default");
    struct calls *calls = new_calls();
    NDK_ADAPTER *opened;
    NDK_PD *pd;
    KIRQL irql;

    KeRaiseIrql(DISPATCH_LEVEL, &irql);
    NTSTATUS status = CALL(adapter, NdkCreatePd, on_create, calls, &pd);
    assert_no_findings();
    adapter_info();
    assert_finding("irql-too-high");
    assert_success(wsk_ndk.WskOpenNdkAdapter(wsk.Client, (NDK_VERSION){1, 0}, 1, &opened));
    assert_finding("irql-too-high");
    wsk_ndk.WskCloseNdkAdapter(wsk.Client, opened);
    assert_finding("irql-too-high");
    KeLowerIrql(irql);
    assert_success(created(status, calls, &pd));

    KeRaiseIrql(HIGH_LEVEL, &irql);
    privileged_token(pd);
    KeLowerIrql(irql);
    assert_finding("irql-too-high");
}

/* NDK-9 */
TEST(a_short_buffer_is_told_the_size_needed)
{
    start_connected("default");
    NDK_LISTENER *listener = listen_on(adapter, own_ipv6())->object;
    SOCKADDR_INET address = {0};
    ULONG size = 0;

    assert_status(CALL(adapter, NdkQueryAdapterInfo, NULL, &size), STATUS_BUFFER_TOO_SMALL);
    assert_int_equal(size, sizeof(NDK_ADAPTER_INFO));
    size = sizeof(SOCKADDR_IN);
    assert_status(CALL(listener, NdkGetLocalAddress, (PSOCKADDR)&address, &size),
                  STATUS_BUFFER_TOO_SMALL);
    assert_int_equal(size, sizeof(SOCKADDR_IN6));
    assert_int_equal(address.si_family, 0);
    size = 0;
    assert_status(CALL(client.connector, NdkGetPeerAddress, NULL, &size), STATUS_BUFFER_TOO_SMALL);
    assert_int_equal(size, sizeof(SOCKADDR_IN));
    size--;
    assert_status(CALL(client.connector, NdkGetLocalAddress, (PSOCKADDR)&address, &size),
                  STATUS_BUFFER_TOO_SMALL);
    assert_success(CALL(client.connector, NdkGetLocalAddress, (PSOCKADDR)&address, &size));
}

/* NDK-10, NDK-11 */
TEST(limits_are_the_devices_keys)
{
    start_ndk("nic0.max_registration_size=1M,nic0.max_window_size=2M,nic0.fast_register_pages=16,"
              "nic0.max_initiator_sge=4,nic0.max_receive_sge=5,nic0.max_read_sge=6,"
              "nic0.max_transfer_length=7,nic0.max_inline_data=8,nic0.max_inbound_reads=9,"
              "nic0.max_outbound_reads=10,nic0.max_receive_depth=11,nic0.max_initiator_depth=12,"
              "nic0.max_srq_depth=0,nic0.max_cq_depth=14,nic0.max_caller_data=15,nic0.max_callee_"
              "data=17");
    const NDK_ADAPTER_INFO info = adapter_info();
    const size_t pairs[][2] = {
        {info.MaxRegistrationSize, MIB},
        {info.MaxWindowSize, link_has(WINDOWS) ? 2 * MIB : 0},
        {info.FRMRPageCount, 16},
        {info.MaxInitiatorRequestSge, 4},
        {info.MaxReceiveRequestSge, 5},
        {info.MaxReadRequestSge, link_has(SCATTERED_READS) ? 6 : 1},
        {info.MaxTransferLength, 7},
        {info.MaxInlineDataSize, 8},
        {info.MaxInboundReadLimit, 9},
        {info.MaxOutboundReadLimit, 10},
        {info.MaxReceiveQueueDepth, 11},
        {info.MaxInitiatorQueueDepth, 12},
        {info.MaxSrqDepth, 0},
        {info.MaxCqDepth, 14},
        {info.MaxCallerData, 15},
        {info.MaxCalleeData, 17},
    };
    NDK_SRQ *srq;
    NDK_PD *pd = NULL;

    for (size_t i = 0; i < ARRAYSIZE(pairs); i++)
        assert_int_equal(pairs[i][0], pairs[i][1]);
    assert_success(CREATE(&pd, adapter, NdkCreatePd));
    assert_status(CREATE(&srq, pd, NdkCreateSrq, 1, 1, 0, NULL, NULL, NULL),
                  STATUS_INVALID_PARAMETER);
    new_fast_mr(pd, 17, TRUE); /* the page count is only a preference */
}

/* NDK-14 */
TEST(each_flag_has_a_key)
{
    static const struct {
        const char *key;
        ULONG flag;
    } cases[] = {
        {"nic0.in_order_dma=off", 1},       {"read-sink", 2},
        {"nic0.cq_moderation=off", 4},      {"nic0.multi_engine=on", 8},
        {"nic0.read_invalidate=off", 0x10}, {"nic0.cq_resize=off", 0x100},
        {"nic0.loopback=off", 0x10000},
    };
    const ULONG never_offered = card_is("siw") ? 0x13 : link_is("verbs") ? 0x11 : 0;

    for (size_t i = 0; i < ARRAYSIZE(cases); i++) {
        start_ndk(cases[i].key);
        assert_int_equal(adapter_info().AdapterFlags, (0x10117 ^ cases[i].flag) & ~never_offered);
    }
}

/* NDK-64 */
TEST(no_queue_is_made_beyond_a_limit)
{
    start_ndk("nic0.max_cq_depth=64,nic0.max_srq_depth=8,nic0.max_receive_depth=16,nic0.max_"
              "initiator_depth=16,"
              "nic0.max_receive_sge=4,nic0.max_initiator_sge=4,nic0.max_inline_data=64");
    make_side(&client, adapter); /* at each limit */
    NDK_SRQ *srq = NULL;
    NDK_CQ *cq;
    NDK_QP *qp;

    assert_status(CREATE(&cq, adapter, NdkCreateCq, 65, on_request, NULL, NULL),
                  STATUS_INVALID_PARAMETER);
    assert_status(REQUEST(client.cq, NdkResizeCq, 65), STATUS_INVALID_PARAMETER);
    for (int over = 0; over < 5; over++)
        assert_status(CREATE(&qp, client.pd, NdkCreateQp, client.cq, client.cq, NULL,
                             16 + (over == 0), 16 + (over == 1), 4 + (over == 2), 4 + (over == 3),
                             64 + (over == 4)),
                      STATUS_INVALID_PARAMETER);
    assert_status(CREATE(&srq, client.pd, NdkCreateSrq, 9, 4, 0, NULL, NULL, NULL),
                  STATUS_INVALID_PARAMETER);
    assert_status(CREATE(&srq, client.pd, NdkCreateSrq, 8, 5, 0, NULL, NULL, NULL),
                  STATUS_INVALID_PARAMETER);
    assert_success(CREATE(&srq, client.pd, NdkCreateSrq, 8, 4, 0, NULL, NULL, NULL));
    assert_status(REQUEST(srq, NdkModifySrq, 9, 0), STATUS_INVALID_PARAMETER);
    assert_status(
        CREATE(&qp, client.pd, NdkCreateQpWithSrq, client.cq, client.cq, srq, NULL, 17, 4, 0),
        STATUS_INVALID_PARAMETER);
}

TEST(an_interface_has_a_luid_and_its_devices_name)
{
    start_ndk("device=wan,wan.interface=12");
    NET_IFINDEX index = 0;
    WCHAR alias[4];
    NET_LUID luid;

    assert_success(ConvertInterfaceIndexToLuid(12, &luid));
    assert_success(ConvertInterfaceLuidToIndex(&luid, &index));
    assert_int_equal(index, 12);
    assert_status(ConvertInterfaceLuidToAlias(&luid, alias, 3), STATUS_BUFFER_TOO_SMALL);
    assert_success(ConvertInterfaceLuidToAlias(&luid, alias, 4));
    assert_memory_equal(alias, u"wan", sizeof alias);
    assert_status(ConvertInterfaceIndexToLuid(13, &luid), STATUS_INVALID_PARAMETER);
    assert_status(ConvertInterfaceLuidToAlias(&luid, alias, 4), STATUS_INVALID_PARAMETER);
}

RUN_NDK_TESTS(NDK_CASE(wsk_hands_out_the_ndk_table_and_nothing_else),
              NDK_CASE(each_capture_is_released_before_deregistering),
              NDK_CASE(an_adapter_runs_at_the_highest_minor_of_the_major_asked_for),
              NDK_CASE(only_opening_querying_and_closing_an_adapter_need_passive_level),
              NDK_CASE(a_short_buffer_is_told_the_size_needed),
              NDK_CASE(limits_are_the_devices_keys), NDK_CASE(each_flag_has_a_key),
              NDK_CASE(no_queue_is_made_beyond_a_limit),
              NDK_CASE(an_interface_has_a_luid_and_its_devices_name))
