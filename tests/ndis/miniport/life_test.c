/* A miniport's registration, and its adapter's changes of state. */
#include <string.h>

#include "support/miniport.h"

#define IMPATIENT "close_timeout_ms=20"

TEST(a_miniport_goes_through_its_life)
{
    start_miniport("default");
    assert_string_equal(miniport_calls(), "initialise restart packet-filter");
    assert_ptr_equal(pinion_ndis_adapter(pdo), miniport.handle);
    assert_status(pinion_ndis_restart(pdo), NDIS_STATUS_INVALID_STATE);
    assert_success(pinion_ndis_pause(pdo));
    assert_status(pinion_ndis_pause(pdo), NDIS_STATUS_INVALID_STATE);
    assert_success(pinion_ndis_restart(pdo));
    assert_true(pinion_ndis_is_hung(pdo));
    assert_string_equal(miniport_calls(), "pause restart hang");
    assert_success(pinion_stop_device(pdo));
    assert_status(pinion_ndis_reset(pdo), NDIS_STATUS_INVALID_STATE);
    assert_success(pinion_start_device(pdo));
    assert_string_equal(miniport_calls(),
                        "packet-filter pause halt initialise restart packet-filter");
    assert_success(pinion_unplug_device(pdo));
    assert_int_equal(pinion_shutdown(), 0);
    assert_string_equal(miniport_calls(), "unplugged packet-filter pause halt-unplugged unload");
}

static void run_by_default(struct miniport wanted, const char *calls)
{
    miniport = wanted;
    miniport_calls();
    assert_int_equal(pinion_run_driver(miniport_entry), 0);
    assert_contains(miniport_calls(), calls);
}

/* With no power management, the miniport is halted for the sleep as it is for the stop. */
TEST(the_default_main_uses_a_queue_or_a_vport)
{
    run_by_default((struct miniport){.queues = 1},
                   "allocate-queue complete-queue set-filter send send clear-filter free-queue "
                   "hang reset pause restart packet-filter pause halt initialise restart "
                   "packet-filter packet-filter pause halt initialise restart packet-filter "
                   "packet-filter pause halt unload");
    run_by_default(
        (struct miniport){.vports = 1, .flags = NDIS_MINIPORT_ATTRIBUTES_HARDWARE_DEVICE},
        "create-vport change-vport set-filter clear-filter delete-vport hang reset pause restart "
        "packet-filter pause delete-switch halt");
}

TEST(a_device_with_no_miniport_says_so)
{
    prepare_miniport("default", (struct miniport){0});
    assert_status(pinion_ndis_pause(pdo), NDIS_STATUS_ADAPTER_NOT_FOUND);
    assert_null(pinion_ndis_binding(pdo));
    assert_non_null(pinion_ndis_adapter(pdo));
    assert_status(pinion_ndis_pause(pdo), NDIS_STATUS_NOT_SUPPORTED);
    assert_status(pinion_ndis_query(pdo, OID_GEN_LINK_SPEED, NULL, 0), NDIS_STATUS_NOT_SUPPORTED);
}

static NDIS_MINIPORT_DRIVER_CHARACTERISTICS changed;

static NTSTATUS changed_entry(PDRIVER_OBJECT driver, PUNICODE_STRING path)
{
    return NdisMRegisterMiniportDriver(driver, path, &miniport, &changed, &miniport.driver);
}

static NDIS_STATUS refuse_options(NDIS_HANDLE driver)
{
    NDIS_DRIVER_OPTIONAL_HANDLERS unknown = {HEADER(DEFAULT, unknown)};

    return NdisSetOptionalHandlers(driver, &unknown);
}

