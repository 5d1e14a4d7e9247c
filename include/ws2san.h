/* Windows Sockets Direct: what a SAN provider adds to ws2spi.h. Link with -lpinion_san. */
#pragma once

#include <ws2spi.h>

PINION_BEGIN_DECLS

#define SO_MAX_RDMA_SIZE       0x700D
#define SO_RDMA_THRESHOLD_SIZE 0x700E

/* What the NIC may do: the source of a transfer is read, and its target is written. */
#define MEM_READ      1
#define MEM_WRITE     2
#define MEM_READWRITE 3

/* clang-format off */
#define PINION_WSAID(first) {first, 0xF58C, 0x11D1, {0xAD, 0x6C, 0, 0xC0, 0x4F, 0xA3, 0x4A, 0x2D}}
#define WSAID_REGISTERMEMORY       PINION_WSAID(0xC0B422F5)
#define WSAID_DEREGISTERMEMORY     PINION_WSAID(0xC0B422F6)
#define WSAID_REGISTERRDMAMEMORY   PINION_WSAID(0xC0B422F7)
#define WSAID_DEREGISTERRDMAMEMORY PINION_WSAID(0xC0B422F8)
#define WSAID_RDMAWRITE            PINION_WSAID(0xC0B422F9)
#define WSAID_RDMAREAD             PINION_WSAID(0xC0B422FA)
#define WSAID_MEMORYREGISTRATIONCACHECALLBACK \
    {0xE5DA4AF8, 0xD824, 0x48CD, {0xA7, 0x99, 0x63, 0x37, 0xA9, 0x8E, 0xD2, 0xAF}}
/* clang-format on */

/* A part of a buffer that WSPRegisterMemory returned `handle` for. */
typedef struct _WSABUFEX {
    ULONG len;
    CHAR *buf;
    HANDLE handle;
} WSABUFEX, *LPWSABUFEX;

/* The provider needs the five slots that have a type, and calls no other. */
typedef struct _WSPUPCALLTABLEEX {
    PVOID lpWPUCloseEvent;
    LPWPUCLOSESOCKETHANDLE lpWPUCloseSocketHandle;
    PVOID lpWPUCreateEvent;
    LPWPUCREATESOCKETHANDLE lpWPUCreateSocketHandle;
    PVOID lpWPUFDIsSet;
    PVOID lpWPUGetProviderPath;
    PVOID lpWPUModifyIFSHandle;
    PVOID lpWPUPostMessage;
    PVOID lpWPUQueryBlockingCallback;
    PVOID lpWPUQuerySocketHandleContext;
    PVOID lpWPUQueueApc;
    LPWPURESETEVENT lpWPUResetEvent;
    LPWPUSETEVENT lpWPUSetEvent;
    PVOID lpWPUOpenCurrentThread;
    PVOID lpWPUCloseThread;
    LPWPUCOMPLETEOVERLAPPEDREQUEST lpWPUCompleteOverlappedRequest;
} WSPUPCALLTABLEEX, *LPWSPUPCALLTABLEEX;

/*
 * Starts the provider, at version 2.2, and returns 0 or an error: WSASYSNOTREADY if
 * pinion_san_install has not succeeded on this machine. `lpProtocolInfo` may be NULL.
 */
int WSPStartupEx(WORD wVersionRequested, LPWSPDATA lpWSPData, LPWSAPROTOCOL_INFOW lpProtocolInfo,
                 LPWSPUPCALLTABLEEX lpUpcallTable, LPWSPPROC_TABLE lpProcTable);
typedef __typeof__(WSPStartupEx) *LPWSPSTARTUPEX;

/* The seven extensions come from WSPIoctl. Registrations are counted, and belong to one socket. */
typedef HANDLE (*LPFN_WSPREGISTERMEMORY)(SOCKET s, PVOID lpBuffer, DWORD dwBufferLength,
                                         DWORD dwFlags, LPINT lpErrno);
typedef int (*LPFN_WSPDEREGISTERMEMORY)(SOCKET s, HANDLE Handle, LPINT lpErrno);

/* Opens a buffer to the socket's peer. Returns 0, or SOCKET_ERROR. */
typedef int (*LPFN_WSPREGISTERRDMAMEMORY)(SOCKET s, PVOID lpBuffer, DWORD dwBufferLength,
                                          DWORD dwFlags, LPVOID lpRdmaBufferDescriptor,
                                          LPDWORD lpdwDescriptorLength, LPINT lpErrno);
typedef int (*LPFN_WSPDEREGISTERRDMAMEMORY)(SOCKET s, LPVOID lpRdmaBufferDescriptor,
                                            DWORD dwDescriptorLength, LPINT lpErrno);

/* These succeed with WSA_IO_PENDING. Only the memory and `lpOverlapped` must last. */
typedef int (*LPFN_WSPRDMAWRITE)(SOCKET s, LPWSABUFEX lpBuffers, DWORD dwBufferCount,
                                 LPVOID lpTargetBufferDescriptor, DWORD dwTargetDescriptorLength,
                                 DWORD dwTargetBufferOffset, LPDWORD lpdwNumberOfBytesWritten,
                                 DWORD dwFlags, LPWSAOVERLAPPED lpOverlapped,
                                 LPWSAOVERLAPPED_COMPLETION_ROUTINE lpCompletionRoutine,
                                 LPWSATHREADID lpThreadId, LPINT lpErrno);
typedef LPFN_WSPRDMAWRITE LPFN_WSPRDMAREAD;

/*
 * Evicts each cached buffer that overlaps the range. WSAEINVAL if there is none, and WSAEFAULT if a
 * buffer there is still registered.
 */
typedef int (*LPFN_WSPMEMORYREGISTRATIONCACHECALLBACK)(PVOID lpvAddress, SIZE_T Size,
                                                       LPINT lpErrno);

PINION_END_DECLS
