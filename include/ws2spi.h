/*
 * The calls between the switch and a SAN provider. One that fails returns SOCKET_ERROR, unless it
 * says otherwise, and stores the cause in *lpErrno.
 */
#pragma once

#include <winsock2.h>

#define WSPAPI
#define WSPDESCRIPTION_LEN 255

/* What WSAOVERLAPPED.Internal holds until the transfer has ended. */
#define WSS_OPERATION_IN_PROGRESS 0x103

typedef struct WSPData {
    WORD wVersion;
    WORD wHighVersion;
    WCHAR szDescription[WSPDESCRIPTION_LEN + 1];
} WSPDATA, *LPWSPDATA;

typedef struct _WSATHREADID {
    HANDLE ThreadHandle;
    DWORD_PTR Reserved;
} WSATHREADID, *LPWSATHREADID;

/* These two fail with INVALID_SOCKET. Accepting blocks unless WSPEventSelect has been called. */
typedef SOCKET (*LPWSPSOCKET)(int af, int type, int protocol, LPWSAPROTOCOL_INFOW lpProtocolInfo,
                              GROUP g, DWORD dwFlags, LPINT lpErrno);
typedef SOCKET (*LPWSPACCEPT)(SOCKET s, struct sockaddr *addr, LPINT addrlen,
                              LPCONDITIONPROC lpfnCondition, DWORD_PTR dwCallbackData,
                              LPINT lpErrno);

/* An address that is busy or foreign shows when the socket listens or connects. */
typedef int (*LPWSPBIND)(SOCKET s, const struct sockaddr *name, int namelen, LPINT lpErrno);
typedef int (*LPWSPLISTEN)(SOCKET s, int backlog, LPINT lpErrno);
typedef int (*LPWSPGETSOCKNAME)(SOCKET s, struct sockaddr *name, LPINT namelen, LPINT lpErrno);

/* After WSPEventSelect it gives WSAEWOULDBLOCK, and then FD_CONNECT. The last four are NULL. */
typedef int (*LPWSPCONNECT)(SOCKET s, const struct sockaddr *name, int namelen,
                            LPWSABUF lpCallerData, LPWSABUF lpCalleeData, LPQOS lpSQOS,
                            LPQOS lpGQOS, LPINT lpErrno);
typedef int (*LPWSPEVENTSELECT)(SOCKET s, WSAEVENT hEventObject, LONG lNetworkEvents,
                                LPINT lpErrno);
typedef int (*LPWSPENUMNETWORKEVENTS)(SOCKET s, WSAEVENT hEventObject,
                                      LPWSANETWORKEVENTS lpNetworkEvents, LPINT lpErrno);

/* Resets the connection, and ends the socket's transfers and registrations. */
typedef int (*LPWSPCLOSESOCKET)(SOCKET s, LPINT lpErrno);

/* Undoes one WSPStartupEx. The last closes all sockets, and must come before pinion_shutdown. */
typedef int (*LPWSPCLEANUP)(LPINT lpErrno);

/* One send fills one receive. The buffers are really WSABUFEX. Success is WSA_IO_PENDING. */
typedef int (*LPWSPSEND)(SOCKET s, LPWSABUF lpBuffers, DWORD dwBufferCount,
                         LPDWORD lpNumberOfBytesSent, DWORD dwFlags, LPWSAOVERLAPPED lpOverlapped,
                         LPWSAOVERLAPPED_COMPLETION_ROUTINE lpCompletionRoutine,
                         LPWSATHREADID lpThreadId, LPINT lpErrno);
typedef int (*LPWSPRECV)(SOCKET s, LPWSABUF lpBuffers, DWORD dwBufferCount,
                         LPDWORD lpNumberOfBytesRecvd, LPDWORD lpFlags,
                         LPWSAOVERLAPPED lpOverlapped,
                         LPWSAOVERLAPPED_COMPLETION_ROUTINE lpCompletionRoutine,
                         LPWSATHREADID lpThreadId, LPINT lpErrno);

/* FALSE with the transfer's error, or with WSA_IO_INCOMPLETE. */
typedef BOOL (*LPWSPGETOVERLAPPEDRESULT)(SOCKET s, LPWSAOVERLAPPED lpOverlapped,
                                         LPDWORD lpcbTransfer, BOOL fWait, LPDWORD lpdwFlags,
                                         LPINT lpErrno);

typedef int (*LPWSPGETSOCKOPT)(SOCKET s, int level, int optname, char *optval, LPINT optlen,
                               LPINT lpErrno);
typedef int (*LPWSPIOCTL)(SOCKET s, DWORD dwIoControlCode, LPVOID lpvInBuffer, DWORD cbInBuffer,
                          LPVOID lpvOutBuffer, DWORD cbOutBuffer, LPDWORD lpcbBytesReturned,
                          LPWSAOVERLAPPED lpOverlapped,
                          LPWSAOVERLAPPED_COMPLETION_ROUTINE lpCompletionRoutine,
                          LPWSATHREADID lpThreadId, LPINT lpErrno);

/* Slots that are not implemented keep their places but not their names, so a use fails to build. */
typedef struct _WSPPROC_TABLE {
    LPWSPACCEPT lpWSPAccept;
    PVOID NotImplemented1[2];
    LPWSPBIND lpWSPBind;
    PVOID NotImplemented2;
    LPWSPCLEANUP lpWSPCleanup;
    LPWSPCLOSESOCKET lpWSPCloseSocket;
    LPWSPCONNECT lpWSPConnect;
    PVOID NotImplemented3;
    LPWSPENUMNETWORKEVENTS lpWSPEnumNetworkEvents;
    LPWSPEVENTSELECT lpWSPEventSelect;
    LPWSPGETOVERLAPPEDRESULT lpWSPGetOverlappedResult;
    PVOID NotImplemented4;
    LPWSPGETSOCKNAME lpWSPGetSockName;
    LPWSPGETSOCKOPT lpWSPGetSockOpt;
    PVOID NotImplemented5;
    LPWSPIOCTL lpWSPIoctl;
    PVOID NotImplemented6;
    LPWSPLISTEN lpWSPListen;
    LPWSPRECV lpWSPRecv;
    PVOID NotImplemented7[3];
    LPWSPSEND lpWSPSend;
    PVOID NotImplemented8[4];
    LPWSPSOCKET lpWSPSocket;
    PVOID NotImplemented9;
} WSPPROC_TABLE, *LPWSPPROC_TABLE;

C_ASSERT(sizeof(WSPPROC_TABLE) == 30 * sizeof(PVOID));

/* The switch's side. These name a socket by the handle that the switch made for it. */
typedef SOCKET (*LPWPUCREATESOCKETHANDLE)(DWORD dwCatalogEntryId, DWORD_PTR dwContext,
                                          LPINT lpErrno);
typedef int (*LPWPUCLOSESOCKETHANDLE)(SOCKET s, LPINT lpErrno);
typedef int (*LPWPUCOMPLETEOVERLAPPEDREQUEST)(SOCKET s, LPWSAOVERLAPPED lpOverlapped, DWORD dwError,
                                              DWORD cbTransferred, LPINT lpErrno);
typedef BOOL (*LPWPUSETEVENT)(WSAEVENT hEvent, LPINT lpErrno);
typedef BOOL (*LPWPURESETEVENT)(WSAEVENT hEvent, LPINT lpErrno);
