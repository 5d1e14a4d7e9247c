/* A miniport's registers, configuration space and interrupts. */
#pragma once

#include <wdk/ndis/types.h>
#include <wdm.h>

PINION_BEGIN_DECLS

/* NDIS_STATUS_RESOURCES unless the range lies in one of the adapter's memory resources. */
NDIS_STATUS NdisMMapIoSpace(PVOID *VirtualAddress, NDIS_HANDLE MiniportAdapterHandle,
                            NDIS_PHYSICAL_ADDRESS PhysicalAddress, UINT Length);
VOID NdisMUnmapIoSpace(NDIS_HANDLE MiniportAdapterHandle, PVOID VirtualAddress, UINT Length);

#define NdisReadRegisterUchar(address, value)   (*(value) = READ_REGISTER_UCHAR((PUCHAR)(address)))
#define NdisReadRegisterUshort(address, value)  (*(value) = READ_REGISTER_USHORT((PUSHORT)(address)))
#define NdisReadRegisterUlong(address, value)   (*(value) = READ_REGISTER_ULONG((PULONG)(address)))
#define NdisWriteRegisterUchar(address, value)  WRITE_REGISTER_UCHAR((PUCHAR)(address), value)
#define NdisWriteRegisterUshort(address, value) WRITE_REGISTER_USHORT((PUSHORT)(address), value)
#define NdisWriteRegisterUlong(address, value)  WRITE_REGISTER_ULONG((PULONG)(address), value)

/* NDIS_STATUS_FAILURE unless the range lies in one of the adapter's port resources. */
NDIS_STATUS NdisMRegisterIoPortRange(PVOID *PortOffset, NDIS_HANDLE MiniportAdapterHandle,
                                     UINT InitialPort, UINT NumberOfPorts);
VOID NdisMDeregisterIoPortRange(NDIS_HANDLE MiniportAdapterHandle, UINT InitialPort,
                                UINT NumberOfPorts, PVOID PortOffset);

#define NdisRawReadPortUchar(port, value)  (*(value) = READ_PORT_UCHAR((PUCHAR)(port)))
#define NdisRawWritePortUchar(port, value) WRITE_PORT_UCHAR((PUCHAR)(port), (UCHAR)(value))
#define NdisRawReadPortBufferUchar(port, to, count)                                                \
    READ_PORT_BUFFER_UCHAR((PUCHAR)(port), (PUCHAR)(to), count)
#define NdisRawWritePortBufferUchar(port, from, count)                                             \
    WRITE_PORT_BUFFER_UCHAR((PUCHAR)(port), (PUCHAR)(from), count)
#define NdisRawReadPortUshort(port, value)  (*(value) = READ_PORT_USHORT((PUSHORT)(port)))
#define NdisRawWritePortUshort(port, value) WRITE_PORT_USHORT((PUSHORT)(port), (USHORT)(value))
#define NdisRawReadPortBufferUshort(port, to, count)                                               \
    READ_PORT_BUFFER_USHORT((PUSHORT)(port), (PUSHORT)(to), count)
#define NdisRawWritePortBufferUshort(port, from, count)                                            \
    WRITE_PORT_BUFFER_USHORT((PUSHORT)(port), (PUSHORT)(from), count)
#define NdisRawReadPortUlong(port, value)  (*(value) = READ_PORT_ULONG((PULONG)(port)))
#define NdisRawWritePortUlong(port, value) WRITE_PORT_ULONG((PULONG)(port), (ULONG)(value))
#define NdisRawReadPortBufferUlong(port, to, count)                                                \
    READ_PORT_BUFFER_ULONG((PULONG)(port), (PULONG)(to), count)
#define NdisRawWritePortBufferUlong(port, from, count)                                             \
    WRITE_PORT_BUFFER_ULONG((PULONG)(port), (PULONG)(from), count)

typedef enum _NDIS_MSIX_TABLE_OPERATION {
    NdisMSIXTableConfigSetTableEntry,
    NdisMSIXTableConfigMaskTableEntry,
    NdisMSIXTableConfigUnmaskTableEntry,
    NdisMSIXTableConfigMax
} NDIS_MSIX_TABLE_OPERATION, *PNDIS_MSIX_TABLE_OPERATION;

