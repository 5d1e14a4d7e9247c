/* References, and the end of an object when its last one goes. */
#include "wdf/object/context.h"

void wdf_retain(void *object)
{
    LOCKED(&framework_lock);
    OBJECT_OF(object)->references++;
}

static void destroy(struct wdf_object *object)
{
    wdf_contexts_call_destroy(object);
    if (object->type->destroy)
        object->type->destroy(object);
    wdf_contexts_free(object);
    ledger_close(&object->row);
}

/* The count stays at one through the destroy callbacks, which may use the handle. */
static bool drop(struct wdf_object *object)
{
    LOCKED(&framework_lock);
    if (object->references == 1)
        return true;
    object->references--;
    return false;
}

void wdf_release(void *object)
{
    if (drop(object))
        destroy(object);
}

void wdf_give_reference(void *object)
{
    LOCKED(&framework_lock);
    wdf_retain(object);
    OBJECT_OF(object)->driver_references++;
    OBJECT_OF(object)->referenced_at = stack_here();
}

VOID WdfObjectReferenceActual(WDFOBJECT Handle, PVOID Tag, LONG Line, PCSTR File)
{
    LIBRARY_CALL_NAMED("WdfObjectReference");
    require_machine();
    (void)Tag, (void)Line, (void)File;
    if (wdf_require(NULL, Handle))
        wdf_give_reference(Handle);
}

static bool take_back_reference(struct wdf_object *object)
{
    LOCKED(&framework_lock);
    if (!object->driver_references) {
        report_about(RULE_WDF_REFERENCE, &object->row,
                     "%s got a %s to which the driver has no reference", current_routine(),
                     object->type->name);
        return false;
    }
    object->driver_references--;
    return true;
}

VOID WdfObjectDereferenceActual(WDFOBJECT Handle, PVOID Tag, LONG Line, PCSTR File)
{
    LIBRARY_CALL_NAMED("WdfObjectDereference");
    require_machine();
    (void)Tag, (void)Line, (void)File;
    if (wdf_require(NULL, Handle) && take_back_reference(Handle))
        wdf_release(Handle);
}

struct leak_search {
    const DRIVER_OBJECT *driver;
    struct wdf_object *found;
};

static void find_referenced(struct ledger_row *row, void *context)
{
    struct leak_search *search = context;

    if (row->key.kind == &wdf_object_kind && OBJECT_OF(row)->driver == search->driver &&
        OBJECT_OF(row)->driver_references)
        search->found = OBJECT_OF(row);
}

static struct wdf_object *next_referenced(const DRIVER_OBJECT *driver)
{
    struct leak_search search = {driver, NULL};

    ledger_each(find_referenced, &search);
    return search.found;
}

void wdf_report_references(const DRIVER_OBJECT *driver)
{
    for (struct wdf_object *object; (object = next_referenced(driver));) {
        struct finding finding;

        finding_begin(&finding, RULE_WDF_REFERENCE_LEAK,
                      "a reference to this %s is leaked: no WdfObjectDereference",
                      object->type->name);
        finding.stack = object->referenced_at;
        finding.is_leak = true;
        ledger_add_notes(&finding, &object->row);
        finding_submit(&finding);
        wdf_contexts_drop_callbacks(object);
        object->references -= object->driver_references - 1;
        object->driver_references = 0;
        wdf_release(object);
    }
}
