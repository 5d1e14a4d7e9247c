/* A driver looks through the children of a list. */
#include "wdf/pnp/description.h"

/* Reserved[0] has the member number of the entry that was retrieved last, plus one. */
VOID WdfChildListBeginIteration(WDFCHILDLIST ChildList, PWDF_CHILD_LIST_ITERATOR Iterator)
{
    WDF_CALL(DISPATCH_LEVEL);
    struct wdf_child_list *list = wdf_child_list_require(ChildList);

    if (!list || !WDF_SIZED(Iterator))
        return;
    Iterator->Reserved[0] = (PVOID)1;
    wdf_child_list_hold(list, 1);
}

VOID WdfChildListEndIteration(WDFCHILDLIST ChildList, PWDF_CHILD_LIST_ITERATOR Iterator)
{
    WDF_CALL(DISPATCH_LEVEL);
    struct wdf_child_list *list = wdf_child_list_require(ChildList);

    if (!list || !WDF_SIZED(Iterator))
        return;
    Iterator->Reserved[0] = NULL;
    wdf_child_list_hold(list, -1);
}

static NTSTATUS describe(const struct wdf_child *child, PWDF_CHILD_RETRIEVE_INFO info)
{
    info->Status =
        child->device ? WdfChildListRetrieveDeviceSuccess : WdfChildListRetrieveDeviceNotYetCreated;
    return info->AddressDescription
               ? wdf_copy_address(child->list, child->address, info->AddressDescription)
               : STATUS_SUCCESS;
}

NTSTATUS WdfChildListRetrieveNextDevice(WDFCHILDLIST ChildList, PWDF_CHILD_LIST_ITERATOR Iterator,
                                        WDFDEVICE *Device, PWDF_CHILD_RETRIEVE_INFO Info)
{
    WDF_CALL(DISPATCH_LEVEL);
    struct wdf_child_list *list = wdf_child_list_require(ChildList);
    struct wdf_child *child;

    RETURN_IF_FAILED(list && WDF_RESULT(Device) ? WDF_CHECK_SIZED(Iterator)
                                                : STATUS_INVALID_PARAMETER);
    RETURN_IF_FAILED(Info ? WDF_CHECK_SIZED(Info) : STATUS_SUCCESS);
    if (!Iterator->Reserved[0])
        return wdf_misuse(STATUS_INVALID_DEVICE_STATE, "needs WdfChildListBeginIteration first");

    __auto_type id = Info ? Info->IdentificationDescription : NULL;
    __auto_type compare = id ? Info->EvtChildListIdentificationDescriptionCompare : NULL;
    if (id && !wdf_description_has_size(id, list->config.IdentificationDescriptionSize))
        return STATUS_INVALID_DEVICE_REQUEST;
    EACH_MEMBER (child, list->object.device, &wdf_child_type) {
        if (child->list != list || child->object.member_number < (size_t)Iterator->Reserved[0] ||
            !(child_standing(child) & Iterator->Flags) ||
            (compare && !wdf_child_matches(child, id, compare)))
            continue;
        Iterator->Reserved[0] = (PVOID)(child->object.member_number + 1);
        *Device = HANDLE_OF(child->device);
        if (id)
            wdf_child_copy_id(child, id);
        return Info ? describe(child, Info) : STATUS_SUCCESS;
    }
    return STATUS_NO_MORE_ENTRIES;
}

WDFDEVICE WdfChildListRetrievePdo(WDFCHILDLIST ChildList, PWDF_CHILD_RETRIEVE_INFO RetrieveInfo)
{
    WDF_CALL(DISPATCH_LEVEL);
    struct wdf_child *child;

    if (!WDF_SIZED(RetrieveInfo))
        return NULL;
    RetrieveInfo->Status = WdfChildListRetrieveDeviceNoSuchDevice;
    if (!NT_SUCCESS(wdf_child_find(wdf_child_list_require(ChildList),
                                   RetrieveInfo->IdentificationDescription, &child)))
        return NULL;
    describe(child, RetrieveInfo);
    return HANDLE_OF(child->device);
}

NTSTATUS WdfChildListRetrieveAddressDescription(
    WDFCHILDLIST ChildList, PWDF_CHILD_IDENTIFICATION_DESCRIPTION_HEADER IdentificationDescription,
    PWDF_CHILD_ADDRESS_DESCRIPTION_HEADER AddressDescription)
{
    WDF_CALL(DISPATCH_LEVEL);
    struct wdf_child *child;

    RETURN_IF_FAILED(
        wdf_child_find(wdf_child_list_require(ChildList), IdentificationDescription, &child));
    return wdf_copy_address(child->list, child->address, AddressDescription);
}

BOOLEAN WdfChildListRequestChildEject(
    WDFCHILDLIST ChildList, PWDF_CHILD_IDENTIFICATION_DESCRIPTION_HEADER IdentificationDescription)
{
    WDF_CALL(DISPATCH_LEVEL);
    struct wdf_child *child;

    if (!NT_SUCCESS(
            wdf_child_find(wdf_child_list_require(ChildList), IdentificationDescription, &child)) ||
        !child->is_reported)
        return FALSE;
    IoRequestDeviceEject(child->device->wdm);
    return TRUE;
}
