/* Queues: where requests go, when they are presented, and how they are stopped and cancelled. */
#include "support/wdf.h"

static WDF_IO_QUEUE_CONFIG config;
static WDFQUEUE queue;
static WDFREQUEST presented[8];
static size_t presented_count;
static KIRQL presented_irql;
static ULONG stop_flags;
static void (*answer_stop)(WDFREQUEST request);
static char byte;

static VOID keep(WDFQUEUE from UNUSED, WDFREQUEST request)
{
    presented_irql = KeGetCurrentIrql();
    presented[presented_count++] = request;
}

static VOID finish_read(WDFQUEUE from UNUSED, WDFREQUEST request, size_t length)
{
    step("Read");
    WdfRequestCompleteWithInformation(request, STATUS_SUCCESS, length);
}

static VOID stop(WDFQUEUE from UNUSED, WDFREQUEST request, ULONG flags)
{
    stop_flags = flags;
    step("Stop");
    if (answer_stop)
        answer_stop(request);
}

static VOID resume(WDFQUEUE from UNUSED, WDFREQUEST request UNUSED)
{
    step("Resume");
}

static VOID settled(WDFQUEUE from UNUSED, WDFCONTEXT word)
{
    step(word);
}

static VOID cancel(WDFREQUEST request)
{
    step("Cancel");
    WdfRequestComplete(request, STATUS_CANCELLED);
}

static void add_queue(void)
{
    queue = create_queue(&config);
}

static void prepare(WDF_IO_QUEUE_DISPATCH_TYPE type)
{
    WDF_IO_QUEUE_CONFIG_INIT_DEFAULT_QUEUE(&config, type);
    config.EvtIoDefault = type == WdfIoQueueDispatchManual ? NULL : keep;
    rig.populate = add_queue;
    presented_count = 0;
    answer_stop = NULL;
}

static void open_with(WDF_IO_QUEUE_DISPATCH_TYPE type)
{
    prepare(type);
    rig_open("default");
}

static void finish(size_t index, struct pinion_request *sent)
{
    WdfRequestComplete(presented[index], STATUS_SUCCESS);
    assert_success(pinion_wait(sent, NULL));
}

static WDFQUEUE add_manual(void)
{
    WDF_IO_QUEUE_CONFIG manual;

    WDF_IO_QUEUE_CONFIG_INIT(&manual, WdfIoQueueDispatchManual);
    manual.EvtIoCanceledOnQueue = config.EvtIoCanceledOnQueue;
    return create_queue(&manual);
}

TEST(requests_go_to_the_queue_for_their_type) /* WDF-89, WDF-90, WDF-92, WDF-93 */
{
    WDF_IO_QUEUE_CONFIG other;
    WDFQUEUE reads;

    rig_open("default");
    assert_status(call_empty(rig.file), STATUS_INVALID_DEVICE_REQUEST);
    WDF_IO_QUEUE_CONFIG_INIT(&other, WdfIoQueueDispatchSequential);
    assert_status(WdfIoQueueCreate(rig.device, &other, NULL, &reads), STATUS_WDF_NO_CALLBACK);
    other.EvtIoRead = finish_read;
    reads = create_queue(&other);
    other.DispatchType = WdfIoQueueDispatchManual;
    assert_status(WdfIoQueueCreate(rig.device, &other, NULL, NULL), STATUS_INVALID_PARAMETER);
    assert_status(WdfDeviceConfigureRequestDispatching(rig.device, reads, WdfRequestTypeWrite),
                  STATUS_INVALID_DEVICE_REQUEST);
    assert_success(WdfDeviceConfigureRequestDispatching(rig.device, reads, WdfRequestTypeRead));
    assert_status(WdfDeviceConfigureRequestDispatching(rig.device, reads, WdfRequestTypeRead),
                  STATUS_WDF_BUSY);
    WdfObjectDelete(reads);
    assert_finding("wdf-misuse");

    prepare(WdfIoQueueDispatchParallel);
    add_queue();
    assert_status(WdfIoQueueCreate(rig.device, &config, NULL, NULL), STATUS_UNSUCCESSFUL);
    assert_success(pinion_read(rig.file, &byte, 1, 0, NULL));
    assert_success(pinion_read(rig.file, &byte, 0, 0, NULL));
    assert_trace("Read");
    finish(0, pinion_begin_write(rig.file, &byte, 1, 0));
}

