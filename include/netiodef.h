/* The headers of Ethernet, IP and TCP. Numbers in them are in network order. */
#pragma once

#include <ws2def.h>

#define ETHERNET_LENGTH_OF_ADDRESS 6
#define ETH_LENGTH_OF_HEADER       14
#define ETH_LENGTH_OF_VLAN_HEADER  4

#define ETHERNET_TYPE_MINIMUM 0x0600
#define ETHERNET_TYPE_IPV4    0x0800
#define ETHERNET_TYPE_ARP     0x0806
#define ETHERNET_TYPE_802_1Q  0x8100
#define ETHERNET_TYPE_IPV6    0x86DD
#define ETHERNET_TYPE_802_1AD 0x88A8

typedef union _DL_EUI48 {
    UINT8 Byte[ETHERNET_LENGTH_OF_ADDRESS];
} DL_EUI48, *PDL_EUI48;

typedef struct _ETHERNET_HEADER {
    DL_EUI48 Destination;
    DL_EUI48 Source;
    __extension__ union {
        UINT16 Type;
        UINT16 Length;
    };
} ETHERNET_HEADER, *PETHERNET_HEADER;

#define IPV4_VERSION 4
#define IPV6_VERSION 0x60

typedef struct _IPV4_HEADER {
    __extension__ union {
        UINT8 VersionAndHeaderLength;
        struct {
            UINT8 HeaderLength : 4; /* in words of 4 bytes */
            UINT8 Version : 4;
        };
    };
    __extension__ union {
        UINT8 TypeOfServiceAndEcnField;
        struct {
            UINT8 EcnField : 2;
            UINT8 TypeOfService : 6;
        };
    };
    UINT16 TotalLength;
    UINT16 Identification;
    __extension__ union {
        UINT16 FlagsAndOffset;
        struct {
            UINT16 DontUse1 : 5;
            UINT16 MoreFragments : 1;
            UINT16 DontFragment : 1;
            UINT16 Reserved : 1;
            UINT16 DontUse2 : 8;
        };
    };
    UINT8 TimeToLive;
    UINT8 Protocol;
    UINT16 HeaderChecksum;
    IN_ADDR SourceAddress;
    IN_ADDR DestinationAddress;
} IPV4_HEADER, *PIPV4_HEADER;

#define Ip4HeaderLengthInBytes(header) ((UINT8)((header)->HeaderLength << 2))

typedef struct _IPV6_HEADER {
    UINT32 VersionClassFlow;
    UINT16 PayloadLength;
    UINT8 NextHeader;
    UINT8 HopLimit;
    IN6_ADDR SourceAddress;
    IN6_ADDR DestinationAddress;
} IPV6_HEADER, *PIPV6_HEADER;

typedef struct _IPV6_EXTENSION_HEADER {
    UINT8 NextHeader;
    UINT8 Length; /* in units of 8 bytes, without the first */
} IPV6_EXTENSION_HEADER, *PIPV6_EXTENSION_HEADER;

#define TH_FIN 0x01
#define TH_SYN 0x02
#define TH_RST 0x04
#define TH_PSH 0x08
#define TH_ACK 0x10
#define TH_URG 0x20
#define TH_ECE 0x40
#define TH_CWR 0x80

typedef UINT32 SEQ_NUM, *PSEQ_NUM;

#pragma pack(push, 1)
typedef struct tcp_hdr {
    UINT16 th_sport;
    UINT16 th_dport;
    SEQ_NUM th_seq;
    SEQ_NUM th_ack;
    UINT8 th_x2 : 4;
    UINT8 th_len : 4; /* in words of 4 bytes */
    UINT8 th_flags;
    UINT16 th_win;
    UINT16 th_sum;
    UINT16 th_urp;
} TCP_HDR, *PTCP_HDR;
#pragma pack(pop)

C_ASSERT(sizeof(ETHERNET_HEADER) == 14 && sizeof(IPV4_HEADER) == 20);
C_ASSERT(sizeof(IPV6_HEADER) == 40 && sizeof(TCP_HDR) == 20);
