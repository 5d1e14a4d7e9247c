/* The routines that size, ask for and put scatter/gather lists. */
#include "dma/list.h"
#include "dma/operations.h"

NTSTATUS CalculateScatterGatherList(PDMA_ADAPTER DmaAdapter, PMDL Mdl, PVOID CurrentVa,
                                    ULONG Length, PULONG ScatterGatherListSize,
                                    PULONG pNumberOfMapRegisters)
{
    DMA_CALL(HIGH_LEVEL);
    LOCKED(&memory_lock);
    const struct dma_adapter *adapter = dma_adapter_require(DmaAdapter);
    ULONG pages = ADDRESS_AND_SIZE_TO_SPAN_PAGES(CurrentVa, Length);
    struct dma_range_cost cost = {Length, pages, pages};
    struct dma_range range;

    if (!adapter || !REQUIRE_POINTER(ScatterGatherListSize) ||
        (pNumberOfMapRegisters && !REQUIRE_POINTER(pNumberOfMapRegisters)))
        return STATUS_INVALID_PARAMETER;
    if (Mdl) {
        if (!range_from_address(&range, Mdl, CurrentVa, Length))
            return STATUS_INVALID_PARAMETER;
        if (!range_require(&range))
            return STATUS_BUFFER_TOO_SMALL;
        cost = range_measure(&range, adapter);
    }
    /* Asking is no mistake, whatever the length. */
    if (cost.registers > adapter->register_limit) {
        report_list_refusal(adapter, cost.registers);
        return STATUS_INSUFFICIENT_RESOURCES;
    }
    *ScatterGatherListSize = (ULONG)list_buffer_size(cost.elements);
    if (pNumberOfMapRegisters)
        *pNumberOfMapRegisters = cost.registers;
    return STATUS_SUCCESS;
}

NTSTATUS GetDmaTransferInfo(PDMA_ADAPTER DmaAdapter, PMDL Mdl, ULONGLONG Offset, ULONG Length,
                            BOOLEAN WriteOnly, PDMA_TRANSFER_INFO TransferInfo)
{
    DMA_CALL(DISPATCH_LEVEL);
    LOCKED(&memory_lock);
    const struct dma_adapter *adapter = dma_adapter_require(DmaAdapter);
    struct dma_range range = {Mdl, Offset, Length};

    (void)WriteOnly;
    if (!adapter || !require_pointer(TransferInfo, RTL_SIZEOF_THROUGH_FIELD(DMA_TRANSFER_INFO, V1),
                                     "TransferInfo"))
        return STATUS_INVALID_PARAMETER;

    bool is_version_2 = TransferInfo->Version == DMA_TRANSFER_INFO_VERSION2;
    if (!is_version_2 && TransferInfo->Version != DMA_TRANSFER_INFO_VERSION1)
        return STATUS_NOT_SUPPORTED;
    if ((is_version_2 && !REQUIRE_POINTER(TransferInfo)) || !range_require(&range) ||
        !range_require_bytes(&range))
        return STATUS_INVALID_PARAMETER;

    struct dma_range_cost cost = range_measure(&range, adapter);
    TransferInfo->V1 =
        (DMA_TRANSFER_INFO_V1){.MapRegisterCount = cost.registers,
                               .ScatterGatherElementCount = cost.elements,
                               .ScatterGatherListSize = (ULONG)list_buffer_size(cost.elements)};
    if (is_version_2)
        TransferInfo->V2.LogicalPageCount = cost.registers;
    return STATUS_SUCCESS;
}

static NTSTATUS get_from_address(PDMA_ADAPTER handle, struct dma_list_order *order, const MDL *mdl,
                                 const void *current_va, ULONG length)
{
    struct dma_adapter *adapter = dma_adapter_require(handle);

    if (!adapter || !range_from_address(&order->range, mdl, current_va, length))
        return STATUS_INVALID_PARAMETER;
    return range_require(&order->range) ? list_get(adapter, order) : STATUS_BUFFER_TOO_SMALL;
}

NTSTATUS GetScatterGatherList(PDMA_ADAPTER DmaAdapter, PDEVICE_OBJECT DeviceObject, PMDL Mdl,
                              PVOID CurrentVa, ULONG Length, PDRIVER_LIST_CONTROL ExecutionRoutine,
                              PVOID Context, BOOLEAN WriteToDevice)
{
    DMA_CALL_AT_DISPATCH();
    struct dma_list_order order = {
        .terms = {.device_object = DeviceObject, .callback_context = Context},
        .routine = ExecutionRoutine,
        .access = access_for(WriteToDevice),
    };

    return get_from_address(DmaAdapter, &order, Mdl, CurrentVa, Length);
}

