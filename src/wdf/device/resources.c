#include "wdf/device/resources.h"

#include "wdf/object/buffer.h"

static const struct ledger_kind item_kind = WDF_BUFFER_KIND("resource descriptor");

static void free_items(void *object)
{
    const struct wdf_list *list = object;

    for (ULONG i = 0; i < list->count; i++)
        wdf_buffer_free(&item_kind, list->items[i]);
}

static void forget(void *list)
{
    free(((struct wdf_list *)list)->items);
}

#define LIST_TYPE(name)                                                                            \
    {                                                                                              \
        name, sizeof(struct wdf_list), .has_fixed_parent = true, .destroy = free_items,            \
                                       .forget = forget                                            \
    }
const struct wdf_type wdf_resources_type = LIST_TYPE("WDFCMRESLIST");
const struct wdf_type wdf_alternative_type = LIST_TYPE("WDFIORESLIST");
const struct wdf_type wdf_requirements_type = LIST_TYPE("WDFIORESREQLIST");

NTSTATUS wdf_list_make(const struct wdf_type *type, const WDF_OBJECT_ATTRIBUTES *attributes,
                       void *parent, struct wdf_list **made)
{
    RETURN_IF_FAILED(wdf_make(type, attributes, parent, made));
    (*made)->object.is_frameworks = true;
    (*made)->item_size = type == &wdf_resources_type     ? sizeof(CM_PARTIAL_RESOURCE_DESCRIPTOR)
                         : type == &wdf_alternative_type ? sizeof(IO_RESOURCE_DESCRIPTOR)
                                                         : sizeof(WDFIORESLIST);
    return STATUS_SUCCESS;
}

NTSTATUS wdf_list_insert(struct wdf_list *list, const void *item, ULONG index)
{
    if (index == WDF_INSERT_AT_END)
        index = list->count;
    if (index > list->count)
        return STATUS_ARRAY_BOUNDS_EXCEEDED;

    void **items = reallocarray(list->items, list->count + 1UL, sizeof *items);
    void *copy = items ? wdf_buffer_allocate(&item_kind, NonPagedPoolNx, list->item_size) : NULL;
    list->items = items ? items : list->items;
    if (!copy)
        return STATUS_INSUFFICIENT_RESOURCES;
    memmove(items + index + 1, items + index, (list->count++ - index) * sizeof *items);
    items[index] = memcpy(copy, item, list->item_size);
    return STATUS_SUCCESS;
}

void wdf_list_remove(struct wdf_list *list, ULONG index)
{
    wdf_buffer_free(&item_kind, list->items[index]);
    memmove(list->items + index, list->items + index + 1,
            (--list->count - index) * sizeof *list->items);
}

static NTSTATUS insert_all(struct wdf_list *list, const void *items, ULONG count)
{
    for (ULONG i = 0; i < count; i++)
        RETURN_IF_FAILED(wdf_list_insert(list, (const char *)items + i * list->item_size, i));
    return STATUS_SUCCESS;
}

static void *copy_all(const struct wdf_list *list, void *to)
{
    for (ULONG i = 0; i < list->count; i++)
        to = mempcpy(to, list->items[i], list->item_size);
    return to;
}

void *wdf_allocate_answer(size_t size)
{
    AS_PARTS();
    return ExAllocatePool2(POOL_FLAG_PAGED, size, 'rDxF');
}

NTSTATUS wdf_resources_import(struct wdf_device *device, const CM_RESOURCE_LIST *from,
                              struct wdf_list **made)
{
    const CM_PARTIAL_RESOURCE_LIST *parts =
        from && from->Count ? &from->List[0].PartialResourceList : NULL;
    struct wdf_list *list;

    RETURN_IF_FAILED(wdf_list_make(&wdf_resources_type, NULL, device, &list));
    return wdf_finish_creation(
        list, parts ? insert_all(list, parts->PartialDescriptors, parts->Count) : STATUS_SUCCESS,
        made);
}

NTSTATUS wdf_resources_export(const struct wdf_list *list, PCM_RESOURCE_LIST *made)
{
    *made = list->count ? wdf_allocate_answer(sizeof **made + list->count * list->item_size) : NULL;
    if (!*made)
        return list->count ? STATUS_INSUFFICIENT_RESOURCES : STATUS_SUCCESS;
    **made = (CM_RESOURCE_LIST){1, {{PCIBus, 0, {1, 1, list->count}}}};
    copy_all(list, (*made)->List[0].PartialResourceList.PartialDescriptors);
    return STATUS_SUCCESS;
}

static NTSTATUS import_alternatives(struct wdf_list *list,
                                    const IO_RESOURCE_REQUIREMENTS_LIST *from)
{
    const IO_RESOURCE_LIST *next = from->List;
    struct wdf_list *alternative;

    memcpy(&list->heading, from, offsetof(IO_RESOURCE_REQUIREMENTS_LIST, List));
    for (ULONG i = 0; i < from->AlternativeLists; i++) {
        const IO_RESOURCE_DESCRIPTOR *descriptors = next->Descriptors;

        RETURN_IF_FAILED(wdf_list_make(&wdf_alternative_type, NULL, list, &alternative));
        RETURN_IF_FAILED(insert_all(alternative, descriptors, next->Count));
        RETURN_IF_FAILED(wdf_list_insert(list, &alternative, i));
        next = (const IO_RESOURCE_LIST *)(descriptors + next->Count);
    }
    return STATUS_SUCCESS;
}

NTSTATUS wdf_requirements_import(struct wdf_device *device,
                                 const IO_RESOURCE_REQUIREMENTS_LIST *from, struct wdf_list **made)
{
    struct wdf_list *list;

    RETURN_IF_FAILED(wdf_list_make(&wdf_requirements_type, NULL, device, &list));
    return wdf_finish_creation(list, from ? import_alternatives(list, from) : STATUS_SUCCESS, made);
}

static const struct wdf_list *alternative_at(const struct wdf_list *list, ULONG index)
{
    return *(struct wdf_list **)list->items[index];
}

NTSTATUS wdf_requirements_export(const struct wdf_list *list, PIO_RESOURCE_REQUIREMENTS_LIST *made)
{
    size_t size = offsetof(IO_RESOURCE_REQUIREMENTS_LIST, List);

    for (ULONG i = 0; i < list->count; i++)
        size += offsetof(IO_RESOURCE_LIST, Descriptors) +
                alternative_at(list, i)->count * sizeof(IO_RESOURCE_DESCRIPTOR);
    *made = list->count ? wdf_allocate_answer(max(size, sizeof **made)) : NULL;
    if (!*made)
        return list->count ? STATUS_INSUFFICIENT_RESOURCES : STATUS_SUCCESS;
    **made = list->heading;
    (*made)->ListSize = (ULONG)size;
    (*made)->AlternativeLists = list->count;

    PIO_RESOURCE_LIST next = (*made)->List;
    for (ULONG i = 0; i < list->count; i++) {
        next->Version = next->Revision = 1;
        next->Count = alternative_at(list, i)->count;
        next = copy_all(alternative_at(list, i), next->Descriptors);
    }
    return STATUS_SUCCESS;
}
