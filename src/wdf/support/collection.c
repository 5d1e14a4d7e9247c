/* Collections of objects. */
#include "wdf/object/object.h"

struct collection {
    struct wdf_object object;
    struct wdf_object **items;
    ULONG count;
};

/* The item, whose reference the caller now has; or NULL past the end. */
static struct wdf_object *take_item(struct collection *collection, ULONG index)
{
    LOCKED(&framework_lock);
    if (index >= collection->count)
        return NULL;

    struct wdf_object *item = collection->items[index];
    collection->count--;
    memmove(collection->items + index, collection->items + index + 1,
            (collection->count - index) * sizeof item);
    return item;
}

/* Not sooner, since the cleanup callbacks of the collection's siblings may still walk it. */
static void release_items(void *collection)
{
    for (struct wdf_object *item; (item = take_item(collection, 0));)
        wdf_release(item);
}

static void forget(void *collection)
{
    free(((struct collection *)collection)->items);
}

static const struct wdf_type collection_type = {"WDFCOLLECTION", sizeof(struct collection),
                                                .destroy = release_items, .forget = forget};

NTSTATUS WdfCollectionCreate(PWDF_OBJECT_ATTRIBUTES CollectionAttributes, WDFCOLLECTION *Collection)
{
    WDF_CALL(DISPATCH_LEVEL);
    return WDF_RESULT(Collection)
               ? wdf_create(&collection_type, CollectionAttributes, NULL, Collection)
               : STATUS_INVALID_PARAMETER;
}

NTSTATUS WdfCollectionAdd(WDFCOLLECTION Collection, WDFOBJECT Object)
{
    WDF_CALL(DISPATCH_LEVEL);
    struct collection *collection = wdf_require(&collection_type, Collection);

    if (!collection || !wdf_require(NULL, Object))
        return STATUS_INVALID_PARAMETER;
    if (fault_injected())
        return STATUS_UNSUCCESSFUL;

    LOCKED(&framework_lock);
    void *items = reallocarray(collection->items, collection->count + 1UL, sizeof Object);
    if (!items)
        return STATUS_UNSUCCESSFUL;
    collection->items = items;
    collection->items[collection->count++] = Object;
    wdf_retain(Object);
    return STATUS_SUCCESS;
}

static void remove_item(struct collection *collection, ULONG index)
{
    struct wdf_object *item = take_item(collection, index);

    if (item)
        wdf_release(item);
    else
        report_about(RULE_WDF_MISUSE, &collection->object.row,
                     "%s got an item that is not in the collection", current_routine());
}

static ULONG index_of(const struct collection *collection, WDFOBJECT item)
{
    ULONG index = 0;

    LOCKED(&framework_lock);
    while (index < collection->count && collection->items[index] != item)
        index++;
    return index;
}

VOID WdfCollectionRemove(WDFCOLLECTION Collection, WDFOBJECT Item)
{
    WDF_CALL(DISPATCH_LEVEL);
    struct collection *collection = wdf_require(&collection_type, Collection);

    if (collection && wdf_require(NULL, Item))
        remove_item(collection, index_of(collection, Item));
}

VOID WdfCollectionRemoveItem(WDFCOLLECTION Collection, ULONG Index)
{
    WDF_CALL(DISPATCH_LEVEL);
    struct collection *collection = wdf_require(&collection_type, Collection);

    if (collection)
        remove_item(collection, Index);
}

ULONG WdfCollectionGetCount(WDFCOLLECTION Collection)
{
    WDF_CALL(DISPATCH_LEVEL);
    const struct collection *collection = wdf_require(&collection_type, Collection);

    LOCKED(&framework_lock);
    return collection ? collection->count : 0;
}

static WDFOBJECT item_at(const struct collection *collection, ULONG index)
{
    LOCKED(&framework_lock);
    return collection && index < collection->count ? collection->items[index] : NULL;
}

WDFOBJECT WdfCollectionGetItem(WDFCOLLECTION Collection, ULONG Index)
{
    WDF_CALL(DISPATCH_LEVEL);
    return item_at(wdf_require(&collection_type, Collection), Index);
}

WDFOBJECT WdfCollectionGetFirstItem(WDFCOLLECTION Collection)
{
    WDF_CALL(DISPATCH_LEVEL);
    return item_at(wdf_require(&collection_type, Collection), 0);
}

WDFOBJECT WdfCollectionGetLastItem(WDFCOLLECTION Collection)
{
    WDF_CALL(DISPATCH_LEVEL);
    const struct collection *collection = wdf_require(&collection_type, Collection);

    LOCKED(&framework_lock);
    return collection ? item_at(collection, collection->count - 1) : NULL;
}
