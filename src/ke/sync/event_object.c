/* Events that are objects, so that an application can share one with a driver by its handle. */
#include <pinion/process.h>

#include "ke/call.h"
#include "ke/object/object.h"

struct event_object {
    struct ke_object object;
    KEVENT event;
};

/* Setting the event after its last reference has gone is then a finding. */
static void invalidate(struct ke_object *object)
{
    ((struct event_object *)object)->event.Header.Type = 0;
}

static struct _OBJECT_TYPE event_type = {.name = "event", .destroy = invalidate};
static POBJECT_TYPE event_type_pointer = &event_type;
POBJECT_TYPE *ExEventObjectType = &event_type_pointer;

NTSTATUS pinion_create_event(EVENT_TYPE type, HANDLE *handle, PKEVENT *event)
{
    KERNEL_CALL(PASSIVE_LEVEL);
    if (!REQUIRE_POINTER(handle) || !REQUIRE_POINTER(event))
        return STATUS_INVALID_PARAMETER;

    struct event_object *made = object_create(&event_type, sizeof *made);
    if (!made || !object_open(&made->object, &made->event)) {
        free(made);
        return STATUS_INSUFFICIENT_RESOURCES;
    }
    KeInitializeEvent(&made->event, type, FALSE);
    *handle = handle_open_user(&made->object, EVENT_ALL_ACCESS);
    *event = *handle ? &made->event : NULL;
    object_release(&made->object);
    return *handle ? STATUS_SUCCESS : STATUS_INSUFFICIENT_RESOURCES;
}
