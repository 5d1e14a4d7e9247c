/* Giving a transaction its buffer, and the settings that go with that. */
#include "mm/mdl.h"
#include "wdf/dma/transaction.h"

static DMA_TRANSFER_INFO_V1 measure(const struct wdf_transaction *transaction)
{
    struct transaction_range whole = transaction->whole;
    DMA_TRANSFER_INFO info = {DMA_TRANSFER_INFO_VERSION1};

    if (transaction->enabler->is_version_3)
        ADAPTER_CALL(transaction->adapter, GetDmaTransferInfo, whole.mdl, whole.offset,
                     (ULONG)min(whole.length, MAXULONG),
                     transaction->direction == WdfDmaDirectionWriteToDevice, &info);
    else
        info.V1.MapRegisterCount = info.V1.ScatterGatherElementCount =
            (ULONG)wdf_range_pages(whole);
    return info.V1;
}

static NTSTATUS check_single_transfer(struct wdf_transaction *transaction)
{
    const struct wdf_enabler *enabler = transaction->enabler;

    if (transaction->whole.length > enabler->config.MaximumLength)
        return wdf_refuse(STATUS_WDF_TOO_MANY_TRANSFERS, "got more than MaximumLength");

    DMA_TRANSFER_INFO_V1 needs = measure(transaction);
    ULONG registers =
        transaction->reserved_from ? transaction->register_count : transaction->adapter->registers;
    if (needs.MapRegisterCount > registers)
        return wdf_refuse(STATUS_WDF_NOT_ENOUGH_MAP_REGISTERS, "needs %u map registers, but has %u",
                          needs.MapRegisterCount, registers);
    if (needs.ScatterGatherElementCount > (enabler->is_packet ? 1 : enabler->element_limit))
        return wdf_refuse(STATUS_WDF_TOO_FRAGMENTED, "got a buffer in %u pieces",
                          needs.ScatterGatherElementCount);
    transaction->maximum_length = transaction->whole.length;
    return STATUS_SUCCESS;
}

static NTSTATUS check_element_limit(const struct wdf_transaction *transaction)
{
    size_t limit = transaction->enabler->element_limit;

    if (transaction->enabler->is_packet || limit >= transaction->adapter->registers)
        return STATUS_SUCCESS;
    for (size_t done = 0; done < transaction->whole.length;) {
        struct transaction_range next = wdf_range_within_pages(
            wdf_range_part(transaction->whole, done, transaction->maximum_length),
            transaction->adapter->registers);

        if (wdf_range_pages(next) > limit)
            return wdf_refuse(STATUS_WDF_TOO_FRAGMENTED,
                              "got a transfer that spans %zu pages, but the limit is %zu elements",
                              wdf_range_pages(next), limit);
        done += next.length;
    }
    return STATUS_SUCCESS;
}

static NTSTATUS check_range(const struct wdf_enabler *enabler, struct transaction_range range)
{
    if (!range.length || range.offset >= range.mdl->ByteCount)
        return wdf_refuse(STATUS_INVALID_PARAMETER, "got no bytes, or a start outside the MDL");
    if (enabler->is_packet && !enabler->is_version_3 &&
        range.length > range.mdl->ByteCount - range.offset)
        return wdf_refuse(STATUS_INVALID_PARAMETER, "got more bytes than its one MDL has");
    if (wdf_range_bytes_present(range) < range.length)
        return wdf_refuse(STATUS_BUFFER_TOO_SMALL, "got more bytes than its chain of MDLs has");
    return STATUS_SUCCESS;
}

static NTSTATUS initialize(struct wdf_transaction *transaction, PFN_WDF_PROGRAM_DMA routine,
                           WDF_DMA_DIRECTION direction, struct transaction_range range)
{
    RETURN_IF_FAILED(check_range(transaction->enabler, range));
    transaction->whole = range;
    transaction->direction = direction;
    transaction->adapter = &transaction->enabler->adapters[direction];
    transaction->EvtProgramDma = routine;
    transaction->maximum_length = transaction->adapter->fragment_length;

    NTSTATUS status = transaction->needs_single_transfer ? check_single_transfer(transaction)
                                                         : check_element_limit(transaction);
    if (NT_SUCCESS(status) && fault_injected())
        status = STATUS_INSUFFICIENT_RESOURCES;
    if (NT_SUCCESS(status))
        wdf_transaction_set_state(transaction, DMA_INITIALIZED);
    else
        WdfDmaTransactionRelease(HANDLE_OF(transaction));
    return status;
}

static struct wdf_transaction *require_unused(WDFDMATRANSACTION handle,
                                              PFN_WDF_PROGRAM_DMA EvtProgramDmaFunction,
                                              WDF_DMA_DIRECTION direction)
{
    struct wdf_transaction *transaction = wdf_transaction_require(handle, UNUSED_STATES);

    if (!transaction || !WDF_ROUTINE(EvtProgramDmaFunction))
        return NULL;
    return is_dma_direction(direction) ? transaction : wdf_refuse(NULL, "got an unknown direction");
}

