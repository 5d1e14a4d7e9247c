/* What every adapter tells of its medium, its link and its traffic. */
#pragma once

#include <wdk/ndis/types.h>

typedef enum _NDIS_MEDIUM {
    NdisMedium802_3,
    NdisMedium802_5,
    NdisMediumFddi,
    NdisMediumWan,
    NdisMediumLocalTalk,
    NdisMediumDix,
    NdisMediumArcnetRaw,
    NdisMediumArcnet878_2,
    NdisMediumAtm,
    NdisMediumWirelessWan,
    NdisMediumIrda,
    NdisMediumBpc,
    NdisMediumCoWan,
    NdisMedium1394,
    NdisMediumInfiniBand,
    NdisMediumTunnel,
    NdisMediumNative802_11,
    NdisMediumLoopback,
    NdisMediumWiMAX,
    NdisMediumIP,
    NdisMediumMax
} NDIS_MEDIUM, *PNDIS_MEDIUM;

typedef enum _NDIS_PHYSICAL_MEDIUM {
    NdisPhysicalMediumUnspecified,
    NdisPhysicalMediumWirelessLan,
    NdisPhysicalMediumCableModem,
    NdisPhysicalMediumPhoneLine,
    NdisPhysicalMediumPowerLine,
    NdisPhysicalMediumDSL,
    NdisPhysicalMediumFibreChannel,
    NdisPhysicalMedium1394,
    NdisPhysicalMediumWirelessWan,
    NdisPhysicalMediumNative802_11,
    NdisPhysicalMediumBluetooth,
    NdisPhysicalMediumInfiniband,
    NdisPhysicalMediumWiMax,
    NdisPhysicalMediumUWB,
    NdisPhysicalMedium802_3,
    NdisPhysicalMedium802_5,
    NdisPhysicalMediumIrda,
    NdisPhysicalMediumWiredWAN,
    NdisPhysicalMediumWiredCoWan,
    NdisPhysicalMediumOther,
    NdisPhysicalMediumNative802_15_4,
    NdisPhysicalMediumMax
} NDIS_PHYSICAL_MEDIUM, *PNDIS_PHYSICAL_MEDIUM;

typedef enum _NDIS_HARDWARE_STATUS {
    NdisHardwareStatusReady,
    NdisHardwareStatusInitializing,
    NdisHardwareStatusReset,
    NdisHardwareStatusClosing,
    NdisHardwareStatusNotReady
} NDIS_HARDWARE_STATUS, *PNDIS_HARDWARE_STATUS;

typedef enum _NDIS_MEDIA_STATE {
    NdisMediaStateConnected,
    NdisMediaStateDisconnected
} NDIS_MEDIA_STATE, *PNDIS_MEDIA_STATE;

typedef enum _NDIS_SUPPORTED_PAUSE_FUNCTIONS {
    NdisPauseFunctionsUnsupported,
    NdisPauseFunctionsSendOnly,
    NdisPauseFunctionsReceiveOnly,
    NdisPauseFunctionsSendAndReceive,
    NdisPauseFunctionsUnknown
} NDIS_SUPPORTED_PAUSE_FUNCTIONS, *PNDIS_SUPPORTED_PAUSE_FUNCTIONS;

typedef NET_IF_MEDIA_CONNECT_STATE NDIS_MEDIA_CONNECT_STATE, *PNDIS_MEDIA_CONNECT_STATE;
typedef NET_IF_MEDIA_DUPLEX_STATE NDIS_MEDIA_DUPLEX_STATE, *PNDIS_MEDIA_DUPLEX_STATE;

