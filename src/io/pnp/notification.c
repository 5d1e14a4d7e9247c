#include "io/pnp/notification.h"

#include <utlist.h>

#include "io/irp/file.h"
#include "io/text.h"
#include "verify/fault.h"

struct listener {
    struct ledger_row row;
    uint64_t serial;
    IO_NOTIFICATION_EVENT_CATEGORY category;
    GUID interface_class;
    const struct pnp_node *target;
    PFILE_OBJECT file;
    PDRIVER_OBJECT driver;
    PDRIVER_NOTIFICATION_CALLBACK_ROUTINE routine;
    PVOID context;
    unsigned calls; /* in progress */
    KEVENT is_idle;
    struct listener *prev, *next;
};

struct event {
    const struct pnp_node *target;      /* NULL for an interface */
    uint64_t first_serial, last_serial; /* of the listeners that it is for */
    PDEVICE_CHANGE_COMPLETE_CALLBACK done;
    PVOID context;
    UNICODE_STRING name;
    struct event *prev, *next;
    union {
        DEVICE_INTERFACE_CHANGE_NOTIFICATION interface;
        TARGET_DEVICE_CUSTOM_NOTIFICATION custom; /* its data runs on */
    };
};

static const struct ledger_kind listener_kind = {
    .name = "plug-and-play notification",
    .release = "IoUnregisterPlugPlayNotification",
    .opened = "registered",
    .closed = "unregistered",
};

/* The I/O lock guards these. */
static struct listener *listeners;
static uint64_t last_serial;
static struct event *events;
static bool is_delivering;
static struct ke_work delivery;

static _Thread_local const struct listener *running_listener;

static bool is_for(const struct listener *listener, const struct event *event)
{
    if (listener->serial < event->first_serial || listener->serial > event->last_serial)
        return false;
    if (event->target)
        return listener->target == event->target;
    return listener->category == EventCategoryDeviceInterfaceChange &&
           IsEqualGUID(&listener->interface_class, &event->interface.InterfaceClassGuid);
}

static struct listener *begin_next_call(struct event *event)
{
    struct listener *listener;

    LOCKED(&io_lock);
    DL_FOREACH (listeners, listener) {
        if (is_for(listener, event)) {
            event->first_serial = listener->serial + 1;
            listener->calls++;
            KeClearEvent(&listener->is_idle);
            break;
        }
    }
    return listener;
}

static NTSTATUS call_listener(const struct listener *listener, struct event *event)
{
    AS_SYSTEM();
    DRIVER_ROUTINE(listener->driver, "notification routine", listener->routine);
    if (event->target)
        event->custom.FileObject = listener->file;
    return listener->routine(&event->custom, listener->context);
}

static NTSTATUS deliver(struct event *event)
{
    const struct listener *outer = running_listener;
    NTSTATUS status = STATUS_SUCCESS;

    for (struct listener *listener; (listener = begin_next_call(event));) {
        running_listener = listener;
        NTSTATUS answer = call_listener(listener, event);
        status = NT_SUCCESS(status) ? answer : status;

        LOCKED(&io_lock);
        if (!--listener->calls)
            KeSetEvent(&listener->is_idle, IO_NO_INCREMENT, FALSE);
    }
    running_listener = outer;
    return status;
}

static void finish(struct event *event)
{
    if (event->done) {
        DRIVER_CALLBACK("device change completion routine", event->done);
        event->done(event->context);
    }
    free(event->name.Buffer);
    free(event);
}

static struct event *take_event(void)
{
    LOCKED(&io_lock);
    struct event *event = events;

    is_delivering = event;
    if (event)
        DL_DELETE(events, event);
    return event;
}

static void deliver_queued(struct ke_work *work)
{
    (void)work;
    for (struct event *event; (event = take_event()); finish(event))
        deliver(event);
}

static void queue(struct event *event)
{
    LOCKED(&io_lock);
    event->last_serial = last_serial;
    DL_APPEND(events, event);
    if (!is_delivering)
        work_queue(&delivery);
    is_delivering = true;
}

void notifications_start(void)
{
    listeners = NULL;
    events = NULL;
    is_delivering = false;
    delivery = (struct ke_work){.run = deliver_queued};
}

NTSTATUS notify_target(const struct pnp_node *node, const GUID *event)
{
    return deliver(&(struct event){
        node, 0, UINT64_MAX, .custom = {1, sizeof(TARGET_DEVICE_REMOVAL_NOTIFICATION), *event}});
}

static struct event *interface_event(const GUID *what, const GUID *interface_class,
                                     const char *name)
{
    struct event *event = calloc(1, sizeof *event);

    if (!event || !unicode_from_text(&event->name, name))
        stop_exhausted("memory for a notification");
    event->interface = (DEVICE_INTERFACE_CHANGE_NOTIFICATION){1, sizeof event->interface, *what,
                                                              *interface_class, &event->name};
    return event;
}

void notify_interface(const GUID *event, const GUID *interface_class, const char *name)
{
    LOCKED(&io_lock);
    if (listeners)
        queue(interface_event(event, interface_class, name));
}

static void tell_of_existing(const struct listener *listener)
{
    for (size_t i = 0;; i++) {
        SCOPED_TEXT name = interface_find(&listener->interface_class, i);
        if (!name)
            return;

        struct event *event =
            interface_event(&GUID_DEVICE_INTERFACE_ARRIVAL, &listener->interface_class, name);
        event->first_serial = event->last_serial = listener->serial;
        deliver(event);
        finish(event);
    }
}

