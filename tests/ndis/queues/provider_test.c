/* Providers of shared memory, and a miniport's NDK provider. */
#include <ndisndk.h>
#include <wskndk.h>

#include "support/miniport.h"

static struct provider {
    int allocations, frees;
    NDIS_STATUS status;
    void (*spoil)(PNDIS_SHARED_MEMORY_PARAMETERS parameters);
    PNDIS_SHARED_MEMORY_PARAMETERS given;
} by_binding, by_protocol, by_miniport;

/* It takes its memory from NDIS, as a protocol might take it from a virtual machine. */
static NDIS_STATUS provide(NDIS_HANDLE context, PNDIS_SHARED_MEMORY_PARAMETERS parameters,
                           PNDIS_HANDLE block)
{
    struct provider *provider = context;

    assert_int_equal(KeGetCurrentIrql(), PASSIVE_LEVEL);
    provider->allocations++;
    provider->given = parameters;
    if (provider->status != NDIS_STATUS_SUCCESS)
        return provider->status;
    assert_success(NdisAllocateSharedMemory(pinion_ndis_protocol(), parameters, block));
    if (provider->spoil)
        provider->spoil(parameters);
    return NDIS_STATUS_SUCCESS;
}

static VOID take_back(NDIS_HANDLE context, NDIS_HANDLE block)
{
    ((struct provider *)context)->frees++;
    NdisFreeSharedMemory(pinion_ndis_protocol(), block);
}

static NDIS_STATUS offer(NDIS_HANDLE handle, struct provider *provider)
{
    NDIS_SHARED_MEMORY_PROVIDER_CHARACTERISTICS handlers = {
        HEADER(SHARED_MEMORY_PROVIDER_CHARACTERISTICS, handlers), 0, provider, provide, take_back};

    *provider = (struct provider){0};
    return NdisSetOptionalHandlers(handle, (PNDIS_DRIVER_OPTIONAL_HANDLERS)&handlers);
}

static NDIS_STATUS offer_as_miniport(NDIS_HANDLE driver)
{
    return offer(driver, &by_miniport);
}

static ULONG start_with_provider(void)
{
    ULONG queue;

    start_miniport("iommu", .queues = 1);
    by_binding = (struct provider){0};
    assert_success(pinion_ndis_provide(pdo, provide, take_back, &by_binding));
    assert_success(pinion_ndis_allocate_queue(pdo, NULL, &queue));
    return queue;
}

static ULONG64 list_storage[LIST_SIZE(2) / sizeof(ULONG64)];

static NDIS_SHARED_MEMORY_PARAMETERS listed_block(ULONG queue)
{
    NDIS_SHARED_MEMORY_PARAMETERS parameters = block_parameters(queue, 0, 2 * PAGE_SIZE);

    parameters.SGListBuffer = (PSCATTER_GATHER_LIST)list_storage;
    parameters.SGListBufferLength = sizeof list_storage;
    return parameters;
}

/* NDIS-16, NDIS-17, NDIS-23, NDIS-25, NDIS-26, NDIS-27, NDIS-72 */
TEST(the_provider_serves_inside_the_calls)
{
    NDIS_SHARED_MEMORY_PARAMETERS parameters = listed_block(start_with_provider());
    NDIS_HANDLE block;

    assert_success(NdisAllocateSharedMemory(miniport.handle, &parameters, &block));
    assert_int_equal(by_binding.allocations, 1);
    assert_ptr_equal(by_binding.given, &parameters);
    assert_int_equal(pinion_ndis_shared_bytes(pdo, parameters.QueueId), 2 * PAGE_SIZE);
    device_fills_list(parameters.SGListBuffer, 2 * PAGE_SIZE, 4);
    assert_true(has_pattern(parameters.VirtualAddress, 2 * PAGE_SIZE, 4));
    assert_int_equal(by_binding.frees, 0);
    NdisFreeSharedMemory(miniport.handle, block);
    assert_int_equal(by_binding.frees, 1);

    assert_success(NdisAllocateSharedMemory(miniport.handle, &parameters, &block));
    assert_reports("ndis-outlives-owner", pinion_ndis_free_queue(pdo, parameters.QueueId));
}

