/* Making objects: their attributes, their parents, and the root of each driver's tree. */
#include <utlist.h>

#include "io/driver.h"
#include "wdf/object/context.h"

static const WDF_OBJECT_ATTRIBUTES no_attributes = {
    .Size = sizeof no_attributes,
    .ExecutionLevel = WdfExecutionLevelInheritFromParent,
    .SynchronizationScope = WdfSynchronizationScopeInheritFromParent,
};

/* Its address names the driver object's extension, which holds the root. */
static char root_extension;

static struct wdf_object *root_in(const DRIVER_OBJECT *driver)
{
    struct wdf_object **slot = IoGetDriverObjectExtension((PDRIVER_OBJECT)driver, &root_extension);

    return slot ? wdf_find(NULL, *slot) : NULL;
}

/* On Windows each driver has its own globals. A WDM callback here does not say whose it is. */
void *wdf_root_of(const DRIVER_OBJECT *driver)
{
    struct wdf_object *newest = NULL;
    struct io_driver *loaded;

    if (driver)
        return root_in(driver);

    LOCKED(&io_lock);
    DL_FOREACH (loaded_drivers, loaded) {
        struct wdf_object *root = root_in(&loaded->object);

        if (root && (!newest || &loaded->object == ledger_owner))
            newest = root;
    }
    return newest;
}

NTSTATUS wdf_check_attributes(const struct wdf_type *type, const WDF_OBJECT_ATTRIBUTES *attributes)
{
    if (!attributes)
        return STATUS_SUCCESS;
    RETURN_IF_FAILED(WDF_CHECK_SIZED(attributes));

    WDF_EXECUTION_LEVEL level = attributes->ExecutionLevel;
    WDF_SYNCHRONIZATION_SCOPE scope = attributes->SynchronizationScope;
    if (!WDF_OPTIONAL(attributes->ContextTypeInfo))
        return STATUS_WDF_OBJECT_ATTRIBUTES_INVALID;
    if (attributes->ContextSizeOverride && attributes->ContextTypeInfo &&
        attributes->ContextSizeOverride < attributes->ContextTypeInfo->ContextSize)
        return wdf_refuse(STATUS_WDF_OBJECT_ATTRIBUTES_INVALID,
                          "got a ContextSizeOverride below the size of the context's type");
    if (!level || level > WdfExecutionLevelDispatch || !scope ||
        scope > WdfSynchronizationScopeNone)
        return wdf_refuse(STATUS_WDF_OBJECT_ATTRIBUTES_INVALID,
                          "got an unknown execution level or synchronisation scope");
    if (!type->takes_scope &&
        (scope == WdfSynchronizationScopeDevice || scope == WdfSynchronizationScopeQueue))
        return wdf_refuse(STATUS_WDF_SYNCHRONIZATION_SCOPE_INVALID,
                          "got a synchronisation scope, which a %s does not take", type->name);
    if (!type->takes_level && level != WdfExecutionLevelInheritFromParent)
        return wdf_refuse(STATUS_WDF_EXECUTION_LEVEL_INVALID,
                          "got an execution level, which a %s does not take", type->name);
    return STATUS_SUCCESS;
}

/* Replaces the default parent, which is NULL for the driver, with the one that counts. */
static NTSTATUS choose_parent(const struct wdf_type *type, WDFOBJECT named,
                              struct wdf_object **parent)
{
    const struct wdf_object *usual = *parent;

    if (!named && type->needs_parent)
        return wdf_refuse(STATUS_WDF_PARENT_NOT_SPECIFIED, "needs a ParentObject");
    if (named && type->has_fixed_parent)
        return wdf_refuse(STATUS_WDF_PARENT_ASSIGNMENT_NOT_ALLOWED, "takes no ParentObject");
    if (named && !(*parent = wdf_require(NULL, named)))
        return STATUS_INVALID_PARAMETER;
    if (!*parent && !(*parent = wdf_root_of(NULL))) {
        report(RULE_WDF_NO_DRIVER, "%s was called, but WdfDriverCreate has not made a driver",
               current_routine());
        return STATUS_INVALID_DEVICE_STATE;
    }
    if (type->needs_parent && !(*parent)->device)
        return wdf_refuse(STATUS_INVALID_DEVICE_REQUEST, "needs a parent that lies under a device");
    if (type->stays_in_device && usual && (*parent)->device != usual->device)
        return wdf_refuse(STATUS_WDF_OBJECT_ATTRIBUTES_INVALID,
                          "got a parent that does not lie under its device");
    return STATUS_SUCCESS;
}

