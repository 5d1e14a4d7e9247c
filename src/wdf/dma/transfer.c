/* One transfer of a transaction, as the adapter sees it: a list, or a mapping in map registers. */
#include "wdf/dma/transaction.h"

#define CALL_ADAPTER(routine, ...) ADAPTER_CALL(transaction->adapter, routine, __VA_ARGS__)

static PDEVICE_OBJECT device_object(const struct wdf_transaction *transaction)
{
    return transaction->object.device->wdm;
}

static BOOLEAN is_write(const struct wdf_transaction *transaction)
{
    return transaction->direction == WdfDmaDirectionWriteToDevice;
}

/* Only the first request for the adapter is immediate, since only its failure can be told. */
static ULONG request_flags(const struct wdf_transaction *transaction)
{
    return transaction->is_immediate && !transaction->transferred ? DMA_SYNCHRONOUS_CALLBACK : 0;
}

static void begin_wait(struct wdf_transaction *transaction)
{
    wdf_retain(transaction);
    transaction->is_waiting = true;
    if (transaction->enabler->is_version_3)
        CALL_ADAPTER(InitializeDmaTransferContext, transaction->transfer_context);
}

static NTSTATUS end_wait_if_failed(struct wdf_transaction *transaction, NTSTATUS status)
{
    if (!NT_SUCCESS(status)) {
        transaction->is_waiting = false;
        wdf_release(transaction);
    }
    return status;
}

static void program(struct wdf_transaction *transaction)
{
    transaction->is_mapped = true;
    CALL_ROUTINE(&transaction->object, "EvtProgramDma", transaction->EvtProgramDma,
                 HANDLE_OF(transaction), HANDLE_OF(transaction->object.device),
                 transaction->context, transaction->direction, transaction->list);
}

static bool make_room_for_list(struct wdf_transaction *transaction, size_t size)
{
    if (size <= transaction->list_buffer_size)
        return true;
    free(transaction->list_buffer);
    transaction->list_buffer = malloc(size);
    transaction->list_buffer_size = transaction->list_buffer ? size : 0;
    return transaction->list_buffer;
}

/* A transaction that has ended meanwhile has had its finding. */
static VOID take_list(PDEVICE_OBJECT device, PIRP irp, PSCATTER_GATHER_LIST list, PVOID context)
{
    struct wdf_transaction *transaction = context;

    (void)device, (void)irp;
    transaction->is_waiting = false;
    transaction->list = list;
    if (transaction->state == DMA_TRANSFERRING)
        program(transaction);
    else
        CALL_ADAPTER(PutScatterGatherList, list, is_write(transaction));
    wdf_release(transaction);
}

/* A list that Windows would allocate with the transaction gets its memory here, as it is needed. */
static NTSTATUS ask_for_list(struct wdf_transaction *transaction)
{
    struct transaction_range range = transaction->current;
    PDEVICE_OBJECT device = device_object(transaction);
    void *context = transaction->transfer_context;
    ULONG length = (ULONG)range.length;
    ULONG flags = request_flags(transaction);
    BOOLEAN write = is_write(transaction);
    ULONG size;

    if (transaction->enabler->config.Flags & WDF_DMA_ENABLER_CONFIG_NO_SGLIST_PREALLOCATION)
        return transaction->enabler->is_version_3
                   ? CALL_ADAPTER(GetScatterGatherListEx, device, context, range.mdl, range.offset,
                                  length, flags, take_list, transaction, write, NULL, NULL, NULL)
                   : CALL_ADAPTER(GetScatterGatherList, device, range.mdl, range_address(range),
                                  length, take_list, transaction, write);
    RETURN_IF_FAILED(CALL_ADAPTER(CalculateScatterGatherList, range.mdl, range_address(range),
                                  length, &size, NULL));
    if (!make_room_for_list(transaction, size))
        return STATUS_INSUFFICIENT_RESOURCES;
    return transaction->enabler->is_version_3
               ? CALL_ADAPTER(BuildScatterGatherListEx, device, context, range.mdl, range.offset,
                              length, flags, take_list, transaction, write,
                              transaction->list_buffer, size, NULL, NULL, NULL)
               : CALL_ADAPTER(BuildScatterGatherList, device, range.mdl, range_address(range),
                              length, take_list, transaction, write, transaction->list_buffer,
                              size);
}

static NTSTATUS stage_list(struct wdf_transaction *transaction)
{
    transaction->current =
        wdf_range_within_pages(transaction->current, transaction->adapter->registers);
    if (!transaction->needs_single_transfer &&
        wdf_range_pages(transaction->current) > transaction->enabler->element_limit)
        return STATUS_WDF_TOO_FRAGMENTED;
    begin_wait(transaction);
    return end_wait_if_failed(transaction, ask_for_list(transaction));
}

enum {
    ONE_ELEMENT_LIST = sizeof(SCATTER_GATHER_LIST) + sizeof(SCATTER_GATHER_ELEMENT)
};

static NTSTATUS map_packet(struct wdf_transaction *transaction)
{
    struct transaction_range *range = &transaction->current;
    PSCATTER_GATHER_LIST list = transaction->list = transaction->list_buffer;
    size_t room =
        (size_t)transaction->register_count * PAGE_SIZE - BYTE_OFFSET(range_address(*range));
    ULONG length = (ULONG)min(range->length, room);

    if (transaction->enabler->is_version_3) {
        RETURN_IF_FAILED(CALL_ADAPTER(MapTransferEx, range->mdl, transaction->register_base,
                                      range->offset, 0, &length, is_write(transaction), list,
                                      ONE_ELEMENT_LIST, NULL, NULL));
    } else {
        PHYSICAL_ADDRESS address =
            CALL_ADAPTER(MapTransfer, range->mdl, transaction->register_base, range_address(*range),
                         &length, is_write(transaction));

        *list = (SCATTER_GATHER_LIST){1};
        list->Elements[0] = (SCATTER_GATHER_ELEMENT){address, length};
    }
    range->length = length;
    program(transaction);
    return STATUS_SUCCESS;
}

