/* The System process, the application's, and those who hear when the latter changes. */
#include "ke/object/process.h"

#include <pinion/process.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#include "ke/call.h"
#include "ke/dispatcher.h"
#include "verify/fault.h"

enum {
    ID_STEP = 4,
    MAX_LISTENERS = 64
};

struct listener {
    struct ledger_row row; /* its key is the routine */
    bool extended;
};

static const struct ledger_kind listener_kind = {
    .name = "process-notify routine",
    .release = "second call with Remove set",
    .leak_rule = RULE_PENDING_AT_UNLOAD,
};

static struct _OBJECT_TYPE process_type = {.name = "process"};
static POBJECT_TYPE process_type_pointer = &process_type;
POBJECT_TYPE *PsProcessType = &process_type_pointer;
PEPROCESS PsInitialSystemProcess;

/* Each process keeps its first reference until shutdown, since any thread may be looking at it. */
static struct ke_process *system_process;
static struct ke_process *_Atomic application;
static struct ke_process *_Atomic newest;
static atomic_ulong last_id;

/* A kernel mutex, because it is held while the driver's routines run. */
static KMUTEX listener_lock;
static struct listener *listeners[MAX_LISTENERS];

static void (*end_hook)(const struct ke_process *process);

void process_set_end_hook(void (*hook)(const struct ke_process *process))
{
    end_hook = hook;
}

HANDLE next_client_id(void)
{
    return (HANDLE)(atomic_fetch_add(&last_id, ID_STEP) + ID_STEP);
}

static struct ke_process *process_new(void)
{
    struct ke_process *process = object_create(&process_type, sizeof *process);

    if (!process || !object_open(&process->object, &process->header)) {
        free(process);
        return NULL;
    }
    process->header.Type = DISPATCHER_PROCESS;
    process->id = next_client_id();
    process->older = newest;
    newest = process;
    return process;
}

bool processes_start(void)
{
    last_id = 0;
    newest = NULL;
    system_process = process_new();
    application = process_new();
    if (!system_process || !application)
        return false;
    PsInitialSystemProcess = object_body(&system_process->object);
    KeInitializeMutex(&listener_lock, 0);
    memset(listeners, 0, sizeof listeners);
    return true;
}

struct ke_process *this_process(void)
{
    if (current_thread.attached)
        return current_thread.attached;
    return current_thread.in_system_process ? system_process : application;
}

struct ke_process *process_of_thread(const struct ke_thread_object *thread)
{
    return thread->is_system ? system_process : application;
}

PEPROCESS PsGetCurrentProcess(void)
{
    KERNEL_CALL(HIGH_LEVEL);
    return object_body(&this_process()->object);
}

PEPROCESS IoGetCurrentProcess(void)
{
    KERNEL_CALL(HIGH_LEVEL);
    return PsGetCurrentProcess();
}

HANDLE PsGetCurrentProcessId(void)
{
    KERNEL_CALL(HIGH_LEVEL);
    return this_process()->id;
}

HANDLE PsGetProcessId(PEPROCESS Process)
{
    KERNEL_CALL(HIGH_LEVEL);
    const struct ke_process *process = object_of(Process, &process_type);

    return process ? process->id : NULL;
}

NTSTATUS PsLookupProcessByProcessId(HANDLE ProcessId, PEPROCESS *Process)
{
    KERNEL_CALL(APC_LEVEL);
    struct ke_process *process = newest;

    if (!require_pointer(Process, sizeof(PEPROCESS), "Process"))
        return STATUS_INVALID_PARAMETER;
    while (process && process->id != ProcessId)
        process = process->older;
    if (!process || dispatcher_poll(&process->header))
        return STATUS_INVALID_CID;
    *Process = object_give(&process->object);
    return STATUS_SUCCESS;
}

/* The slot of the listener with this routine, or a free one for NULL. NULL if there is none. */
static struct listener **slot_of(const void *routine)
{
    for (size_t i = 0; i < MAX_LISTENERS; i++) {
        if ((listeners[i] ? listeners[i]->row.key.address : NULL) == routine)
            return &listeners[i];
    }
    return NULL;
}