#define NDIS_PACKET_TYPE_MEDIA_SPECIFIC_MASK       0xFFF0000
#define NDIS_PACKET_TYPE_802_11_DIRECTED_DATA      1
#define NDIS_PACKET_TYPE_802_11_BROADCAST_DATA     8
#define NDIS_PACKET_TYPE_802_11_MULTICAST_DATA     2
#define NDIS_PACKET_TYPE_802_11_ALL_MULTICAST_DATA 4
#define NDIS_PACKET_TYPE_802_11_PROMISCUOUS_DATA   32
#define NDIS_PACKET_TYPE_802_11_RAW_DATA           0x10000
#define NDIS_PACKET_TYPE_802_11_DIRECTED_MGMT      0x20000
#define NDIS_PACKET_TYPE_802_11_BROADCAST_MGMT     0x40000
#define NDIS_PACKET_TYPE_802_11_MULTICAST_MGMT     0x80000
#define NDIS_PACKET_TYPE_802_11_ALL_MULTICAST_MGMT 0x100000
#define NDIS_PACKET_TYPE_802_11_PROMISCUOUS_MGMT   0x200000
#define NDIS_PACKET_TYPE_802_11_RAW_MGMT           0x400000
#define NDIS_PACKET_TYPE_802_11_DIRECTED_CTRL      0x800000
#define NDIS_PACKET_TYPE_802_11_BROADCAST_CTRL     0x1000000
#define NDIS_PACKET_TYPE_802_11_PROMISCUOUS_CTRL   0x2000000
#define NDIS_PACKET_TYPE_ALL_802_11_FILTERS        0x3FF002F
#define NDIS_PACKET_TYPE_DIRECTED                  0x1
#define NDIS_PACKET_TYPE_MULTICAST                 0x2
#define NDIS_PACKET_TYPE_ALL_MULTICAST             0x4
#define NDIS_PACKET_TYPE_BROADCAST                 0x8
#define NDIS_PACKET_TYPE_SOURCE_ROUTING            0x10
#define NDIS_PACKET_TYPE_PROMISCUOUS               0x20
#define NDIS_PACKET_TYPE_SMT                       0x40
#define NDIS_PACKET_TYPE_ALL_LOCAL                 0x80
#define NDIS_PACKET_TYPE_GROUP                     0x1000
#define NDIS_PACKET_TYPE_ALL_FUNCTIONAL            0x2000
#define NDIS_PACKET_TYPE_FUNCTIONAL                0x4000
#define NDIS_PACKET_TYPE_MAC_FRAME                 0x8000
#define NDIS_PACKET_TYPE_NO_LOCAL                  0x10000

#define NDIS_MAC_OPTION_COPY_LOOKAHEAD_DATA            0x1
#define NDIS_MAC_OPTION_RECEIVE_SERIALIZED             0x2
#define NDIS_MAC_OPTION_TRANSFERS_NOT_PEND             0x4
#define NDIS_MAC_OPTION_NO_LOOPBACK                    0x8
#define NDIS_MAC_OPTION_FULL_DUPLEX                    0x10
#define NDIS_MAC_OPTION_EOTX_INDICATION                0x20
#define NDIS_MAC_OPTION_8021P_PRIORITY                 0x40
#define NDIS_MAC_OPTION_SUPPORTS_MAC_ADDRESS_OVERWRITE 0x80
#define NDIS_MAC_OPTION_RECEIVE_AT_DPC                 0x100
#define NDIS_MAC_OPTION_8021Q_VLAN                     0x200
#define NDIS_MAC_OPTION_RESERVED                       0x80000000U

#define NDIS_ETH_TYPE_IPV4          0x800
#define NDIS_ETH_TYPE_ARP           0x806
#define NDIS_ETH_TYPE_IPV6          0x86DD
#define NDIS_ETH_TYPE_802_1X        0x888E
#define NDIS_ETH_TYPE_802_1Q        0x8100
#define NDIS_ETH_TYPE_SLOW_PROTOCOL 0x8809
#define NDIS_PROTOCOL_ID_DEFAULT    0x0
#define NDIS_PROTOCOL_ID_TCP_IP     0x2
#define NDIS_PROTOCOL_ID_IP6        0x3
#define NDIS_PROTOCOL_ID_IPX        0x6
#define NDIS_PROTOCOL_ID_NBF        0x7
#define NDIS_PROTOCOL_ID_MAX        0xF
#define NDIS_PROTOCOL_ID_MASK       0xF

