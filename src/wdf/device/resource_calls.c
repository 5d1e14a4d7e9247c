/* A driver reads and edits lists of resources and requirements. */
#include "wdf/device/resources.h"

/* Each of these takes NULL for the list, after a finding. */

static ULONG count_of(const struct wdf_list *list)
{
    return list ? list->count : 0;
}

static void *item_at(const struct wdf_list *list, ULONG index)
{
    return index < count_of(list) ? list->items[index] : NULL;
}

static NTSTATUS add(struct wdf_list *list, const void *Descriptor, ULONG index)
{
    if (!list || !wdf_require_pointer(Descriptor, list->item_size, "Descriptor"))
        return STATUS_INVALID_PARAMETER;
    if (list->is_read_only)
        return wdf_misuse(STATUS_ACCESS_DENIED, "got a list that cannot be changed");
    return fault_injected() ? STATUS_INSUFFICIENT_RESOURCES
                            : wdf_list_insert(list, Descriptor, index);
}

static void remove_at(struct wdf_list *list, ULONG index)
{
    if (!list)
        return;
    if (list->is_read_only || index >= list->count) {
        report(RULE_WDF_MISUSE, "%s got %s", current_routine(),
               list->is_read_only ? "a list that cannot be changed"
                                  : "an item that the list lacks");
        return;
    }
    wdf_list_remove(list, index);
}

static void remove_equal(struct wdf_list *list, const void *Descriptor)
{
    ULONG index = 0;

    if (!list || !wdf_require_pointer(Descriptor, list->item_size, "Descriptor"))
        return;
    while (index < list->count && memcmp(list->items[index], Descriptor, list->item_size) != 0)
        index++;
    remove_at(list, index);
}

ULONG WdfCmResourceListGetCount(WDFCMRESLIST List)
{
    WDF_CALL(DISPATCH_LEVEL);
    return count_of(wdf_require(&wdf_resources_type, List));
}

PCM_PARTIAL_RESOURCE_DESCRIPTOR WdfCmResourceListGetDescriptor(WDFCMRESLIST List, ULONG Index)
{
    WDF_CALL(DISPATCH_LEVEL);
    return item_at(wdf_require(&wdf_resources_type, List), Index);
}

NTSTATUS WdfCmResourceListAppendDescriptor(WDFCMRESLIST List,
                                           PCM_PARTIAL_RESOURCE_DESCRIPTOR Descriptor)
{
    WDF_CALL(DISPATCH_LEVEL);
    return add(wdf_require(&wdf_resources_type, List), Descriptor, WDF_INSERT_AT_END);
}

NTSTATUS WdfCmResourceListInsertDescriptor(WDFCMRESLIST List,
                                           PCM_PARTIAL_RESOURCE_DESCRIPTOR Descriptor, ULONG Index)
{
    WDF_CALL(DISPATCH_LEVEL);
    return add(wdf_require(&wdf_resources_type, List), Descriptor, Index);
}

VOID WdfCmResourceListRemove(WDFCMRESLIST List, ULONG Index)
{
    WDF_CALL(DISPATCH_LEVEL);
    remove_at(wdf_require(&wdf_resources_type, List), Index);
}

VOID WdfCmResourceListRemoveByDescriptor(WDFCMRESLIST List,
                                         PCM_PARTIAL_RESOURCE_DESCRIPTOR Descriptor)
{
    WDF_CALL(DISPATCH_LEVEL);
    remove_equal(wdf_require(&wdf_resources_type, List), Descriptor);
}

ULONG WdfIoResourceRequirementsListGetCount(WDFIORESREQLIST RequirementsList)
{
    WDF_CALL(DISPATCH_LEVEL);
    return count_of(wdf_require(&wdf_requirements_type, RequirementsList));
}

WDFIORESLIST WdfIoResourceRequirementsListGetIoResList(WDFIORESREQLIST RequirementsList,
                                                       ULONG Index)
{
    WDF_CALL(DISPATCH_LEVEL);
    const WDFIORESLIST *item =
        item_at(wdf_require(&wdf_requirements_type, RequirementsList), Index);

    return item ? *item : NULL;
}

static NTSTATUS add_alternative(WDFIORESREQLIST handle, WDFIORESLIST alternative, ULONG index)
{
    struct wdf_list *list = wdf_require(&wdf_requirements_type, handle);

    if (!list || !wdf_require(&wdf_alternative_type, alternative))
        return STATUS_INVALID_PARAMETER;
    return OBJECT_OF(alternative)->parent == &list->object ? add(list, &alternative, index)
                                                           : STATUS_INVALID_DEVICE_REQUEST;
}

NTSTATUS WdfIoResourceRequirementsListAppendIoResList(WDFIORESREQLIST RequirementsList,
                                                      WDFIORESLIST IoResList)
{
    WDF_CALL(DISPATCH_LEVEL);
    return add_alternative(RequirementsList, IoResList, WDF_INSERT_AT_END);
}