NTSTATUS BuildScatterGatherList(PDMA_ADAPTER DmaAdapter, PDEVICE_OBJECT DeviceObject, PMDL Mdl,
                                PVOID CurrentVa, ULONG Length,
                                PDRIVER_LIST_CONTROL ExecutionRoutine, PVOID Context,
                                BOOLEAN WriteToDevice, PVOID ScatterGatherBuffer,
                                ULONG ScatterGatherLength)
{
    DMA_CALL_AT_DISPATCH();
    struct dma_list_order order = {
        .terms = {.device_object = DeviceObject, .callback_context = Context},
        .routine = ExecutionRoutine,
        .access = access_for(WriteToDevice),
        .has_buffer = true,
        .buffer = ScatterGatherBuffer,
        .buffer_size = ScatterGatherLength,
    };

    return get_from_address(DmaAdapter, &order, Mdl, CurrentVa, Length);
}

static NTSTATUS get_version_3(PDMA_ADAPTER handle, struct dma_list_order *order,
                              PDMA_COMPLETION_ROUTINE completion_routine)
{
    struct dma_adapter *adapter = dma_adapter_require(handle);
    bool needs_result = !order->routine && (order->terms.flags & DMA_SYNCHRONOUS_CALLBACK);

    if (!adapter || !range_require(&order->range) ||
        ((order->result || needs_result) &&
         !require_pointer(order->result, sizeof *order->result, "ScatterGatherList")))
        return STATUS_INVALID_PARAMETER;
    if (completion_routine) {
        report(RULE_BAD_ARGUMENT, "a bus master must pass no DmaCompletionRoutine");
        return STATUS_INVALID_PARAMETER;
    }
    order->terms.is_version_3 = true;
    return list_get(adapter, order);
}

NTSTATUS GetScatterGatherListEx(PDMA_ADAPTER DmaAdapter, PDEVICE_OBJECT DeviceObject,
                                PVOID DmaTransferContext, PMDL Mdl, ULONGLONG Offset, ULONG Length,
                                ULONG Flags, PDRIVER_LIST_CONTROL ExecutionRoutine, PVOID Context,
                                BOOLEAN WriteToDevice, PDMA_COMPLETION_ROUTINE DmaCompletionRoutine,
                                PVOID CompletionContext, PSCATTER_GATHER_LIST *ScatterGatherList)
{
    DMA_CALL(DISPATCH_LEVEL);
    struct dma_list_order order = {
        .terms = {.device_object = DeviceObject,
                  .transfer_context = DmaTransferContext,
                  .flags = Flags,
                  .callback_context = Context},
        .routine = ExecutionRoutine,
        .range = {Mdl, Offset, Length},
        .access = access_for(WriteToDevice),
        .result = ScatterGatherList,
    };

    (void)CompletionContext;
    return get_version_3(DmaAdapter, &order, DmaCompletionRoutine);
}

NTSTATUS BuildScatterGatherListEx(PDMA_ADAPTER DmaAdapter, PDEVICE_OBJECT DeviceObject,
                                  PVOID DmaTransferContext, PMDL Mdl, ULONGLONG Offset,
                                  ULONG Length, ULONG Flags, PDRIVER_LIST_CONTROL ExecutionRoutine,
                                  PVOID Context, BOOLEAN WriteToDevice, PVOID ScatterGatherBuffer,
                                  ULONG ScatterGatherLength,
                                  PDMA_COMPLETION_ROUTINE DmaCompletionRoutine,
                                  PVOID CompletionContext, PVOID ScatterGatherList)
{
    DMA_CALL_AT_DISPATCH();
    struct dma_list_order order = {
        .terms = {.device_object = DeviceObject,
                  .transfer_context = DmaTransferContext,
                  .flags = Flags,
                  .callback_context = Context},
        .routine = ExecutionRoutine,
        .range = {Mdl, Offset, Length},
        .access = access_for(WriteToDevice),
        .has_buffer = true,
        .buffer = ScatterGatherBuffer,
        .buffer_size = ScatterGatherLength,
        .result = ScatterGatherList,
    };

    (void)CompletionContext;
    return get_version_3(DmaAdapter, &order, DmaCompletionRoutine);
}

VOID PutScatterGatherList(PDMA_ADAPTER DmaAdapter, PSCATTER_GATHER_LIST ScatterGather,
                          BOOLEAN WriteToDevice)
{
    DMA_CALL_AT_DISPATCH();
    struct dma_adapter *adapter = dma_adapter_require(DmaAdapter);

    if (adapter)
        list_put(adapter, ScatterGather, WriteToDevice);
}