#define NDIS_LINK_SPEED_UNKNOWN                         MAXULONG64
#define NDIS_LINK_STATE_XMIT_LINK_SPEED_AUTO_NEGOTIATED 0x1
#define NDIS_LINK_STATE_RCV_LINK_SPEED_AUTO_NEGOTIATED  0x2
#define NDIS_LINK_STATE_DUPLEX_AUTO_NEGOTIATED          0x4
#define NDIS_LINK_STATE_PAUSE_FUNCTIONS_AUTO_NEGOTIATED 0x8

typedef struct _NDIS_LINK_SPEED {
    ULONG64 XmitLinkSpeed;
    ULONG64 RcvLinkSpeed;
} NDIS_LINK_SPEED, *PNDIS_LINK_SPEED;

typedef struct _NDIS_LINK_STATE {
    NDIS_OBJECT_HEADER Header;
    NDIS_MEDIA_CONNECT_STATE MediaConnectState;
    NDIS_MEDIA_DUPLEX_STATE MediaDuplexState;
    ULONG64 XmitLinkSpeed;
    ULONG64 RcvLinkSpeed;
    NDIS_SUPPORTED_PAUSE_FUNCTIONS PauseFunctions;
    ULONG AutoNegotiationFlags;
} NDIS_LINK_STATE, *PNDIS_LINK_STATE;

#define NDIS_LINK_STATE_REVISION_1 1
#define NDIS_SIZEOF_LINK_STATE_REVISION_1                                                          \
    RTL_SIZEOF_THROUGH_FIELD(NDIS_LINK_STATE, AutoNegotiationFlags)

typedef struct _NDIS_LINK_PARAMETERS {
    NDIS_OBJECT_HEADER Header;
    NDIS_MEDIA_DUPLEX_STATE MediaDuplexState;
    ULONG64 XmitLinkSpeed;
    ULONG64 RcvLinkSpeed;
    NDIS_SUPPORTED_PAUSE_FUNCTIONS PauseFunctions;
    ULONG AutoNegotiationFlags;
} NDIS_LINK_PARAMETERS, *PNDIS_LINK_PARAMETERS;

#define NDIS_LINK_PARAMETERS_REVISION_1 1
#define NDIS_SIZEOF_LINK_PARAMETERS_REVISION_1                                                     \
    RTL_SIZEOF_THROUGH_FIELD(NDIS_LINK_PARAMETERS, AutoNegotiationFlags)

typedef struct _NDIS_OPER_STATE {
    NDIS_OBJECT_HEADER Header;
    NET_IF_OPER_STATUS OperationalStatus;
    ULONG OperationalStatusFlags;
} NDIS_OPER_STATE, *PNDIS_OPER_STATE;

#define NDIS_OPER_STATE_REVISION_1 1
#define NDIS_SIZEOF_OPER_STATE_REVISION_1                                                          \
    RTL_SIZEOF_THROUGH_FIELD(NDIS_OPER_STATE, OperationalStatusFlags)

#define NDIS_INTERRUPT_MODERATION_CHANGE_NEEDS_RESET        0x1
#define NDIS_INTERRUPT_MODERATION_CHANGE_NEEDS_REINITIALIZE 0x2

typedef enum _NDIS_INTERRUPT_MODERATION {
    NdisInterruptModerationUnknown,
    NdisInterruptModerationNotSupported,
    NdisInterruptModerationEnabled,
    NdisInterruptModerationDisabled
} NDIS_INTERRUPT_MODERATION, *PNDIS_INTERRUPT_MODERATION;