/* NDIS-24, NDIS-70 */
TEST(the_nearest_provider_serves_and_the_same_one_frees)
{
    ULONG queue;

    start_miniport("default", .queues = 1, .on_options = offer_as_miniport);
    assert_success(pinion_ndis_allocate_queue(pdo, NULL, &queue));

    struct test_block first = allocate_block(miniport.handle, queue, 0, 100);
    assert_int_equal(by_miniport.allocations, 1);
    assert_success(offer(pinion_ndis_protocol(), &by_protocol));
    assert_success(try_block(miniport.handle, block_parameters(queue, 0, 100)));
    assert_success(offer(pinion_ndis_binding(pdo), &by_binding));
    by_binding.status = NDIS_STATUS_RESOURCES;
    assert_status(try_block(miniport.handle, block_parameters(queue, 0, 100)),
                  NDIS_STATUS_RESOURCES);
    assert_success(try_block(miniport.handle, block_parameters(0, 0, 100)));
    NdisFreeSharedMemory(miniport.handle, first.allocation);
    assert_int_equal(by_binding.allocations, 1);
    assert_int_equal(by_protocol.allocations, 1);
    assert_int_equal(by_miniport.frees, 2);
    assert_reports("ndis-wrong-state", offer(miniport.driver, &by_miniport));
}

/* NDIS-71 */
TEST(a_vport_goes_only_to_a_provider_that_supports_them)
{
    ULONG vport;

    start_miniport("default", .vports = 1);
    assert_success(pinion_ndis_create_vport(pdo, &vport));
    assert_success(pinion_ndis_activate_vport(pdo, vport));
    assert_success(offer(pinion_ndis_binding(pdo), &by_binding));
    assert_success(try_block(miniport.handle, block_parameters(0, vport, 100)));
    assert_int_equal(by_binding.allocations, 0);
    assert_success(pinion_ndis_provide(pdo, provide, take_back, &by_binding));
    assert_success(try_block(miniport.handle, block_parameters(0, vport, 100)));
    assert_int_equal(by_binding.allocations, 1);
}

static void lose_address(PNDIS_SHARED_MEMORY_PARAMETERS parameters)
{
    parameters->VirtualAddress = NULL;
}

static void shorten_list(PNDIS_SHARED_MEMORY_PARAMETERS parameters)
{
    parameters->SGListBuffer->Elements[0].Length--;
}

static void lengthen_list(PNDIS_SHARED_MEMORY_PARAMETERS parameters)
{
    parameters->SGListBuffer->NumberOfElements = 3;
}

static void split_list(PNDIS_SHARED_MEMORY_PARAMETERS parameters)
{
    parameters->SGListBuffer->NumberOfElements = 2;
}

/* NDIS-20, NDIS-26, NDIS-72 */
TEST(a_providers_result_is_checked)
{
    void (*const spoilers[])(PNDIS_SHARED_MEMORY_PARAMETERS) = {lose_address, shorten_list,
                                                                lengthen_list, split_list};
    NDIS_SHARED_MEMORY_PARAMETERS parameters = listed_block(start_with_provider());

    parameters.Flags = NDIS_SHARED_MEM_PARAMETERS_CONTIGUOUS;
    assert_success(try_block(miniport.handle, parameters));
    for (size_t i = 0; i < ARRAYSIZE(spoilers); i++) {
        by_binding.spoil = spoilers[i];
        assert_reports("ndis-bad-provider",
                       assert_status(try_block(miniport.handle, parameters), NDIS_STATUS_FAILURE));
    }
    assert_int_equal(by_binding.frees, by_binding.allocations);
    by_binding.status = NDIS_STATUS_PENDING;
    assert_reports("ndis-bad-provider", try_block(miniport.handle, parameters));
}

static NDK_ADAPTER own_adapter;
static NDK_ADAPTER *answer;
static atomic_int opens;
static WSK_REGISTRATION registration;
static WSK_PROVIDER_NPI npi;
static WSK_PROVIDER_NDK_DISPATCH door;

static NDIS_STATUS open_ndk(NDIS_HANDLE context, PNDIS_OPEN_NDK_ADAPTER_PARAMETERS parameters,
                            NDK_ADAPTER **opened)
{
    assert_ptr_equal(context, &miniport);
    if (parameters->Version.Major != 1)
        return NDIS_STATUS_BAD_VERSION;
    opens++;
    *opened = answer;
    return NDIS_STATUS_SUCCESS;
}

static VOID close_ndk(NDIS_HANDLE context, NDK_ADAPTER *opened)
{
    (void)context;
    opens -= opened == &own_adapter;
}

static NDIS_STATUS offer_ndk(NDIS_HANDLE driver)
{
    NDIS_NDK_PROVIDER_CHARACTERISTICS handlers = {HEADER(NDK_PROVIDER_CHARACTERISTICS, handlers), 0,
                                                  open_ndk, close_ndk};

    return NdisSetOptionalHandlers(driver, (PNDIS_DRIVER_OPTIONAL_HANDLERS)&handlers);
}

