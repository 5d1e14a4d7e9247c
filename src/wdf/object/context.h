/* An object's contexts, each with the cleanup and destroy callbacks that came with it. */
#pragma once

#include "wdf/object/object.h"

/* Does nothing for attributes that have neither a type nor a callback. `memory` may be NULL. */
NTSTATUS wdf_contexts_add(struct wdf_object *object, const WDF_OBJECT_ATTRIBUTES *attributes,
                          void **memory);
void wdf_contexts_clean_up(struct wdf_object *object);
void wdf_contexts_call_destroy(struct wdf_object *object);
void wdf_contexts_free(struct wdf_object *object);
void wdf_contexts_drop_callbacks(struct wdf_object *object);

/* The first context that has memory, or NULL. */
void *wdf_contexts_first(const struct wdf_object *object, size_t *size);