typedef struct _NDIS_INTERRUPT_MODERATION_PARAMETERS {
    NDIS_OBJECT_HEADER Header;
    ULONG Flags;
    NDIS_INTERRUPT_MODERATION InterruptModeration;
} NDIS_INTERRUPT_MODERATION_PARAMETERS, *PNDIS_INTERRUPT_MODERATION_PARAMETERS;

#define NDIS_INTERRUPT_MODERATION_PARAMETERS_REVISION_1 1
#define NDIS_SIZEOF_INTERRUPT_MODERATION_PARAMETERS_REVISION_1                                     \
    RTL_SIZEOF_THROUGH_FIELD(NDIS_INTERRUPT_MODERATION_PARAMETERS, InterruptModeration)

typedef enum _NDIS_PORT_CONTROL_STATE {
    NdisPortControlStateUnknown,
    NdisPortControlStateControlled,
    NdisPortControlStateUncontrolled
} NDIS_PORT_CONTROL_STATE, *PNDIS_PORT_CONTROL_STATE;

typedef enum _NDIS_PORT_AUTHORIZATION_STATE {
    NdisPortAuthorizationUnknown,
    NdisPortAuthorized,
    NdisPortUnauthorized,
    NdisPortReauthorizing
} NDIS_PORT_AUTHORIZATION_STATE, *PNDIS_PORT_AUTHORIZATION_STATE;

typedef struct _NDIS_PORT_AUTHENTICATION_PARAMETERS {
    NDIS_OBJECT_HEADER Header;
    NDIS_PORT_CONTROL_STATE SendControlState;
    NDIS_PORT_CONTROL_STATE RcvControlState;
    NDIS_PORT_AUTHORIZATION_STATE SendAuthorizationState;
    NDIS_PORT_AUTHORIZATION_STATE RcvAuthorizationState;
} NDIS_PORT_AUTHENTICATION_PARAMETERS, *PNDIS_PORT_AUTHENTICATION_PARAMETERS;

#define NDIS_PORT_AUTHENTICATION_PARAMETERS_REVISION_1 1
#define NDIS_SIZEOF_PORT_AUTHENTICATION_PARAMETERS_REVISION_1                                      \
    RTL_SIZEOF_THROUGH_FIELD(NDIS_PORT_AUTHENTICATION_PARAMETERS, RcvAuthorizationState)

typedef struct _NDIS_PCI_DEVICE_CUSTOM_PROPERTIES {
    NDIS_OBJECT_HEADER Header;
    UINT32 DeviceType;
    UINT32 CurrentSpeedAndMode;
    UINT32 CurrentPayloadSize;
    UINT32 MaxPayloadSize;
    UINT32 MaxReadRequestSize;
    UINT32 CurrentLinkSpeed;
    UINT32 CurrentLinkWidth;
    UINT32 MaxLinkSpeed;
    UINT32 MaxLinkWidth;
    UINT32 PciExpressVersion;
    UINT32 InterruptType;
    UINT32 MaxInterruptMessages;
} NDIS_PCI_DEVICE_CUSTOM_PROPERTIES, *PNDIS_PCI_DEVICE_CUSTOM_PROPERTIES;

#define NDIS_SIZEOF_PCI_DEVICE_CUSTOM_PROPERTIES_REVISION_1                                        \
    RTL_SIZEOF_THROUGH_FIELD(NDIS_PCI_DEVICE_CUSTOM_PROPERTIES, MaxLinkWidth)
#define NDIS_SIZEOF_PCI_DEVICE_CUSTOM_PROPERTIES_REVISION_2                                        \
    RTL_SIZEOF_THROUGH_FIELD(NDIS_PCI_DEVICE_CUSTOM_PROPERTIES, MaxInterruptMessages)