static IO_ALLOCATION_ACTION take_registers(PDEVICE_OBJECT device, PIRP irp, PVOID base,
                                           PVOID context)
{
    struct wdf_transaction *transaction = context;
    bool is_wanted = transaction->state == DMA_TRANSFERRING || transaction->reserved_from;

    (void)device, (void)irp;
    transaction->is_waiting = false;
    transaction->register_base = is_wanted ? base : NULL;
    if (transaction->reserved_from) {
        TELL_DRIVER(&transaction->object, *transaction, EvtReserveDma, context,
                    transaction->reserve_context);
    } else if (is_wanted && !NT_SUCCESS(map_packet(transaction))) {
        report_limit("there is no room to map a transfer, and EvtProgramDma cannot be told so");
        wdf_transfer_end_all(transaction, DMA_FAILED);
    }
    wdf_release(transaction);
    return is_wanted ? DeallocateObjectKeepRegisters : DeallocateObject;
}

static NTSTATUS ask_for_registers(struct wdf_transaction *transaction, ULONG count)
{
    PDEVICE_OBJECT device = device_object(transaction);

    transaction->register_count = count;
    begin_wait(transaction);
    return end_wait_if_failed(
        transaction,
        transaction->enabler->is_version_3
            ? CALL_ADAPTER(AllocateAdapterChannelEx, device, transaction->transfer_context, count,
                           request_flags(transaction), take_registers, transaction, NULL)
            : CALL_ADAPTER(AllocateAdapterChannel, device, count, take_registers, transaction));
}

static NTSTATUS stage_packet(struct wdf_transaction *transaction)
{
    bool is_only_transfer = transaction->current.length == transaction->whole.length;
    size_t pages = is_only_transfer ? wdf_range_pages(transaction->current)
                                    : BYTES_TO_PAGES(transaction->maximum_length) + 1;

    if (!make_room_for_list(transaction, ONE_ELEMENT_LIST))
        return STATUS_INSUFFICIENT_RESOURCES;
    return transaction->register_base
               ? map_packet(transaction)
               : ask_for_registers(transaction, (ULONG)min(pages, transaction->adapter->registers));
}

NTSTATUS wdf_transfer_stage(struct wdf_transaction *transaction)
{
    RETAINED(transaction);
    AT_DISPATCH_LEVEL();
    AS_PARTS();
    transaction->current =
        wdf_range_part(transaction->whole, transaction->transferred, transaction->maximum_length);
    return transaction->enabler->is_packet ? stage_packet(transaction) : stage_list(transaction);
}

void wdf_transfer_unmap(struct wdf_transaction *transaction, size_t length)
{
    struct transaction_range range = transaction->current;

    if (!transaction->is_mapped)
        return;
    transaction->is_mapped = false;

    AT_DISPATCH_LEVEL();
    if (!transaction->enabler->is_packet)
        CALL_ADAPTER(PutScatterGatherList, transaction->list, is_write(transaction));
    else if (transaction->enabler->is_version_3)
        CALL_ADAPTER(FlushAdapterBuffersEx, range.mdl, transaction->register_base, range.offset,
                     (ULONG)length, is_write(transaction));
    else
        CALL_ADAPTER(FlushAdapterBuffers, range.mdl, transaction->register_base,
                     range_address(range), (ULONG)length, is_write(transaction));
}

bool wdf_transfer_cancel_wait(struct wdf_transaction *transaction)
{
    if (!transaction->is_waiting || !transaction->enabler->is_version_3 ||
        !CALL_ADAPTER(CancelAdapterChannel, device_object(transaction),
                      transaction->transfer_context))
        return false;
    end_wait_if_failed(transaction, STATUS_CANCELLED);
    return true;
}

NTSTATUS wdf_registers_reserve(struct wdf_transaction *transaction, ULONG count)
{
    RETAINED(transaction);
    AT_DISPATCH_LEVEL();
    AS_PARTS();
    transaction->reserved_from = transaction->adapter;

    NTSTATUS status = ask_for_registers(transaction, count);
    if (!NT_SUCCESS(status))
        transaction->reserved_from = NULL;
    return status;
}

void wdf_registers_give_back(struct wdf_transaction *transaction)
{
    PVOID base = transaction->register_base;

    transaction->register_base = NULL;
    transaction->reserved_from = NULL;
    if (!base)
        return;

    AT_DISPATCH_LEVEL();
    CALL_ADAPTER(FreeMapRegisters, base, transaction->register_count);
}

void wdf_transfer_end_all(struct wdf_transaction *transaction, enum transaction_state state)
{
    void *self = transaction;

    wdf_transaction_set_state(transaction, state);
    if (!transaction->reserved_from)
        wdf_transfer_cancel_wait(transaction);
    wdf_transfer_unmap(transaction, 0);
    transaction->current.length = 0;
    wdf_request_end_use(&transaction->use);
    atomic_compare_exchange_strong(&transaction->object.device->packet_transaction, &self, NULL);
    if (!transaction->reserved_from)
        wdf_registers_give_back(transaction);
}
