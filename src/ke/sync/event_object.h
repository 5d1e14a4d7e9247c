/* Events that are objects, and so can have handles. */
#pragma once

#include "ke/object/object.h"

struct ke_event_object {
    struct ke_object object;
    KEVENT event;
    void (*on_end)(struct ke_event_object *event); /* optional; at shutdown too */
};

/* `size` zeroed bytes that start with an event that is not signalled, with one reference; or NULL.
 */
void *event_object_create(EVENT_TYPE type, size_t size);
