/* Handles. No value is used twice, so a closed handle never comes to mean another object. */
#include <stdio.h>

#include "ke/call.h"
#include "ke/object/object.h"
#include "ke/object/process.h"

#define FIRST_KERNEL_HANDLE 0xFFFFFFFF80000004UL
#define FIRST_USER_HANDLE   0x104UL

struct handle {
    struct ledger_row row;
    struct ke_object *object;
    const char *type_name; /* outlives the object */
    ACCESS_MASK access;
};

/* Keeps a handle open between finding it and using its object. */
static pthread_mutex_t handle_lock = PTHREAD_MUTEX_INITIALIZER;
static ULONG_PTR next_kernel_value = FIRST_KERNEL_HANDLE;
static ULONG_PTR next_user_value = FIRST_USER_HANDLE;

static void describe(const struct ledger_row *row, char *text, size_t size)
{
    snprintf(text, size, "%s handle", ((const struct handle *)row)->type_name);
}

static const struct ledger_kind handle_kind = {
    .name = "handle",
    .release = "ZwClose",
    .opened = "opened",
    .closed = "closed",
    .null_rule = RULE_INVALID_HANDLE,
    .unknown_rule = RULE_INVALID_HANDLE,
    .stale_rule = RULE_INVALID_HANDLE,
    .describe = describe,
};

static bool is_user_handle(HANDLE handle)
{
    return (LONG_PTR)handle > 0;
}

static HANDLE open_next(ULONG_PTR *next_value, struct ke_object *object, ACCESS_MASK access)
{
    struct handle *handle = ledger_new(&handle_kind, sizeof *handle);

    if (!handle)
        return NULL;
    handle->object = object;
    handle->type_name = object->type->name;
    handle->access = access;

    LOCKED(&handle_lock);
    HANDLE value = (HANDLE)*next_value;
    if (!ledger_open(&handle->row, value, 0)) {
        free(handle);
        return NULL;
    }
    handle->row.leak_reported = is_user_handle(value); /* it ends with its process */
    *next_value += 4;
    object_retain(object);
    return value;
}

HANDLE handle_open(struct ke_object *object, ACCESS_MASK access)
{
    return open_next(&next_kernel_value, object, access);
}

HANDLE handle_open_user(struct ke_object *object, ACCESS_MASK access)
{
    return open_next(&next_user_value, object, access);
}

static bool is_pseudo_handle(HANDLE handle)
{
    return handle == ZwCurrentProcess() || handle == ZwCurrentThread();
}

static struct ke_object *object_behind(HANDLE value, ACCESS_MASK *access)
{
    *access = THREAD_ALL_ACCESS;
    if (is_pseudo_handle(value))
        return value == ZwCurrentThread() ? &this_thread()->object : &this_process()->object;

    const struct handle *handle = ledger_require(&handle_kind, value);
    if (!handle)
        return NULL;
    *access = handle->access;
    return handle->object;
}

NTSTATUS handle_retain(HANDLE handle, const struct _OBJECT_TYPE *type, struct ke_object **object,
                       ACCESS_MASK *access)
{
    ACCESS_MASK granted;

    LOCKED(&handle_lock);
    struct ke_object *found = object_behind(handle, &granted);
    if (!found)
        return STATUS_INVALID_HANDLE;
    if (type && found->type != type)
        return STATUS_OBJECT_TYPE_MISMATCH;
    object_retain(found);
    *object = found;
    if (access)
        *access = granted;
    return STATUS_SUCCESS;
}

/* An application can pass any value, so a bad one is not the driver's fault. */
static bool mode_may_use(KPROCESSOR_MODE mode, HANDLE handle)
{
    bool is_applications = is_user_handle(handle) && ledger_find(&handle_kind, handle);

    if (mode == KernelMode && is_applications)
        report(RULE_USER_HANDLE_TRUSTED, "%s got an application's handle with KernelMode",
               current_routine());
    return mode == KernelMode || is_applications || is_pseudo_handle(handle);
}

NTSTATUS ObReferenceObjectByHandle(HANDLE Handle, ACCESS_MASK DesiredAccess,
                                   POBJECT_TYPE ObjectType, KPROCESSOR_MODE AccessMode,
                                   PVOID *Object, POBJECT_HANDLE_INFORMATION HandleInformation)
{
    struct ke_object *object;
    ACCESS_MASK granted;

    UNREFERENCED_PARAMETER(DesiredAccess); /* the kernel, and an application's handles, have all */
    KERNEL_CALL(PASSIVE_LEVEL);
    if (!REQUIRE_POINTER(Object))
        return STATUS_INVALID_PARAMETER;
    *Object = NULL;
    if (!mode_may_use(AccessMode, Handle))
        return STATUS_INVALID_HANDLE;

    NTSTATUS status = handle_retain(Handle, ObjectType, &object, &granted);
    if (!NT_SUCCESS(status))
        return status;
    *Object = object_give(object);
    object_release(object);
    if (HandleInformation && REQUIRE_POINTER(HandleInformation))
        *HandleInformation = (OBJECT_HANDLE_INFORMATION){0, granted};
    return STATUS_SUCCESS;
}

static struct ke_object *close_handle(HANDLE value)
{
    LOCKED(&handle_lock);
    struct handle *handle = ledger_require(&handle_kind, value);
    struct ke_object *object = handle ? handle->object : NULL;

    if (handle)
        ledger_close(&handle->row);
    return object;
}

NTSTATUS ZwClose(HANDLE Handle)
{
    KERNEL_CALL(PASSIVE_LEVEL);
    if (is_pseudo_handle(Handle))
        return STATUS_SUCCESS;

    struct ke_object *object = close_handle(Handle);
    if (!object)
        return STATUS_INVALID_HANDLE;
    object_release(object);
    return STATUS_SUCCESS;
}

NTSTATUS ObCloseHandle(HANDLE Handle, KPROCESSOR_MODE PreviousMode)
{
    KERNEL_CALL(PASSIVE_LEVEL);
    return mode_may_use(PreviousMode, Handle) ? ZwClose(Handle) : STATUS_INVALID_HANDLE;
}

struct handle_visit {
    handle_visitor *visit;
    void *context;
};

static void visit_row(struct ledger_row *row, void *context)
{
    const struct handle_visit *visit = context;
    const struct handle *handle = (const struct handle *)row;

    if (row->key.kind == &handle_kind)
        visit->visit((HANDLE)row->key.address, handle->object, handle->access, visit->context);
}

void handles_each(handle_visitor *visit, void *context)
{
    LOCKED(&handle_lock);
    ledger_each(visit_row, &(struct handle_visit){visit, context});
}
