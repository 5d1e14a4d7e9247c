/* Events that are objects, so that an application can share one with a driver by its handle. */
#include "ke/sync/event_object.h"

#include <pinion/process.h>

#include "ke/call.h"

/* Setting the event after its last reference has gone is then a finding. */
static void end_event(struct ke_object *object)
{
    struct ke_event_object *event = (struct ke_event_object *)object;

    event->event.Header.Type = 0;
    if (event->on_end)
        event->on_end(event);
}

static struct _OBJECT_TYPE event_type = {"event", end_event, end_event};
static POBJECT_TYPE event_type_pointer = &event_type;
POBJECT_TYPE *ExEventObjectType = &event_type_pointer;

void *event_object_create(EVENT_TYPE type, size_t size)
{
    struct ke_event_object *made = object_create(&event_type, size);

    if (!made || !object_open(&made->object, &made->event)) {
        free(made);
        return NULL;
    }
    KeInitializeEvent(&made->event, type, FALSE);
    return made;
}

NTSTATUS pinion_create_event(EVENT_TYPE type, HANDLE *handle, PKEVENT *event)
{
    KERNEL_CALL(PASSIVE_LEVEL);
    if (!REQUIRE_POINTER(handle) || !REQUIRE_POINTER(event))
        return STATUS_INVALID_PARAMETER;

    struct ke_event_object *made = event_object_create(type, sizeof *made);
    if (!made)
        return STATUS_INSUFFICIENT_RESOURCES;
    *handle = handle_open_user(&made->object, EVENT_ALL_ACCESS);
    *event = *handle ? &made->event : NULL;
    object_release(&made->object);
    return *handle ? STATUS_SUCCESS : STATUS_INSUFFICIENT_RESOURCES;
}