#define NDIS_STATISTICS_FLAGS_VALID_DIRECTED_FRAMES_RCV   0x1
#define NDIS_STATISTICS_FLAGS_VALID_MULTICAST_FRAMES_RCV  0x2
#define NDIS_STATISTICS_FLAGS_VALID_BROADCAST_FRAMES_RCV  0x4
#define NDIS_STATISTICS_FLAGS_VALID_BYTES_RCV             0x8
#define NDIS_STATISTICS_FLAGS_VALID_RCV_DISCARDS          0x10
#define NDIS_STATISTICS_FLAGS_VALID_RCV_ERROR             0x20
#define NDIS_STATISTICS_FLAGS_VALID_DIRECTED_FRAMES_XMIT  0x40
#define NDIS_STATISTICS_FLAGS_VALID_MULTICAST_FRAMES_XMIT 0x80
#define NDIS_STATISTICS_FLAGS_VALID_BROADCAST_FRAMES_XMIT 0x100
#define NDIS_STATISTICS_FLAGS_VALID_BYTES_XMIT            0x200
#define NDIS_STATISTICS_FLAGS_VALID_XMIT_ERROR            0x400
#define NDIS_STATISTICS_FLAGS_VALID_XMIT_DISCARDS         0x8000
#define NDIS_STATISTICS_FLAGS_VALID_DIRECTED_BYTES_RCV    0x10000
#define NDIS_STATISTICS_FLAGS_VALID_MULTICAST_BYTES_RCV   0x20000
#define NDIS_STATISTICS_FLAGS_VALID_BROADCAST_BYTES_RCV   0x40000
#define NDIS_STATISTICS_FLAGS_VALID_DIRECTED_BYTES_XMIT   0x80000
#define NDIS_STATISTICS_FLAGS_VALID_MULTICAST_BYTES_XMIT  0x100000
#define NDIS_STATISTICS_FLAGS_VALID_BROADCAST_BYTES_XMIT  0x200000

#define NDIS_STATISTICS_XMIT_OK_SUPPORTED               0x1
#define NDIS_STATISTICS_RCV_OK_SUPPORTED                0x2
#define NDIS_STATISTICS_XMIT_ERROR_SUPPORTED            0x4
#define NDIS_STATISTICS_RCV_ERROR_SUPPORTED             0x8
#define NDIS_STATISTICS_RCV_NO_BUFFER_SUPPORTED         0x10
#define NDIS_STATISTICS_DIRECTED_BYTES_XMIT_SUPPORTED   0x20
#define NDIS_STATISTICS_DIRECTED_FRAMES_XMIT_SUPPORTED  0x40
#define NDIS_STATISTICS_MULTICAST_BYTES_XMIT_SUPPORTED  0x80
#define NDIS_STATISTICS_MULTICAST_FRAMES_XMIT_SUPPORTED 0x100
#define NDIS_STATISTICS_BROADCAST_BYTES_XMIT_SUPPORTED  0x200
#define NDIS_STATISTICS_BROADCAST_FRAMES_XMIT_SUPPORTED 0x400
#define NDIS_STATISTICS_DIRECTED_BYTES_RCV_SUPPORTED    0x800
#define NDIS_STATISTICS_DIRECTED_FRAMES_RCV_SUPPORTED   0x1000
#define NDIS_STATISTICS_MULTICAST_BYTES_RCV_SUPPORTED   0x2000
#define NDIS_STATISTICS_MULTICAST_FRAMES_RCV_SUPPORTED  0x4000
#define NDIS_STATISTICS_BROADCAST_BYTES_RCV_SUPPORTED   0x8000
#define NDIS_STATISTICS_BROADCAST_FRAMES_RCV_SUPPORTED  0x10000
#define NDIS_STATISTICS_RCV_CRC_ERROR_SUPPORTED         0x20000
#define NDIS_STATISTICS_TRANSMIT_QUEUE_LENGTH_SUPPORTED 0x40000
#define NDIS_STATISTICS_BYTES_RCV_SUPPORTED             0x80000
#define NDIS_STATISTICS_BYTES_XMIT_SUPPORTED            0x100000
#define NDIS_STATISTICS_RCV_DISCARDS_SUPPORTED          0x200000
#define NDIS_STATISTICS_GEN_STATISTICS_SUPPORTED        0x400000
#define NDIS_STATISTICS_XMIT_DISCARDS_SUPPORTED         0x8000000