NTSTATUS WdfIoResourceRequirementsListInsertIoResList(WDFIORESREQLIST RequirementsList,
                                                      WDFIORESLIST IoResList, ULONG Index)
{
    WDF_CALL(DISPATCH_LEVEL);
    return add_alternative(RequirementsList, IoResList, Index);
}

VOID WdfIoResourceRequirementsListRemove(WDFIORESREQLIST RequirementsList, ULONG Index)
{
    WDF_CALL(DISPATCH_LEVEL);
    remove_at(wdf_require(&wdf_requirements_type, RequirementsList), Index);
}

VOID WdfIoResourceRequirementsListRemoveByIoResList(WDFIORESREQLIST RequirementsList,
                                                    WDFIORESLIST IoResList)
{
    WDF_CALL(DISPATCH_LEVEL);
    remove_equal(wdf_require(&wdf_requirements_type, RequirementsList), &IoResList);
}

VOID WdfIoResourceRequirementsListSetInterfaceType(WDFIORESREQLIST RequirementsList,
                                                   INTERFACE_TYPE InterfaceType)
{
    WDF_CALL(DISPATCH_LEVEL);
    struct wdf_list *list = wdf_require(&wdf_requirements_type, RequirementsList);

    if (list)
        list->heading.InterfaceType = InterfaceType;
}

VOID WdfIoResourceRequirementsListSetSlotNumber(WDFIORESREQLIST RequirementsList, ULONG SlotNumber)
{
    WDF_CALL(DISPATCH_LEVEL);
    struct wdf_list *list = wdf_require(&wdf_requirements_type, RequirementsList);

    if (list)
        list->heading.SlotNumber = SlotNumber;
}

NTSTATUS WdfIoResourceListCreate(WDFIORESREQLIST RequirementsList,
                                 PWDF_OBJECT_ATTRIBUTES Attributes, WDFIORESLIST *ResourceList)
{
    WDF_CALL(DISPATCH_LEVEL);
    struct wdf_list *list = wdf_require(&wdf_requirements_type, RequirementsList);

    if (!list || !WDF_RESULT(ResourceList))
        return STATUS_INVALID_PARAMETER;
    return fault_injected() ? STATUS_INSUFFICIENT_RESOURCES
                            : wdf_list_make(&wdf_alternative_type, Attributes, list,
                                            (struct wdf_list **)ResourceList);
}

ULONG WdfIoResourceListGetCount(WDFIORESLIST ResourceList)
{
    WDF_CALL(DISPATCH_LEVEL);
    return count_of(wdf_require(&wdf_alternative_type, ResourceList));
}

PIO_RESOURCE_DESCRIPTOR WdfIoResourceListGetDescriptor(WDFIORESLIST ResourceList, ULONG Index)
{
    WDF_CALL(DISPATCH_LEVEL);
    return item_at(wdf_require(&wdf_alternative_type, ResourceList), Index);
}

NTSTATUS WdfIoResourceListAppendDescriptor(WDFIORESLIST ResourceList,
                                           PIO_RESOURCE_DESCRIPTOR Descriptor)
{
    WDF_CALL(DISPATCH_LEVEL);
    return add(wdf_require(&wdf_alternative_type, ResourceList), Descriptor, WDF_INSERT_AT_END);
}

NTSTATUS WdfIoResourceListInsertDescriptor(WDFIORESLIST ResourceList,
                                           PIO_RESOURCE_DESCRIPTOR Descriptor, ULONG Index)
{
    WDF_CALL(DISPATCH_LEVEL);
    return add(wdf_require(&wdf_alternative_type, ResourceList), Descriptor, Index);
}

VOID WdfIoResourceListUpdateDescriptor(WDFIORESLIST ResourceList,
                                       PIO_RESOURCE_DESCRIPTOR Descriptor, ULONG Index)
{
    WDF_CALL(DISPATCH_LEVEL);
    const struct wdf_list *list = wdf_require(&wdf_alternative_type, ResourceList);

    if (list && Index >= list->count)
        report(RULE_WDF_MISUSE, "%s got an item that the list lacks", current_routine());
    else if (list && WDF_POINTER(Descriptor))
        memmove(list->items[Index], Descriptor, sizeof *Descriptor);
}

VOID WdfIoResourceListRemove(WDFIORESLIST ResourceList, ULONG Index)
{
    WDF_CALL(DISPATCH_LEVEL);
    remove_at(wdf_require(&wdf_alternative_type, ResourceList), Index);
}

VOID WdfIoResourceListRemoveByDescriptor(WDFIORESLIST ResourceList,
                                         PIO_RESOURCE_DESCRIPTOR Descriptor)
{
    WDF_CALL(DISPATCH_LEVEL);
    remove_equal(wdf_require(&wdf_alternative_type, ResourceList), Descriptor);
}
