/* A transmit ring that works on an ordinary machine. ring.c has three planted faults. */
#pragma once

#include <ntddk.h>

#define RING_ENTRIES 128

typedef struct _RING_REGISTERS {
    ULONG RingBase;      /* the card reads commands here; the register is 32 bits wide */
    ULONG64 CounterBase; /* and writes here how many it has finished */
} RING_REGISTERS;

typedef struct _RING {
    PDMA_ADAPTER Dma;
    ULONG64 *Commands;
    PHYSICAL_ADDRESS CommandsLogical;
    volatile ULONG *Finished;
    PVOID *Contexts; /* one for each command */
    ULONG Posted;
} RING;

NTSTATUS RingCreate(_Out_ RING *Ring, _In_ PDEVICE_OBJECT Pdo,
                    _Out_ volatile RING_REGISTERS *Registers);
VOID RingDestroy(_Inout_ RING *Ring);
VOID RingPost(_Inout_ RING *Ring, _In_ ULONG64 Command, _In_opt_ PVOID Context);