NTSTATUS WdfDmaTransactionInitializeUsingOffset(WDFDMATRANSACTION DmaTransaction,
                                                PFN_WDF_PROGRAM_DMA EvtProgramDmaFunction,
                                                WDF_DMA_DIRECTION DmaDirection, PMDL Mdl,
                                                size_t Offset, size_t Length)
{
    WDF_CALL(DISPATCH_LEVEL);
    struct wdf_transaction *transaction =
        require_unused(DmaTransaction, EvtProgramDmaFunction, DmaDirection);

    if (!transaction || !WDF_POINTER(Mdl) || !mdl_require(Mdl))
        return STATUS_INVALID_PARAMETER;
    return initialize(transaction, EvtProgramDmaFunction, DmaDirection,
                      (struct transaction_range){Mdl, Offset, Length});
}

NTSTATUS WdfDmaTransactionInitialize(WDFDMATRANSACTION DmaTransaction,
                                     PFN_WDF_PROGRAM_DMA EvtProgramDmaFunction,
                                     WDF_DMA_DIRECTION DmaDirection, PMDL Mdl, PVOID VirtualAddress,
                                     size_t Length)
{
    WDF_CALL(DISPATCH_LEVEL);
    struct wdf_transaction *transaction =
        require_unused(DmaTransaction, EvtProgramDmaFunction, DmaDirection);

    if (!transaction || !WDF_POINTER(Mdl) || !mdl_require(Mdl))
        return STATUS_INVALID_PARAMETER;

    size_t offset = (uintptr_t)VirtualAddress - (uintptr_t)MmGetMdlVirtualAddress(Mdl);
    return initialize(transaction, EvtProgramDmaFunction, DmaDirection,
                      (struct transaction_range){Mdl, offset, Length});
}

/* Which of the request's buffers goes in this direction; or SIDES if none does. */
static unsigned side_for(const struct wdf_request *request, WDF_DMA_DIRECTION direction)
{
    const IO_STACK_LOCATION *location = request_location(request);
    ULONG method = METHOD_FROM_CTL_CODE(location->Parameters.DeviceIoControl.IoControlCode);
    bool is_write = direction == WdfDmaDirectionWriteToDevice;
    unsigned usual = is_write ? INPUT_SIDE : OUTPUT_SIDE;

    if (!is_control_request(location->MajorFunction))
        return location->MajorFunction == (is_write ? IRP_MJ_WRITE : IRP_MJ_READ) &&
                       request->io_flags & (DO_BUFFERED_IO | DO_DIRECT_IO)
                   ? usual
                   : SIDES;
    if (method == METHOD_BUFFERED)
        return usual;
    return method == (is_write ? METHOD_IN_DIRECT : METHOD_OUT_DIRECT) ? OUTPUT_SIDE : SIDES;
}

NTSTATUS WdfDmaTransactionInitializeUsingRequest(WDFDMATRANSACTION DmaTransaction,
                                                 WDFREQUEST Request,
                                                 PFN_WDF_PROGRAM_DMA EvtProgramDmaFunction,
                                                 WDF_DMA_DIRECTION DmaDirection)
{
    WDF_CALL(DISPATCH_LEVEL);
    struct wdf_transaction *transaction =
        require_unused(DmaTransaction, EvtProgramDmaFunction, DmaDirection);
    struct wdf_request *request = transaction ? wdf_request_require_open(Request) : NULL;
    struct transaction_range range = {0};

    if (!request)
        return STATUS_INVALID_PARAMETER;

    unsigned side = request->irp->CurrentLocation <= request->irp->StackCount
                        ? side_for(request, DmaDirection)
                        : SIDES;
    if (side == SIDES)
        return wdf_refuse(STATUS_INVALID_DEVICE_REQUEST,
                          "got a request that has no buffer for this direction");
    RETURN_IF_FAILED(wdf_request_get_mdl(request, side, &range.mdl, &range.length));
    RETURN_IF_FAILED(initialize(transaction, EvtProgramDmaFunction, DmaDirection, range));
    transaction->request = request;
    return STATUS_SUCCESS;
}

/* Before the transaction is initialised it has no effect, since initialising sets the length. */
VOID WdfDmaTransactionSetMaximumLength(WDFDMATRANSACTION DmaTransaction, size_t MaximumLength)
{
    WDF_CALL(DISPATCH_LEVEL);
    struct wdf_transaction *transaction = wdf_transaction_require(DmaTransaction, ANY_STATE);

    if (transaction && MaximumLength && MaximumLength < transaction->adapter->fragment_length)
        transaction->maximum_length = MaximumLength;
}

