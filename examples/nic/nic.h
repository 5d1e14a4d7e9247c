/* The memory path of a network driver. Everything here runs at PASSIVE_LEVEL. */
#pragma once

#include <ndis.h>

#include "hardware.h"

#define NIC_TAG 'ciNx'

typedef struct _NIC_COMMON_BUFFER {
    PVOID Address;
    PHYSICAL_ADDRESS Logical;
    ULONG Length;
} NIC_COMMON_BUFFER;

typedef struct _NIC {
    volatile NIC_REGISTERS *Registers;
    NDIS_HANDLE Ndis;
    PDMA_ADAPTER Dma;
    BOOLEAN HasDmaVersion3;
    USHORT Node;

    NIC_COMMON_BUFFER Ring;
    ULONG NextToReceive;
    NDIS_HANDLE PoolHandle;
    PUCHAR Pool;

    PMDL CaptureMdl;
    PVOID CallerPages; /* in system space */
    NIC_COMMON_BUFFER Capture;
} NIC;

/* On failure nothing is left to stop. */
NTSTATUS NicStart(_Out_ NIC *Nic, _In_ PDEVICE_OBJECT Pdo, _In_ NDIS_HANDLE Ndis,
                  _In_ volatile NIC_REGISTERS *Registers);
VOID NicStop(_Inout_ NIC *Nic);

/* Copies out the next frame and returns its length, or 0 if the card has none. */
ULONG NicReceive(_Inout_ NIC *Nic, _Out_writes_bytes_(NIC_BUFFER_SIZE) PVOID Frame);

/* Lends the card whole pages of the caller's. What it wrote is in them once the capture ends. */
NTSTATUS NicBeginCapture(_Inout_ NIC *Nic, _In_ PVOID UserBuffer, _In_ ULONG Length);
VOID NicEndCapture(_Inout_ NIC *Nic);

VOID NicFreeCommonBuffer(_In_ NIC *Nic, _Inout_ NIC_COMMON_BUFFER *Buffer);