TEST(registration_is_checked)
{
    prepare_miniport("default", (struct miniport){0});
    changed = miniport_characteristics();
    changed.MajorNdisVersion = 5;
    assert_status(pinion_start_miniport(changed_entry, pdo), NDIS_STATUS_BAD_VERSION);
    changed = miniport_characteristics();
    changed.PauseHandler = NULL;
    assert_reports("bad-pointer", assert_status(pinion_start_miniport(changed_entry, pdo),
                                                NDIS_STATUS_BAD_CHARACTERISTICS));
    changed.Header.Revision = 9;
    assert_reports("ndis-bad-parameters", pinion_start_miniport(changed_entry, pdo));
    pinion_fail_next(PINION_FAULT_FAIL);
    assert_status(pinion_start_miniport(miniport_entry, pdo), NDIS_STATUS_RESOURCES);
    miniport.on_options = refuse_options;
    assert_status(pinion_start_miniport(miniport_entry, pdo), NDIS_STATUS_NOT_SUPPORTED);
    start_miniport("default");
    assert_reports("ndis-wrong-state", NdisMDeregisterMiniportDriver(miniport.driver));
}

static NDIS_STATUS initialise_out_of_order(NDIS_HANDLE handle, NDIS_HANDLE context,
                                           PNDIS_MINIPORT_INIT_PARAMETERS parameters)
{
    NDIS_MINIPORT_ADAPTER_REGISTRATION_ATTRIBUTES registration = {
        HEADER(MINIPORT_ADAPTER_REGISTRATION_ATTRIBUTES, registration), context};
    NDIS_MINIPORT_ADAPTER_OFFLOAD_ATTRIBUTES offload = {
        HEADER(MINIPORT_ADAPTER_OFFLOAD_ATTRIBUTES, offload)};
    NDIS_SG_DMA_DESCRIPTION dma = {HEADER(SG_DMA_DESCRIPTION, dma)};

    (void)parameters;
    miniport.handle = handle;
    assert_reports("ndis-missing-attributes", set_attributes(&offload));
    assert_success(set_attributes(&registration));
    assert_success(set_attributes(&offload));
    assert_reports("ndis-bad-parameters", set_attributes(&dma));
    assert_status(NdisMRegisterScatterGatherDma(handle, &dma, &miniport.dma),
                  NDIS_STATUS_NOT_SUPPORTED);
    return NDIS_STATUS_SUCCESS;
}

/* NDIS-41 */
TEST(attributes_have_an_order_and_a_time)
{
    NDIS_MINIPORT_ADAPTER_OFFLOAD_ATTRIBUTES offload = {
        HEADER(MINIPORT_ADAPTER_OFFLOAD_ATTRIBUTES, offload)};

    prepare_miniport("default", (struct miniport){0});
    changed = miniport_characteristics();
    changed.InitializeHandlerEx = initialise_out_of_order;
    assert_status(pinion_start_miniport(changed_entry, pdo), NDIS_STATUS_FAILURE);
    assert_finding("ndis-missing-attributes");
    assert_string_equal(miniport_calls(), "halt");
    start_miniport("default");
    assert_reports("ndis-wrong-state", set_attributes(&offload));
}

static NDIS_STATUS pend(void)
{
    return NDIS_STATUS_PENDING;
}

static NDIS_STATUS fail_it(void)
{
    return NDIS_STATUS_RESOURCES;
}

static VOID complete_pause(PVOID context, NDIS_HANDLE item)
{
    (void)context;
    NdisFreeIoWorkItem(item);
    NdisMPauseComplete(miniport.handle);
}

static NDIS_STATUS pause_later(void)
{
    NdisQueueIoWorkItem(NdisAllocateIoWorkItem(miniport.handle), complete_pause, NULL);
    return NDIS_STATUS_PENDING;
}

static NDIS_STATUS restart_with_a_failure(void)
{
    NdisMRestartComplete(miniport.handle, NDIS_STATUS_RESOURCES);
    return NDIS_STATUS_PENDING;
}

static NDIS_STATUS restart_in_both_ways(void)
{
    NdisMRestartComplete(miniport.handle, NDIS_STATUS_SUCCESS);
    return NDIS_STATUS_SUCCESS;
}

