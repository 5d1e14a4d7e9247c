/* Device queues, and feeding a driver's StartIo routine from one. */
#include "io/irp/irp.h"

enum {
    DEVICE_QUEUE_TYPE = 0x14
};

VOID KeInitializeDeviceQueue(PKDEVICE_QUEUE DeviceQueue)
{
    LIBRARY_CALL();
    if (!REQUIRE_POINTER(DeviceQueue))
        return;
    *DeviceQueue = (KDEVICE_QUEUE){DEVICE_QUEUE_TYPE, sizeof *DeviceQueue};
    InitializeListHead(&DeviceQueue->DeviceListHead);
}

static bool require_queue(const KDEVICE_QUEUE *DeviceQueue)
{
    if (!REQUIRE_POINTER(DeviceQueue))
        return false;
    if (DeviceQueue->Type == DEVICE_QUEUE_TYPE)
        return true;
    report(RULE_BAD_POINTER, "%s got a queue that KeInitializeDeviceQueue has not set up",
           current_routine());
    return false;
}

/* The first entry whose key is at least `key`, or else the head. */
static PLIST_ENTRY first_from(PKDEVICE_QUEUE queue, uint64_t key)
{
    PLIST_ENTRY at = queue->DeviceListHead.Flink;

    while (at != &queue->DeviceListHead && ((PKDEVICE_QUEUE_ENTRY)at)->SortKey < key)
        at = at->Flink;
    return at;
}

static bool insert(PKDEVICE_QUEUE queue, PKDEVICE_QUEUE_ENTRY DeviceQueueEntry, const ULONG *key)
{
    if (!require_queue(queue) || !REQUIRE_POINTER(DeviceQueueEntry))
        return false;

    LOCKED(&io_lock);
    if (key)
        DeviceQueueEntry->SortKey = *key;
    if (queue->Busy)
        InsertTailList(key ? first_from(queue, *key + 1ULL) : &queue->DeviceListHead,
                       &DeviceQueueEntry->DeviceListEntry);
    DeviceQueueEntry->Inserted = queue->Busy;
    queue->Busy = TRUE;
    return DeviceQueueEntry->Inserted;
}

BOOLEAN KeInsertDeviceQueue(PKDEVICE_QUEUE DeviceQueue, PKDEVICE_QUEUE_ENTRY DeviceQueueEntry)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    require_irql_at_least(DISPATCH_LEVEL, RULE_IRQL_TOO_LOW);
    return insert(DeviceQueue, DeviceQueueEntry, NULL);
}

BOOLEAN KeInsertByKeyDeviceQueue(PKDEVICE_QUEUE DeviceQueue, PKDEVICE_QUEUE_ENTRY DeviceQueueEntry,
                                 ULONG SortKey)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    require_irql_at_least(DISPATCH_LEVEL, RULE_IRQL_TOO_LOW);
    return insert(DeviceQueue, DeviceQueueEntry, &SortKey);
}

PKDEVICE_QUEUE_ENTRY KeRemoveByKeyDeviceQueue(PKDEVICE_QUEUE DeviceQueue, ULONG SortKey)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    if (!require_queue(DeviceQueue))
        return NULL;

    LOCKED(&io_lock);
    if (IsListEmpty(&DeviceQueue->DeviceListHead)) {
        DeviceQueue->Busy = FALSE;
        return NULL;
    }

    PLIST_ENTRY at = first_from(DeviceQueue, SortKey);
    PKDEVICE_QUEUE_ENTRY entry =
        (PKDEVICE_QUEUE_ENTRY)(at == &DeviceQueue->DeviceListHead ? at->Flink : at);
    KeRemoveEntryDeviceQueue(DeviceQueue, entry);
    return entry;
}

PKDEVICE_QUEUE_ENTRY KeRemoveDeviceQueue(PKDEVICE_QUEUE DeviceQueue)
{
    KERNEL_CALL(HIGH_LEVEL);
    return KeRemoveByKeyDeviceQueue(DeviceQueue, 0);
}

BOOLEAN KeRemoveEntryDeviceQueue(PKDEVICE_QUEUE DeviceQueue, PKDEVICE_QUEUE_ENTRY DeviceQueueEntry)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    LOCKED(&io_lock);
    if (!require_queue(DeviceQueue) || !REQUIRE_POINTER(DeviceQueueEntry) ||
        !DeviceQueueEntry->Inserted)
        return FALSE;
    RemoveEntryList(&DeviceQueueEntry->DeviceListEntry);
    DeviceQueueEntry->Inserted = FALSE;
    return TRUE;
}

