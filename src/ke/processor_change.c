/* Telling a driver of the machine's processors, as if each were being added. */
#include "ke/call.h"
#include "verify/fault.h"
#include "verify/ledger.h"

static const struct ledger_kind registration_kind = {
    .name = "processor change callback",
    .release = "KeDeregisterProcessorChangeCallback",
    .opened = "registered",
    .closed = "deregistered",
};

static NTSTATUS tell(PPROCESSOR_CALLBACK_FUNCTION routine, PVOID context,
                     KE_PROCESSOR_CHANGE_NOTIFY_STATE state, ULONG processor, NTSTATUS cause)
{
    KE_PROCESSOR_CHANGE_NOTIFY_CONTEXT change = {
        state, processor, cause, {.Number = (UCHAR)processor}};
    NTSTATUS answer = STATUS_SUCCESS;

    DRIVER_CALLBACK("processor change callback", routine);
    routine(context, &change, &answer);
    return answer;
}

/* Only the processors that the routine has accepted hear how it ended. */
static bool add_existing(PPROCESSOR_CALLBACK_FUNCTION routine, PVOID context)
{
    NTSTATUS status = STATUS_SUCCESS;
    ULONG accepted = 0;

    while (accepted < machine_settings->processors && NT_SUCCESS(status)) {
        status = tell(routine, context, KeProcessorAddStartNotify, accepted, STATUS_SUCCESS);
        accepted += NT_SUCCESS(status);
    }
    for (ULONG processor = 0; processor < accepted; processor++)
        tell(routine, context,
             NT_SUCCESS(status) ? KeProcessorAddCompleteNotify : KeProcessorAddFailureNotify,
             processor, status);
    return NT_SUCCESS(status);
}

PVOID KeRegisterProcessorChangeCallback(PPROCESSOR_CALLBACK_FUNCTION CallbackFunction,
                                        PVOID CallbackContext, ULONG Flags)
{
    KERNEL_CALL(PASSIVE_LEVEL);
    if (!require_pointer((void *)CallbackFunction, 0, "CallbackFunction") || fault_injected())
        return NULL;

    struct ledger_row *row = ledger_create(&registration_kind, sizeof *row);
    if (!row || !(Flags & KE_PROCESSOR_CHANGE_ADD_EXISTING) ||
        add_existing(CallbackFunction, CallbackContext))
        return row;
    ledger_close(row);
    return NULL;
}

VOID KeDeregisterProcessorChangeCallback(PVOID CallbackHandle)
{
    KERNEL_CALL(PASSIVE_LEVEL);
    struct ledger_row *row = ledger_require(&registration_kind, CallbackHandle);

    if (row)
        ledger_close(row);
}
