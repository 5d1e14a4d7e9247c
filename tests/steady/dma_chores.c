/* Showing memory to a device. Even seeds take nic0 and odd ones nic1. */
#include <ndis.h>

#include "steady/chores.h"

enum {
    MOST_LENGTH = 32 * KIB,
    MOST_PAGES = MOST_LENGTH / PAGE_SIZE
};

struct transfer {
    KEVENT has_list;
    PSCATTER_GATHER_LIST list;
};

static PDEVICE_OBJECT device_for(unsigned seed)
{
    return pinion_device(seed % 2 ? "nic1" : "nic0");
}

static void device_stamps(const SCATTER_GATHER_ELEMENT *elements, ULONG count, unsigned seed)
{
    UCHAR bytes[MOST_LENGTH] = {0};
    size_t done = 0;

    stamp(bytes, sizeof bytes, seed);
    for (ULONG i = 0; i < count; done += elements[i++].Length)
        EXPECT(NT_SUCCESS(pinion_dma_write(device_for(seed), elements[i].Address, bytes + done,
                                           elements[i].Length)));
}

static NTSTATUS with_adapter(NTSTATUS (*use)(PDMA_ADAPTER, unsigned), unsigned seed)
{
    DEVICE_DESCRIPTION description = {.Version = DEVICE_DESCRIPTION_VERSION3,
                                      .Master = TRUE,
                                      .ScatterGather = TRUE,
                                      .InterfaceType = PCIBus,
                                      .MaximumLength = MOST_LENGTH,
                                      .DmaAddressWidth = seed % 2 ? 32 : 64};
    PDMA_ADAPTER adapter = IoGetDmaAdapter(device_for(seed), &description, &(ULONG){0});

    if (!adapter)
        return NO_RESOURCES;

    NTSTATUS status = use(adapter, seed);
    adapter->DmaOperations->PutDmaAdapter(adapter);
    return status;
}

static NTSTATUS fill_common_buffer(PDMA_ADAPTER adapter, unsigned seed)
{
    SCATTER_GATHER_ELEMENT whole = {.Length = length_for(seed, MOST_LENGTH)};
    void *buffer =
        adapter->DmaOperations->AllocateCommonBuffer(adapter, whole.Length, &whole.Address, TRUE);

    if (!buffer)
        return NO_RESOURCES;
    device_stamps(&whole, 1, seed);
    EXPECT(has_stamp(buffer, whole.Length, seed));
    adapter->DmaOperations->FreeCommonBuffer(adapter, whole.Length, whole.Address, buffer, TRUE);
    return STATUS_SUCCESS;
}

NTSTATUS share_common_buffer(unsigned seed)
{
    return with_adapter(fill_common_buffer, seed);
}

static VOID take_list(PDEVICE_OBJECT device, PIRP irp, PSCATTER_GATHER_LIST list, PVOID context)
{
    struct transfer *transfer = context;

    (void)device, (void)irp;
    transfer->list = list;
    KeSetEvent(&transfer->has_list, IO_NO_INCREMENT, FALSE);
}

static NTSTATUS receive_into(PDMA_ADAPTER adapter, PMDL mdl, unsigned seed)
{
    void *bytes = MmGetMdlVirtualAddress(mdl);
    struct transfer transfer;

    KeInitializeEvent(&transfer.has_list, NotificationEvent, FALSE);

    KIRQL irql = KeRaiseIrqlToDpcLevel();
    NTSTATUS status = adapter->DmaOperations->GetScatterGatherList(
        adapter, device_for(seed), mdl, bytes, mdl->ByteCount, take_list, &transfer, FALSE);
    KeLowerIrql(irql);
    RETURN_IF_FAILED(status);

    await(&transfer.has_list);
    device_stamps(transfer.list->Elements, transfer.list->NumberOfElements, seed);
    irql = KeRaiseIrqlToDpcLevel();
    adapter->DmaOperations->PutScatterGatherList(adapter, transfer.list, FALSE);
    KeLowerIrql(irql);
    EXPECT(has_stamp(bytes, mdl->ByteCount, seed));
    return STATUS_SUCCESS;
}

static NTSTATUS receive_into_user_memory(PDMA_ADAPTER adapter, unsigned seed)
{
    PMDL mdl = lock_user_memory(length_for(seed, MOST_LENGTH));

    if (!mdl)
        return NO_RESOURCES;

    NTSTATUS status = receive_into(adapter, mdl, seed);
    free_user_memory(mdl);
    return status;
}

NTSTATUS transfer_by_list(unsigned seed)
{
    return with_adapter(receive_into_user_memory, seed);
}

NTSTATUS share_ndis_memory(unsigned seed)
{
    NDIS_HANDLE adapter = pinion_ndis_adapter(pinion_device("nic0"));
    NDIS_HANDLE block;
    union {
        SCATTER_GATHER_LIST list;
        UCHAR room[sizeof(SCATTER_GATHER_LIST) + MOST_PAGES * sizeof(SCATTER_GATHER_ELEMENT)];
    } out;
    NDIS_SHARED_MEMORY_PARAMETERS parameters = {
        .Header = {NDIS_OBJECT_TYPE_DEFAULT, NDIS_SHARED_MEMORY_PARAMETERS_REVISION_1,
                   NDIS_SIZEOF_SHARED_MEMORY_PARAMETERS_REVISION_1},
        .PreferredNode = MM_ANY_NODE_OK,
        .Usage = NdisSharedMemoryUsageReceive,
        .Length = length_for(seed, MOST_LENGTH),
        .SGListBufferLength = sizeof out,
        .SGListBuffer = &out.list};

    if (!adapter)
        return NO_RESOURCES;
    RETURN_IF_FAILED(NdisAllocateSharedMemory(adapter, &parameters, &block));
    device_stamps(out.list.Elements, out.list.NumberOfElements, seed * 2);
    EXPECT(has_stamp(parameters.VirtualAddress, parameters.Length, seed * 2));
    NdisFreeSharedMemory(adapter, block);
    return STATUS_SUCCESS;
}
