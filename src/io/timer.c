/* A device object's timer, which ticks once a second. */
#include "io/device_object.h"
#include "ke/clock.h"
#include "verify/fault.h"

enum {
    PERIOD_MILLISECONDS = 1000
};

static bool retain_if_started(struct io_device_object *device)
{
    LOCKED(&io_lock);
    if (device->timer.is_started)
        object_retain(device->header);
    return device->timer.is_started;
}

static void call_routine(struct io_device_object *device)
{
    DRIVER_ROUTINE(&device->driver->object, "IoTimer routine", device->timer.routine);
    device->timer.routine(&device->object, device->timer.context);
}

static VOID tick(PKDPC dpc, PVOID context, PVOID argument1, PVOID argument2)
{
    struct io_device_object *device = context;

    (void)dpc, (void)argument1, (void)argument2;
    if (!retain_if_started(device))
        return;
    call_routine(device);
    object_release(device->header);
}

void device_timer_stop(struct io_device_object *device)
{
    if (!device->timer.is_started)
        return;
    device->timer.is_started = false;
    KeCancelTimer(&device->timer.clock);
    KeRemoveQueueDpc(&device->timer.tick);
}

NTSTATUS IoInitializeTimer(PDEVICE_OBJECT DeviceObject, PIO_TIMER_ROUTINE TimerRoutine,
                           PVOID Context)
{
    KERNEL_CALL(PASSIVE_LEVEL);
    LOCKED(&io_lock);
    struct io_device_object *device = device_object_require(DeviceObject);

    if (!device || !require_pointer((const void *)TimerRoutine, 0, "TimerRoutine"))
        return STATUS_INVALID_PARAMETER;
    if (!device->timer.routine) {
        if (fault_injected())
            return STATUS_INSUFFICIENT_RESOURCES;
        KeInitializeTimer(&device->timer.clock);
        KeInitializeDpc(&device->timer.tick, tick, device);
    }
    device->timer.routine = TimerRoutine;
    device->timer.context = Context;
    DeviceObject->Timer = &device->timer;
    return STATUS_SUCCESS;
}

static struct io_device_object *require_timer(const DEVICE_OBJECT *object)
{
    struct io_device_object *device = device_object_require(object);

    if (!device || device->timer.routine)
        return device;
    report_about(RULE_BAD_ARGUMENT, &device->row,
                 "%s got a device object for which IoInitializeTimer has not succeeded",
                 current_routine());
    return NULL;
}

VOID IoStartTimer(PDEVICE_OBJECT DeviceObject)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    LOCKED(&io_lock);
    struct io_device_object *device = require_timer(DeviceObject);
    LARGE_INTEGER due = {.QuadPart = -(LONGLONG)PERIOD_MILLISECONDS * UNITS_PER_MILLISECOND};

    if (!device || device->timer.is_started || device->deleted)
        return;
    device->timer.is_started = true;

    AS_PARTS();
    KeSetTimerEx(&device->timer.clock, due, PERIOD_MILLISECONDS, &device->timer.tick);
}

VOID IoStopTimer(PDEVICE_OBJECT DeviceObject)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    LOCKED(&io_lock);
    struct io_device_object *device = require_timer(DeviceObject);

    if (device)
        device_timer_stop(device);
}
