/* A small NDIS miniport. `pinion check examples/e1000` runs it on QEMU's device, with no test. */
#pragma once

#include "hardware.h"

#define E1000_TAG '0K1E'

enum {
    MTU = 1500,
    LARGEST_SEND = 16 * 1024,
    RECEIVE_BUFFERS = 15,
    RECEIVE_SLOTS = RECEIVE_BUFFERS + 1, /* a full ring would look empty to the device */
    RECEIVE_BUFFER_SIZE = 2048,
    TRANSMIT_SLOTS = 128
};

/* From NdisAllocateSharedMemory, in one piece for the device. */
typedef struct _SHARED_BLOCK {
    NDIS_HANDLE Allocation;
    PUCHAR Bytes;
    ULONG64 Address;
} SHARED_BLOCK;

typedef struct _RECEIVE_BUFFER {
    SHARED_BLOCK Block;
    PMDL Mdl;
    PNET_BUFFER_LIST List;
} RECEIVE_BUFFER;

typedef struct _ADAPTER {
    NDIS_HANDLE Handle;
    NDIS_HANDLE Dma;
    NDIS_HANDLE Interrupt;
    PUCHAR Registers;
    ULONG RegistersLength;

    /* It guards all that follows, and the rings. */
    NDIS_SPIN_LOCK Lock;
    BOOLEAN IsRunning;
    BOOLEAN IsGone;
    ULONG Busy; /* the lists that are under way, and one more until a pause begins */

    NDIS_HANDLE ListPool;
    SHARED_BLOCK ReceiveRing;
    RECEIVE_BUFFER Buffers[RECEIVE_BUFFERS];
    RECEIVE_BUFFER *Posted[RECEIVE_SLOTS];
    ULONG ReceiveHead, ReceiveTail;

    SHARED_BLOCK TransmitRing;
    PNET_BUFFER Sent[TRANSMIT_SLOTS]; /* at each frame's last descriptor */
    ULONG TransmitHead, TransmitTail;
    PNET_BUFFER FirstWaiting, LastWaiting; /* mapped frames that the ring has no room for yet */
} ADAPTER;

static inline ULONG ReadRegister(const ADAPTER *Adapter, ULONG Register)
{
    return READ_REGISTER_ULONG((PULONG)(Adapter->Registers + Register));
}

static inline VOID WriteRegister(const ADAPTER *Adapter, ULONG Register, ULONG Value)
{
    WRITE_REGISTER_ULONG((PULONG)(Adapter->Registers + Register), Value);
}

/* adapter.c */
MINIPORT_INITIALIZE Initialize;
MINIPORT_HALT Halt;
MINIPORT_SHUTDOWN Shutdown;
MINIPORT_PAUSE Pause;
MINIPORT_RESTART Restart;

/* Gives up one count of Busy, and ends a pause with the last. Do not hold the lock. */
VOID Release(ADAPTER *Adapter);

/* attributes.c */
NDIS_STATUS SetRegistration(ADAPTER *Adapter);
NDIS_STATUS SetCapabilities(ADAPTER *Adapter);
MINIPORT_OID_REQUEST Request;

/* memory.c. Freeing takes a block that was never allocated, too. */
NDIS_STATUS AllocateBlock(ADAPTER *Adapter, SHARED_BLOCK *Block, NDIS_SHARED_MEMORY_USAGE Usage,
                          ULONG Length);
VOID FreeBlock(ADAPTER *Adapter, SHARED_BLOCK *Block);
NDIS_STATUS AllocateRing(ADAPTER *Adapter, SHARED_BLOCK *Ring, ULONG FirstRegister, ULONG Slots);

/* interrupt.c */
NDIS_STATUS RegisterInterrupt(ADAPTER *Adapter);

/* receive.c */
NDIS_STATUS StartReceiver(ADAPTER *Adapter);
VOID FreeReceiver(ADAPTER *Adapter);
VOID IndicateFrames(ADAPTER *Adapter);
MINIPORT_RETURN_NET_BUFFER_LISTS ReturnLists;

/* send.c */
MINIPORT_SEND_NET_BUFFER_LISTS SendLists;
MINIPORT_PROCESS_SG_LIST FrameMapped;
VOID CompleteSends(ADAPTER *Adapter);
VOID AbandonSends(ADAPTER *Adapter); /* the device has gone */

/* offload.c. Fills in a context descriptor, and gives the Options for the frame's data; or 0. */
UCHAR DescribeOffloads(PNET_BUFFER_LIST List, PNET_BUFFER Frame, TRANSMIT_DESCRIPTOR *Context);