VOID WdfDmaTransactionGetTransferInfo(WDFDMATRANSACTION DmaTransaction, ULONG *MapRegisterCount,
                                      ULONG *ScatterGatherElementCount)
{
    WDF_CALL(DISPATCH_LEVEL);
    const struct wdf_transaction *transaction =
        wdf_transaction_require(DmaTransaction, STATE(INITIALIZED));
    DMA_TRANSFER_INFO_V1 needs = transaction ? measure(transaction) : (DMA_TRANSFER_INFO_V1){0};

    if (MapRegisterCount && REQUIRE_POINTER(MapRegisterCount))
        *MapRegisterCount = needs.MapRegisterCount;
    if (ScatterGatherElementCount && REQUIRE_POINTER(ScatterGatherElementCount))
        *ScatterGatherElementCount = needs.ScatterGatherElementCount;
}

VOID WdfDmaTransactionSetImmediateExecution(WDFDMATRANSACTION DmaTransaction,
                                            BOOLEAN UseImmediateExecution)
{
    WDF_CALL(DISPATCH_LEVEL);
    struct wdf_transaction *transaction =
        wdf_transaction_require(DmaTransaction, UNUSED_STATES | STATE(INITIALIZED));

    if (wdf_transaction_require_version_3(transaction))
        transaction->is_immediate = UseImmediateExecution;
}

VOID WdfDmaTransactionSetSingleTransferRequirement(WDFDMATRANSACTION DmaTransaction,
                                                   BOOLEAN RequireSingleTransfer)
{
    WDF_CALL(DISPATCH_LEVEL);
    struct wdf_transaction *transaction = wdf_transaction_require(DmaTransaction, ANY_STATE);

    if (wdf_transaction_require_version_3(transaction) &&
        (UNUSED_STATES & 1U << transaction->state ||
         wdf_misuse(false, "has no effect once the transaction is initialised")))
        transaction->needs_single_transfer = RequireSingleTransfer;
}

PVOID WdfDmaTransactionWdmGetTransferContext(WDFDMATRANSACTION DmaTransaction)
{
    WDF_CALL(DISPATCH_LEVEL);
    struct wdf_transaction *transaction = wdf_transaction_require(DmaTransaction, ANY_STATE);

    return wdf_transaction_require_version_3(transaction) ? transaction->transfer_context : NULL;
}

NTSTATUS WdfDmaTransactionAllocateResources(WDFDMATRANSACTION DmaTransaction,
                                            WDF_DMA_DIRECTION DmaDirection,
                                            ULONG RequiredMapRegisters,
                                            PFN_WDF_RESERVE_DMA EvtReserveDmaFunction,
                                            PVOID EvtReserveDmaContext)
{
    WDF_CALL(DISPATCH_LEVEL);
    struct wdf_transaction *transaction = wdf_transaction_require(DmaTransaction, ANY_STATE);
    unsigned states =
        STATE(INITIALIZED) | (RequiredMapRegisters ? STATE(CREATED) | STATE(RELEASED) : 0);

    if (!transaction || !WDF_ROUTINE(EvtReserveDmaFunction) || !is_dma_direction(DmaDirection))
        return STATUS_INVALID_PARAMETER;
    if (!transaction->enabler->is_packet || !transaction->enabler->is_version_3)
        return wdf_refuse(STATUS_INVALID_DEVICE_REQUEST, "needs a packet profile and version 3");
    if (transaction->reserved_from) {
        report(RULE_WDF_DMA_STATE, "%s got a transaction that has its map registers already",
               current_routine());
        return STATUS_INVALID_DEVICE_STATE;
    }
    if (!wdf_transaction_require(DmaTransaction, states))
        return STATUS_INVALID_DEVICE_STATE;

    ULONG count =
        RequiredMapRegisters ? RequiredMapRegisters : measure(transaction).MapRegisterCount;
    if (count > transaction->adapter->registers || fault_injected())
        return STATUS_INSUFFICIENT_RESOURCES;

    enum transaction_state before = transaction->state;
    transaction->EvtReserveDma = EvtReserveDmaFunction;
    transaction->reserve_context = EvtReserveDmaContext;
    wdf_transaction_set_state(transaction, before == DMA_INITIALIZED ? before : DMA_RESERVED);

    NTSTATUS status = wdf_registers_reserve(transaction, count);
    if (!NT_SUCCESS(status))
        wdf_transaction_set_state(transaction, before);
    return status;
}

VOID WdfDmaTransactionFreeResources(WDFDMATRANSACTION DmaTransaction)
{
    WDF_CALL(DISPATCH_LEVEL);
    struct wdf_transaction *transaction = wdf_transaction_require(DmaTransaction, ANY_STATE);

    if (!wdf_transaction_require_version_3(transaction) ||
        !wdf_transaction_require(DmaTransaction,
                                 ANY_STATE & ~(STATE(CREATED) | STATE(TRANSFERRING))))
        return;
    wdf_transfer_cancel_wait(transaction);
    wdf_registers_give_back(transaction);
    if (transaction->state == DMA_RESERVED)
        wdf_transaction_set_state(transaction, DMA_RELEASED);
}
