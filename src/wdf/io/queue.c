/* Creating queues, and binding them to types of request. */
#include "wdf/io/queue.h"

static void unbind(void *object)
{
    struct wdf_device *device = OBJECT_OF(object)->device;

    LOCKED(&framework_lock);
    if (device->default_queue == object)
        device->default_queue = NULL;
    for (size_t major = 0; major < RTL_NUMBER_OF(device->bound_queues); major++) {
        if (device->bound_queues[major] == object)
            device->bound_queues[major] = NULL;
    }
}

const struct wdf_type wdf_queue_type = {
    "WDFQUEUE",
    sizeof(struct wdf_queue),
    .takes_level = true,
    .takes_scope = true,
    .stays_in_device = true,
    .ends_at_passive = true,
    .quiesce = wdf_queue_end,
    .dispose = unbind,
};

struct wdf_queue *wdf_queue_for(const struct wdf_device *device, UCHAR major)
{
    LOCKED(&framework_lock);
    struct wdf_queue *queue = device->bound_queues[major];

    if (!queue && major != IRP_MJ_CREATE)
        queue = device->default_queue;
    return queue && wdf_queue_handles(queue, major) ? queue : NULL;
}

bool wdf_queue_handles(const struct wdf_queue *queue, UCHAR major)
{
    const WDF_IO_QUEUE_CONFIG *config = &queue->config;

    return config->DispatchType == WdfIoQueueDispatchManual || config->EvtIoDefault ||
           (major == IRP_MJ_READ && config->EvtIoRead) ||
           (major == IRP_MJ_WRITE && config->EvtIoWrite) ||
           (major == IRP_MJ_DEVICE_CONTROL && config->EvtIoDeviceControl) ||
           (major == IRP_MJ_INTERNAL_DEVICE_CONTROL && config->EvtIoInternalDeviceControl);
}

static NTSTATUS check_config(const struct wdf_device *device, const WDF_IO_QUEUE_CONFIG *config)
{
    WDF_IO_QUEUE_DISPATCH_TYPE type = config->DispatchType;
    bool has_handler = config->EvtIoDefault || config->EvtIoRead || config->EvtIoWrite ||
                       config->EvtIoDeviceControl || config->EvtIoInternalDeviceControl;

    if (!type || type >= WdfIoQueueDispatchMax)
        return wdf_refuse(STATUS_INVALID_PARAMETER, "got an unknown DispatchType");
    if (type != WdfIoQueueDispatchManual && !has_handler)
        return wdf_refuse(STATUS_WDF_NO_CALLBACK, "needs a request handler");
    if (type == WdfIoQueueDispatchManual && has_handler)
        return wdf_refuse(STATUS_INVALID_PARAMETER, "got a request handler for a manual queue");
    if ((type == WdfIoQueueDispatchParallel) !=
        !!config->Settings.Parallel.NumberOfPresentedRequests)
        return wdf_refuse(STATUS_INVALID_PARAMETER,
                          "needs a NumberOfPresentedRequests for a parallel queue, and no other");
    if (config->DefaultQueue && device->default_queue)
        return wdf_refuse(STATUS_UNSUCCESSFUL, "got a device that has a default queue already");
    return STATUS_SUCCESS;
}

static NTSTATUS choose_locks(struct wdf_queue *queue)
{
    struct wdf_object *object = &queue->object;
    bool is_passive = object->level == WdfExecutionLevelPassive;

    wdf_lock_init(&queue->own_lock, "queue's lock", is_passive);
    wdf_task_init(&queue->dispatcher, queue, wdf_queue_deliver_all, is_passive);
    object->lock =
        object->scope == WdfSynchronizationScopeDevice ? &object->device->lock : &queue->own_lock;
    if (object->scope != WdfSynchronizationScopeNone)
        queue->serialiser = object->lock;
    return object->lock->is_passive == is_passive
               ? STATUS_SUCCESS
               : wdf_refuse(STATUS_WDF_INCOMPATIBLE_EXECUTION_LEVEL,
                            "needs the device's execution level for the device's scope");
}

static void open_queue(struct wdf_queue *queue)
{
    struct wdf_device *device = queue->object.device;
    WDF_TRI_STATE managed = queue->config.PowerManaged;

    LOCKED(&framework_lock);
    queue->is_managed =
        wdf_has_pnp(device) && (managed == WdfUseDefault ? !device->settings.is_filter : managed);
    queue->is_paused = queue->is_managed && !device->power.is_working;
    queue->accepts = queue->delivers = true;
    queue->object.is_frameworks = queue->config.DefaultQueue;
    if (queue->config.DefaultQueue)
        device->default_queue = queue;
    wdf_join_device(queue);
}

NTSTATUS WdfIoQueueCreate(WDFDEVICE Device, PWDF_IO_QUEUE_CONFIG Config,
                          PWDF_OBJECT_ATTRIBUTES QueueAttributes, WDFQUEUE *Queue)
{
    WDF_CALL(DISPATCH_LEVEL);
    struct wdf_device *device = wdf_device_require(Device);
    struct wdf_queue *queue;

    if (!device || (Queue && !WDF_RESULT(Queue)))
        return STATUS_INVALID_PARAMETER;
    RETURN_IF_FAILED(WDF_CHECK_SIZED(Config));
    RETURN_IF_FAILED(check_config(device, Config));
    RETURN_IF_FAILED(wdf_create(&wdf_queue_type, QueueAttributes, device, &queue));
    queue->config = *Config;

    NTSTATUS status = choose_locks(queue);
    if (NT_SUCCESS(status))
        open_queue(queue);
    return wdf_finish_creation(queue, status, Queue);
}

NTSTATUS WdfDeviceConfigureRequestDispatching(WDFDEVICE Device, WDFQUEUE Queue,
                                              WDF_REQUEST_TYPE RequestType)
{
    WDF_CALL(DISPATCH_LEVEL);
    struct wdf_device *device = wdf_device_require(Device);
    struct wdf_queue *queue = queue_require(Queue);
    UCHAR major = (UCHAR)RequestType;

    if (!device || !queue || major != RequestType ||
        !(major == IRP_MJ_CREATE || major == IRP_MJ_READ || major == IRP_MJ_WRITE ||
          is_control_request(major)))
        return STATUS_INVALID_PARAMETER;
    if (queue->object.device != device || queue->config.DefaultQueue ||
        !wdf_queue_handles(queue, major))
        return wdf_refuse(STATUS_INVALID_DEVICE_REQUEST,
                          "needs a queue of the device's, not its default one, with a handler");

    LOCKED(&framework_lock);
    if (device->bound_queues[major])
        return wdf_refuse(STATUS_WDF_BUSY, "got a type of request that has a queue already");
    device->bound_queues[major] = queue;
    queue->object.is_frameworks = true;
    return STATUS_SUCCESS;
}

WDFQUEUE WdfDeviceGetDefaultQueue(WDFDEVICE Device)
{
    WDF_CALL(DISPATCH_LEVEL);
    const struct wdf_device *device = wdf_device_require(Device);

    return device ? HANDLE_OF(device->default_queue) : NULL;
}

WDFDEVICE WdfIoQueueGetDevice(WDFQUEUE Queue)
{
    WDF_CALL(HIGH_LEVEL);
    const struct wdf_queue *queue = queue_require(Queue);

    return queue ? HANDLE_OF(queue->object.device) : NULL;
}