typedef struct _NDIS_MSIX_CONFIG_PARAMETERS {
    NDIS_OBJECT_HEADER Header;
    NDIS_MSIX_TABLE_OPERATION ConfigOperation;
    ULONG TableEntry;
    ULONG MessageNumber;
} NDIS_MSIX_CONFIG_PARAMETERS, *PNDIS_MSIX_CONFIG_PARAMETERS;

#define NDIS_MSIX_CONFIG_PARAMETERS_REVISION_1 1
#define NDIS_SIZEOF_MSIX_CONFIG_PARAMETERS_REVISION_1                                              \
    RTL_SIZEOF_THROUGH_FIELD(NDIS_MSIX_CONFIG_PARAMETERS, MessageNumber)

/* As PCI_MSIX_TABLE_CONFIG_INTERFACE, with NDIS_STATUS_INVALID_PARAMETER for its failure. */
NDIS_STATUS NdisMConfigMSIXTableEntry(NDIS_HANDLE NdisMiniportHandle,
                                      PNDIS_MSIX_CONFIG_PARAMETERS MSIXConfigParameters);

/* These return how many bytes they moved. */
ULONG NdisMGetBusData(NDIS_HANDLE NdisMiniportHandle, ULONG WhichSpace, ULONG Offset, PVOID Buffer,
                      ULONG Length);
ULONG NdisMSetBusData(NDIS_HANDLE NdisMiniportHandle, ULONG WhichSpace, ULONG Offset, PVOID Buffer,
                      ULONG Length);

/* The first argument of each is the MiniportInterruptContext. */
typedef BOOLEAN MINIPORT_ISR(NDIS_HANDLE, PBOOLEAN QueueDefaultInterruptDpc,
                             PULONG TargetProcessors);
typedef VOID MINIPORT_INTERRUPT_DPC(NDIS_HANDLE, PVOID MiniportDpcContext,
                                    PVOID ReceiveThrottleParameters, PVOID Reserved);
typedef VOID MINIPORT_DISABLE_INTERRUPT(NDIS_HANDLE);
typedef VOID MINIPORT_ENABLE_INTERRUPT(NDIS_HANDLE);
typedef BOOLEAN MINIPORT_MESSAGE_INTERRUPT(NDIS_HANDLE, ULONG MessageId,
                                           PBOOLEAN QueueDefaultInterruptDpc,
                                           PULONG TargetProcessors);
typedef VOID MINIPORT_MESSAGE_INTERRUPT_DPC(NDIS_HANDLE, ULONG MessageId, PVOID MiniportDpcContext,
                                            PVOID ReceiveThrottleParameters, PVOID Reserved);
typedef VOID MINIPORT_DISABLE_MESSAGE_INTERRUPT(NDIS_HANDLE, ULONG MessageId);
typedef VOID MINIPORT_ENABLE_MESSAGE_INTERRUPT(NDIS_HANDLE, ULONG MessageId);

typedef BOOLEAN MINIPORT_SYNCHRONIZE_INTERRUPT(NDIS_HANDLE SynchronizeContext);
typedef MINIPORT_SYNCHRONIZE_INTERRUPT MINIPORT_SYNCHRONIZE_MESSAGE_INTERRUPT;

typedef MINIPORT_ISR *MINIPORT_ISR_HANDLER;
typedef MINIPORT_INTERRUPT_DPC *MINIPORT_INTERRUPT_DPC_HANDLER;
typedef MINIPORT_DISABLE_INTERRUPT *MINIPORT_DISABLE_INTERRUPT_HANDLER;
typedef MINIPORT_ENABLE_INTERRUPT *MINIPORT_ENABLE_INTERRUPT_HANDLER;
typedef MINIPORT_SYNCHRONIZE_INTERRUPT *MINIPORT_SYNCHRONIZE_INTERRUPT_HANDLER;
typedef MINIPORT_MESSAGE_INTERRUPT *MINIPORT_MSI_ISR_HANDLER;
typedef MINIPORT_MESSAGE_INTERRUPT_DPC *MINIPORT_MSI_INTERRUPT_DPC_HANDLER;
typedef MINIPORT_DISABLE_MESSAGE_INTERRUPT *MINIPORT_DISABLE_MSI_INTERRUPT_HANDLER;
typedef MINIPORT_ENABLE_MESSAGE_INTERRUPT *MINIPORT_ENABLE_MSI_INTERRUPT_HANDLER;
typedef MINIPORT_SYNCHRONIZE_INTERRUPT *MINIPORT_SYNCHRONIZE_MSI_INTERRUPT_HANDLER;

