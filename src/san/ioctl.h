/*
 * The private interface between the provider and its proxy driver. All requests are buffered, and
 * each input has exactly its structure's size. A handle names one object of one open file, and is
 * never 0 and never used twice.
 */
#pragma once

#include <wdm.h>
#include <ws2def.h>

#define SAN_DEVICE_NAME "\\Device\\PinionSan"
#define SAN_VERSION     1

#define SAN_MAX_OBJECTS    8192 /* of one file */
#define SAN_MAX_LOW_MEMORY (256UL << 20)
#define SAN_MAX_LENGTH     (2UL << 30) /* of one buffer */
#define SAN_MAX_BACKLOG    128
#define SAN_MAX_PIECES     16
#define SAN_QUEUE_DEPTH    256

#define SAN_IOCTL(number)                                                                          \
    CTL_CODE(FILE_DEVICE_NETWORK, 0x800 + (number), METHOD_BUFFERED,                               \
             FILE_READ_ACCESS | FILE_WRITE_ACCESS)

/* clang-format off */
#define IOCTL_SAN_OPEN         SAN_IOCTL(0)  /* SAN_OPEN -> SAN_LIMITS; first, and once */
#define IOCTL_SAN_RELEASE      SAN_IOCTL(1)  /* any handle; STATUS_DEVICE_BUSY while it is used */
#define IOCTL_SAN_LOCK         SAN_IOCTL(2)  /* SAN_LOCK -> a buffer's handle */
#define IOCTL_SAN_REGISTER     SAN_IOCTL(3)  /* SAN_REGISTER -> SAN_REGISTERED */
#define IOCTL_SAN_ALLOCATE_LOW SAN_IOCTL(4)  /* SAN_ALLOCATE_LOW -> SAN_LOW_MEMORY */
#define IOCTL_SAN_LISTEN       SAN_IOCTL(5)  /* SAN_LISTEN -> SAN_ENDPOINT */
#define IOCTL_SAN_TAKE_OFFER   SAN_IOCTL(6)  /* SAN_TAKE_OFFER -> SAN_ENDPOINT */
#define IOCTL_SAN_ACCEPT       SAN_IOCTL(7)  /* a taken offer's handle; releasing it refuses */
#define IOCTL_SAN_CONNECT      SAN_IOCTL(8)  /* SAN_CONNECT -> SAN_ENDPOINT */
#define IOCTL_SAN_POST         SAN_IOCTL(9)  /* SAN_POST */
#define IOCTL_SAN_GET_EVENTS   SAN_IOCTL(10) /* a connection's handle, or 0 for all -> SAN_EVENTs */
#define IOCTL_SAN_WAIT         SAN_IOCTL(11) /* pends until there may be events; one at a time */
#define IOCTL_SAN_WAKE         SAN_IOCTL(12) /* ends the present wait, or else the next */
/* clang-format on */

typedef ULONG64 SAN_HANDLE;

/* What the NIC may do with a buffer. The first two are MEM_READ and MEM_WRITE. */
#define SAN_ACCESS_READ   1
#define SAN_ACCESS_WRITE  2
#define SAN_ACCESS_REMOTE 4 /* of a region: the peer has those rights, and this side has none */

typedef struct _SAN_OPEN {
    ULONG Version;
    ULONG InterfaceIndex;
} SAN_OPEN;

typedef struct _SAN_LIMITS {
    ULONG MaxTransfer;
    ULONG MaxPieces;
    ULONG QueueDepth; /* for receives, and again for all other transfers */
} SAN_LIMITS;

/* Locks and secures a range of the caller's. */
typedef struct _SAN_LOCK {
    ULONG64 Address;
    ULONG Length;
    ULONG Access;
} SAN_LOCK;

/* Shows a whole buffer to the NIC, for one connection. Releasing that releases its regions too. */
typedef struct _SAN_REGISTER {
    SAN_HANDLE Connection;
    SAN_HANDLE Buffer;
    ULONG Access;
} SAN_REGISTER;

typedef struct _SAN_REGISTERED {
    SAN_HANDLE Region;
    ULONG RemoteToken; /* 0 without SAN_ACCESS_REMOTE */
} SAN_REGISTERED;

typedef enum _SAN_ROUTE {
    SanRouteContiguous,
    SanRouteCommonBuffer
} SAN_ROUTE;

typedef struct _SAN_ALLOCATE_LOW {
    ULONG Length;
    ULONG Route;
} SAN_ALLOCATE_LOW;

typedef struct _SAN_LOW_MEMORY {
    SAN_HANDLE Block;
    ULONG64 Address;
    PHYSICAL_ADDRESS BusAddress;
} SAN_LOW_MEMORY;

/* Each `Context` is the caller's own, and comes back in events. */
typedef struct _SAN_LISTEN {
    ULONG64 Context;
    SOCKADDR_INET Local;
    ULONG Backlog;
} SAN_LISTEN;

typedef struct _SAN_TAKE_OFFER {
    ULONG64 Context;
    SAN_HANDLE Listener;
} SAN_TAKE_OFFER;

typedef struct _SAN_CONNECT {
    ULONG64 Context;
    SOCKADDR_INET Local;
    SOCKADDR_INET Peer;
} SAN_CONNECT;

typedef struct _SAN_ENDPOINT {
    SAN_HANDLE Handle;
    SOCKADDR_INET Local;
    SOCKADDR_INET Peer;
} SAN_ENDPOINT;

typedef enum _SAN_OPERATION {
    SanSend,
    SanReceive,
    SanWrite,
    SanRead
} SAN_OPERATION;

typedef struct _SAN_PIECE {
    SAN_HANDLE Region;
    ULONG64 Address;
    ULONG Length;
} SAN_PIECE;

/* A post that succeeds has one SanEventCompleted, unless its connection is released first. */
typedef struct _SAN_POST {
    ULONG64 Context;
    SAN_HANDLE Connection;
    ULONG64 RemoteAddress;
    ULONG RemoteToken;
    ULONG Operation;
    ULONG Count;
    SAN_PIECE Pieces[SAN_MAX_PIECES];
} SAN_POST;

typedef enum _SAN_EVENT_KIND {
    SanEventOffered,     /* a listener has an offer to take */
    SanEventConnected,   /* a connect or an accept has ended, with `Status` */
    SanEventCompleted,   /* a transfer has ended */
    SanEventDisconnected /* the last event of a connection that was established */
} SAN_EVENT_KIND;

typedef struct _SAN_EVENT {
    ULONG64 Source; /* the context of the listener or connection */
    ULONG64 Transfer;
    ULONG Kind;
    NTSTATUS Status;
    ULONG Length;
} SAN_EVENT;

/* The size of an address of this family, or 0 if it is not one for IP. */
static inline ULONG SanAddressSize(ADDRESS_FAMILY Family)
{
    return Family == AF_INET ? sizeof(SOCKADDR_IN) : Family == AF_INET6 ? sizeof(SOCKADDR_IN6) : 0;
}
