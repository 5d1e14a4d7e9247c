#include "io/callback.h"

#include <utlist.h>

#include "io/io.h"
#include "io/text.h"
#include "verify/fault.h"

#define POWER_STATE_NAME "\\Callback\\PowerState"

struct _CALLBACK_OBJECT {
    struct ke_object object;
    bool allows_many;
    uint64_t last_serial;
    struct registration *registrations;
    PCALLBACK_OBJECT prev, next;
    char name[];
};

struct registration {
    struct ledger_row row;
    PCALLBACK_OBJECT callback; /* a reference */
    uint64_t serial;
    PCALLBACK_FUNCTION routine;
    PVOID context;
    EX_RUNDOWN_REF calls;
    struct registration *prev, *next;
};

static const struct ledger_kind registration_kind = {
    .name = "callback registration",
    .release = "ExUnregisterCallback",
    .opened = "registered",
    .closed = "unregistered",
};

static PCALLBACK_OBJECT callbacks;

static void forget_name(struct ke_object *object)
{
    LOCKED(&io_lock);
    DL_DELETE(callbacks, (PCALLBACK_OBJECT)object);
}

static const struct _OBJECT_TYPE callback_type = {"callback object", forget_name, forget_name};

static bool is_the_systems(const char *name)
{
    return strcasecmp(name, POWER_STATE_NAME) == 0 ||
           strcasecmp(name, "\\Callback\\SetSystemTime") == 0 ||
           strcasecmp(name, "\\Callback\\ProcessorAdd") == 0;
}

/* These two give a reference. */
static PCALLBACK_OBJECT find(const char *name)
{
    PCALLBACK_OBJECT callback;

    LOCKED(&io_lock);
    DL_FOREACH (callbacks, callback) {
        if (strcasecmp(callback->name, name) == 0 && object_retain_if_live(&callback->object))
            break;
    }
    return callback;
}

static PCALLBACK_OBJECT create(const char *name, bool allows_many, bool is_permanent)
{
    PCALLBACK_OBJECT callback = object_create(&callback_type, sizeof *callback + strlen(name) + 1);

    if (!callback || !object_open(&callback->object, callback)) {
        free(callback);
        return NULL;
    }
    memcpy(callback->name, name, strlen(name) + 1);
    callback->allows_many = allows_many;
    if (is_permanent)
        object_retain(&callback->object);
    DL_APPEND(callbacks, callback);
    return callback;
}

NTSTATUS ExCreateCallback(PCALLBACK_OBJECT *CallbackObject, POBJECT_ATTRIBUTES ObjectAttributes,
                          BOOLEAN Create, BOOLEAN AllowMultipleCallbacks)
{
    KERNEL_CALL(APC_LEVEL);
    if (!REQUIRE_POINTER(CallbackObject) || !REQUIRE_POINTER(ObjectAttributes))
        return STATUS_INVALID_PARAMETER;

    SCOPED_TEXT name = text_from_optional(ObjectAttributes->ObjectName);
    if (!name || fault_injected())
        return STATUS_INSUFFICIENT_RESOURCES;

    LOCKED(&io_lock);
    PCALLBACK_OBJECT callback = *name ? find(name) : NULL;
    if (!callback && !Create && !is_the_systems(name))
        return STATUS_OBJECT_NAME_NOT_FOUND;
    if (!callback)
        callback = create(name, AllowMultipleCallbacks || is_the_systems(name),
                          ObjectAttributes->Attributes & OBJ_PERMANENT);
    if (!callback)
        return STATUS_INSUFFICIENT_RESOURCES;
    *CallbackObject = object_give(&callback->object);
    object_release(&callback->object);
    return STATUS_SUCCESS;
}

PVOID ExRegisterCallback(PCALLBACK_OBJECT CallbackObject, PCALLBACK_FUNCTION CallbackFunction,
                         PVOID CallbackContext)
{
    KERNEL_CALL(APC_LEVEL);
    LOCKED(&io_lock);
    if (!object_of(CallbackObject, &callback_type) ||
        !require_pointer((void *)CallbackFunction, 0, "CallbackFunction") ||
        (CallbackObject->registrations && !CallbackObject->allows_many) || fault_injected())
        return NULL;

    struct registration *registration = ledger_create(&registration_kind, sizeof *registration);
    if (!registration)
        return NULL;
    object_retain(&CallbackObject->object);
    registration->callback = CallbackObject;
    registration->serial = ++CallbackObject->last_serial;
    registration->routine = CallbackFunction;
    registration->context = CallbackContext;
    ExInitializeRundownProtection(&registration->calls);
    DL_APPEND(CallbackObject->registrations, registration);
    return registration;
}

VOID ExUnregisterCallback(PVOID CallbackRegistration)
{
    KERNEL_CALL(APC_LEVEL);
    struct registration *registration = ledger_require(&registration_kind, CallbackRegistration);

    if (!registration)
        return;
    ExWaitForRundownProtectionRelease(&registration->calls);

    LOCKED(&io_lock);
    DL_DELETE(registration->callback->registrations, registration);
    object_release(&registration->callback->object);
    ledger_close(&registration->row);
}

static struct registration *begin_call_after(PCALLBACK_OBJECT callback, uint64_t serial)
{
    struct registration *registration;

    LOCKED(&io_lock);
    DL_FOREACH (callback->registrations, registration) {
        if (registration->serial > serial && ExAcquireRundownProtection(&registration->calls))
            break;
    }
    return registration;
}

static void notify(PCALLBACK_OBJECT callback, PVOID first, PVOID second)
{
    uint64_t serial = 0;

    for (struct registration *registration; (registration = begin_call_after(callback, serial));
         ExReleaseRundownProtection(&registration->calls)) {
        DRIVER_ROUTINE(registration->row.owner, "callback routine", registration->routine);
        serial = registration->serial;
        registration->routine(registration->context, first, second);
    }
}

VOID ExNotifyCallback(PVOID CallbackObject, PVOID Argument1, PVOID Argument2)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    if (object_of(CallbackObject, &callback_type))
        notify(CallbackObject, Argument1, Argument2);
}

void callbacks_tell_power(bool is_working)
{
    AS_SYSTEM();
    PCALLBACK_OBJECT callback = find(POWER_STATE_NAME);

    if (!callback)
        return;
    notify(callback, (PVOID)PO_CB_SYSTEM_STATE_LOCK, (PVOID)(ULONG_PTR)is_working);
    object_release(&callback->object);
}
