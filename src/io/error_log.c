/* Entries for the event log. There are no message files, so an entry prints as its numbers. */
#include "io/io.h"
#include "verify/fault.h"
#include "verify/sanitizer.h"

struct entry {
    struct ledger_row row;
    IO_ERROR_LOG_PACKET packet[];
};

static const struct ledger_kind entry_kind = {
    .name = "error log entry",
    .release = "IoWriteErrorLogEntry",
    .closed = "written or freed",
    .is_memory = true,
};

PVOID IoAllocateErrorLogEntry(PVOID IoObject, UCHAR EntrySize)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    if (!object_of(IoObject, NULL) || EntrySize < sizeof(IO_ERROR_LOG_PACKET) ||
        EntrySize > ERROR_LOG_MAXIMUM_SIZE || fault_injected())
        return NULL;

    struct entry *entry = ledger_new(&entry_kind, sizeof *entry + EntrySize);
    if (!entry || !ledger_open(&entry->row, entry->packet, EntrySize)) {
        free(entry);
        return NULL;
    }
    return entry->packet;
}

static void end_entry(struct entry *entry)
{
    poison(entry->packet, entry->row.length);
    ledger_close(&entry->row);
}

VOID IoWriteErrorLogEntry(PVOID ElEntry)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    struct entry *entry = ledger_require(&entry_kind, ElEntry);

    if (!entry)
        return;
    DbgPrint("event log: code 0x%08X, value %u, final status 0x%08X\n", entry->packet->ErrorCode,
             entry->packet->UniqueErrorValue, entry->packet->FinalStatus);
    end_entry(entry);
}

VOID IoFreeErrorLogEntry(PVOID ElEntry)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    struct entry *entry = ledger_require(&entry_kind, ElEntry);

    if (entry)
        end_entry(entry);
}