typedef struct _NDIS_STATISTICS_INFO {
    NDIS_OBJECT_HEADER Header;
    ULONG SupportedStatistics;
    ULONG64 ifInDiscards;
    ULONG64 ifInErrors;
    ULONG64 ifHCInOctets;
    ULONG64 ifHCInUcastPkts;
    ULONG64 ifHCInMulticastPkts;
    ULONG64 ifHCInBroadcastPkts;
    ULONG64 ifHCOutOctets;
    ULONG64 ifHCOutUcastPkts;
    ULONG64 ifHCOutMulticastPkts;
    ULONG64 ifHCOutBroadcastPkts;
    ULONG64 ifOutErrors;
    ULONG64 ifOutDiscards;
    ULONG64 ifHCInUcastOctets;
    ULONG64 ifHCInMulticastOctets;
    ULONG64 ifHCInBroadcastOctets;
    ULONG64 ifHCOutUcastOctets;
    ULONG64 ifHCOutMulticastOctets;
    ULONG64 ifHCOutBroadcastOctets;
} NDIS_STATISTICS_INFO, *PNDIS_STATISTICS_INFO;

#define NDIS_STATISTICS_INFO_REVISION_1 1
#define NDIS_SIZEOF_STATISTICS_INFO_REVISION_1                                                     \
    RTL_SIZEOF_THROUGH_FIELD(NDIS_STATISTICS_INFO, ifHCOutBroadcastOctets)

#define fNDIS_GUID_TO_OID         0x1
#define fNDIS_GUID_TO_STATUS      0x2
#define fNDIS_GUID_ANSI_STRING    0x4
#define fNDIS_GUID_UNICODE_STRING 0x8
#define fNDIS_GUID_ARRAY          0x10
#define fNDIS_GUID_ALLOW_READ     0x20
#define fNDIS_GUID_ALLOW_WRITE    0x40
#define fNDIS_GUID_METHOD         0x80

typedef struct _NDIS_GUID {
    GUID Guid;
    __extension__ union {
        NDIS_OID Oid;
        NDIS_STATUS Status;
    };
    ULONG Size;
    ULONG Flags;
} NDIS_GUID, *PNDIS_GUID;

/* For OID_GEN_NETWORK_LAYER_ADDRESSES. Each AddressType is an NDIS_PROTOCOL_ID. */
typedef struct _NETWORK_ADDRESS {
    USHORT AddressLength;
    USHORT AddressType;
    UCHAR Address[1];
} NETWORK_ADDRESS, *PNETWORK_ADDRESS;

typedef struct _NETWORK_ADDRESS_LIST {
    LONG AddressCount;
    USHORT AddressType;
    NETWORK_ADDRESS Address[1];
} NETWORK_ADDRESS_LIST, *PNETWORK_ADDRESS_LIST;

typedef struct _NETWORK_ADDRESS_IP {
    USHORT sin_port;
    ULONG in_addr;
    UCHAR sin_zero[8];
} NETWORK_ADDRESS_IP, *PNETWORK_ADDRESS_IP;

typedef struct _NETWORK_ADDRESS_IP6 {
    USHORT sin6_port;
    ULONG sin6_flowinfo;
    USHORT sin6_addr[8];
    ULONG sin6_scope_id;
} NETWORK_ADDRESS_IP6, *PNETWORK_ADDRESS_IP6;

#define NETWORK_ADDRESS_LENGTH_IP  sizeof(NETWORK_ADDRESS_IP)
#define NETWORK_ADDRESS_LENGTH_IP6 sizeof(NETWORK_ADDRESS_IP6)
