/* Registry keys as objects. */
#pragma once

#include "wdf/object/object.h"

struct wdf_key {
    struct wdf_object object;
    HANDLE handle; /* NULL once it is closed */
};

/* The caller opens `handle`, under AS_PARTS, and then calls wdf_finish_creation. */
NTSTATUS wdf_key_create(const WDF_OBJECT_ATTRIBUTES *attributes, void *parent, WDFKEY *Key,
                        struct wdf_key **made);

/* The kernel's handle; or NULL, and a finding. */
HANDLE wdf_key_handle(WDFKEY handle);
