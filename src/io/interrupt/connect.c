/* The three ways in which a driver names the interrupts that it connects to. */
#include "io/device.h"
#include "io/interrupt/interrupt.h"
#include "verify/fault.h"

#define MESSAGE_ADDRESS 0xFEE00000

struct message_table {
    struct ledger_row row;
    IO_INTERRUPT_MESSAGE_INFO info;
};

static const struct ledger_kind table_kind = {
    .name = "table of interrupt messages",
    .opened = "connected",
    .closed = "disconnected",
};

static NTSTATUS connect_one(const struct _KINTERRUPT *wanted, PKINTERRUPT *InterruptObject)
{
    if (!REQUIRE_POINTER(InterruptObject) ||
        !require_pointer((void *)wanted->routine, 0, "ServiceRoutine"))
        return STATUS_INVALID_PARAMETER;
    return fault_injected() ? STATUS_INSUFFICIENT_RESOURCES
                            : interrupt_connect(wanted, InterruptObject);
}

static NTSTATUS connect_specified(const IO_CONNECT_INTERRUPT_FULLY_SPECIFIED_PARAMETERS *given)
{
    const struct machine_device *device =
        device_at((given->Vector - FIRST_VECTOR) / PINION_MAX_MESSAGES);
    unsigned message = given->Vector % PINION_MAX_MESSAGES;
    struct bus_resources has = device ? device_resources(device) : (struct bus_resources){0};

    if (message >= has.messages + has.has_line || given->Irql != DEVICE_IRQL) {
        report(RULE_BAD_ARGUMENT, "%s got vector 0x%X at IRQL %d, which is no translated resource",
               current_routine(), given->Vector, given->Irql);
        return STATUS_INVALID_PARAMETER;
    }
    if (given->SynchronizeIrql < given->Irql || given->SynchronizeIrql > HIGH_LEVEL ||
        !(given->ProcessorEnableMask & every_processor()))
        return STATUS_INVALID_PARAMETER;
    return connect_one(&(struct _KINTERRUPT){.device = device,
                                             .message = message,
                                             .routine = given->ServiceRoutine,
                                             .context = given->ServiceContext,
                                             .irql = given->SynchronizeIrql,
                                             .lock = given->SpinLock},
                       given->InterruptObject);
}

NTSTATUS IoConnectInterrupt(PKINTERRUPT *InterruptObject, PKSERVICE_ROUTINE ServiceRoutine,
                            PVOID ServiceContext, PKSPIN_LOCK SpinLock, ULONG Vector, KIRQL Irql,
                            KIRQL SynchronizeIrql, KINTERRUPT_MODE InterruptMode,
                            BOOLEAN ShareVector, KAFFINITY ProcessorEnableMask,
                            BOOLEAN FloatingSave)
{
    KERNEL_CALL(PASSIVE_LEVEL);
    return connect_specified(&(IO_CONNECT_INTERRUPT_FULLY_SPECIFIED_PARAMETERS){
        NULL, InterruptObject, ServiceRoutine, ServiceContext, SpinLock, SynchronizeIrql,
        FloatingSave, ShareVector, Vector, Irql, InterruptMode, ProcessorEnableMask});
}

static NTSTATUS connect_line(const IO_CONNECT_INTERRUPT_LINE_BASED_PARAMETERS *given)
{
    const struct machine_device *device = device_require(given->PhysicalDeviceObject);

    if (!device)
        return STATUS_INVALID_PARAMETER;

    struct bus_resources has = device_resources(device);
    if (has.messages + has.has_line != 1)
        return has.messages ? STATUS_INVALID_DEVICE_REQUEST : STATUS_NOT_FOUND;
    return connect_one(&(struct _KINTERRUPT){.device = device,
                                             .routine = given->ServiceRoutine,
                                             .context = given->ServiceContext,
                                             .irql = given->SynchronizeIrql,
                                             .lock = given->SpinLock},
                       given->InterruptObject);
}

static void disconnect_messages(struct message_table *table)
{
    const IO_INTERRUPT_MESSAGE_INFO_ENTRY *entries = table->info.MessageInfo;

    for (ULONG i = 0; i < table->info.MessageCount; i++) {
        if (entries[i].InterruptObject && interrupt_require(entries[i].InterruptObject))
            interrupt_disconnect(entries[i].InterruptObject);
    }
    ledger_close(&table->row);
}

