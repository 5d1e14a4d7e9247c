/* Lists of resources, of requirements, and of their alternatives. */
#pragma once

#include "wdf/device/device.h"

/* Each item is pool of its own, so that a pointer to one outlasts changes to the others. */
struct wdf_list {
    struct wdf_object object;
    size_t item_size;
    void **items;
    ULONG count;
    bool is_read_only;
    IO_RESOURCE_REQUIREMENTS_LIST heading; /* for a list of alternatives, whose items are lists */
};

extern const struct wdf_type wdf_resources_type, wdf_alternative_type, wdf_requirements_type;

NTSTATUS wdf_list_make(const struct wdf_type *type, const WDF_OBJECT_ATTRIBUTES *attributes,
                       void *parent, struct wdf_list **made);
NTSTATUS wdf_list_insert(struct wdf_list *list, const void *item, ULONG index);
void wdf_list_remove(struct wdf_list *list, ULONG index);

/* Each makes an object under the device. `from` may be NULL. */
NTSTATUS wdf_resources_import(struct wdf_device *device, const CM_RESOURCE_LIST *from,
                              struct wdf_list **made);
NTSTATUS wdf_requirements_import(struct wdf_device *device,
                                 const IO_RESOURCE_REQUIREMENTS_LIST *from, struct wdf_list **made);

/* Each gives the list as paged pool for ExFreePool, or NULL for an empty one. */
NTSTATUS wdf_resources_export(const struct wdf_list *list, PCM_RESOURCE_LIST *made);
NTSTATUS wdf_requirements_export(const struct wdf_list *list, PIO_RESOURCE_REQUIREMENTS_LIST *made);

/* Zeroed paged pool that the framework hands to the plug-and-play manager, or NULL. */
void *wdf_allocate_answer(size_t size);