TEST(each_type_of_queue_presents_its_share) /* WDF-91, WDF-95 */
{
    WDFREQUEST request;

    for (ULONG limit = 1; limit <= 2; limit++) {
        prepare(limit == 1 ? WdfIoQueueDispatchSequential : WdfIoQueueDispatchParallel);
        config.Settings.Parallel.NumberOfPresentedRequests = limit == 1 ? 0 : limit;
        rig_open("default");

        struct pinion_request *sent[] = {begin_empty(rig.file), begin_empty(rig.file),
                                         begin_empty(rig.file)};
        for (size_t i = 0; i < 3; i++) {
            assert_int_equal(presented_count, min(i + limit, 3));
            finish(i, sent[i]);
        }
    }
    assert_status(WdfIoQueueRetrieveNextRequest(queue, &request), STATUS_INVALID_DEVICE_STATE);
    queue = add_manual();
    assert_status(WdfIoQueueRetrieveNextRequest(queue, &request), STATUS_NO_MORE_ENTRIES);
    assert_success(pinion_set_power(rig.pdo, PowerSystemSleeping3));
    assert_status(WdfIoQueueRetrieveNextRequest(queue, &request), STATUS_WDF_PAUSED);
}

TEST(only_a_managed_queue_waits_for_power) /* WDF-94 */
{
    for (int managed = 0; managed < 2; managed++) {
        prepare(WdfIoQueueDispatchSequential);
        config.PowerManaged = managed ? WdfUseDefault : WdfFalse;
        rig_open("default");
        assert_success(pinion_set_power(rig.pdo, PowerSystemSleeping3));

        struct pinion_request *sent = begin_empty(rig.file);
        assert_int_equal(presented_count, !managed);
        assert_success(pinion_set_power(rig.pdo, PowerSystemWorking));
        finish(0, sent);
    }
}

TEST(a_queue_is_stopped_drained_and_purged) /* WDF-96, WDF-97 */
{
    open_with(WdfIoQueueDispatchSequential);

    struct pinion_request *first = begin_empty(rig.file);
    WdfIoQueueStop(queue, settled, "Stopped");
    WdfIoQueueDrain(queue, NULL, NULL);
    assert_finding("0x10D/A");

    struct pinion_request *second = begin_empty(rig.file);
    assert_trace("");
    finish(0, first);
    assert_trace("Stopped");
    assert_true(WDF_IO_QUEUE_STOPPED(WdfIoQueueGetState(queue, NULL, NULL)));

    WdfIoQueueDrain(queue, settled, "Drained");
    assert_status(call_empty(rig.file), STATUS_INVALID_DEVICE_STATE);
    finish(1, second);
    assert_trace("Drained");

    WdfIoQueueStart(queue);
    first = begin_empty(rig.file);
    second = begin_empty(rig.file);
    assert_success(WdfRequestMarkCancelableEx(presented[2], cancel));
    WdfIoQueuePurgeSynchronously(queue);
    assert_trace("Cancel");
    assert_status(pinion_wait(first, NULL), STATUS_CANCELLED);
    assert_status(pinion_wait(second, NULL), STATUS_CANCELLED);
    assert_true(WDF_IO_QUEUE_PURGED(WdfIoQueueGetState(queue, NULL, NULL)));
}

static void keep_stopped(WDFREQUEST request)
{
    WdfRequestStopAcknowledge(request, FALSE);
}

static void requeue_stopped(WDFREQUEST request)
{
    assert_success(WdfRequestUnmarkCancelable(request));
    WdfRequestStopAcknowledge(request, TRUE);
}

static void fail_stopped(WDFREQUEST request)
{
    if (stop_flags & WdfRequestStopActionPurge)
        WdfRequestComplete(request, STATUS_DEVICE_REMOVED);
    else
        keep_stopped(request);
}