static NTSTATUS connect_table(struct _KINTERRUPT wanted, unsigned count,
                              PIO_INTERRUPT_MESSAGE_INFO *result)
{
    size_t size = sizeof(struct message_table) + count * sizeof(IO_INTERRUPT_MESSAGE_INFO_ENTRY);
    struct message_table *table = fault_injected() ? NULL : ledger_new(&table_kind, size);
    NTSTATUS status = STATUS_SUCCESS;

    if (!table || !ledger_open(&table->row, &table->info, 0)) {
        free(table);
        return STATUS_INSUFFICIENT_RESOURCES;
    }

    PIO_INTERRUPT_MESSAGE_INFO_ENTRY entry = table->info.MessageInfo;
    table->info.UnifiedIrql = max(wanted.irql, DEVICE_IRQL);
    table->info.MessageCount = count;
    *result = &table->info;
    for (; wanted.message < count && NT_SUCCESS(status); wanted.message++, entry++) {
        *entry = (IO_INTERRUPT_MESSAGE_INFO_ENTRY){
            .MessageAddress.QuadPart = MESSAGE_ADDRESS,
            .TargetProcessorSet = device_message_affinity(wanted.device, wanted.message),
            .MessageData = wanted.message,
            .Vector = vector_of(wanted.device, wanted.message),
            .Irql = DEVICE_IRQL,
            .Mode = Latched,
        };
        status = interrupt_connect(&wanted, &entry->InterruptObject);
    }
    if (!NT_SUCCESS(status)) {
        disconnect_messages(table);
        *result = NULL;
    }
    return status;
}

static NTSTATUS connect_messages(PIO_CONNECT_INTERRUPT_PARAMETERS parameters)
{
    const IO_CONNECT_INTERRUPT_MESSAGE_BASED_PARAMETERS *given = &parameters->MessageBased;
    struct _KINTERRUPT wanted = {.device = device_require(given->PhysicalDeviceObject),
                                 .context = given->ServiceContext,
                                 .irql = given->SynchronizeIrql,
                                 .lock = given->SpinLock};

    if (!wanted.device || !REQUIRE_POINTER(given->ConnectionContext.Generic) ||
        !require_pointer((void *)given->MessageServiceRoutine, 0, "MessageServiceRoutine"))
        return STATUS_INVALID_PARAMETER;

    struct bus_resources has = device_resources(wanted.device);
    if (has.messages) {
        wanted.message_routine = given->MessageServiceRoutine;
        return connect_table(wanted, has.messages, given->ConnectionContext.InterruptMessageTable);
    }
    if (!has.has_line || !given->FallBackServiceRoutine)
        return STATUS_NOT_FOUND;
    parameters->Version = CONNECT_LINE_BASED;
    wanted.routine = given->FallBackServiceRoutine;
    return connect_one(&wanted, given->ConnectionContext.InterruptObject);
}

NTSTATUS IoConnectInterruptEx(PIO_CONNECT_INTERRUPT_PARAMETERS Parameters)
{
    KERNEL_CALL(PASSIVE_LEVEL);
    if (!REQUIRE_POINTER(Parameters))
        return STATUS_INVALID_PARAMETER;
    switch (Parameters->Version) {
    case CONNECT_FULLY_SPECIFIED:
    case CONNECT_FULLY_SPECIFIED_GROUP:
        return connect_specified(&Parameters->FullySpecified);
    case CONNECT_LINE_BASED:
        return connect_line(&Parameters->LineBased);
    case CONNECT_MESSAGE_BASED:
        return connect_messages(Parameters);
    default:
        return STATUS_INVALID_PARAMETER_1;
    }
}

VOID IoDisconnectInterrupt(PKINTERRUPT InterruptObject)
{
    KERNEL_CALL(PASSIVE_LEVEL);
    if (interrupt_require(InterruptObject))
        interrupt_disconnect(InterruptObject);
}

VOID IoDisconnectInterruptEx(PIO_DISCONNECT_INTERRUPT_PARAMETERS Parameters)
{
    KERNEL_CALL(PASSIVE_LEVEL);
    if (!REQUIRE_POINTER(Parameters))
        return;

    PVOID connection = Parameters->ConnectionContext.Generic;
    if (Parameters->Version == CONNECT_MESSAGE_BASED) {
        struct message_table *table = ledger_require(&table_kind, connection);

        if (table)
            disconnect_messages(table);
    } else if (interrupt_require(connection)) {
        interrupt_disconnect(connection);
    }
}
