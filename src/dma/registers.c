/* Allocating and freeing the channel and map registers. */
#include "dma/registers.h"

#include <stdio.h>
#include <stdlib.h>
#include <utlist.h>

#include "dma/operations.h"
#include "verify/fault.h"

static _Thread_local bool in_adapter_control;

void registers_unmap(struct dma_map_registers *registers, struct dma_transfer *transfer,
                     size_t flushed)
{
    DL_DELETE(registers->transfers, transfer);
    registers->in_use -= transfer->registers;
    transfer_end(transfer, flushed);
}

static void end_registers(struct dma_request *request, const struct stack *where)
{
    struct dma_map_registers *registers = (struct dma_map_registers *)request;
    struct finding finding;

    if (registers->transfers) {
        /* What a callback's result does is blamed on the request. */
        bool by_result = where && where == request->object.row.opened_at;

        finding_begin(&finding, RULE_DMA_REGISTERS_MAPPED,
                      "map registers freed while %u of them are mapped: %s", registers->in_use,
                      by_result ? "AdapterControl returned DeallocateObject"
                                : "no FlushAdapterBuffers");
        finding.stack = where;
        transfer_explain(&finding, registers->transfers);
        finding_submit(&finding);
    }
    while (registers->transfers)
        registers_unmap(registers, registers->transfers, 0);
    if (request->object.adapter)
        request->object.adapter->channel_registers -= request->terms.registers;
    request_close(request);
}

static void discard_registers(struct ledger_row *row)
{
    LOCKED(&memory_lock);
    end_registers((struct dma_request *)row, NULL);
}

static void describe_registers(const struct ledger_row *row, char *text, size_t size)
{
    snprintf(text, size, "set of %u map registers",
             ((const struct dma_request *)row)->terms.registers);
}

static const struct ledger_kind registers_kind = {
    .name = "set of map registers",
    .release = "FreeMapRegisters",
    .stale_rule = RULE_DMA_REGISTERS_FREED,
    .describe = describe_registers,
    .explain_deadlock = request_explain_wait,
    .discard = discard_registers,
};

static bool is_action(IO_ALLOCATION_ACTION action)
{
    return action >= KeepObject && action <= DeallocateObjectKeepRegisters;
}

static IO_ALLOCATION_ACTION call_adapter_control(struct dma_request *request)
{
    PDRIVER_CONTROL routine = ((struct dma_map_registers *)request)->routine;
    DRIVER_CALLBACK("AdapterControl", routine);
    bool was_inside = in_adapter_control;

    in_adapter_control = true;
    IO_ALLOCATION_ACTION action = routine(request->terms.device_object, request->irp, request,
                                          request->terms.callback_context);
    in_adapter_control = was_inside;
    if (is_action(action))
        return action;
    report_at(RULE_BAD_ARGUMENT, request->object.row.opened_at,
              "AdapterControl returned %d, which is no IO_ALLOCATION_ACTION", action);
    return DeallocateObjectKeepRegisters;
}

static const struct dma_request_type registers_type = {
    .left_rule = RULE_DMA_REGISTERS_LEFT,
    .call_back = call_adapter_control,
    .end = end_registers,
};

/* Before version 3, a request waits in the device object, which has room for only one. */
static bool require_only_request(const struct dma_adapter *adapter,
                                 const DEVICE_OBJECT *device_object)
{
    const struct dma_request *other;

    if (in_adapter_control) {
        report(RULE_DMA_SECOND_CHANNEL, "AllocateAdapterChannel was called from AdapterControl");
        return false;
    }
    DL_FOREACH (requests_waiting(adapter->device), other) {
        if (other->type == &registers_type && !other->terms.is_version_3 &&
            other->terms.device_object == device_object) {
            report_with_note(RULE_DMA_SECOND_CHANNEL, other->object.row.opened_at, "requested here",
                             "the device object already has a request waiting for the channel");
            return false;
        }
    }
    return true;
}

static NTSTATUS open_registers(PDMA_ADAPTER handle, const struct dma_request_terms *terms,
                               PDRIVER_CONTROL routine, struct dma_map_registers **result)
{
    LOCKED(&memory_lock);
    struct dma_adapter *adapter = dma_adapter_require(handle);

    if (!adapter || (!terms->is_version_3 && !require_only_request(adapter, terms->device_object)))
        return STATUS_INVALID_PARAMETER;
    if (terms->registers > adapter->register_limit) {
        report_about(RULE_DMA_TOO_MANY_REGISTERS, &adapter->row,
                     "%s asked for %u map registers, but the adapter has %u", current_routine(),
                     terms->registers, adapter->register_limit);
        return STATUS_INSUFFICIENT_RESOURCES;
    }

    NTSTATUS status = request_admit(adapter, terms);
    if (!NT_SUCCESS(status))
        return status;
    /* AllocateAdapterChannel cannot fail from here on; only its Ex form may. */
    if (terms->is_version_3 && fault_injected())
        return STATUS_INSUFFICIENT_RESOURCES;

    struct dma_map_registers *registers = ledger_new(&registers_kind, sizeof *registers);
    if (!registers ||
        !request_open(&registers->request, &registers_type, adapter, terms, registers, 0)) {
        free(registers);
        return STATUS_INSUFFICIENT_RESOURCES;
    }
    registers->routine = routine;
    adapter->channel_registers += terms->registers;
    /* KMDF lets its transactions wait in line for registers, which is no fault of the driver's. */
    if (adapter->channel_registers > adapter->register_limit && !current_call.nested)
        report_about(RULE_DMA_REGISTERS_OVERDRAWN, &adapter->row,
                     "%zu map registers are now asked for in all, but the adapter has %u",
                     adapter->channel_registers, adapter->register_limit);
    *result = registers;
    return STATUS_SUCCESS;
}

