#include "wdf/pnp/description.h"

#include "wdf/object/buffer.h"

static const struct ledger_kind description_kind = WDF_BUFFER_KIND("child's description");

#define TELL_LIST(list, event, ...)                                                                \
    TELL_DRIVER(&(list)->object, (list)->config, event, HANDLE_OF(list), __VA_ARGS__)

void wdf_child_free_descriptions(void *object)
{
    struct wdf_child *child = object;

    if (child->id)
        TELL_LIST(child->list, EvtChildListIdentificationDescriptionCleanup, child->id);
    if (child->address)
        TELL_LIST(child->list, EvtChildListAddressDescriptionCleanup, child->address);
    wdf_buffer_free(&description_kind, child->id);
    wdf_buffer_free(&description_kind, child->address);
}

struct wdf_child_list *wdf_child_list_require(WDFCHILDLIST handle)
{
    return wdf_require(&wdf_child_list_type, handle);
}

bool wdf_description_has_size(const void *description, ULONG size)
{
    if (!wdf_require_pointer(description, sizeof size, "the description"))
        return false;
    if (!size || *(const ULONG *)description != size)
        return wdf_refuse(false, "got a description of %u bytes, but the list's have %u",
                          *(const ULONG *)description, size);
    return require_pointer(description, size, "the description");
}

bool wdf_child_matches(struct wdf_child *child, PWDF_CHILD_IDENTIFICATION_DESCRIPTION_HEADER id,
                       PFN_WDF_CHILD_LIST_IDENTIFICATION_DESCRIPTION_COMPARE compare)
{
    if (!compare)
        return memcmp(child->id, id, child->list->config.IdentificationDescriptionSize) == 0;
    return CALL_ROUTINE(&child->object, "EvtChildListIdentificationDescriptionCompare", compare,
                        HANDLE_OF(child->list), child->id, id);
}

NTSTATUS wdf_child_find(struct wdf_child_list *list,
                        PWDF_CHILD_IDENTIFICATION_DESCRIPTION_HEADER id, struct wdf_child **found)
{
    if (!list || !wdf_description_has_size(id, list->config.IdentificationDescriptionSize))
        return STATUS_INVALID_DEVICE_REQUEST;
    EACH_MEMBER (*found, list->object.device, &wdf_child_type) {
        if ((*found)->list == list && !(*found)->is_missing &&
            wdf_child_matches(*found, id,
                              list->config.EvtChildListIdentificationDescriptionCompare))
            return STATUS_SUCCESS;
    }
    return STATUS_NO_SUCH_DEVICE;
}

void wdf_child_copy_id(const struct wdf_child *child,
                       PWDF_CHILD_IDENTIFICATION_DESCRIPTION_HEADER to)
{
    if (child->list->config.EvtChildListIdentificationDescriptionCopy)
        TELL_LIST(child->list, EvtChildListIdentificationDescriptionCopy, child->id, to);
    else
        memcpy(to, child->id, child->list->config.IdentificationDescriptionSize);
}

NTSTATUS wdf_copy_address(struct wdf_child_list *list, PWDF_CHILD_ADDRESS_DESCRIPTION_HEADER from,
                          PWDF_CHILD_ADDRESS_DESCRIPTION_HEADER to)
{
    ULONG size = list->config.AddressDescriptionSize;

    if (!size || !wdf_description_has_size(from, size) || !wdf_description_has_size(to, size))
        return STATUS_INVALID_DEVICE_REQUEST;
    if (list->config.EvtChildListAddressDescriptionCopy)
        TELL_LIST(list, EvtChildListAddressDescriptionCopy, from, to);
    else
        memcpy(to, from, size);
    return STATUS_SUCCESS;
}

NTSTATUS wdf_description_duplicate(struct wdf_child_list *list, void *routine, void *from,
                                   void *made)
{
    ULONG size = *(ULONG *)from;
    ULONG *copy =
        wdf_buffer_allocate(&description_kind, NonPagedPoolNx | POOL_ZERO_ALLOCATION, size);

    if (!copy)
        return STATUS_INSUFFICIENT_RESOURCES;
    memcpy(copy, from, routine ? sizeof size : size);

    NTSTATUS status =
        routine ? CALL_ROUTINE(&list->object, "callback that duplicates a description",
                               (NTSTATUS(*)(void *, void *, void *))routine, list, from, copy)
                : STATUS_SUCCESS;
    if (NT_SUCCESS(status))
        *(void **)made = copy;
    else
        wdf_buffer_free(&description_kind, copy);
    return status;
}

/* The entry of a child that a list with descriptions has made; or NULL. */
static struct wdf_child *described_child(WDFDEVICE handle)
{
    const struct wdf_device *device = wdf_device_require_role(WDF_PDO, handle);

    return device && device->child && device->child->id ? device->child : NULL;
}

NTSTATUS WdfPdoRetrieveIdentificationDescription(
    WDFDEVICE Device, PWDF_CHILD_IDENTIFICATION_DESCRIPTION_HEADER IdentificationDescription)
{
    WDF_CALL(DISPATCH_LEVEL);
    const struct wdf_child *child = described_child(Device);

    if (!child || !wdf_description_has_size(IdentificationDescription,
                                            child->list->config.IdentificationDescriptionSize))
        return STATUS_INVALID_DEVICE_REQUEST;
    wdf_child_copy_id(child, IdentificationDescription);
    return STATUS_SUCCESS;
}

NTSTATUS WdfPdoRetrieveAddressDescription(WDFDEVICE Device,
                                          PWDF_CHILD_ADDRESS_DESCRIPTION_HEADER AddressDescription)
{
    WDF_CALL(DISPATCH_LEVEL);
    const struct wdf_child *child = described_child(Device);

    return child ? wdf_copy_address(child->list, child->address, AddressDescription)
                 : STATUS_INVALID_DEVICE_REQUEST;
}

NTSTATUS WdfPdoUpdateAddressDescription(WDFDEVICE Device,
                                        PWDF_CHILD_ADDRESS_DESCRIPTION_HEADER AddressDescription)
{
    WDF_CALL(DISPATCH_LEVEL);
    const struct wdf_child *child = described_child(Device);

    return child ? wdf_copy_address(child->list, AddressDescription, child->address)
                 : STATUS_INVALID_DEVICE_REQUEST;
}