TEST(what_pends_is_completed_once)
{
    start_miniport("late", .on_pause = pause_later);
    assert_reports("ndis-bad-completion", NdisMPauseComplete(miniport.handle));
    assert_success(pinion_ndis_pause(pdo));
    assert_reports("ndis-bad-completion", NdisMPauseComplete(miniport.handle));
    miniport.on_restart = restart_with_a_failure;
    assert_status(pinion_ndis_restart(pdo), NDIS_STATUS_RESOURCES);
    miniport.on_restart = restart_in_both_ways;
    assert_reports("ndis-bad-completion", assert_success(pinion_ndis_restart(pdo)));
    miniport.on_pause = fail_it;
    assert_reports("ndis-bad-completion", pinion_ndis_pause(pdo));

    start_miniport(IMPATIENT, .on_pause = pend);
    assert_reports("ndis-never-completed",
                   assert_status(pinion_ndis_pause(pdo), NDIS_STATUS_FAILURE));
}

static NDIS_STATUS reset_addressing(BOOLEAN *addressing_reset)
{
    *addressing_reset = FALSE;
    NdisMResetComplete(miniport.handle, NDIS_STATUS_SUCCESS, TRUE);
    return NDIS_STATUS_PENDING;
}

TEST(a_reset_restores_what_the_miniport_lost)
{
    NDIS_STATUS outcome = NDIS_STATUS_FAILURE;

    start_miniport("default");
    miniport_calls();
    assert_success(pinion_ndis_reset(pdo));
    assert_string_equal(miniport_calls(), "reset");
    assert_true(pinion_ndis_take_status(pdo, NDIS_STATUS_RESET_END, &outcome, sizeof outcome));
    assert_success(outcome);
    assert_false(pinion_ndis_take_status(pdo, NDIS_STATUS_RESET_END, NULL, 0));
    miniport.on_reset = reset_addressing;
    NdisMResetMiniport(miniport.handle);
    pinion_drain();
    assert_string_equal(miniport_calls(), "reset packet-filter");
}

static NDIS_STATUS refuse_request(PNDIS_OID_REQUEST request)
{
    (void)request;
    return NDIS_STATUS_FAILURE;
}

static void sleep_and_wake(const char *calls)
{
    miniport_calls();
    assert_success(pinion_set_power(pdo, PowerSystemSleeping3));
    assert_success(pinion_set_power(pdo, PowerSystemWorking));
    assert_string_equal(miniport_calls(), calls);
}

TEST(an_adapter_follows_the_system_to_sleep)
{
    start_miniport("default");
    sleep_and_wake("packet-filter pause halt initialise restart packet-filter");
    start_miniport("default", .flags = NDIS_MINIPORT_ATTRIBUTES_NO_HALT_ON_SUSPEND);
    sleep_and_wake("pause power power restart");
    miniport.on_request = refuse_request;
    sleep_and_wake("pause power restart");
}

TEST(nothing_is_a_leak_after_a_shutdown)
{
    start_miniport("default");
    allocate_block(miniport.handle, 0, 0, 100);
    NdisAllocateRWLock(miniport.handle);
    miniport_calls();
    assert_success(pinion_set_power(pdo, PowerSystemShutdown));
    assert_int_equal(pinion_shutdown(), 0);
    assert_string_equal(miniport_calls(), "shutdown");
}

static int devices;

static NDIS_STATUS add_device(NDIS_HANDLE handle, NDIS_HANDLE context)
{
    NDIS_MINIPORT_ADD_DEVICE_REGISTRATION_ATTRIBUTES attributes = {
        HEADER(MINIPORT_ADD_DEVICE_REGISTRATION_ATTRIBUTES, attributes), &devices};

    (void)context;
    miniport.handle = handle;
    return devices < 0 ? NDIS_STATUS_RESOURCES : set_attributes(&attributes);
}

static NDIS_STATUS start_device(NDIS_HANDLE count, PIRP irp)
{
    (void)irp;
    ++*(int *)count;
    return NDIS_STATUS_SUCCESS;
}

static VOID remove_device(NDIS_HANDLE count)
{
    --*(int *)count;
}

