/* Handles. No value is used twice, so a closed handle never comes to mean another object. */
#include <stdio.h>
#include <wdk/undocumented.h>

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
    HANDLE process_id;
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
    handle->process_id = next_value == &next_user_value ? this_process()->id
                                                        : PsGetProcessId(PsInitialSystemProcess);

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

NTSTATUS handle_close(HANDLE handle)
{
    if (is_pseudo_handle(handle))
        return STATUS_SUCCESS;

    struct ke_object *object = close_handle(handle);
    if (!object)
        return STATUS_INVALID_HANDLE;
    if (object->type->close)
        object->type->close(object);
    object_release(object);
    return STATUS_SUCCESS;
}

NTSTATUS ZwClose(HANDLE Handle)
{
    KERNEL_CALL(PASSIVE_LEVEL);
    return handle_close(Handle);
}

NTSTATUS ObCloseHandle(HANDLE Handle, KPROCESSOR_MODE PreviousMode)
{
    KERNEL_CALL(PASSIVE_LEVEL);
    return PreviousMode == KernelMode || mode_may_use(PreviousMode, Handle) ? handle_close(Handle)
                                                                            : STATUS_INVALID_HANDLE;
}

struct handle_listing {
    struct pinion_system_handles *table;
    size_t room, size; /* in bytes */
};

static void list_handle(struct ledger_row *row, void *context)
{
    const struct handle *handle = (const struct handle *)row;
    struct handle_listing *listing = context;

    if (row->key.kind != &handle_kind)
        return;
    listing->size += sizeof *listing->table->handles;
    if (listing->size <= listing->room)
        listing->table->handles[listing->table->count++] =
            (struct pinion_system_handle){object_body(handle->object), handle->process_id,
                                          (HANDLE)row->key.address, handle->access};
}

NTSTATUS ZwQuerySystemInformation(ULONG SystemInformationClass, PVOID SystemInformation,
                                  ULONG SystemInformationLength, PULONG ReturnLength)
{
    KERNEL_CALL(PASSIVE_LEVEL);
    struct handle_listing listing = {SystemInformation, SystemInformationLength,
                                     sizeof *listing.table};

    if (SystemInformationClass != PINION_SYSTEM_HANDLES) {
        report_limit("%s got class %u, but Pinion lists only handles", current_routine(),
                     SystemInformationClass);
        return STATUS_INVALID_INFO_CLASS;
    }
    if (listing.room && !require_pointer(listing.table, listing.room, "SystemInformation"))
        return STATUS_INVALID_PARAMETER;
    if (listing.size <= listing.room)
        *listing.table = (struct pinion_system_handles){0};

    LOCKED(&handle_lock);
    ledger_each(list_handle, &listing);
    if (ReturnLength && REQUIRE_POINTER(ReturnLength))
        *ReturnLength = (ULONG)listing.size;
    return listing.size <= listing.room ? STATUS_SUCCESS : STATUS_INFO_LENGTH_MISMATCH;
}