TEST(leaving_d0_stops_the_drivers_requests) /* WDF-98, WDF-99, WDF-100 */
{
    prepare(WdfIoQueueDispatchSequential);
    config.EvtIoStop = stop;
    config.EvtIoResume = resume;
    rig_open("default");

    struct pinion_request *sent = begin_empty(rig.file);
    answer_stop = keep_stopped;
    assert_success(pinion_set_power(rig.pdo, PowerSystemSleeping3));
    assert_success(pinion_set_power(rig.pdo, PowerSystemWorking));
    assert_trace("IoSuspend Stop PreDisable D0Exit D0Entry PostEnable Resume IoRestart");
    assert_int_equal(stop_flags, WdfRequestStopActionSuspend);
    keep_stopped(presented[0]);
    assert_finding("StopAckWithinEvtIoStop");

    WdfRequestMarkCancelable(presented[0], cancel);
    answer_stop = requeue_stopped;
    assert_success(pinion_stop_device(rig.pdo));
    assert_int_equal(stop_flags, WdfRequestStopActionSuspend | WdfRequestStopRequestCancelable);
    assert_success(pinion_start_device(rig.pdo));
    assert_true(presented_count == 2 && presented[1] == presented[0]);

    take_trace();
    answer_stop = fail_stopped;
    assert_success(pinion_unplug_device(rig.pdo));
    assert_trace("Surprise IoSuspend Stop PreDisable D0Exit Release Stop IoFlush");
    assert_status(pinion_wait(sent, NULL), STATUS_DEVICE_REMOVED);
}

TEST(a_request_that_the_driver_keeps_is_reported) /* WDF-G14 */
{
    prepare(WdfIoQueueDispatchParallel);
    config.EvtIoStop = stop;
    rig_open("close_timeout_ms=20");

    struct pinion_request *sent = begin_empty(rig.file);
    assert_success(pinion_set_power(rig.pdo, PowerSystemSleeping3));
    assert_finding("0x10D/1");
    assert_status(pinion_wait(sent, NULL), STATUS_CANCELLED);
    WdfRequestComplete(presented[0], STATUS_SUCCESS);
    assert_success(pinion_set_power(rig.pdo, PowerSystemWorking));

    answer_stop = keep_stopped;
    begin_empty(rig.file);
    assert_success(pinion_set_power(rig.pdo, PowerSystemSleeping3));
    assert_success(pinion_set_power(rig.pdo, PowerSystemWorking));
    assert_finding("EvtIoStopResume");
    assert_success(pinion_unload_driver(rig.driver));
    assert_finding("wdf-request-never-completed");
}

TEST(requests_move_between_queues) /* WDF-101, WDF-102, WDF-103 */
{
    WDFREQUEST found, next, taken;

    open_with(WdfIoQueueDispatchSequential);

    WDFQUEUE manual = add_manual();
    struct pinion_request *sent[] = {begin_empty(rig.file), begin_empty(rig.file)};
    assert_success(WdfIoQueueReadyNotify(manual, settled, "Ready"));
    assert_status(WdfRequestForwardToIoQueue(presented[0], queue), STATUS_INVALID_DEVICE_REQUEST);
    assert_status(WdfRequestRequeue(presented[0]), STATUS_INVALID_DEVICE_REQUEST);
    WdfIoQueuePurgeSynchronously(manual);
    assert_status(WdfRequestForwardToIoQueue(presented[0], manual), STATUS_WDF_BUSY);
    WdfIoQueueStart(manual);
    assert_success(WdfRequestForwardToIoQueue(presented[0], manual));
    assert_success(WdfRequestForwardToIoQueue(presented[1], manual));
    assert_trace("Ready");
    WdfRequestComplete(presented[0], STATUS_SUCCESS);
    assert_finding("0x10D/6.5");

    assert_success(WdfIoQueueFindRequest(manual, NULL, NULL, NULL, &found));
    assert_success(WdfIoQueueFindRequest(manual, found, NULL, NULL, &next));
    assert_success(WdfIoQueueRetrieveFoundRequest(manual, next, &taken));
    assert_status(WdfIoQueueRetrieveFoundRequest(manual, next, &taken), STATUS_NOT_FOUND);
    assert_success(WdfRequestRequeue(next));
    assert_success(WdfIoQueueRetrieveNextRequest(manual, &taken));
    assert_ptr_equal(taken, presented[1]);
    finish(1, sent[1]);
    assert_true(pinion_cancel(sent[0]));
    assert_status(WdfIoQueueFindRequest(manual, found, NULL, NULL, &taken), STATUS_NOT_FOUND);
    WdfObjectDereference(found);
    WdfObjectDereference(next);
    assert_status(pinion_wait(sent[0], NULL), STATUS_CANCELLED);
    WdfObjectDelete(manual);
}

static VOID cancelled_on_queue(WDFQUEUE from UNUSED, WDFREQUEST request)
{
    WdfRequestComplete(request, STATUS_IO_TIMEOUT);
}

