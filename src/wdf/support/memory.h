/* Memory objects. */
#pragma once

#include "wdf/object/object.h"

struct wdf_memory {
    struct wdf_object object;
    char *buffer;
    size_t size;
    bool owns_buffer;
    bool is_preallocated;
    bool is_read_only;
    PMDL locked_mdl; /* unlocked and freed with the object */
};

extern const struct wdf_type wdf_memory_type;

/* WdfMemoryCreate, for a routine that has checked its arguments. */
NTSTATUS wdf_memory_create(const WDF_OBJECT_ATTRIBUTES *attributes, POOL_TYPE pool, size_t size,
                           struct wdf_memory **made);

struct wdf_bytes {
    void *start;
    size_t length;
};

/* The part of the object that `offsets`, which may be NULL, names. */
NTSTATUS wdf_memory_part(const struct wdf_memory *memory, const WDFMEMORY_OFFSET *offsets,
                         struct wdf_bytes *part);

/* A locked MDL of the framework's own. Unlocking frees it and clears *mdl, which may be NULL. */
NTSTATUS wdf_lock_pages(struct wdf_bytes bytes, KPROCESSOR_MODE mode, bool write, PMDL *made);
void wdf_unlock_pages(PMDL *mdl);