#define NDIS_INDICATE_ALL_NBLS 0xFFFFFFFFU

/* A DPC that sets MoreNblsPending is called again. */
typedef struct _NDIS_RECEIVE_THROTTLE_PARAMETERS {
    ULONG MaxNblsToIndicate;
    ULONG MoreNblsPending : 1;
} NDIS_RECEIVE_THROTTLE_PARAMETERS, *PNDIS_RECEIVE_THROTTLE_PARAMETERS;

typedef enum _NDIS_INTERRUPT_TYPE {
    NDIS_CONNECT_LINE_BASED = 1,
    NDIS_CONNECT_MESSAGE_BASED
} NDIS_INTERRUPT_TYPE, *PNDIS_INTERRUPT_TYPE;

typedef struct _NDIS_MINIPORT_INTERRUPT_CHARACTERISTICS {
    NDIS_OBJECT_HEADER Header;
    MINIPORT_ISR_HANDLER InterruptHandler;
    MINIPORT_INTERRUPT_DPC_HANDLER InterruptDpcHandler;
    MINIPORT_DISABLE_INTERRUPT_HANDLER DisableInterruptHandler;
    MINIPORT_ENABLE_INTERRUPT_HANDLER EnableInterruptHandler;
    BOOLEAN MsiSupported;
    BOOLEAN MsiSyncWithAllMessages;
    MINIPORT_MSI_ISR_HANDLER MessageInterruptHandler;
    MINIPORT_MSI_INTERRUPT_DPC_HANDLER MessageInterruptDpcHandler;
    MINIPORT_DISABLE_MSI_INTERRUPT_HANDLER DisableMessageInterruptHandler;
    MINIPORT_ENABLE_MSI_INTERRUPT_HANDLER EnableMessageInterruptHandler;
    NDIS_INTERRUPT_TYPE InterruptType;
    PIO_INTERRUPT_MESSAGE_INFO MessageInfoTable;
} NDIS_MINIPORT_INTERRUPT_CHARACTERISTICS, *PNDIS_MINIPORT_INTERRUPT_CHARACTERISTICS;

#define NDIS_MINIPORT_INTERRUPT_REVISION_1 1
#define NDIS_SIZEOF_MINIPORT_INTERRUPT_CHARACTERISTICS_REVISION_1                                  \
    RTL_SIZEOF_THROUGH_FIELD(NDIS_MINIPORT_INTERRUPT_CHARACTERISTICS, MessageInfoTable)

/* It sets InterruptType and MessageInfoTable. The service routine may run before it returns. */
NDIS_STATUS
NdisMRegisterInterruptEx(NDIS_HANDLE MiniportAdapterHandle, NDIS_HANDLE MiniportInterruptContext,
                         PNDIS_MINIPORT_INTERRUPT_CHARACTERISTICS MiniportInterruptCharacteristics,
                         PNDIS_HANDLE NdisInterruptHandle);

/* It waits for the service routine and for the DPCs. */
VOID NdisMDeregisterInterruptEx(NDIS_HANDLE NdisInterruptHandle);

BOOLEAN NdisMSynchronizeWithInterruptEx(NDIS_HANDLE NdisInterruptHandle, ULONG MessageId,
                                        MINIPORT_SYNCHRONIZE_INTERRUPT_HANDLER SynchronizeFunction,
                                        PVOID SynchronizeContext);

/* These return the processors whose DPC was not queued already. */
ULONG NdisMQueueDpc(NDIS_HANDLE NdisInterruptHandle, ULONG MessageId, ULONG TargetProcessors,
                    PVOID MiniportDpcContext);
KAFFINITY NdisMQueueDpcEx(NDIS_HANDLE NdisInterruptHandle, ULONG MessageId,
                          PGROUP_AFFINITY TargetProcessors, PVOID MiniportDpcContext);

PINION_END_DECLS
