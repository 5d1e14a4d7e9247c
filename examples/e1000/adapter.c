/* The life of an adapter. */
#include "e1000.h"

static NDIS_STATUS MapRegisters(ADAPTER *Adapter, const NDIS_RESOURCE_LIST *Resources)
{
    const CM_PARTIAL_RESOURCE_DESCRIPTOR *resource =
        Resources ? Resources->PartialDescriptors : NULL;

    for (ULONG i = 0; resource && i < Resources->Count; i++, resource++) {
        if (resource->Type != CmResourceTypeMemory)
            continue;
        Adapter->RegistersLength = resource->u.Memory.Length;
        return NdisMMapIoSpace((PVOID *)&Adapter->Registers, Adapter->Handle,
                               resource->u.Memory.Start, Adapter->RegistersLength);
    }
    return NDIS_STATUS_RESOURCE_CONFLICT;
}

/* Afterwards the device makes no interrupt, and touches no memory. */
static VOID ResetDevice(const ADAPTER *Adapter)
{
    WriteRegister(Adapter, REG_IMC, MAXULONG);
    WriteRegister(Adapter, REG_CTRL, CTRL_RST);
    NdisStallExecution(10);
}

static NDIS_STATUS RegisterDma(ADAPTER *Adapter)
{
    NDIS_SG_DMA_DESCRIPTION description = {
        {NDIS_OBJECT_TYPE_SG_DMA_DESCRIPTION, NDIS_SG_DMA_DESCRIPTION_REVISION_1,
         NDIS_SIZEOF_SG_DMA_DESCRIPTION_REVISION_1},
        .Flags = NDIS_SG_DMA_64_BIT_ADDRESS,
        .MaximumPhysicalMapping = LARGEST_SEND + PAGE_SIZE,
        .ProcessSGListHandler = FrameMapped,
    };

    return NdisMRegisterScatterGatherDma(Adapter->Handle, &description, &Adapter->Dma);
}

static NDIS_STATUS Start(ADAPTER *Adapter, const NDIS_RESOURCE_LIST *Resources)
{
    NDIS_STATUS status = SetRegistration(Adapter);

    if (status == NDIS_STATUS_SUCCESS)
        status = MapRegisters(Adapter, Resources);
    if (status != NDIS_STATUS_SUCCESS)
        return status;
    ResetDevice(Adapter);
    WriteRegister(Adapter, REG_CTRL, CTRL_SLU);
    status = SetCapabilities(Adapter);
    if (status == NDIS_STATUS_SUCCESS)
        status = RegisterDma(Adapter);
    if (status == NDIS_STATUS_SUCCESS)
        status = AllocateRing(Adapter, &Adapter->TransmitRing, REG_TRANSMIT_RING, TRANSMIT_SLOTS);
    if (status == NDIS_STATUS_SUCCESS)
        status = StartReceiver(Adapter);
    if (status != NDIS_STATUS_SUCCESS)
        return status;
    WriteRegister(Adapter, REG_TCTL, TCTL_EN | TCTL_PSP);
    return RegisterInterrupt(Adapter);
}

NDIS_STATUS Initialize(NDIS_HANDLE Handle, NDIS_HANDLE DriverContext,
                       PNDIS_MINIPORT_INIT_PARAMETERS Parameters)
{
    ADAPTER *adapter =
        NdisAllocateMemoryWithTagPriority(Handle, sizeof *adapter, E1000_TAG, NormalPoolPriority);

    UNREFERENCED_PARAMETER(DriverContext);
    if (!adapter)
        return NDIS_STATUS_RESOURCES;
    NdisZeroMemory(adapter, sizeof *adapter);
    adapter->Handle = Handle;
    NdisAllocateSpinLock(&adapter->Lock);

    NDIS_STATUS status = Start(adapter, Parameters->AllocatedResources);
    if (status != NDIS_STATUS_SUCCESS)
        Halt(adapter, NdisHaltDeviceInitializationFailed);
    return status;
}

/* It undoes as much of a start as was done. */
VOID Halt(NDIS_HANDLE Context, NDIS_HALT_ACTION Action)
{
    ADAPTER *adapter = Context;

    UNREFERENCED_PARAMETER(Action);
    if (adapter->Registers)
        ResetDevice(adapter);
    if (adapter->Interrupt)
        NdisMDeregisterInterruptEx(adapter->Interrupt);
    FreeReceiver(adapter);
    FreeBlock(adapter, &adapter->TransmitRing);
    if (adapter->Dma)
        NdisMDeregisterScatterGatherDma(adapter->Dma);
    if (adapter->Registers)
        NdisMUnmapIoSpace(adapter->Handle, adapter->Registers, adapter->RegistersLength);
    NdisFreeSpinLock(&adapter->Lock);
    NdisFreeMemoryWithTagPriority(adapter->Handle, adapter, E1000_TAG);
}

VOID Shutdown(NDIS_HANDLE Context, NDIS_SHUTDOWN_ACTION Action)
{
    UNREFERENCED_PARAMETER(Action);
    ResetDevice(Context);
}

NDIS_STATUS Restart(NDIS_HANDLE Context, PNDIS_MINIPORT_RESTART_PARAMETERS Parameters)
{
    ADAPTER *adapter = Context;

    UNREFERENCED_PARAMETER(Parameters);
    NdisAcquireSpinLock(&adapter->Lock);
    adapter->IsRunning = TRUE;
    adapter->Busy = 1;
    NdisReleaseSpinLock(&adapter->Lock);
    return NDIS_STATUS_SUCCESS;
}

VOID Release(ADAPTER *Adapter)
{
    NdisAcquireSpinLock(&Adapter->Lock);
    BOOLEAN isLast = --Adapter->Busy == 0;
    NdisReleaseSpinLock(&Adapter->Lock);
    if (isLast)
        NdisMPauseComplete(Adapter->Handle);
}

NDIS_STATUS Pause(NDIS_HANDLE Context, PNDIS_MINIPORT_PAUSE_PARAMETERS Parameters)
{
    ADAPTER *adapter = Context;

    UNREFERENCED_PARAMETER(Parameters);
    NdisAcquireSpinLock(&adapter->Lock);
    adapter->IsRunning = FALSE;
    NdisReleaseSpinLock(&adapter->Lock);
    Release(adapter);
    return NDIS_STATUS_PENDING;
}
