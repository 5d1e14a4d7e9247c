#include "wdf/pnp/children.h"

#include "wdf/pnp/description.h"

const struct wdf_type wdf_child_list_type = {"WDFCHILDLIST", sizeof(struct wdf_child_list),
                                             .has_fixed_parent = true};
const struct wdf_type wdf_child_type = {"child", sizeof(struct wdf_child),
                                        .destroy = wdf_child_free_descriptions};

static NTSTATUS make_list(struct wdf_device *device, const WDF_CHILD_LIST_CONFIG *config,
                          const WDF_OBJECT_ATTRIBUTES *attributes, struct wdf_child_list **made)
{
    if (config && (!config->EvtChildListCreateDevice ||
                   config->IdentificationDescriptionSize < sizeof(ULONG)))
        return wdf_refuse(STATUS_INVALID_PARAMETER,
                          "needs an EvtChildListCreateDevice, and the size of a description");
    RETURN_IF_FAILED(wdf_create(&wdf_child_list_type, attributes, device, made));
    (*made)->object.is_frameworks = true;
    if (config)
        (*made)->config = *config;
    wdf_join_device(*made);
    return STATUS_SUCCESS;
}

NTSTATUS wdf_children_create_lists(struct wdf_device *device)
{
    const struct wdf_device_settings *settings = &device->settings;

    RETURN_IF_FAILED(make_list(device, NULL, NULL, &device->static_children));
    return settings->child_list.Size
               ? make_list(device, &settings->child_list,
                           wdf_kept_attributes(&settings->child_list_attributes),
                           &device->default_children)
               : STATUS_SUCCESS;
}

NTSTATUS WdfChildListCreate(WDFDEVICE Device, PWDF_CHILD_LIST_CONFIG Config,
                            PWDF_OBJECT_ATTRIBUTES ChildListAttributes, WDFCHILDLIST *ChildList)
{
    WDF_PASSIVE_CALL();
    struct wdf_device *device = wdf_device_require_role(WDF_FDO, Device);

    RETURN_IF_FAILED(device && WDF_RESULT(ChildList) ? WDF_CHECK_SIZED(Config)
                                                     : STATUS_INVALID_PARAMETER);
    return make_list(device, Config, ChildListAttributes, (struct wdf_child_list **)ChildList);
}

WDFCHILDLIST WdfFdoGetDefaultChildList(WDFDEVICE Fdo)
{
    WDF_CALL(DISPATCH_LEVEL);
    const struct wdf_device *device = wdf_device_require(Fdo);

    return device ? HANDLE_OF(device->default_children) : NULL;
}

WDFDEVICE WdfChildListGetDevice(WDFCHILDLIST ChildList)
{
    WDF_CALL(DISPATCH_LEVEL);
    const struct wdf_child_list *list = wdf_child_list_require(ChildList);

    return list ? HANDLE_OF(list->object.device) : NULL;
}

static NTSTATUS add_child(struct wdf_child_list *list, void *id, void *address)
{
    const WDF_CHILD_LIST_CONFIG *config = &list->config;
    struct wdf_child *child;

    if (config->AddressDescriptionSize &&
        !wdf_description_has_size(address, config->AddressDescriptionSize))
        return STATUS_INVALID_DEVICE_REQUEST;
    RETURN_IF_FAILED(wdf_create(&wdf_child_type, NULL, list, &child));
    child->list = list;

    NTSTATUS status = wdf_description_duplicate(
        list, (void *)config->EvtChildListIdentificationDescriptionDuplicate, id, &child->id);
    if (NT_SUCCESS(status) && config->AddressDescriptionSize)
        status =
            wdf_description_duplicate(list, (void *)config->EvtChildListAddressDescriptionDuplicate,
                                      address, &child->address);
    if (NT_SUCCESS(status)) {
        wdf_join_device(child);
        wdf_child_list_changed(list);
    }
    return wdf_finish_creation(child, status, NULL);
}

NTSTATUS WdfChildListAddOrUpdateChildDescriptionAsPresent(
    WDFCHILDLIST ChildList, PWDF_CHILD_IDENTIFICATION_DESCRIPTION_HEADER IdentificationDescription,
    PWDF_CHILD_ADDRESS_DESCRIPTION_HEADER AddressDescription)
{
    WDF_CALL(DISPATCH_LEVEL);
    struct wdf_child_list *list = wdf_child_list_require(ChildList);
    struct wdf_child *child;
    NTSTATUS status = wdf_child_find(list, IdentificationDescription, &child);

    if (status == STATUS_NO_SUCH_DEVICE)
        return add_child(list, IdentificationDescription, AddressDescription);
    RETURN_IF_FAILED(status);
    if (child->address)
        RETURN_IF_FAILED(wdf_copy_address(list, AddressDescription, child->address));
    child->is_unconfirmed = false;
    return STATUS_OBJECT_NAME_EXISTS;
}

NTSTATUS WdfChildListUpdateChildDescriptionAsMissing(
    WDFCHILDLIST ChildList, PWDF_CHILD_IDENTIFICATION_DESCRIPTION_HEADER IdentificationDescription)
{
    WDF_CALL(DISPATCH_LEVEL);
    struct wdf_child *child;

    RETURN_IF_FAILED(
        wdf_child_find(wdf_child_list_require(ChildList), IdentificationDescription, &child));
    wdf_child_set_missing(child);
    return STATUS_SUCCESS;
}

static void set_unconfirmed(const struct wdf_child_list *list, bool is_unconfirmed)
{
    struct wdf_child *child;

    EACH_MEMBER (child, list->object.device, &wdf_child_type) {
        if (child->list == list)
            child->is_unconfirmed = is_unconfirmed;
    }
}

VOID WdfChildListUpdateAllChildDescriptionsAsPresent(WDFCHILDLIST ChildList)
{
    WDF_CALL(DISPATCH_LEVEL);
    const struct wdf_child_list *list = wdf_child_list_require(ChildList);

    if (list)
        set_unconfirmed(list, false);
}

VOID WdfChildListBeginScan(WDFCHILDLIST ChildList)
{
    WDF_CALL(DISPATCH_LEVEL);
    struct wdf_child_list *list = wdf_child_list_require(ChildList);

    if (!list)
        return;
    wdf_child_list_hold(list, 1);
    set_unconfirmed(list, true);
}

VOID WdfChildListEndScan(WDFCHILDLIST ChildList)
{
    WDF_CALL(DISPATCH_LEVEL);
    struct wdf_child_list *list = wdf_child_list_require(ChildList);
    struct wdf_child *child;

    if (!list)
        return;
    EACH_MEMBER (child, list->object.device, &wdf_child_type) {
        if (child->list == list && child->is_unconfirmed && !child->is_missing)
            wdf_child_set_missing(child);
    }
    wdf_child_list_hold(list, -1);
}
