/* Intel's 82540EM, which is QEMU's `e1000`. The names are those of Intel's developer's manual. */
#pragma once

#include <ndis.h>

enum {
    REG_CTRL = 0x0000,
    REG_ICR = 0x00C0, /* reading it clears it */
    REG_IMS = 0x00D0,
    REG_IMC = 0x00D8,
    REG_RCTL = 0x0100,
    REG_TCTL = 0x0400,
    REG_RECEIVE_RING = 0x2800,
    REG_TRANSMIT_RING = 0x3800,
    REG_RAL = 0x5400,
    REG_RAH = 0x5404,

    /* Each ring's registers, from its first. */
    RING_BASE_LOW = 0x00,
    RING_BASE_HIGH = 0x04,
    RING_LENGTH = 0x08,
    RING_HEAD = 0x10,
    RING_TAIL = 0x18
};

enum {
    CTRL_SLU = 1 << 6,
    CTRL_RST = 1 << 26,
    INTERRUPT_TXDW = 1 << 0,
    INTERRUPT_RXT0 = 1 << 7,
    RCTL_EN = 1 << 1,
    RCTL_BAM = 1 << 15,
    RCTL_SECRC = 1 << 26,
    TCTL_EN = 1 << 1,
    TCTL_PSP = 1 << 3
};

enum {
    DESCRIPTOR_DD = 1 << 0, /* the device is done with the descriptor */
    DESCRIPTOR_EOP = 1 << 1,

    /* In a transmit descriptor's Command, above a length of 20 bits. */
    COMMAND_DATA = 1 << 20,
    COMMAND_EOP = 1 << 24,
    COMMAND_IFCS = 1 << 25,
    COMMAND_TSE = 1 << 26,
    COMMAND_RS = 1 << 27,
    COMMAND_DEXT = 1 << 29,
    CONTEXT_TCP = 1 << 24,
    CONTEXT_IPV4 = 1 << 25,

    OPTION_IXSM = 1 << 0,
    OPTION_TXSM = 1 << 1
};

typedef struct _RECEIVE_DESCRIPTOR {
    ULONG64 Address;
    USHORT Length;
    USHORT Checksum;
    UCHAR Status;
    UCHAR Errors;
    USHORT Special;
} RECEIVE_DESCRIPTOR;

/* Which bytes a checksum covers, and where it goes. An End of 0 means the end of the frame. */
typedef struct _CHECKSUM_RANGE {
    UCHAR Start;
    UCHAR Offset;
    USHORT End;
} CHECKSUM_RANGE;

typedef union _TRANSMIT_DESCRIPTOR {
    struct {
        ULONG64 Address;
        ULONG Command;
        UCHAR Status;
        UCHAR Options;
        USHORT Special;
    } Data;
    struct {
        CHECKSUM_RANGE Ip;
        CHECKSUM_RANGE Transport;
        ULONG Command;
        UCHAR Status;
        UCHAR HeaderLength;
        USHORT Mss;
    } Context;
} TRANSMIT_DESCRIPTOR;

C_ASSERT(sizeof(RECEIVE_DESCRIPTOR) == 16 && sizeof(TRANSMIT_DESCRIPTOR) == 16);