static NTSTATUS add_listener(const void *routine, bool extended)
{
    struct listener **slot = slot_of(NULL);

    if (slot_of(routine) || !slot || fault_injected())
        return STATUS_INVALID_PARAMETER;

    struct listener *listener = ledger_new(&listener_kind, sizeof *listener);
    if (!listener || !ledger_open(&listener->row, routine, 0)) {
        free(listener);
        return STATUS_INVALID_PARAMETER;
    }
    listener->extended = extended;
    *slot = listener;
    return STATUS_SUCCESS;
}

static NTSTATUS remove_listener(const void *routine, bool extended)
{
    struct listener **slot = slot_of(routine);

    if (!slot || !*slot || (*slot)->extended != extended)
        return STATUS_PROCEDURE_NOT_FOUND;
    ledger_close(&(*slot)->row);
    *slot = NULL;
    return STATUS_SUCCESS;
}

static bool lock_listeners(void)
{
    return current_thread.irql < DISPATCH_LEVEL &&
           KeWaitForSingleObject(&listener_lock, Executive, KernelMode, FALSE, NULL) ==
               STATUS_SUCCESS;
}

static NTSTATUS set_listener(const void *routine, bool extended, bool remove)
{
    if (!require_pointer(routine, 0, "NotifyRoutine") || !lock_listeners())
        return STATUS_INVALID_PARAMETER;

    NTSTATUS status = (remove ? remove_listener : add_listener)(routine, extended);
    KeReleaseMutex(&listener_lock, FALSE);
    return status;
}

NTSTATUS PsSetCreateProcessNotifyRoutine(PCREATE_PROCESS_NOTIFY_ROUTINE NotifyRoutine,
                                         BOOLEAN Remove)
{
    KERNEL_CALL(PASSIVE_LEVEL);
    return set_listener((const void *)NotifyRoutine, false, Remove);
}

NTSTATUS PsSetCreateProcessNotifyRoutineEx(PCREATE_PROCESS_NOTIFY_ROUTINE_EX NotifyRoutine,
                                           BOOLEAN Remove)
{
    KERNEL_CALL(PASSIVE_LEVEL);
    return set_listener((const void *)NotifyRoutine, true, Remove);
}

/* `creation` is NULL for a process that ends. */
static void notify(struct ke_process *process, PPS_CREATE_NOTIFY_INFO creation)
{
    for (size_t i = 0; i < MAX_LISTENERS; i++) {
        if (!listeners[i])
            continue;

        const void *routine = listeners[i]->row.key.address;
        DRIVER_CALLBACK("process-notify routine", routine);
        if (listeners[i]->extended)
            ((PCREATE_PROCESS_NOTIFY_ROUTINE_EX)routine)(object_body(&process->object), process->id,
                                                         creation);
        else
            ((PCREATE_PROCESS_NOTIFY_ROUTINE)routine)(system_process->id, process->id, !!creation);
    }
}

static void end_process(struct ke_process *process)
{
    notify(process, NULL);
    if (end_hook)
        end_hook(process);
    dispatcher_set(&process->header, 1);
}

static NTSTATUS start_application(void)
{
    static const UNICODE_STRING image = RTL_CONSTANT_STRING(u"\\??\\C:\\application.exe");
    struct ke_process *process = process_new();
    PS_CREATE_NOTIFY_INFO creation = {
        .Size = sizeof creation,
        .FileOpenNameAvailable = TRUE,
        .ParentProcessId = system_process->id,
        .CreatingThreadId = {system_process->id, this_thread()->id},
        .ImageFileName = &image,
    };

    if (!process)
        return STATUS_INSUFFICIENT_RESOURCES;
    notify(process, &creation);
    if (NT_SUCCESS(creation.CreationStatus))
        application = process;
    else
        end_process(process);
    return creation.CreationStatus;
}

NTSTATUS pinion_restart_process(void)
{
    KERNEL_CALL(PASSIVE_LEVEL);
    if (!lock_listeners())
        return STATUS_INVALID_DEVICE_STATE;
    if (application != system_process)
        end_process(application);
    application = system_process;

    NTSTATUS status = start_application();
    KeReleaseMutex(&listener_lock, FALSE);
    return status;
}
