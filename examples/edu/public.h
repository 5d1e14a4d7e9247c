/*
 * What an application sees. Each request moves bytes between its buffer and the device's memory.
 * A read or a write does so at its file offset, through a scatter/gather list.
 */
#pragma once

#include "hardware.h"

DEFINE_GUID(GUID_DEVINTERFACE_EDU, 0x6f1d3c52, 0x8b0e, 0x4a77, 0x9c, 0x41, 0x2e, 0xd5, 0x70, 0x1b,
            0xa9, 0x36);

#define EDU_IOCTL(Function, Method, Access)                                                        \
    CTL_CODE(FILE_DEVICE_UNKNOWN, 0x800 + (Function), Method, Access)

/* The input goes to the start of the memory, or the output comes from there, by a common buffer. */
#define IOCTL_EDU_PUT EDU_IOCTL(0, METHOD_BUFFERED, FILE_WRITE_ACCESS)
#define IOCTL_EDU_GET EDU_IOCTL(1, METHOD_BUFFERED, FILE_READ_ACCESS)

/*
 * The input is an EDU_PART of the second buffer, which must be whole pages. The device sees those
 * as one range, and for a put can only read them. That takes DMA remapping, and without it a
 * put gives STATUS_NOT_SUPPORTED.
 */
#define IOCTL_EDU_PUT_PAGES EDU_IOCTL(2, METHOD_IN_DIRECT, FILE_WRITE_ACCESS)
#define IOCTL_EDU_GET_PAGES EDU_IOCTL(3, METHOD_OUT_DIRECT, FILE_READ_ACCESS)

typedef struct EDU_PART {
    ULONG Offset;
    ULONG Length;
} EDU_PART;
