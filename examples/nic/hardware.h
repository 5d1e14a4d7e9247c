/* The card, as its data sheet would describe it, for the driver and for the test's card. */
#pragma once

#include <ntddk.h>

#define NIC_RING_ENTRIES 64
#define NIC_BUFFER_SIZE  2048

#define NIC_DESCRIPTOR_EMPTY 0 /* the card may fill its buffer */
#define NIC_DESCRIPTOR_DONE  1 /* the buffer holds a frame of Length bytes */

typedef struct _NIC_DESCRIPTOR {
    ULONG64 Buffer;
    ULONG Length;
    ULONG Status;
} NIC_DESCRIPTOR;

typedef struct _NIC_REGISTERS {
    ULONG RingBase; /* 32 bits wide, though the card reaches buffers anywhere; 0 stops it */
    ULONG CaptureLength;
    ULONG64 CaptureBase; /* one contiguous range that the card reads and writes */
} NIC_REGISTERS;
