/* Windows Sockets, as far as a SAN provider and its switch need it (docs/san.md). */
#pragma once

#include <ws2def.h>

#define WSAAPI
#ifndef MAKEWORD
#define MAKEWORD(low, high) ((WORD)((BYTE)(low) | (BYTE)(high) << 8))
#endif

typedef int BOOL, *LPINT;
typedef DWORD *LPDWORD;
typedef UINT_PTR SOCKET;
typedef unsigned int GROUP;
typedef HANDLE WSAEVENT;

#define INVALID_SOCKET (~(SOCKET)0)
#define SOCKET_ERROR   (-1)

#define SOCK_STREAM         1
#define IPPROTO_TCP         6
#define WSA_FLAG_OVERLAPPED 0x01
#define SOMAXCONN           0x7FFFFFFF

#define SOL_SOCKET                         0xFFFF
#define SO_MAX_MSG_SIZE                    0x2003
#define SIO_GET_EXTENSION_FUNCTION_POINTER 0xC8000006

#define FD_ACCEPT_BIT  3
#define FD_CONNECT_BIT 4
#define FD_CLOSE_BIT   5
#define FD_MAX_EVENTS  10
#define FD_ACCEPT      (1 << FD_ACCEPT_BIT)
#define FD_CONNECT     (1 << FD_CONNECT_BIT)
#define FD_CLOSE       (1 << FD_CLOSE_BIT)

#define CF_ACCEPT 0
#define CF_REJECT 1

#define WSA_OPERATION_ABORTED 995
#define WSA_IO_INCOMPLETE     996
#define WSA_IO_PENDING        997
#define WSAEACCES             10013
#define WSAEFAULT             10014
#define WSAEINVAL             10022
#define WSAEWOULDBLOCK        10035
#define WSAEALREADY           10037
#define WSAENOTSOCK           10038
#define WSAEMSGSIZE           10040
#define WSAENOPROTOOPT        10042
#define WSAEPROTONOSUPPORT    10043
#define WSAESOCKTNOSUPPORT    10044
#define WSAEOPNOTSUPP         10045
#define WSAEAFNOSUPPORT       10047
#define WSAEADDRINUSE         10048
#define WSAEADDRNOTAVAIL      10049
#define WSAENETDOWN           10050
#define WSAENETUNREACH        10051
#define WSAECONNABORTED       10053
#define WSAECONNRESET         10054
#define WSAENOBUFS            10055
#define WSAEISCONN            10056
#define WSAENOTCONN           10057
#define WSAETIMEDOUT          10060
#define WSAECONNREFUSED       10061
#define WSAEHOSTUNREACH       10065
#define WSASYSNOTREADY        10091
#define WSAVERNOTSUPPORTED    10092
#define WSANOTINITIALISED     10093

typedef struct _WSABUF {
    ULONG len;
    CHAR *buf;
} WSABUF, *LPWSABUF;

typedef struct _WSAOVERLAPPED {
    ULONG_PTR Internal;
    ULONG_PTR InternalHigh;
    DWORD Offset;
    DWORD OffsetHigh;
    WSAEVENT hEvent;
} WSAOVERLAPPED, *LPWSAOVERLAPPED;

typedef struct _WSANETWORKEVENTS {
    LONG lNetworkEvents;
    int iErrorCode[FD_MAX_EVENTS];
} WSANETWORKEVENTS, *LPWSANETWORKEVENTS;

C_ASSERT(sizeof(WSABUF) == 16 && sizeof(WSAOVERLAPPED) == 32 && sizeof(WSANETWORKEVENTS) == 44);

/* Nothing here looks inside these. */
typedef struct _WSAPROTOCOL_INFOW WSAPROTOCOL_INFOW, *LPWSAPROTOCOL_INFOW;
typedef struct _QualityOfService QOS, *LPQOS;

typedef void (*LPWSAOVERLAPPED_COMPLETION_ROUTINE)(DWORD dwError, DWORD cbTransferred,
                                                   LPWSAOVERLAPPED lpOverlapped, DWORD dwFlags);

/* Decides on a connection. The two ids hold the socket addresses of its ends. */
typedef int (*LPCONDITIONPROC)(LPWSABUF lpCallerId, LPWSABUF lpCallerData, LPQOS lpSQOS,
                               LPQOS lpGQOS, LPWSABUF lpCalleeId, LPWSABUF lpCalleeData, GROUP *g,
                               DWORD_PTR dwCallbackData);