static struct io_device_object *require_start_io(PDEVICE_OBJECT object)
{
    struct io_device_object *device = device_object_require(object);

    if (!device || object->DriverObject->DriverStartIo)
        return device;
    report(RULE_BAD_ARGUMENT, "%s got a device whose driver has no DriverStartIo",
           current_routine());
    return NULL;
}

static void make_current(struct io_device_object *device, PIRP irp)
{
    device->object.CurrentIrp = irp;
    if (irp && device->start_io.non_cancelable)
        IoSetCancelRoutine(irp, NULL);
}

static PIRP take_next(struct io_device_object *device, struct next_packet next)
{
    KIRQL irql = DISPATCH_LEVEL;

    if (next.cancelable)
        IoAcquireCancelSpinLock(&irql);
    device->object.CurrentIrp = NULL;

    PKDEVICE_QUEUE_ENTRY entry = KeRemoveByKeyDeviceQueue(&device->object.DeviceQueue, next.key);
    PIRP irp = entry ? CONTAINING_RECORD(entry, IRP, Tail.Overlay.DeviceQueueEntry) : NULL;
    if (irp)
        make_current(device, irp);
    if (next.cancelable)
        IoReleaseCancelSpinLock(irql);
    return irp;
}

static void call_start_io(PDEVICE_OBJECT device, PIRP irp)
{
    DRIVER_ROUTINE(device->DriverObject, "StartIo routine", device->DriverObject->DriverStartIo);
    device->DriverObject->DriverStartIo(device, irp);
}

/* With DeferredStartIo, a request for the next packet waits until StartIo has returned. */
static void start(struct io_device_object *device, PIRP irp)
{
    struct start_io *state = &device->start_io;

    while (irp) {
        mutex_lock(&io_lock);
        state->running++;
        pthread_mutex_unlock(&io_lock);
        call_start_io(&device->object, irp);

        mutex_lock(&io_lock);
        struct start_io seen = *state;
        state->running--;
        state->next_is_due = false;
        pthread_mutex_unlock(&io_lock);
        irp = seen.next_is_due ? take_next(device, seen.next) : NULL;
    }
}

VOID IoStartPacket(PDEVICE_OBJECT DeviceObject, PIRP Irp, PULONG Key, PDRIVER_CANCEL CancelFunction)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    struct io_device_object *device = require_start_io(DeviceObject);
    KIRQL irql;

    if (!device || !packet_require(Irp) || (Key && !REQUIRE_POINTER(Key)))
        return;

    AT_DISPATCH_LEVEL();
    IoAcquireCancelSpinLock(&irql);
    if (CancelFunction)
        IoSetCancelRoutine(Irp, CancelFunction);

    bool must_wait = insert(&DeviceObject->DeviceQueue, &Irp->Tail.Overlay.DeviceQueueEntry, Key);
    if (must_wait && CancelFunction && irp_is_cancelled(Irp)) {
        call_cancel_routine(IoSetCancelRoutine(Irp, NULL), DeviceObject, Irp, irql);
        return;
    }
    if (!must_wait)
        make_current(device, Irp);
    IoReleaseCancelSpinLock(irql);
    if (!must_wait)
        start(device, Irp);
}

static bool put_off(struct start_io *state, struct next_packet next)
{
    LOCKED(&io_lock);
    if (!state->deferred || !state->running)
        return false;
    state->next_is_due = true;
    state->next = next;
    return true;
}

VOID IoStartNextPacketByKey(PDEVICE_OBJECT DeviceObject, BOOLEAN Cancelable, ULONG Key)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    struct io_device_object *device = require_start_io(DeviceObject);
    struct next_packet next = {Cancelable, Key};

    AT_DISPATCH_LEVEL();
    if (device && !put_off(&device->start_io, next))
        start(device, take_next(device, next));
}

VOID IoStartNextPacket(PDEVICE_OBJECT DeviceObject, BOOLEAN Cancelable)
{
    KERNEL_CALL(HIGH_LEVEL);
    require_irql_at_least(DISPATCH_LEVEL, RULE_IRQL_TOO_LOW);
    IoStartNextPacketByKey(DeviceObject, Cancelable, 0);
}

VOID IoSetStartIoAttributes(PDEVICE_OBJECT DeviceObject, BOOLEAN DeferredStartIo,
                            BOOLEAN NonCancelable)
{
    KERNEL_CALL(HIGH_LEVEL);
    struct io_device_object *device = device_object_require(DeviceObject);

    if (!device)
        return;
    device->start_io.deferred = DeferredStartIo;
    device->start_io.non_cancelable = NonCancelable;
}