NTSTATUS AllocateAdapterChannel(PDMA_ADAPTER DmaAdapter, PDEVICE_OBJECT DeviceObject,
                                ULONG NumberOfMapRegisters, PDRIVER_CONTROL ExecutionRoutine,
                                PVOID Context)
{
    DMA_CALL_AT_DISPATCH();
    struct dma_request_terms terms = {.device_object = DeviceObject,
                                      .has_callback = ExecutionRoutine,
                                      .callback_context = Context,
                                      .registers = NumberOfMapRegisters};
    struct dma_map_registers *registers;
    NTSTATUS status = open_registers(DmaAdapter, &terms, ExecutionRoutine, &registers);

    if (NT_SUCCESS(status))
        request_proceed(&registers->request);
    return status;
}

NTSTATUS AllocateAdapterChannelEx(PDMA_ADAPTER DmaAdapter, PDEVICE_OBJECT DeviceObject,
                                  PVOID DmaTransferContext, ULONG NumberOfMapRegisters, ULONG Flags,
                                  PDRIVER_CONTROL ExecutionRoutine, PVOID ExecutionContext,
                                  PVOID *MapRegisterBase)
{
    DMA_CALL_AT_DISPATCH();
    struct dma_request_terms terms = {.device_object = DeviceObject,
                                      .is_version_3 = true,
                                      .transfer_context = DmaTransferContext,
                                      .flags = Flags,
                                      .has_callback = ExecutionRoutine,
                                      .callback_context = ExecutionContext,
                                      .registers = NumberOfMapRegisters};
    struct dma_map_registers *registers;

    if (!(Flags & DMA_SYNCHRONOUS_CALLBACK)) {
        if (MapRegisterBase) {
            report(RULE_BAD_ARGUMENT,
                   "MapRegisterBase must be NULL without DMA_SYNCHRONOUS_CALLBACK");
            return STATUS_INVALID_PARAMETER;
        }
    } else if ((MapRegisterBase || !ExecutionRoutine) && !REQUIRE_POINTER(MapRegisterBase)) {
        return STATUS_INVALID_PARAMETER;
    }

    NTSTATUS status = open_registers(DmaAdapter, &terms, ExecutionRoutine, &registers);
    if (!NT_SUCCESS(status))
        return status;
    if (MapRegisterBase)
        *MapRegisterBase = registers;
    request_proceed(&registers->request);
    return STATUS_SUCCESS;
}

struct dma_map_registers *registers_require(const DMA_ADAPTER *handle, const void *base)
{
    const struct dma_adapter *adapter = dma_adapter_require(handle);

    return adapter ? adapter_object_require(adapter, &registers_kind, base) : NULL;
}

/* These two return the device that has got something back, or NULL. */

static struct machine_device *free_channel(PDMA_ADAPTER handle, IO_ALLOCATION_ACTION action)
{
    LOCKED(&memory_lock);
    struct dma_adapter *adapter = dma_adapter_require(handle);

    if (!adapter || action == KeepObject)
        return NULL;
    if (!adapter->channel.held || !adapter->channel.driver_may_free) {
        report(RULE_DMA_CHANNEL_NOT_HELD, "%s was called, but the driver does not hold the channel",
               current_routine());
        return NULL;
    }
    channel_release(adapter, action, stack_here());
    return adapter->device;
}

static struct machine_device *free_registers(PDMA_ADAPTER handle, const void *base, ULONG count)
{
    LOCKED(&memory_lock);
    struct dma_map_registers *registers = registers_require(handle, base);

    if (!registers)
        return NULL;

    struct dma_request *request = &registers->request;
    if (count != request->terms.registers)
        report_about(RULE_DMA_REGISTER_COUNT, &request->object.row,
                     "%u map registers freed, but %u were allocated", count,
                     request->terms.registers);
    end_registers(request, stack_here());
    return request->device;
}

VOID FreeAdapterChannel(PDMA_ADAPTER DmaAdapter)
{
    DMA_CALL_AT_DISPATCH();
    requests_serve(free_channel(DmaAdapter, DeallocateObject));
}

VOID FreeAdapterObject(PDMA_ADAPTER DmaAdapter, IO_ALLOCATION_ACTION AllocationAction)
{
    DMA_CALL(DISPATCH_LEVEL);
    if (is_action(AllocationAction))
        requests_serve(free_channel(DmaAdapter, AllocationAction));
    else
        report(RULE_BAD_ARGUMENT, "%d is no IO_ALLOCATION_ACTION", AllocationAction);
}

VOID FreeMapRegisters(PDMA_ADAPTER DmaAdapter, PVOID MapRegisterBase, ULONG NumberOfMapRegisters)
{
    DMA_CALL_AT_DISPATCH();
    requests_serve(free_registers(DmaAdapter, MapRegisterBase, NumberOfMapRegisters));
}