/* Takes what it inherits from `model`. */
static struct wdf_object *new_object(const struct wdf_type *type,
                                     const WDF_OBJECT_ATTRIBUTES *attributes,
                                     const struct wdf_object *model)
{
    struct wdf_object *object = ledger_new(&wdf_object_kind, type->size);

    if (!object)
        return NULL;
    object->type = type;
    object->driver = model->driver;
    object->device = model->device;
    object->references = 1;
    object->level = attributes->ExecutionLevel == WdfExecutionLevelInheritFromParent
                        ? model->level
                        : attributes->ExecutionLevel;
    object->scope = attributes->SynchronizationScope == WdfSynchronizationScopeInheritFromParent
                        ? model->scope
                        : attributes->SynchronizationScope;
    object->ends_at_passive =
        type->ends_at_passive || attributes->ExecutionLevel == WdfExecutionLevelPassive;
    if (!ledger_open(&object->row, object, 0)) {
        free(object);
        return NULL;
    }
    if (NT_SUCCESS(wdf_contexts_add(object, attributes, NULL)))
        return object;
    ledger_close(&object->row);
    return NULL;
}

static bool adopt(struct wdf_object *parent, struct wdf_object *child)
{
    LOCKED(&framework_lock);
    if (parent->life != WDF_ALIVE)
        return false;
    child->parent = parent;
    DL_APPEND(parent->children, child);
    return true;
}

void wdf_reparent(void *object, void *parent)
{
    struct wdf_object *child = object;

    LOCKED(&framework_lock);
    DL_DELETE(child->parent->children, child);
    DL_APPEND(OBJECT_OF(parent)->children, child);
    child->parent = parent;
    child->device = OBJECT_OF(parent)->device;
}

static NTSTATUS make_child(const struct wdf_type *type, const WDF_OBJECT_ATTRIBUTES *attributes,
                           struct wdf_object *parent, bool is_place, struct wdf_object **made)
{
    RETURN_IF_FAILED(wdf_check_attributes(type, attributes));
    if (!attributes)
        attributes = &no_attributes;
    RETURN_IF_FAILED(choose_parent(type, attributes->ParentObject, &parent));

    struct wdf_object *object =
        is_place && fault_injected() ? NULL : new_object(type, attributes, parent);
    if (!object)
        return STATUS_INSUFFICIENT_RESOURCES;
    return wdf_finish_creation(
        object, adopt(parent, object) ? STATUS_SUCCESS : STATUS_DELETE_PENDING, made);
}

NTSTATUS wdf_create(const struct wdf_type *type, const WDF_OBJECT_ATTRIBUTES *attributes,
                    void *parent, void *made)
{
    return make_child(type, attributes, parent, true, made);
}

NTSTATUS wdf_make(const struct wdf_type *type, const WDF_OBJECT_ATTRIBUTES *attributes,
                  void *parent, void *made)
{
    return make_child(type, attributes, parent, false, made);
}

NTSTATUS wdf_create_root(const struct wdf_type *type, const WDF_OBJECT_ATTRIBUTES *attributes,
                         PDRIVER_OBJECT driver, void *made)
{
    const struct wdf_object defaults = {
        .driver = driver, .level = WdfExecutionLevelDispatch, .scope = WdfSynchronizationScopeNone};
    struct wdf_object **slot = IoGetDriverObjectExtension(driver, &root_extension);

    RETURN_IF_FAILED(wdf_check_attributes(type, attributes));
    if (attributes && attributes->ParentObject)
        return wdf_refuse(STATUS_WDF_PARENT_ASSIGNMENT_NOT_ALLOWED, "takes no ParentObject");
    if (fault_injected())
        return STATUS_INSUFFICIENT_RESOURCES;
    if (!slot)
        RETURN_IF_FAILED(
            IoAllocateDriverObjectExtension(driver, &root_extension, sizeof *slot, (PVOID *)&slot));
    *(void **)made = *slot = new_object(type, attributes ? attributes : &no_attributes, &defaults);
    return *slot ? STATUS_SUCCESS : STATUS_INSUFFICIENT_RESOURCES;
}

NTSTATUS wdf_finish_creation(void *object, NTSTATUS status, void *handle)
{
    if (!NT_SUCCESS(status)) {
        wdf_contexts_drop_callbacks(object);
        wdf_delete(object);
    } else if (handle) {
        *(void **)handle = object;
    }
    return status;
}

NTSTATUS WdfObjectCreate(PWDF_OBJECT_ATTRIBUTES Attributes, WDFOBJECT *Object)
{
    WDF_CALL(DISPATCH_LEVEL);
    static const struct wdf_type type = {"WDFOBJECT", sizeof(struct wdf_object),
                                         .takes_level = true};

    return WDF_RESULT(Object) ? wdf_create(&type, Attributes, NULL, Object)
                              : STATUS_INVALID_PARAMETER;
}
