/* A bus driver's lists of children. Its static children are a list with no descriptions. */
#pragma once

#include "wdf/device/device.h"

struct wdf_child_list {
    struct wdf_object object;
    WDF_CHILD_LIST_CONFIG config;
    unsigned holds; /* scans and iterations under way */
    bool has_changed;
};

/* An entry of a list, and a member of the parent device. */
struct wdf_child {
    struct wdf_object object;
    struct wdf_child_list *list;
    PWDF_CHILD_IDENTIFICATION_DESCRIPTION_HEADER id;
    PWDF_CHILD_ADDRESS_DESCRIPTION_HEADER address;
    struct wdf_device *device; /* NULL until it is created */
    bool is_unconfirmed;       /* in the scan that is under way */
    bool is_missing;           /* by the driver's word */
    bool is_reported;          /* plug and play takes it to be there */
    bool is_gone;              /* plug and play has heard that it is not */
};

extern const struct wdf_type wdf_child_list_type, wdf_child_type;

/* Gives a new function or filter device its static list, and its default one if it asked. */
NTSTATUS wdf_children_create_lists(struct wdf_device *device);

/* Has plug and play ask for the children again, now or when the list's last hold ends. */
void wdf_child_list_changed(struct wdf_child_list *list);
void wdf_child_list_hold(struct wdf_child_list *list, int change);
void wdf_child_set_missing(struct wdf_child *child);

/* One of WDF_RETRIEVE_CHILD_FLAGS; or 0 for an entry that only waits for its removal. */
static inline ULONG child_standing(const struct wdf_child *child)
{
    if (child->is_missing)
        return child->is_gone ? 0 : WdfRetrieveMissingChildren;
    return child->is_reported ? WdfRetrievePresentChildren : WdfRetrievePendingChildren;
}

/* enumerate.c, for plug and play. */
void wdf_children_scan(struct wdf_device *device);
NTSTATUS wdf_children_report(struct wdf_device *device, PIRP irp);
void wdf_children_delete_all(struct wdf_device *device);

/* A child's stack has been removed. If it is gone too, its device is deleted. */
void wdf_child_removed(struct wdf_device *device);
