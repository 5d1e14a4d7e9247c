/* Stopping the system, and the routines that drivers have called then. */
#include <stdio.h>
#include <unistd.h>

#include "ke/call.h"
#include "verify/ledger.h"

/* Each registration is a row under the address of its record. */
static const struct ledger_kind plain_kind = {
    .name = "bug check callback",
    .release = "KeDeregisterBugCheckCallback",
    .opened = "registered",
    .closed = "deregistered",
};

static const struct ledger_kind reason_kind = {
    .name = "bug check callback",
    .release = "KeDeregisterBugCheckReasonCallback",
    .opened = "registered",
    .closed = "deregistered",
};

static bool add(const struct ledger_kind *kind, const void *record, UCHAR *state,
                const void *CallbackRoutine)
{
    if (!require_pointer(CallbackRoutine, 0, "CallbackRoutine") || ledger_find(kind, record))
        return false;
    if (*state != BufferEmpty) {
        report(RULE_BAD_ARGUMENT,
               "%s got a record that KeInitializeCallbackRecord has not prepared",
               current_routine());
        return false;
    }

    struct ledger_row *row = ledger_new(kind, sizeof *row);
    if (!row || !ledger_open(row, record, 0)) {
        free(row);
        return false;
    }
    *state = BufferInserted;
    return true;
}

static bool withdraw(const struct ledger_kind *kind, const void *record, UCHAR *state)
{
    struct ledger_row *row = ledger_find(kind, record);

    if (row) {
        *state = BufferEmpty;
        ledger_close(row);
    }
    return row;
}

BOOLEAN KeRegisterBugCheckCallback(PKBUGCHECK_CALLBACK_RECORD CallbackRecord,
                                   PKBUGCHECK_CALLBACK_ROUTINE CallbackRoutine, PVOID Buffer,
                                   ULONG Length, PUCHAR Component)
{
    KERNEL_CALL(HIGH_LEVEL);
    if (!REQUIRE_POINTER(CallbackRecord) ||
        !add(&plain_kind, CallbackRecord, &CallbackRecord->State, (void *)CallbackRoutine))
        return FALSE;
    *CallbackRecord = (KBUGCHECK_CALLBACK_RECORD){{0},    CallbackRoutine, Buffer,
                                                  Length, Component,       .State = BufferInserted};
    return TRUE;
}

BOOLEAN KeDeregisterBugCheckCallback(PKBUGCHECK_CALLBACK_RECORD CallbackRecord)
{
    KERNEL_CALL(HIGH_LEVEL);
    return REQUIRE_POINTER(CallbackRecord) &&
           withdraw(&plain_kind, CallbackRecord, &CallbackRecord->State);
}

BOOLEAN KeRegisterBugCheckReasonCallback(PKBUGCHECK_REASON_CALLBACK_RECORD CallbackRecord,
                                         PKBUGCHECK_REASON_CALLBACK_ROUTINE CallbackRoutine,
                                         KBUGCHECK_CALLBACK_REASON Reason, PUCHAR Component)
{
    KERNEL_CALL(HIGH_LEVEL);
    if (!REQUIRE_POINTER(CallbackRecord) ||
        !add(&reason_kind, CallbackRecord, &CallbackRecord->State, (void *)CallbackRoutine))
        return FALSE;
    *CallbackRecord = (KBUGCHECK_REASON_CALLBACK_RECORD){{0}, CallbackRoutine, Component,
                                                         0,   Reason,          BufferInserted};
    return TRUE;
}

BOOLEAN KeDeregisterBugCheckReasonCallback(PKBUGCHECK_REASON_CALLBACK_RECORD CallbackRecord)
{
    KERNEL_CALL(HIGH_LEVEL);
    return REQUIRE_POINTER(CallbackRecord) &&
           withdraw(&reason_kind, CallbackRecord, &CallbackRecord->State);
}

/* The first call asks for the size of the data, and the second for the data. */
static void ask_secondary_data(PKBUGCHECK_REASON_CALLBACK_RECORD record)
{
    static UCHAR buffer[PAGE_SIZE];
    KBUGCHECK_SECONDARY_DUMP_DATA data = {buffer, sizeof buffer, 16 * sizeof buffer};

    DRIVER_CALLBACK("bug check callback", record->CallbackRoutine);
    record->CallbackRoutine(record->Reason, record, &data, sizeof data);
    if (!data.OutBufferLength)
        return;
    data.OutBuffer = buffer;
    record->CallbackRoutine(record->Reason, record, &data, sizeof data);
}

static void call_back(const struct ledger_row *row)
{
    const KBUGCHECK_CALLBACK_RECORD *plain = row->key.address;
    PKBUGCHECK_REASON_CALLBACK_RECORD reason = (PVOID)row->key.address;

    if (row->key.kind == &plain_kind) {
        DRIVER_CALLBACK("bug check callback", plain->CallbackRoutine);
        plain->CallbackRoutine(plain->Buffer, plain->Length);
    } else if (reason->Reason == KbCallbackSecondaryDumpData) {
        ask_secondary_data(reason);
    }
}

static void keep_if_callback(struct ledger_row *row, void *newest)
{
    if (row->key.kind == &plain_kind || row->key.kind == &reason_kind)
        *(struct ledger_row **)newest = row;
}

/* Each row is closed before its call, so a callback that stops the system is not called again. */
static void call_all_back(void)
{
    for (;;) {
        struct ledger_row *newest = NULL;

        ledger_each(keep_if_callback, &newest);
        if (!newest)
            return;
        ledger_close(newest);
        current_thread.irql =
            HIGH_LEVEL; /* with no wait for a processor: the others have stopped */
        call_back(newest);
    }
}

VOID KeBugCheckEx(ULONG BugCheckCode, ULONG_PTR BugCheckParameter1, ULONG_PTR BugCheckParameter2,
                  ULONG_PTR BugCheckParameter3, ULONG_PTR BugCheckParameter4)
{
    struct finding finding;

    finding_begin(&finding, RULE_BUG_CHECK,
                  "the driver stops the system with bug check 0x%X (0x%lX, 0x%lX, 0x%lX, 0x%lX)",
                  BugCheckCode, BugCheckParameter1, BugCheckParameter2, BugCheckParameter3,
                  BugCheckParameter4);
    finding_submit_fatal(&finding);
    call_all_back();
    fflush(NULL);
    _exit(EXIT_FAILURE);
}

VOID KeBugCheck(ULONG BugCheckCode)
{
    KeBugCheckEx(BugCheckCode, 0, 0, 0, 0);
}