static NTSTATUS choose_subject(struct listener *listener, PVOID EventCategoryData)
{
    switch (listener->category) {
    case EventCategoryHardwareProfileChange:
        return STATUS_SUCCESS;
    case EventCategoryDeviceInterfaceChange:
        if (!require_pointer(EventCategoryData, sizeof(GUID), "EventCategoryData"))
            return STATUS_INVALID_PARAMETER;
        listener->interface_class = *(const GUID *)EventCategoryData;
        return STATUS_SUCCESS;
    case EventCategoryTargetDeviceChange:
        listener->file = EventCategoryData;
        listener->target = node_below(IoGetRelatedDeviceObject(listener->file));
        return listener->target ? STATUS_SUCCESS : STATUS_NO_SUCH_DEVICE;
    default:
        return STATUS_NOT_SUPPORTED;
    }
}

static struct listener *add_listener(const struct listener *wanted)
{
    struct listener *listener = ledger_create(&listener_kind, sizeof *listener);

    if (!listener)
        return NULL;
    struct ledger_row *row = &listener->row;
    memcpy(row + 1, &wanted->row + 1, sizeof *listener - sizeof *row);
    KeInitializeEvent(&listener->is_idle, NotificationEvent, TRUE);

    LOCKED(&io_lock);
    listener->serial = ++last_serial;
    DL_APPEND(listeners, listener);
    return listener;
}

NTSTATUS IoRegisterPlugPlayNotification(IO_NOTIFICATION_EVENT_CATEGORY EventCategory,
                                        ULONG EventCategoryFlags, PVOID EventCategoryData,
                                        PDRIVER_OBJECT DriverObject,
                                        PDRIVER_NOTIFICATION_CALLBACK_ROUTINE CallbackRoutine,
                                        PVOID Context, PVOID *NotificationEntry)
{
    KERNEL_CALL(PASSIVE_LEVEL);
    struct listener wanted = {.category = EventCategory,
                              .driver = DriverObject,
                              .routine = CallbackRoutine,
                              .context = Context};

    if (!driver_require(DriverObject) ||
        !require_pointer((void *)CallbackRoutine, 0, "CallbackRoutine") ||
        !REQUIRE_POINTER(NotificationEntry))
        return STATUS_INVALID_PARAMETER;
    *NotificationEntry = NULL;

    NTSTATUS status = choose_subject(&wanted, EventCategoryData);
    if (!NT_SUCCESS(status))
        return status;

    struct listener *listener = fault_injected() ? NULL : add_listener(&wanted);
    if (!listener)
        return STATUS_INSUFFICIENT_RESOURCES;
    *NotificationEntry = listener;
    if (EventCategory == EventCategoryDeviceInterfaceChange &&
        EventCategoryFlags & PNPNOTIFY_DEVICE_INTERFACE_INCLUDE_EXISTING_INTERFACES)
        tell_of_existing(listener);
    return STATUS_SUCCESS;
}

static struct listener *remove_listener(PVOID entry)
{
    LOCKED(&io_lock);
    struct listener *listener = ledger_require(&listener_kind, entry);

    if (listener) {
        DL_DELETE(listeners, listener);
        ledger_close(&listener->row);
    }
    return listener;
}

NTSTATUS IoUnregisterPlugPlayNotification(PVOID NotificationEntry)
{
    KERNEL_CALL(PASSIVE_LEVEL);
    return remove_listener(NotificationEntry) ? STATUS_SUCCESS : STATUS_INVALID_PARAMETER;
}

NTSTATUS IoUnregisterPlugPlayNotificationEx(PVOID NotificationEntry)
{
    KERNEL_CALL(PASSIVE_LEVEL);
    struct listener *listener = remove_listener(NotificationEntry);

    if (listener && listener != running_listener)
        KeWaitForSingleObject(&listener->is_idle, Executive, KernelMode, FALSE, NULL);
    return listener ? STATUS_SUCCESS : STATUS_INVALID_PARAMETER;
}

static bool is_the_systems(const GUID *event)
{
    return IsEqualGUID(event, &GUID_TARGET_DEVICE_QUERY_REMOVE) ||
           IsEqualGUID(event, &GUID_TARGET_DEVICE_REMOVE_CANCELLED) ||
           IsEqualGUID(event, &GUID_TARGET_DEVICE_REMOVE_COMPLETE);
}

NTSTATUS IoReportTargetDeviceChangeAsynchronous(PDEVICE_OBJECT PhysicalDeviceObject,
                                                PVOID NotificationStructure,
                                                PDEVICE_CHANGE_COMPLETE_CALLBACK Callback,
                                                PVOID Context)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    const struct pnp_node *node = node_require(PhysicalDeviceObject);
    const PLUGPLAY_NOTIFICATION_HEADER *header = NotificationStructure;

    if (!node || !require_pointer(header, sizeof *header, "NotificationStructure") ||
        !require_pointer(header, header->Size, "NotificationStructure"))
        return STATUS_INVALID_PARAMETER;
    if (is_the_systems(&header->Event) ||
        header->Size < offsetof(TARGET_DEVICE_CUSTOM_NOTIFICATION, CustomDataBuffer))
        return STATUS_INVALID_DEVICE_REQUEST;

    struct event *event = fault_injected() ? NULL : calloc(1, sizeof *event + header->Size);
    if (!event)
        return STATUS_INSUFFICIENT_RESOURCES;
    *event = (struct event){node, .done = Callback, .context = Context};
    memcpy((char *)event + offsetof(struct event, custom), header, header->Size);
    queue(event);
    return STATUS_SUCCESS;
}
