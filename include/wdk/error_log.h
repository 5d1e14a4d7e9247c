/* The system's event log. Each entry that is written prints one line to standard error. */
#pragma once

#include <wdk/types.h>

PINION_BEGIN_DECLS

#define ERROR_LOG_LIMIT_SIZE   240
#define ERROR_LOG_MAXIMUM_SIZE 240

typedef struct _IO_ERROR_LOG_PACKET {
    UCHAR MajorFunctionCode;
    UCHAR RetryCount;
    USHORT DumpDataSize;
    USHORT NumberOfStrings;
    USHORT StringOffset;
    USHORT EventCategory;
    NTSTATUS ErrorCode;
    ULONG UniqueErrorValue;
    NTSTATUS FinalStatus;
    ULONG SequenceNumber;
    ULONG IoControlCode;
    LARGE_INTEGER DeviceOffset;
    ULONG DumpData[1];
} IO_ERROR_LOG_PACKET, *PIO_ERROR_LOG_PACKET;

C_ASSERT(sizeof(IO_ERROR_LOG_PACKET) == 48);

/* A zeroed packet, for a device or driver object; NULL for a size that no packet can have. */
PVOID IoAllocateErrorLogEntry(PVOID IoObject, UCHAR EntrySize);

/* Either one frees the packet. */
VOID IoWriteErrorLogEntry(PVOID ElEntry);
VOID IoFreeErrorLogEntry(PVOID ElEntry);

PINION_END_DECLS
