/* Poll mode (NDIS 6.85): NDIS asks the miniport for work, in place of an interrupt's DPC. */
#pragma once

#include <wdk/ndis/packets.h>
#include <wdk/processor.h>

PINION_BEGIN_DECLS

#define NDIS_ANY_NUMBER_OF_NBLS 0xFFFFFFFFU

typedef struct NDIS_POLL_HANDLE__ *NDIS_POLL_HANDLE;

typedef struct _NDIS_POLL_TRANSMIT_DATA {
    ULONG MaxNblsToComplete;
    ULONG Reserved1[3];
    PNET_BUFFER_LIST CompletedNblChain;
    ULONG NumberOfCompletedNbls;
    ULONG NumberOfRemainingNbls;
    ULONG SendCompleteFlags;
    ULONG Reserved2;
    PVOID Reserved3[4];
} NDIS_POLL_TRANSMIT_DATA;

typedef struct _NDIS_POLL_RECEIVE_DATA {
    ULONG MaxNblsToIndicate;
    ULONG Reserved1[3];
    PNET_BUFFER_LIST IndicatedNblChain;
    ULONG NumberOfIndicatedNbls;
    ULONG NumberOfRemainingNbls;
    ULONG Flags;
    ULONG Reserved2;
    PVOID Reserved3[4];
} NDIS_POLL_RECEIVE_DATA;

typedef struct _NDIS_POLL_DATA {
    NDIS_OBJECT_HEADER Header;
    NDIS_POLL_TRANSMIT_DATA Transmit;
    NDIS_POLL_RECEIVE_DATA Receive;
} NDIS_POLL_DATA;

#define NDIS_POLL_DATA_REVISION_1             1
#define NDIS_SIZEOF_NDIS_POLL_DATA_REVISION_1 RTL_SIZEOF_THROUGH_FIELD(NDIS_POLL_DATA, Receive)

typedef struct _NDIS_POLL_NOTIFICATION {
    NDIS_OBJECT_HEADER Header;
    BOOLEAN Enabled;
} NDIS_POLL_NOTIFICATION;

#define NDIS_POLL_NOTIFICATION_REVISION_1 1
#define NDIS_SIZEOF_NDIS_POLL_NOTIFICATION_REVISION_1                                              \
    RTL_SIZEOF_THROUGH_FIELD(NDIS_POLL_NOTIFICATION, Enabled)

typedef void NDIS_POLL(void *Context, NDIS_POLL_DATA *PollData);
typedef void NDIS_SET_POLL_NOTIFICATION(void *Context, NDIS_POLL_NOTIFICATION *Notification);

typedef struct _NDIS_POLL_CHARACTERISTICS {
    NDIS_OBJECT_HEADER Header;
    NDIS_SET_POLL_NOTIFICATION *SetPollNotificationHandler;
    NDIS_POLL *PollHandler;
} NDIS_POLL_CHARACTERISTICS;

#define NDIS_POLL_CHARACTERISTICS_REVISION_1 1
#define NDIS_SIZEOF_NDIS_POLL_CHARACTERISTICS_REVISION_1                                           \
    RTL_SIZEOF_THROUGH_FIELD(NDIS_POLL_CHARACTERISTICS, PollHandler)

/* Deregistering waits for a poll that is running, and must come before the halt ends. */
NDIS_STATUS NdisRegisterPoll(NDIS_HANDLE NdisHandle, void *Context,
                             const NDIS_POLL_CHARACTERISTICS *Characteristics,
                             NDIS_POLL_HANDLE *PollHandle);
VOID NdisDeregisterPoll(NDIS_POLL_HANDLE PollHandle);

/*
 * At any IRQL. NDIS turns notification off, polls until a poll moves no list, turns notification
 * on, and polls once more. The calls of one object never overlap, and are at DISPATCH_LEVEL.
 */
VOID NdisRequestPoll(NDIS_POLL_HANDLE PollHandle, void *Reserved);
VOID NdisSetPollAffinity(NDIS_POLL_HANDLE PollHandle, const PROCESSOR_NUMBER *PollAffinity);

PINION_END_DECLS
