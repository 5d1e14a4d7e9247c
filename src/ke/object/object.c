#include "ke/object/object.h"

#include <stdio.h>
#include <utlist.h>

#include "ke/call.h"

struct reference {
    struct ledger_row row;
    const char *type_name;
    struct reference *next;
};

static pthread_mutex_t count_lock = PTHREAD_MUTEX_INITIALIZER;

static void describe_object(const struct ledger_row *row, char *text, size_t size)
{
    snprintf(text, size, "%s", ((const struct ke_object *)row)->type->name);
}

static void discard_object(struct ledger_row *row)
{
    struct ke_object *object = (struct ke_object *)row;

    if (object->type->discard)
        object->type->discard(object);
}

static void describe_reference(const struct ledger_row *row, char *text, size_t size)
{
    snprintf(text, size, "%s reference", ((const struct reference *)row)->type_name);
}

static const struct ledger_kind object_kind = {
    .name = "object",
    .opened = "created",
    .closed = "deleted",
    .describe = describe_object,
    .discard = discard_object,
};

static const struct ledger_kind reference_kind = {
    .name = "reference",
    .release = "ObDereferenceObject",
    .describe = describe_reference,
};

void *object_create(const struct _OBJECT_TYPE *type, size_t size)
{
    struct ke_object *object = ledger_new(&object_kind, size);

    if (object)
        object->type = type;
    return object;
}

bool object_open(struct ke_object *object, void *body)
{
    object->references = 1;
    return ledger_open(&object->row, body, 0);
}

void *object_of(const void *body, const struct _OBJECT_TYPE *type)
{
    struct ke_object *object = ledger_require(&object_kind, body);

    if (!object || !type || object->type == type)
        return object;
    report_about(RULE_BAD_POINTER, &object->row, "%s needs a %s, but got a %s", current_routine(),
                 type->name, object->type->name);
    return NULL;
}

void object_retain(struct ke_object *object)
{
    LOCKED(&count_lock);
    object->references++;
}

bool object_retain_if_live(struct ke_object *object)
{
    LOCKED(&count_lock);
    return object->references && ++object->references;
}

static size_t drop_count(struct ke_object *object)
{
    LOCKED(&count_lock);
    return --object->references;
}

static size_t release(struct ke_object *object)
{
    size_t left = drop_count(object);

    if (left)
        return left;
    if (object->type->destroy)
        object->type->destroy(object);
    ledger_close(&object->row);
    return 0;
}

void object_release(struct ke_object *object)
{
    release(object);
}

/* Taking a reference cannot fail, so one that the host has no row for is only counted. */
static size_t give(struct ke_object *object)
{
    struct reference *reference = ledger_new(&reference_kind, sizeof *reference);

    if (reference)
        reference->type_name = object->type->name;
    if (reference && !ledger_open(&reference->row, reference, 0)) {
        free(reference);
        reference = NULL;
    }

    LOCKED(&count_lock);
    if (reference)
        LL_PREPEND(object->newest_reference, reference);
    object->driver_references++;
    return ++object->references;
}

void *object_give(struct ke_object *object)
{
    give(object);
    return object_body(object);
}

static bool take_back(struct ke_object *object, struct reference **reference)
{
    LOCKED(&count_lock);
    if (!object->driver_references)
        return false;
    object->driver_references--;
    *reference = object->newest_reference;
    if (*reference)
        object->newest_reference = (*reference)->next;
    return true;
}

LONG_PTR ObReferenceObject(PVOID Object)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    struct ke_object *object = object_of(Object, NULL);

    return object ? (LONG_PTR)give(object) : 0;
}

NTSTATUS ObReferenceObjectByPointer(PVOID Object, ACCESS_MASK DesiredAccess,
                                    POBJECT_TYPE ObjectType, KPROCESSOR_MODE AccessMode)
{
    UNREFERENCED_PARAMETER(DesiredAccess);
    KERNEL_CALL(DISPATCH_LEVEL);
    struct ke_object *object = object_of(Object, NULL);

    if (!object || (object->type != ObjectType && AccessMode != KernelMode))
        return STATUS_OBJECT_TYPE_MISMATCH;
    give(object);
    return STATUS_SUCCESS;
}

LONG_PTR ObDereferenceObject(PVOID Object)
{
    struct reference *reference;

    KERNEL_CALL(DISPATCH_LEVEL);
    struct ke_object *object = object_of(Object, NULL);
    if (!object)
        return 0;
    if (!take_back(object, &reference)) {
        report_about(RULE_REFERENCE_NOT_HELD, &object->row,
                     "%s got a %s to which the driver holds no reference", current_routine(),
                     object->type->name);
        return 0;
    }
    if (reference)
        ledger_close(&reference->row);
    return (LONG_PTR)release(object);
}