static NDIS_STATUS declare_ndk_disabled(void)
{
    NDIS_NDK_CAPABILITIES capabilities = {HEADER(DEFAULT, capabilities)};
    NDIS_MINIPORT_ADAPTER_NDK_ATTRIBUTES attributes = {
        HEADER(MINIPORT_ADAPTER_NDK_ATTRIBUTES, attributes), .Enabled = FALSE,
        .NdkCapabilities = &capabilities};

    return set_attributes(&attributes);
}

static NDIS_STATUS announce(NET_PNP_EVENT_CODE code)
{
    NET_PNP_EVENT_NOTIFICATION notification = {HEADER(DEFAULT, notification),
                                               .NetPnPEvent.NetEvent = code};

    return NdisMNetPnPEvent(miniport.handle, &notification);
}

static void start_with_ndk(const char *machine)
{
    static const WSK_CLIENT_DISPATCH dispatch = {MAKE_WSK_VERSION(1, 0)};

    start_miniport(machine, .on_options = offer_ndk, .on_initialise = declare_ndk_disabled);
    answer = &own_adapter;
    opens = 0;
    assert_success(WskRegister(&(WSK_CLIENT_NPI){NULL, &dispatch}, &registration));
    assert_success(WskCaptureProviderNPI(&registration, WSK_NO_WAIT, &npi));
    assert_success(npi.Dispatch->WskControlClient(npi.Client, WSKNDK_GET_WSK_PROVIDER_NDK_DISPATCH,
                                                  0, NULL, sizeof door, &door, NULL, NULL));
}

static void leave_wsk(void)
{
    WskReleaseProviderNPI(&registration);
    WskDeregister(&registration);
}

static NTSTATUS open_through_wsk(USHORT major)
{
    NDK_ADAPTER *opened = NULL;
    NTSTATUS status = door.WskOpenNdkAdapter(npi.Client, (NDK_VERSION){major, 2}, 1, &opened);

    assert_ptr_equal(opened, NT_SUCCESS(status) ? &own_adapter : NULL);
    return status;
}

/* Closes the adapter once opens are refused, which shows that the disabling has begun. */
static VOID close_when_disabled(PVOID context)
{
    (void)context;
    while (NT_SUCCESS(open_through_wsk(1))) {
        door.WskCloseNdkAdapter(npi.Client, &own_adapter);
        sleep_ms(1);
    }
    door.WskCloseNdkAdapter(npi.Client, &own_adapter);
}

/* NDK-3, NDK-5, NDK-6, NDK-7 */
TEST(wsk_opens_a_miniports_own_provider)
{
    start_with_ndk("close_timeout_ms=60000");
    assert_status(open_through_wsk(1), NDIS_STATUS_ADAPTER_NOT_READY);
    assert_success(announce(NetEventNDKEnable));
    assert_status(open_through_wsk(2), NDIS_STATUS_BAD_VERSION);
    assert_success(open_through_wsk(1));
    assert_success(open_through_wsk(1));
    assert_int_equal(opens, 2);
    door.WskCloseNdkAdapter(npi.Client, &own_adapter);

    PVOID closer = start_thread(close_when_disabled, NULL);
    assert_success(announce(NetEventNDKDisable));
    assert_int_equal(opens, 0);
    join_thread(closer);
    assert_reports("stale-object", door.WskCloseNdkAdapter(npi.Client, &own_adapter));
    assert_status(announce(NetEventPause), NDIS_STATUS_NOT_SUPPORTED);
    leave_wsk();
}

/* NDK-6, NDK-7 */
TEST(what_an_ndk_provider_or_its_consumer_forgets_is_reported)
{
    start_with_ndk("close_timeout_ms=20");
    assert_success(announce(NetEventNDKEnable));
    assert_success(open_through_wsk(1));
    answer = NULL;
    assert_reports("ndis-bad-provider", open_through_wsk(1));
    assert_reports("ndk-endless-close", announce(NetEventNDKDisable));
    leave_wsk();

    start_miniport("default", .on_options = offer_ndk);
    assert_reports("ndis-missing-attributes", announce(NetEventNDKEnable));
    prepare_miniport("default", (struct miniport){.on_initialise = declare_ndk_disabled});
    assert_reports("ndis-missing-attributes", pinion_start_miniport(miniport_entry, pdo));
}

RUN_TESTS(CASE(the_provider_serves_inside_the_calls),
          CASE(the_nearest_provider_serves_and_the_same_one_frees),
          CASE(a_vport_goes_only_to_a_provider_that_supports_them),
          CASE(a_providers_result_is_checked), CASE(wsk_opens_a_miniports_own_provider),
          CASE(what_an_ndk_provider_or_its_consumer_forgets_is_reported))
