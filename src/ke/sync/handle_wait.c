/* Waiting by handle, and giving up the processor. */
#include <wdk/undocumented.h>

#include "ke/call.h"
#include "ke/object/object.h"

NTSTATUS ZwWaitForSingleObject(HANDLE Handle, BOOLEAN Alertable, PLARGE_INTEGER Timeout)
{
    KERNEL_CALL(PASSIVE_LEVEL);
    struct ke_object *object;
    NTSTATUS status = handle_retain(Handle, NULL, &object, NULL);

    if (!NT_SUCCESS(status))
        return status;

    /* A file's operations have all ended by the time that they return. */
    if (object->type == *ExEventObjectType || object->type == *PsThreadType ||
        object->type == *PsProcessType)
        status =
            KeWaitForSingleObject(object_body(object), Executive, KernelMode, Alertable, Timeout);
    object_release(object);
    return status;
}

NTSTATUS ZwYieldExecution(void)
{
    KERNEL_CALL(APC_LEVEL);
    return KeDelayExecutionThread(KernelMode, FALSE, &(LARGE_INTEGER){0});
}
