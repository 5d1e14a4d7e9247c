/* Starting the card: a descriptor ring below 4 GiB, over a pool of receive buffers. */
#include "nic.h"

#define NIC_POOL_SIZE (NIC_RING_ENTRIES * NIC_BUFFER_SIZE)

static NTSTATUS GetDmaAdapter(NIC *Nic, PDEVICE_OBJECT Pdo)
{
    DEVICE_DESCRIPTION description;
    ULONG mapRegisters;

    RtlZeroMemory(&description, sizeof description);
    description.Version = DEVICE_DESCRIPTION_VERSION3;
    description.Master = TRUE;
    description.ScatterGather = TRUE;
    description.InterfaceType = PCIBus;
    description.MaximumLength = NIC_POOL_SIZE;
    description.DmaAddressWidth = 64;
    Nic->Dma = IoGetDmaAdapter(Pdo, &description, &mapRegisters);
    Nic->HasDmaVersion3 = Nic->Dma != NULL;

    /* Before version 3 a buffer has no ceiling of its own, so all of them get the ring's. */
    if (Nic->Dma == NULL) {
        description.Version = DEVICE_DESCRIPTION_VERSION2;
        description.Dma32BitAddresses = TRUE;
        Nic->Dma = IoGetDmaAdapter(Pdo, &description, &mapRegisters);
    }
    return Nic->Dma != NULL ? STATUS_SUCCESS : STATUS_INSUFFICIENT_RESOURCES;
}

static NTSTATUS AllocateRing(NIC *Nic)
{
    PDMA_OPERATIONS operations = Nic->Dma->DmaOperations;
    PHYSICAL_ADDRESS highest = {.QuadPart = MAXULONG};
    NIC_COMMON_BUFFER *ring = &Nic->Ring;

    ring->Length = NIC_RING_ENTRIES * sizeof(NIC_DESCRIPTOR);
    if (Nic->HasDmaVersion3)
        ring->Address = operations->AllocateCommonBufferEx(Nic->Dma, &highest, ring->Length,
                                                           &ring->Logical, TRUE, Nic->Node);
    else
        ring->Address =
            operations->AllocateCommonBuffer(Nic->Dma, ring->Length, &ring->Logical, TRUE);
    return ring->Address != NULL ? STATUS_SUCCESS : STATUS_INSUFFICIENT_RESOURCES;
}

/* The pool may be scattered, but each element is whole pages, so no buffer straddles two. */
static VOID PostBuffers(NIC *Nic, const SCATTER_GATHER_LIST *List)
{
    NIC_DESCRIPTOR *descriptor = Nic->Ring.Address;

    for (ULONG i = 0; i < List->NumberOfElements; i++) {
        const SCATTER_GATHER_ELEMENT *element = &List->Elements[i];

        for (ULONG offset = 0; offset < element->Length; offset += NIC_BUFFER_SIZE)
            *descriptor++ =
                (NIC_DESCRIPTOR){element->Address.QuadPart + offset, 0, NIC_DESCRIPTOR_EMPTY};
    }
}

static NTSTATUS AllocatePool(NIC *Nic)
{
    NDIS_SHARED_MEMORY_PARAMETERS parameters;
    ULONG listSize = sizeof(SCATTER_GATHER_LIST) +
                     BYTES_TO_PAGES(NIC_POOL_SIZE) * sizeof(SCATTER_GATHER_ELEMENT);
    PSCATTER_GATHER_LIST list = ExAllocatePool2(POOL_FLAG_NON_PAGED, listSize, NIC_TAG);

    if (list == NULL)
        return STATUS_INSUFFICIENT_RESOURCES;

    RtlZeroMemory(&parameters, sizeof parameters);
    parameters.Header.Type = NDIS_OBJECT_TYPE_DEFAULT;
    parameters.Header.Revision = NDIS_SHARED_MEMORY_PARAMETERS_REVISION_2;
    parameters.Header.Size = NDIS_SIZEOF_SHARED_MEMORY_PARAMETERS_REVISION_2;
    parameters.QueueId = NDIS_DEFAULT_RECEIVE_QUEUE_ID;
    parameters.PreferredNode = Nic->Node;
    parameters.Usage = NdisSharedMemoryUsageReceive;
    parameters.Length = NIC_POOL_SIZE;
    parameters.SGListBuffer = list;
    parameters.SGListBufferLength = listSize;

    NDIS_STATUS status = NdisAllocateSharedMemory(Nic->Ndis, &parameters, &Nic->PoolHandle);
    if (status == NDIS_STATUS_SUCCESS) {
        Nic->Pool = parameters.VirtualAddress;
        PostBuffers(Nic, list);
    }
    ExFreePoolWithTag(list, NIC_TAG);
    return status;
}

NTSTATUS NicStart(NIC *Nic, PDEVICE_OBJECT Pdo, NDIS_HANDLE Ndis, volatile NIC_REGISTERS *Registers)
{
    PAGED_CODE();
    RtlZeroMemory(Nic, sizeof *Nic);
    Nic->Registers = Registers;
    Nic->Ndis = Ndis;
    if (!NT_SUCCESS(IoGetDeviceNumaNode(Pdo, &Nic->Node)))
        Nic->Node = 0;

    NTSTATUS status = GetDmaAdapter(Nic, Pdo);
    if (NT_SUCCESS(status))
        status = AllocateRing(Nic);
    if (NT_SUCCESS(status))
        status = AllocatePool(Nic);
    if (NT_SUCCESS(status))
        Registers->RingBase = Nic->Ring.Logical.LowPart;
    else
        NicStop(Nic);
    return status;
}

VOID NicFreeCommonBuffer(NIC *Nic, NIC_COMMON_BUFFER *Buffer)
{
    if (Buffer->Address != NULL)
        Nic->Dma->DmaOperations->FreeCommonBuffer(Nic->Dma, Buffer->Length, Buffer->Logical,
                                                  Buffer->Address, TRUE);
    Buffer->Address = NULL;
}

VOID NicStop(NIC *Nic)
{
    PAGED_CODE();
    Nic->Registers->RingBase = 0;
    if (Nic->PoolHandle != NULL)
        NdisFreeSharedMemory(Nic->Ndis, Nic->PoolHandle);
    if (Nic->Dma != NULL) {
        NicFreeCommonBuffer(Nic, &Nic->Ring);
        Nic->Dma->DmaOperations->PutDmaAdapter(Nic->Dma);
    }
}

ULONG NicReceive(NIC *Nic, PVOID Frame)
{
    volatile NIC_DESCRIPTOR *descriptor = (NIC_DESCRIPTOR *)Nic->Ring.Address + Nic->NextToReceive;

    if (descriptor->Status != NIC_DESCRIPTOR_DONE)
        return 0;
    KeMemoryBarrier();

    ULONG length = descriptor->Length;
    length = min(length, NIC_BUFFER_SIZE);
    RtlCopyMemory(Frame, Nic->Pool + (SIZE_T)Nic->NextToReceive * NIC_BUFFER_SIZE, length);
    descriptor->Status = NIC_DESCRIPTOR_EMPTY;
    Nic->NextToReceive = (Nic->NextToReceive + 1) % NIC_RING_ENTRIES;
    return length;
}