static NDIS_STATUS offer_pnp(NDIS_HANDLE driver)
{
    NDIS_MINIPORT_PNP_CHARACTERISTICS pnp = {HEADER(MINIPORT_PNP_CHARACTERISTICS, pnp), add_device,
                                             remove_device, NULL, start_device};

    return NdisSetOptionalHandlers(driver, (PNDIS_DRIVER_OPTIONAL_HANDLERS)&pnp);
}

TEST(a_miniport_may_see_its_device_come_and_go)
{
    PDEVICE_OBJECT physical, functional, next;

    start_miniport("default", .on_options = offer_pnp);
    assert_int_equal(devices, 1);
    NdisMGetDeviceProperty(miniport.handle, &physical, &functional, &next, NULL, NULL);
    assert_ptr_equal(physical, pdo);
    assert_ptr_equal(next, pdo);
    assert_ptr_equal(pdo->AttachedDevice, functional);
    assert_success(pinion_remove_device(pdo));
    assert_int_equal(devices, 0);
    assert_reports("stale-object", NdisMResetMiniport(miniport.handle));
    devices = -1;
    prepare_miniport("default", (struct miniport){.on_options = offer_pnp});
    assert_status(pinion_start_miniport(miniport_entry, pdo), NDIS_STATUS_RESOURCES);
    assert_null(pdo->AttachedDevice);
}

static NTSTATUS answer(PDEVICE_OBJECT device, PIRP irp)
{
    ++*(int *)NdisGetDeviceReservedExtension(device);
    irp->IoStatus.Status = STATUS_SUCCESS;
    IoCompleteRequest(irp, IO_NO_INCREMENT);
    return STATUS_SUCCESS;
}

TEST(a_control_device_has_routines_of_its_own)
{
    PDRIVER_DISPATCH routines[IRP_MJ_MAXIMUM_FUNCTION + 1] = {
        [IRP_MJ_CREATE] = answer, [IRP_MJ_CLOSE] = answer};
    NDIS_STRING name = RTL_CONSTANT_STRING(u"\\Device\\Knob");
    NDIS_STRING link = RTL_CONSTANT_STRING(u"\\DosDevices\\Knob");
    NDIS_DEVICE_OBJECT_ATTRIBUTES attributes = {HEADER(DEVICE_OBJECT_ATTRIBUTES, attributes), &name,
                                                &link, routines, sizeof(int)};
    PDEVICE_OBJECT device, second;
    NDIS_HANDLE handle, second_handle;
    PFILE_OBJECT file;

    start_miniport("default");
    assert_success(NdisRegisterDeviceEx(miniport.driver, &attributes, &device, &handle));
    assert_status(NdisRegisterDeviceEx(miniport.driver, &attributes, &second, &second_handle),
                  STATUS_OBJECT_NAME_COLLISION);
    assert_success(pinion_open("\\\\.\\Knob", &file));
    assert_status(pinion_read(file, NULL, 0, 0, NULL), STATUS_INVALID_DEVICE_REQUEST);
    pinion_close(file);

    KIRQL before = KfRaiseIrql(HIGH_LEVEL);
    assert_int_equal(*(int *)NdisGetDeviceReservedExtension(device), 2);
    KeLowerIrql(before);

    NDIS_HANDLE item = NdisAllocateIoWorkItem(handle);
    assert_non_null(item);
    NdisFreeIoWorkItem(item);
    NdisDeregisterDeviceEx(handle);
    assert_status(pinion_open("\\\\.\\Knob", &file), STATUS_OBJECT_NAME_NOT_FOUND);
    assert_reports("stale-object", NdisDeregisterDeviceEx(handle));
}

RUN_TESTS(CASE(a_miniport_goes_through_its_life), CASE(the_default_main_uses_a_queue_or_a_vport),
          CASE(a_device_with_no_miniport_says_so), CASE(registration_is_checked),
          CASE(attributes_have_an_order_and_a_time), CASE(what_pends_is_completed_once),
          CASE(a_reset_restores_what_the_miniport_lost),
          CASE(an_adapter_follows_the_system_to_sleep), CASE(nothing_is_a_leak_after_a_shutdown),
          CASE(a_miniport_may_see_its_device_come_and_go),
          CASE(a_control_device_has_routines_of_its_own))
