/* Completing sends and indicating receives, at DISPATCH_LEVEL and below. */
#pragma once

#include <wdk/ndis/buffers.h>

PINION_BEGIN_DECLS

#define NDIS_SEND_FLAGS_DISPATCH_LEVEL                0x1
#define NDIS_SEND_FLAGS_CHECK_FOR_LOOPBACK            0x2
#define NDIS_SEND_FLAGS_SINGLE_QUEUE                  0x4
#define NDIS_SEND_FLAGS_SWITCH_DESTINATION_GROUP      0x10
#define NDIS_SEND_FLAGS_SWITCH_SINGLE_SOURCE          0x20
#define NDIS_SEND_COMPLETE_FLAGS_DISPATCH_LEVEL       0x1
#define NDIS_SEND_COMPLETE_FLAGS_SINGLE_QUEUE         0x2
#define NDIS_SEND_COMPLETE_FLAGS_SWITCH_SINGLE_SOURCE 0x4

#define NDIS_RECEIVE_FLAGS_DISPATCH_LEVEL           0x1
#define NDIS_RECEIVE_FLAGS_RESOURCES                0x2
#define NDIS_RECEIVE_FLAGS_SINGLE_ETHER_TYPE        0x100
#define NDIS_RECEIVE_FLAGS_SINGLE_VLAN              0x200
#define NDIS_RECEIVE_FLAGS_PERFECT_FILTERED         0x400
#define NDIS_RECEIVE_FLAGS_SINGLE_QUEUE             0x800
#define NDIS_RECEIVE_FLAGS_SHARED_MEMORY_INFO_VALID 0x1000
#define NDIS_RECEIVE_FLAGS_MORE_NBLS                0x2000
#define NDIS_RECEIVE_FLAGS_SWITCH_DESTINATION_GROUP 0x4000
#define NDIS_RECEIVE_FLAGS_SWITCH_SINGLE_SOURCE     0x8000
#define NDIS_RETURN_FLAGS_DISPATCH_LEVEL            0x1
#define NDIS_RETURN_FLAGS_SINGLE_QUEUE              0x2
#define NDIS_RETURN_FLAGS_SWITCH_SINGLE_SOURCE      0x4

#define NDIS_TEST_SEND_FLAG(flags, flag) (((flags) & (flag)) == (flag))
#define NDIS_TEST_SEND_COMPLETE_FLAG     NDIS_TEST_SEND_FLAG
#define NDIS_TEST_RECEIVE_FLAG           NDIS_TEST_SEND_FLAG
#define NDIS_TEST_RETURN_FLAG            NDIS_TEST_SEND_FLAG
#define NDIS_SET_SEND_FLAG(flags, flag)  ((flags) |= (flag))
#define NDIS_SET_SEND_COMPLETE_FLAG      NDIS_SET_SEND_FLAG
#define NDIS_SET_RECEIVE_FLAG            NDIS_SET_SEND_FLAG
#define NDIS_SET_RETURN_FLAG             NDIS_SET_SEND_FLAG

/* All four kinds of flags have the same bit for it. */
#define NDIS_TEST_SEND_AT_DISPATCH_LEVEL(flags)                                                    \
    NDIS_TEST_SEND_FLAG(flags, NDIS_SEND_FLAGS_DISPATCH_LEVEL)
#define NDIS_TEST_SEND_COMPLETE_AT_DISPATCH_LEVEL NDIS_TEST_SEND_AT_DISPATCH_LEVEL
#define NDIS_TEST_RECEIVE_AT_DISPATCH_LEVEL       NDIS_TEST_SEND_AT_DISPATCH_LEVEL
#define NDIS_TEST_RETURN_AT_DISPATCH_LEVEL        NDIS_TEST_SEND_AT_DISPATCH_LEVEL

#define NDIS_TEST_RECEIVE_CANNOT_PEND(flags)                                                       \
    NDIS_TEST_SEND_FLAG(flags, NDIS_RECEIVE_FLAGS_RESOURCES)
#define NDIS_TEST_RECEIVE_CAN_PEND(flags) (!NDIS_TEST_RECEIVE_CANNOT_PEND(flags))

/* The lists, their MDLs and their data may be gone when this returns. */
VOID NdisMSendNetBufferListsComplete(NDIS_HANDLE MiniportAdapterHandle,
                                     PNET_BUFFER_LIST NetBufferList, ULONG SendCompleteFlags);

/*
 * The lists and their data are the protocol's until MiniportReturnNetBufferLists, which may be
 * called before this returns; with NDIS_RECEIVE_FLAGS_RESOURCES, only until this returns.
 */
VOID NdisMIndicateReceiveNetBufferLists(NDIS_HANDLE MiniportAdapterHandle,
                                        PNET_BUFFER_LIST NetBufferList, NDIS_PORT_NUMBER PortNumber,
                                        ULONG NumberOfNetBufferLists, ULONG ReceiveFlags);

PINION_END_DECLS
