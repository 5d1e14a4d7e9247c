/* The interrupt, which says only that one of the rings needs a look. */
#include "e1000.h"

static VOID Enable(NDIS_HANDLE Context)
{
    WriteRegister(Context, REG_IMS, INTERRUPT_TXDW | INTERRUPT_RXT0);
}

static VOID Disable(NDIS_HANDLE Context)
{
    WriteRegister(Context, REG_IMC, MAXULONG);
}

/* The line may be shared, and a device that has been pulled out reads as all ones. */
static BOOLEAN Service(NDIS_HANDLE Context, PBOOLEAN QueueDpc, PULONG Processors)
{
    ULONG causes = ReadRegister(Context, REG_ICR);

    UNREFERENCED_PARAMETER(Processors);
    *QueueDpc = causes != 0 && causes != MAXULONG;
    return *QueueDpc;
}

static VOID Dpc(NDIS_HANDLE Context, PVOID DpcContext, PVOID Throttle, PVOID Reserved)
{
    UNREFERENCED_PARAMETER(DpcContext);
    UNREFERENCED_PARAMETER(Throttle);
    UNREFERENCED_PARAMETER(Reserved);
    CompleteSends(Context);
    IndicateFrames(Context);
}

NDIS_STATUS RegisterInterrupt(ADAPTER *Adapter)
{
    NDIS_MINIPORT_INTERRUPT_CHARACTERISTICS handlers = {
        {NDIS_OBJECT_TYPE_MINIPORT_INTERRUPT, NDIS_MINIPORT_INTERRUPT_REVISION_1,
         NDIS_SIZEOF_MINIPORT_INTERRUPT_CHARACTERISTICS_REVISION_1},
        .InterruptHandler = Service,
        .InterruptDpcHandler = Dpc,
        .DisableInterruptHandler = Disable,
        .EnableInterruptHandler = Enable,
    };
    NDIS_STATUS status =
        NdisMRegisterInterruptEx(Adapter->Handle, Adapter, &handlers, &Adapter->Interrupt);

    if (status == NDIS_STATUS_SUCCESS)
        Enable(Adapter);
    return status;
}
