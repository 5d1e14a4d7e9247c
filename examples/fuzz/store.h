/* A driver that keeps blocks of bytes for an application. It has an IOCTL of each method. */
#pragma once

#define STORE_SLOTS         4
#define STORE_LARGEST_BLOCK 0x10000

#define STORE_IOCTL(Function, Method)                                                              \
    CTL_CODE(FILE_DEVICE_UNKNOWN, 0x800 + (Function), Method, FILE_ANY_ACCESS)

/* Each takes a STORE_REQUEST as its input. */
#define IOCTL_STORE_RESIZE STORE_IOCTL(0, METHOD_BUFFERED)   /* to Number zero bytes */
#define IOCTL_STORE_WRITE  STORE_IOCTL(1, METHOD_IN_DIRECT)  /* the second buffer, at Number */
#define IOCTL_STORE_READ   STORE_IOCTL(2, METHOD_OUT_DIRECT) /* the same way */
#define IOCTL_STORE_PEEK   STORE_IOCTL(3, METHOD_NEITHER)    /* a read that locks nothing */

typedef struct STORE_REQUEST {
    ULONG Slot;
    ULONG Number;
} STORE_REQUEST;