TEST(a_queued_request_is_cancelled_for_the_driver) /* WDF-109 */
{
    prepare(WdfIoQueueDispatchSequential);
    config.EvtIoCanceledOnQueue = cancelled_on_queue;
    rig_open("default");

    struct pinion_request *seen = begin_empty(rig.file);
    struct pinion_request *unseen = begin_empty(rig.file);
    assert_true(pinion_cancel(unseen));
    assert_status(pinion_wait(unseen, NULL), STATUS_CANCELLED);
    assert_success(WdfRequestForwardToIoQueue(presented[0], add_manual()));
    assert_true(pinion_cancel(seen));
    assert_status(pinion_wait(seen, NULL), STATUS_IO_TIMEOUT);
}

TEST(a_held_request_is_cancelled_only_if_marked) /* WDF-110, WDF-111, WDF-112 */
{
    open_with(WdfIoQueueDispatchParallel);

    struct pinion_request *sent = begin_empty(rig.file);
    assert_false(pinion_cancel(sent));
    assert_true(WdfRequestIsCanceled(presented[0]));
    assert_status(WdfRequestMarkCancelableEx(presented[0], cancel), STATUS_CANCELLED);
    assert_trace("");
    WdfRequestMarkCancelable(presented[0], cancel);
    assert_trace("Cancel");
    assert_status(pinion_wait(sent, NULL), STATUS_CANCELLED);

    sent = begin_empty(rig.file);
    assert_success(WdfRequestMarkCancelableEx(presented[1], cancel));
    WdfObjectReference(presented[1]);
    assert_true(pinion_cancel(sent));
    assert_status(WdfRequestUnmarkCancelable(presented[1]), STATUS_CANCELLED);
    WdfObjectDereference(presented[1]);
    assert_status(pinion_wait(sent, NULL), STATUS_CANCELLED);

    sent = begin_empty(rig.file);
    WdfRequestMarkCancelable(presented[2], cancel);
    WdfRequestMarkCancelable(presented[2], cancel);
    WdfRequestIsCanceled(presented[2]);
    finish(2, sent);
    assert_int_equal(pinion_take_findings("wdf-request-cancelable"), 3);
}

static WDF_EXECUTION_LEVEL level;

static void serialise(PWDFDEVICE_INIT init UNUSED, PWDF_OBJECT_ATTRIBUTES attributes)
{
    attributes->SynchronizationScope = WdfSynchronizationScopeDevice;
    attributes->ExecutionLevel = level;
}

TEST(a_scope_serialises_callbacks_at_its_level) /* WDF-128, WDF-129 */
{
    rig.configure = serialise;
    for (level = WdfExecutionLevelPassive; level <= WdfExecutionLevelDispatch; level++) {
        open_with(WdfIoQueueDispatchSequential);

        struct pinion_request *sent[] = {begin_empty(rig.file), begin_empty(rig.file)};
        WdfObjectAcquireLock(queue);
        WdfRequestComplete(presented[0], STATUS_SUCCESS);
        assert_int_equal(presented_count, 1);
        WdfObjectReleaseLock(rig.device);
        pinion_drain();
        assert_int_equal(presented_count, 2);
        assert_int_equal(presented_irql,
                         level == WdfExecutionLevelPassive ? PASSIVE_LEVEL : DISPATCH_LEVEL);
        assert_success(pinion_wait(sent[0], NULL));

        /* The lock keeps the callback back, so the driver completes the request too soon. */
        WdfRequestMarkCancelable(presented[1], cancel);
        WdfObjectAcquireLock(rig.device);
        assert_true(IoCancelIrp(WdfRequestWdmGetIrp(presented[1])));
        assert_status(WdfRequestUnmarkCancelable(presented[1]), STATUS_CANCELLED);
        WdfRequestComplete(presented[1], STATUS_SUCCESS);
        WdfObjectReleaseLock(rig.device);
        assert_finding("CompleteCanceledReq");
        assert_success(pinion_wait(sent[1], NULL));
    }
}

RUN_TESTS(WDF_CASE(requests_go_to_the_queue_for_their_type),
          WDF_CASE(each_type_of_queue_presents_its_share),
          WDF_CASE(only_a_managed_queue_waits_for_power),
          WDF_CASE(a_queue_is_stopped_drained_and_purged),
          WDF_CASE(leaving_d0_stops_the_drivers_requests),
          WDF_CASE(a_request_that_the_driver_keeps_is_reported),
          WDF_CASE(requests_move_between_queues),
          WDF_CASE(a_queued_request_is_cancelled_for_the_driver),
          WDF_CASE(a_held_request_is_cancelled_only_if_marked),
          WDF_CASE(a_scope_serialises_callbacks_at_its_level))
