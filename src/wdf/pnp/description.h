/* The descriptions by which a bus driver knows its children. */
#pragma once

#include "wdf/pnp/children.h"

struct wdf_child_list *wdf_child_list_require(WDFCHILDLIST handle);
bool wdf_description_has_size(const void *description, ULONG size);
bool wdf_child_matches(struct wdf_child *child, PWDF_CHILD_IDENTIFICATION_DESCRIPTION_HEADER id,
                       PFN_WDF_CHILD_LIST_IDENTIFICATION_DESCRIPTION_COMPARE compare);

/* STATUS_NO_SUCH_DEVICE if the list has no such child, or none that may yet be present. */
NTSTATUS wdf_child_find(struct wdf_child_list *list,
                        PWDF_CHILD_IDENTIFICATION_DESCRIPTION_HEADER id, struct wdf_child **found);
void wdf_child_copy_id(const struct wdf_child *child,
                       PWDF_CHILD_IDENTIFICATION_DESCRIPTION_HEADER to);
NTSTATUS wdf_copy_address(struct wdf_child_list *list, PWDF_CHILD_ADDRESS_DESCRIPTION_HEADER from,
                          PWDF_CHILD_ADDRESS_DESCRIPTION_HEADER to);

/* The two kinds of description have callbacks of one shape. `routine` may be NULL. */
NTSTATUS wdf_description_duplicate(struct wdf_child_list *list, void *routine, void *from,
                                   void *made);
void wdf_child_free_descriptions(void *object);
